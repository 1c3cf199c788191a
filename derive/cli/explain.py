"""`derive explain`."""

import argparse
import os
import re
import sys
from typing import Any

from derive.cli.check import add_engine_options

PLACE = re.compile(r"(?P<file>.+?)(:cell ?(?P<cell>\d{1,9}))?:(?P<line>\d{1,9})(:(?P<column>\d{1,9}))?:?")


def register(commands: Any) -> None:
    parser = commands.add_parser("explain", help="show how the steps on one line were read and judged")
    parser.add_argument(
        "place", type=place, metavar="FILE:LINE", help="or FILE:LINE:COLUMN; in a notebook, FILE:cell3:LINE"
    )
    parser.add_argument(
        "--within", metavar="FILE", help="judge it as a part of this document, which inputs it"
    )
    add_engine_options(parser)
    parser.set_defaults(run=run)


def place(text: str) -> re.Match[str]:
    if match := PLACE.fullmatch(text):
        return match
    raise argparse.ArgumentTypeError(f"expected a place such as notes.md:14, not {text!r}")


def run(options: argparse.Namespace) -> int:
    from derive.checking import check
    from derive.cli.output import complain
    from derive.reports.explanation import explanation
    from derive.reports.terminal import write

    file, line = options.place["file"], int(options.place["line"])
    cell, column = (options.place[part] and int(options.place[part]) for part in ("cell", "column"))
    report = check(options.within or file, seed=options.seed, cache=not options.no_cache)
    complain(*report.faults)
    if report.faults and not report.steps:
        return 2
    own = {
        name for name in {s.file for s in report.steps} if os.path.realpath(name) == os.path.realpath(file)
    }
    steps = [step for step in report.steps if step.file in own and cell in (None, step.cell)]
    chosen = [step for step in steps if step.line == line]
    if not chosen:
        nearest = min(steps, key=lambda step: abs(step.line - line), default=None)
        hint = f"the nearest is {nearest.place}" if nearest else "it has no steps"
        complain(f"{file}: no relation sign stands on line {line}; {hint}")
        return 2
    if column:
        gap = min(abs(step.column - column) for step in chosen)
        chosen = [step for step in chosen if abs(step.column - column) == gap]
    for step in chosen:
        write([[]] * (step is not chosen[0]) + list(explanation(step)), sys.stdout)
    return 2 if report.faults else 0
