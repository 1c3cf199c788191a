"""Tokenize a file as it is read: all at once, a book's tokens take a hundred times the room of its text."""

from collections.abc import Iterator
from typing import SupportsIndex

from derive.notation.macros import LONGEST_PARAMETERS, Expansion, Macros
from derive.notation.tokens import Token, tokenize

BATCH = 20_000  # characters


def expansion_of(text: str, macros: Macros) -> Expansion:
    stream = Expansion([], macros)
    stream.stack = _Stack(_batches(text))
    return stream


class _Stack(list[Token]):
    """A stream's stack that is filled from below, before it is too short for any look ahead."""

    def __init__(self, batches: Iterator[list[Token]]) -> None:
        self.batches = batches
        self.fill()

    def pop(self, index: SupportsIndex = -1) -> Token:
        token = list.pop(self, index)
        if len(self) <= LONGEST_PARAMETERS:
            self.fill()
        return token

    def fill(self) -> None:
        while len(self) <= LONGEST_PARAMETERS and (batch := next(self.batches, None)):
            self[:0] = reversed(batch)


def _batches(text: str) -> Iterator[list[Token]]:
    """None but the last ends in spaces or comments, since `Stream.peek` looks past any number of those."""
    start, size = 0, BATCH
    while start + size < len(text):
        batch = tokenize(text, start, start + size)[:-1]  # the last may be cut short
        while batch and (batch[-1].text[0] == "%" or batch[-1].text.isspace()):
            batch.pop()
        if batch:
            yield batch
        start, size = (batch[-1].end, BATCH) if batch else (start, 2 * size)
    yield tokenize(text, start)
