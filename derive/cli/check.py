"""`derive check`."""

import argparse
import os
import sys
from typing import Any


def register(commands: Any) -> None:
    parser = commands.add_parser("check", help="judge every step of some documents")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files or folders, or - for standard input")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument("--strict", action="store_true", help="fail on open and unread steps too")
    parser.add_argument("--verbose", "-v", action="store_true", help="show every step")
    parser.add_argument("--seed", type=int, default=0, help="chooses the random instances")
    parser.add_argument("--jobs", "-j", type=positive, default=cores(), metavar="N")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    parser.set_defaults(run=run)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(options: argparse.Namespace) -> int:
    from derive.checking.cache import Cache
    from derive.checking.gathering import gather
    from derive.checking.many import survey
    from derive.cli.progress import progress_bar
    from derive.reports import terminal
    from derive.reports.json_report import as_json
    from derive.reports.wording import harmless

    with progress_bar() as progress:
        cache = None if options.no_cache else Cache()
        report = survey(list(gather(options.paths, options.seed)), options.jobs, None, cache, progress).report
    if options.format == "json":
        sys.stdout.write(as_json(report))
    else:
        terminal.write(terminal.report_lines(report, options.strict, options.verbose), sys.stdout)
    for fault in report.faults:
        print(harmless(str(fault)), file=sys.stderr)
    return report.status(options.strict)
