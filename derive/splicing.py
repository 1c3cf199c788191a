"""Find a step's place in a file as it is saved, and change the text there and nothing else.

The engine counts lines and columns in text with plain newlines and no byte-order mark, and in a notebook
within one cell. The saved text has its own line ends, and in a notebook it is JSON.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice, pairwise

from derive.verdicts import Edit

Span = tuple[int, int]
LINE_END = re.compile(r"\r\n|\r|\n")
PUNCTUATION = re.compile(r"[\s,:\ufeff]*")
JSON_CHARACTER = re.compile(r"(?i)\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", re.DOTALL)
# Rows, comments and labels are no part of a term, so a repair that is printed from one would drop them.
LAYOUT = re.compile(
    r"[\n&]|(?<!\\)%|\\\\|\\(label|tag|nonumber|notag|color|textcolor|underbrace|overbrace)\b"
)


def is_clean(edit: Edit) -> bool:
    """Whether an edit changes the mathematics alone, and leaves its groups balanced."""
    pairs = (("{", "}"), (r"\left", r"\right"))
    old, new = ([text.count(a) - text.count(b) for a, b in pairs] for text in (edit.old, edit.new))
    return bool(edit.old) and old == new and not LAYOUT.search(edit.old)


def replacement(edit: Edit, line: str) -> str:
    r"""An edit's new text, kept from running into a command on either side: `\alpha` and `x`."""
    before, after = line[: edit.column - 1], line[edit.end_column - 1 :]

    def gap(left: str, right: str) -> str:
        return " " if right[:1].isalpha() and re.search(r"\\[a-zA-Z]+$", left[-100:]) else ""

    return gap(before, edit.new or after) + edit.new + gap(edit.new, after)


def spliced(saved: str, edit: Edit, cell: int | None = None) -> str | None:
    """The saved text after a clean edit, or None if the edit's old text is not there."""
    line, spans = _line(saved, cell, edit.line)
    if line[edit.column - 1 : edit.end_column - 1] != edit.old:
        return None
    new = replacement(edit, line)
    if cell:
        new = json.dumps(new, ensure_ascii=False)[1:-1]
    old = spans[edit.column - 1 : edit.end_column - 1]
    # A notebook may break a line into several strings, and what joins those must stay.
    joints = "".join(saved[end:start] for (_, end), (start, _) in pairwise(old))
    return saved[: old[0][0]] + new + joints + saved[old[-1][1] :]


def saved_position(saved: str, cell: int, line: int, column: int) -> tuple[int, int]:
    """The line and column in a notebook's JSON of a place in one of its cells."""
    offset = _line(saved, cell, line)[1][column - 1][0]
    return saved.count("\n", 0, offset) + 1, offset - saved.rfind("\n", 0, offset)


def _line(saved: str, cell: int | None, number: int) -> tuple[str, list[Span]]:
    """One line as the engine read it, and where each of its characters is saved."""
    if cell is None:
        start, end = _line_span(saved, number)
        start += start == 0 and saved.startswith("\ufeff")
        return saved[start:end], [(at, at + 1) for at in range(start, end)]
    spans = list(_cell_characters(saved, cell))
    characters = (saved[start:end] for start, end in spans)
    text = "".join(json.loads(f'"{c}"') if c[0] == "\\" else c for c in characters)
    start, end = _line_span(text, number)
    return text[start:end], spans[start:end]


def _line_span(text: str, number: int) -> Span:
    """It is empty for a line past the last."""
    ends = [(0, 0), *(match.span() for match in islice(LINE_END.finditer(text), number))]
    ends += [(len(text), len(text))] * (number + 1 - len(ends))
    return ends[number - 1][1], ends[number][0]


def _cell_characters(saved: str, cell: int) -> Iterator[Span]:
    cells = _member(saved, _next_value(saved, 0), "cells")
    start, _ = next(islice(_values(saved, cells[0]), cell - 1, None))
    source = _member(saved, start, "source")
    for start, end in _values(saved, source[0]) if saved[source[0]] == "[" else [source]:
        yield from (match.span() for match in JSON_CHARACTER.finditer(saved, start + 1, end - 1))


def _member(saved: str, opening: int, key: str) -> Span:
    spans = list(_values(saved, opening))
    keys = (json.loads(saved[start:end]) for start, end in spans[::2])
    return dict(zip(keys, spans[1::2], strict=True))[key]


def _values(saved: str, opening: int) -> Iterator[Span]:
    """The items of the JSON array, or the keys and values of the object, that opens at an offset."""
    decoder, end = json.JSONDecoder(), opening + 1
    while saved[start := _next_value(saved, end)] not in "]}":
        end = decoder.raw_decode(saved, start)[1]
        yield start, end


def _next_value(saved: str, at: int) -> int:
    match = PUNCTUATION.match(saved, at)
    return match.end() if match else at
