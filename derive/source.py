"""The text of a file or a notebook cell, and positions in it."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from derive import limits


class SourceError(Exception):
    """A file cannot be used. The message gives the cause, without the file's name."""


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    text: str
    cell: int | None = None

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def line(self, number: int) -> str:
        starts = self.line_starts
        return self.text[starts[number - 1] : starts[number] - 1 if number < len(starts) else None]


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def as_read(text: str) -> str:
    """With every kind of line end as a newline, and no byte-order mark."""
    return with_newlines(text.removeprefix("\ufeff"))


def cause_of(error: OSError) -> str:
    return (error.strerror or "cannot be used").lower()


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return read_stream(file)
    except OSError as error:
        raise SourceError(cause_of(error)) from error


def read_stream(file: BinaryIO) -> str:
    data = file.read(limits.FILE_BYTES + 1)  # a pipe or a device does not know its size
    if len(data) > limits.FILE_BYTES:
        raise SourceError(f"larger than the limit of {limits.FILE_BYTES:,} bytes")
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise SourceError(f"not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    if "\0" in text:
        raise SourceError("not UTF-8 text (it holds a zero byte); save it as UTF-8")
    return as_read(text)
