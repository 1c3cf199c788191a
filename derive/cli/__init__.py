"""The `derive` command. Each subcommand is a module whose `register` adds its parser."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NoReturn

from derive.cli import check, crosscheck, explain, library, lsp

COMMANDS: tuple[ModuleType, ...] = (check, crosscheck, explain, lsp, library)
INTERRUPTED, PIPE_CLOSED = 130, 141  # what a shell reports for SIGINT and SIGPIPE


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        from derive.reports.wording import harmless

        super().error(harmless(message))  # it may quote a file's name


class Version(argparse.Action):
    """Like argparse's own, but the version is looked up only when it is asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from derive import __version__

        print(f"derive {__version__}")
        parser.exit()


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="derive", description="Check the mathematics in your notes.")
    parser.add_argument("--version", action=Version, nargs=0, help="show the version and exit")
    commands: Any = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        command.register(commands)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has Greek
    gc.set_threshold(1_000_000, 20, 100)  # the checker makes many small objects, and few cycles
    atexit.register(gc.freeze)  # or Python would search them all once more as it exits
    try:
        try:
            options = parser.parse_args(arguments)
            return int(options.run(options))
        finally:  # also after `--help`, which exits
            sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits
        return PIPE_CLOSED
    except Exception:  # Python's own status would be 1, which means a refuted step
        import traceback

        from derive.reports.wording import defused

        print(*map(defused, traceback.format_exc().split("\n")), sep="\n", end="", file=sys.stderr)
        return 2
