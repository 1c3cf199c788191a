"""`derive lsp`."""

import argparse
import signal
import sys
from importlib.util import find_spec
from typing import Any


def register(commands: Any) -> None:
    parser = commands.add_parser("lsp", help="serve an editor over the Language Server Protocol")
    parser.add_argument(
        "--stdio", action="store_true", help="the only transport; some editors pass it anyway"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="chooses the random instances")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if find_spec("pygls") is None:
        print('derive lsp: it needs an extra: pip install "derive-check[lsp]"', file=sys.stderr)
        return 2

    from derive.editor.server import serve

    # Python would wait for the thread that reads standard input, and there is nothing to clean up.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    serve(options.seed)
    return 0
