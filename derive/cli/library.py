"""`derive formulas` and `derive latex`: browse the library, and print its derivations."""

import argparse
import sys
import textwrap
from shutil import get_terminal_size

NAME_COLUMN = 30


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    listing = commands.add_parser("formulas", help="list or search the library of formulas")
    listing.add_argument("words", nargs="*", metavar="WORD", help="list the formulas that mention every word")
    listing.add_argument("--verbose", "-v", action="store_true", help="show their arguments and results too")
    listing.add_argument("--reference", action="store_true", help="print the whole reference, as Markdown")
    listing.set_defaults(run=run_formulas)

    printing = commands.add_parser("latex", help="print derivations from the library")
    printing.add_argument("names", nargs="*", metavar="NAME", help="a name that `derive formulas` lists")
    printing.add_argument("--all", action="store_true", help="print every formula")
    printing.add_argument("--standalone", action="store_true", help="print a whole document")
    printing.add_argument("--result", action="store_true", help="print the last line alone")
    printing.add_argument("--markdown", action="store_true", help="print Markdown instead of LaTeX")
    printing.set_defaults(run=run_latex)


def run_formulas(options: argparse.Namespace) -> int:
    from derive import formulas
    from derive.formulas.documents import reference
    from derive.symbolic.domains import DOMAINS

    if options.reference:
        if options.words:
            return fail("formulas", "--reference prints every formula, so it takes no words")
        print(reference())
        return 0
    found = formulas.search(*options.words)
    if not found:
        query = " ".join(options.words)
        print(f"derive formulas: nothing mentions {query!r}; {formulas.advice(query)}", file=sys.stderr)
        return 1
    for module, title in formulas.TOPICS.items():
        if members := [formula for formula in formulas.topic(module) if formula in found]:
            print(title)
        for formula in members:
            print(row(f"  {formula.name}", formula.summary))
            if options.verbose:
                print(f"    {formula.latex(result=True)}")
                for a in formula.arguments:
                    shape = f"; shape {' × '.join(map(str, a.shape))}" if a.shape else ""
                    print(row(f"    {a.name}", f"{a.meaning} ({DOMAINS[a.domain].words}{shape})"))
    return 0


def row(name: str, text: str) -> str:
    width = max(get_terminal_size((120, 24)).columns, 2 * NAME_COLUMN)
    return textwrap.fill(
        text, width, initial_indent=f"{name} ".ljust(NAME_COLUMN), subsequent_indent=" " * NAME_COLUMN
    )


def run_latex(options: argparse.Namespace) -> int:
    if options.all == bool(options.names):
        return fail("latex", "give either the names of formulas or --all; `derive formulas` lists the names")

    from derive import formulas
    from derive.formulas.documents import fragments, standalone

    try:
        chosen = [formulas.lookup(name) for name in options.names or formulas.catalogue()]
    except formulas.UnknownFormula as error:
        return fail("latex", str(error))
    write = standalone if options.standalone else fragments
    print(write(chosen, "markdown" if options.markdown else "latex", options.result))
    return 0


def fail(command: str, message: str) -> int:
    print(f"derive {command}: {message}", file=sys.stderr)
    return 2
