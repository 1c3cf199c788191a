"""The `numeric` command."""

import signal
import sys
import warnings
from collections.abc import Sequence

from numeric.cli.options import parser


def main() -> int:
    # Compiled loops and the compiler do not stop for Python's exceptions, and there is nothing to clean up.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return run(sys.argv[1:])


def run(argv: Sequence[str]) -> int:
    """Do one job. Returns 0, or 1 for a kernel that is not valid, or 2 for bad input."""
    options = parser().parse_args(argv)
    from numeric.cli import jobs, output  # After the options, so that `--help` loads no library.

    try:
        with warnings.catch_warnings(), output.progress_line(options.job) as progress:
            warnings.showwarning = lambda message, *_: output.tell(f"warning: {message}")
            result = jobs.JOBS[options.job](options, progress)
        output.show(result.facts, options.format)
        if result.plot and options.plot:
            from numeric.cli.plots import draw

            draw(result.plot(), options.plot)
    except OSError as error:
        output.tell(f"error: {error.filename or 'output'}: {error.strerror or error}")
    except MemoryError as error:
        output.tell(f"error: out of memory ({error})")
    except ValueError as error:
        output.tell(f"error: {error}")
    else:
        return result.status
    return 2
