"""The `derive` command. Each subcommand is a module whose `register` adds its parser."""

import argparse
from collections.abc import Sequence
from types import ModuleType

from derive.cli import check, library

COMMANDS: tuple[ModuleType, ...] = (check, library)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="derive", description="Check the mathematics in your notes.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        command.register(commands)
    options = parser.parse_args(arguments)
    return int(options.run(options))
