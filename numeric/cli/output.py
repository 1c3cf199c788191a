"""Results on standard output, as text or JSON; notes and progress on standard error."""

import json
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from numeric.arrays import Progress, silent

Facts = dict[str, Any]
"""Plain values by name. A list of dictionaries is a table, and a `Detail` is too long for text."""

_CLEAR_LINE = "\r\x1b[K"


class Detail(list[Any]):
    """A list that only JSON shows."""


def tell(message: str) -> None:
    print(_CLEAR_LINE * sys.stderr.isatty() + f"numeric: {_printable(message)}", file=sys.stderr)


@contextmanager
def progress_line(job: str) -> Iterator[Progress]:
    """On a terminal, one line that is rewritten as the work goes on and cleared at the end."""
    if not sys.stderr.isatty():
        yield silent
        return
    shown = 0.0

    def report(done: int, total: int) -> None:
        nonlocal shown
        if time.monotonic() - shown > 0.1:
            shown = time.monotonic()
            print(f"{_CLEAR_LINE}{job}: {done:,} of {total:,}", end="", file=sys.stderr, flush=True)

    print(f"{job}: loading (a first run compiles for some seconds)", end="", file=sys.stderr, flush=True)
    try:
        yield report
    finally:
        print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)


def show(facts: Facts, form: str) -> None:
    if form == "json":
        print(json.dumps(_plain(facts), indent=2), flush=True)
        return
    shown = {name: _plain(value) for name, value in facts.items() if not isinstance(value, Detail)}
    tables = {name: v for name, v in shown.items() if v and isinstance(v, list) and isinstance(v[0], dict)}
    lines = [f"{_heading(name)}: {_text(value)}" for name, value in shown.items() if name not in tables]
    for rows in tables.values():
        lines += ["", *_aligned(rows)]
    text = "\n".join(lines).encode(sys.stdout.encoding or "utf-8", "backslashreplace")
    print(text.decode(sys.stdout.encoding or "utf-8"), flush=True)


def _plain(value: Any) -> Any:
    """Only what JSON has: NumPy's types become Python's, and a number that is not finite becomes None."""
    match value:
        case np.ndarray() | np.generic():
            return _plain(value.tolist())
        case dict():
            return {name: _plain(item) for name, item in value.items()}
        case list():
            return [_plain(item) for item in value]
        case float() if not math.isfinite(value):
            return None
        case _:
            return value


def _heading(name: str) -> str:
    return _printable(name.replace("_", " "))


def _text(value: Any) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.8g}" if abs(value) >= 1000 else f"{value:.6g}"
        case []:
            return "none"
        case list():
            return ", ".join(f"[{_text(item)}]" if isinstance(item, list) else _text(item) for item in value)
        case _:
            return _printable(str(value))


def _aligned(rows: list[Facts]) -> list[str]:
    columns = []
    for name, last in rows[-1].items():
        cells = [_heading(name), *(_text(row[name]) for row in rows)]
        pad = str.ljust if isinstance(last, str | list) else str.rjust
        width = max(map(len, cells))
        columns.append([pad(cell, width) for cell in cells])
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]


def _printable(text: str) -> str:
    """A file's control characters must not reach the terminal as commands."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
