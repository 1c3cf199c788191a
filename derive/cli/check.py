"""`derive check`."""

import argparse
import sys
from typing import Any


def register(commands: Any) -> None:
    parser = commands.add_parser("check", help="judge every step of some documents")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files or folders, or - for standard input")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument("--strict", action="store_true", help="fail on open and unread steps too")
    parser.add_argument("--verbose", "-v", action="store_true", help="show every step")
    parser.add_argument("--seed", type=int, default=0, help="chooses the random instances")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from derive.checking import check

    report = check(options.paths, seed=options.seed)
    if options.format == "json":
        from derive.reports.json_report import as_json

        sys.stdout.write(as_json(report))
    else:
        from rich.console import Console

        from derive.reports.terminal import show

        show(report, Console(), options.strict, options.verbose)
    for fault in report.faults:
        print(fault, file=sys.stderr)
    return report.status(options.strict)
