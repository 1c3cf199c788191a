"""`derive crosscheck`: does this function compute that formula?"""

import argparse
import os
import re
import sys
from contextlib import redirect_stdout
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

STATUSES = {"agrees": 0, "wrong": 1, "unstable": 1, "inconclusive": 2}


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "crosscheck",
        help="compare a Python function with a formula",
        epilog="Exit status: 0 if it agrees, 1 if it is wrong or unstable, 2 if it could not be checked.",
    )
    parser.add_argument("function", metavar="MODULE:FUNCTION", help="the module may be a path to a .py file")
    parser.add_argument(
        "formula", metavar="FORMULA", help="LaTeX, FILE#LABEL, or a name from `derive formulas`"
    )
    parser.add_argument(
        "--arg",
        "-a",
        action="append",
        metavar="NAME=DESCRIPTION",
        help='each argument in call order: -a X="real n d"',
    )
    derivative = parser.add_mutually_exclusive_group()
    derivative.add_argument("--gradient", metavar="NAME", help="compare with the gradient by this argument")
    derivative.add_argument("--hessian", metavar="NAME", help="compare with the Hessian by this argument")
    parser.add_argument(
        "--where", action="append", default=[], metavar="LATEX", help="a condition on the inputs"
    )
    parser.add_argument("--dtype", choices=("float64", "float32"), default="float64")
    parser.add_argument(
        "--library", choices=("numpy", "torch", "jax"), help="by default, what the function takes"
    )
    parser.add_argument("--seed", type=int, default=0, help="chooses the inputs")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from derive.implementations.checking import crosscheck
    from derive.reports.wording import harmless

    settings = {
        name: getattr(options, name) for name in ("gradient", "hessian", "where", "dtype", "library", "seed")
    }
    try:
        formula, args = _formula(options.formula), _arguments(options.arg)
        with redirect_stdout(sys.stderr):  # the function is called hundreds of times, and may print
            result = crosscheck(_function(options.function), formula, args, **settings)
    except (TypeError, ValueError) as error:
        print(harmless(f"derive crosscheck: {error}"), file=sys.stderr)
        return 2
    print(*map(harmless, str(result).splitlines()), sep="\n")
    return STATUSES[result.verdict]


def _function(reference: str) -> Any:
    module, _, name = reference.rpartition(":")
    if not module or not name:
        raise ValueError(f"name the function as MODULE:FUNCTION, such as losses:hinge, not `{reference}`")
    folder = os.getcwd()
    if module.endswith(".py"):
        path = Path(module).resolve()
        if not path.is_file():
            raise ValueError(f"there is no file {module}")
        folder, module = str(path.parent), path.stem
    sys.path.insert(0, folder)
    try:
        home = import_module(module)
    except (Exception, SystemExit) as error:  # importing runs the user's code
        raise ValueError(f"{module} cannot be imported: {type(error).__name__}: {error}") from None
    try:
        return reduce(getattr, name.split("."), home)
    except AttributeError:
        raise ValueError(f"{getattr(home, '__file__', module)} has no `{name}`") from None


def _formula(text: str) -> Any:
    """A word is a name in the library. Three letters may still be a product, as in `abc`."""
    if not re.fullmatch(r"[a-z]{3,}(_[a-z]+)*", text):
        return text
    from derive import formulas

    try:
        return formulas.lookup(text)
    except formulas.UnknownFormula as error:
        if len(text) == 3:
            return text
        raise ValueError(str(error)) from None


def _arguments(pairs: list[str] | None) -> dict[str, str] | None:
    args: dict[str, str] = {}
    for pair in pairs or ():
        name, sign, description = (part.strip() for part in pair.partition("="))
        if not sign or not name:
            raise ValueError(f'write an argument as NAME="DOMAIN DIMENSION...", not `{pair}`')
        if name in args:
            raise ValueError(f"`{name}` is described twice")
        args[name] = description
    return args or None
