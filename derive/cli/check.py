"""The options of `derive check`."""

import argparse
import os
from functools import partial
from pathlib import Path
from typing import Any

FORMATS = ("text", "json", "html", "sarif", "github")


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "check",
        help="judge every step of some documents",
        epilog="Exit status: 0; 1 if a step fails; 2 if a file or an option could not be used.",
    )
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="files or folders, or - for standard input")
    add("--format", choices=FORMATS, default="text", help="what to write to standard output (default: text)")
    add("--strict", action="store_true", help="fail on open and unread steps too")
    add("--verbose", "-v", action="store_true", help="show every step")
    add(
        "--jobs",
        "-j",
        type=positive,
        default=os.process_cpu_count() or 1,
        metavar="N",
        help="processes (default: one a core)",
    )
    add("--force-exclude", action="store_true", help="pass over excluded files even when they are named")
    add("--baseline", type=Path, metavar="FILE", help="fail only on steps that this file does not list")
    add_engine_options(parser)
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--diff", action="store_true", help="show what --fix would change")
    mode("--fix", action="store_true", help="make the repairs that are beyond doubt")
    mode("--update-baseline", action="store_true", help="list today's failing steps in the baseline file")
    mode("--watch", action="store_true", help="check again whenever a file changes")
    parser.set_defaults(run=partial(run, parser))


def add_engine_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="chooses the random instances")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


def run(parser: argparse.ArgumentParser, options: argparse.Namespace) -> int:
    if "-" in options.paths and (options.fix or options.watch):
        parser.error("--fix and --watch need files, and cannot take standard input")
    if options.format != "text" and (options.diff or options.watch):
        parser.error(f"--diff and --watch write text, and cannot take --format {options.format}")
    if options.update_baseline and not options.baseline:
        parser.error("--update-baseline needs --baseline FILE")

    from derive.cli.modes import run_check

    return run_check(options)
