"""Find the table in a text file: its delimiter, title, header and rows."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from numeric.tables.numerals import decimal_mark, is_numeral, is_word
from numeric.tables.table import Table, numbered

_SAMPLE = 200  # Rows that are looked at to tell the layout.
_LONG = 1000  # Lines beyond which speed matters.
_COMMENT = re.compile(r"\s*[#%](\s|$)")


@dataclass(frozen=True)
class Layout:
    """What the user says of a text file. Whatever is None is told from the file."""

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None


class Row(NamedTuple):
    line: int
    cells: list[str]


def parse(text: str, source: str, layout: Layout) -> Table:
    lines = io.StringIO(text, newline=None).readlines()
    comments = [k + 1 for k, line in enumerate(lines) if _COMMENT.match(line)]
    for line in comments:
        lines[line - 1] = "\n"
    delimiter = layout.delimiter or _delimiter(lines, layout.decimal)
    table = partial(_table, source=source, layout=layout, delimiter=delimiter, comments=comments)
    if len(lines) > _LONG and delimiter != ";":
        with suppress(ValueError):  # Whatever NumPy cannot read is read, or explained, cell by cell.
            return _in_bulk(table(lines[:_LONG]), lines, delimiter)
    return table(lines)


def _in_bulk(head: Table, lines: list[str], delimiter: str) -> Table:
    """The whole table, if it is plain numbers from its first row to its last. NumPy is five times faster."""
    first = head.lines[0] if head.lines else 1
    last = next(k for k in range(len(lines), 0, -1) if lines[k - 1].strip())
    body = lines[first - 1 : last]
    matrix = np.loadtxt(body, delimiter=delimiter.strip(" ") or None, comments=None, ndmin=2)
    if head.decimal != "." or matrix.shape != (len(body), len(head.names)) or not np.isfinite(matrix).all():
        raise ValueError("not plain numbers")
    return replace(head, columns=list(matrix.T), lines=range(first, last + 1))


def _table(lines: list[str], source: str, layout: Layout, delimiter: str, comments: list[int]) -> Table:
    every = _rows(lines, delimiter)
    rows = [row for row in every if "".join(row.cells).strip()]
    if not rows:
        raise ValueError("it holds no rows")
    titles, header, body = _divide(rows, layout.header, delimiter)
    if delimiter == "," and not (header or layout.delimiter or layout.decimal):
        _refuse_doubtful_commas(body)
    names, columns, dropped = _columns(header, body)
    cells = ((row.line, cell) for row in body for cell in row.cells)
    decimal = layout.decimal or decimal_mark(cells, doubt_points=delimiter == ";")
    known = {row.line for row in body}.union(comments)
    gaps = [
        row.line
        for row in every
        if (header or body[0]).line < row.line < body[-1].line and row.line not in known
    ]
    skipped = {"a title": [row.line for row in titles], "comments": comments, "empty": gaps}
    notes = [f"skipped as {what}: {_some_lines(where)}" for what, where in skipped.items() if where]
    return Table(source, names, columns, [row.line for row in body], decimal, notes + dropped)


def _some_lines(lines: list[int]) -> str:
    more = f" and {len(lines) - 5} more" if len(lines) > 5 else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{more}"


def _rows(lines: list[str], delimiter: str) -> list[Row]:
    if delimiter == " ":
        lines = [line.replace("\t", " ").replace("\u00a0", " ").strip() for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows: list[Row] = []
    line = 1
    try:
        for cells in reader:
            rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line}: {error}; is a quotation mark left open?") from None
    return rows


def _delimiter(lines: list[str], decimal: str | None) -> str:
    sample = [line for line in lines[-_SAMPLE:] if line.strip()] or lines[:_SAMPLE]
    bare = [re.sub(r'"[^"]*"', "", line) for line in sample]
    common = [mark for mark in ";|\t," if 2 * sum(mark in line for line in bare) > len(bare)]
    if not common:
        # One column, unless spaces part numbers: a header of two words is still one name.
        spaced = sum(len(line.split()) > 1 for line in sample)
        return " " if 2 * spaced > len(sample) else ";" if decimal == "," else ","
    if common[0] in ";|":
        return common[0]

    def numerals(mark: str) -> float:
        cells = [cell for row in _rows(sample, mark) for cell in row.cells if cell]
        return sum(map(is_numeral, cells)) / max(len(cells), 1)

    # Commas may be decimal and tabs mere padding, with spaces between the columns.
    return " " if common[0] == decimal else max(common[0], " ", key=numerals)


def _divide(
    rows: list[Row], has_header: bool | None, delimiter: str
) -> tuple[list[Row], Row | None, list[Row]]:
    """The title, header and body. A row with a number where numbers go is never taken for a header."""
    sample = [row.cells for row in rows[-_SAMPLE:]][::-1]
    width = Counter(map(len, sample)).most_common(1)[0][0]
    full = [cells for cells in sample if len(cells) == width]
    numeric = [j for j in range(width) if 2 * sum(is_numeral(cells[j]) for cells in full) >= len(full)]

    def values(row: Row) -> list[bool]:
        return [is_numeral(row.cells[j]) for j in numeric if j < len(row.cells)]

    def words(row: Row) -> int:
        return sum(map(is_word, row.cells))

    def is_header(row: Row) -> bool:
        fits = len(row.cells) >= width and not "".join(row.cells[width:]).strip()
        named = sum(j < len(row.cells) and bool(row.cells[j].strip()) for j in numeric)
        enough = named >= len(numeric) - (not row.cells[0].strip())  # Row numbers often have no name.
        return fits and enough and words(row) > 0 and not any(values(row))

    if not numeric:  # Words only, such as heads and tails: the first is a name unless it comes again.
        named = has_header or (has_header is None and all(row.cells != rows[0].cells for row in rows[1:]))
        return ([], rows[0], rows[1:]) if named else ([], None, rows)
    clean = next((k for k, row in enumerate(rows) if len(row.cells) >= width and all(values(row))), len(rows))
    headers = [k for k in range(clean) if is_header(rows[k]) and has_header is not False]
    if headers:
        # Of two full rows of words the second may be units or bad data, and is left to be refused. In a
        # single column every title is a full row, so there the second must also have a digit to be doubted.
        at = headers[-1]
        if at - 1 in headers and (width > 1 or re.search(r"\d", rows[at].cells[0])):
            at -= 1
        return rows[:at], rows[at], rows[at + 1 :]

    def is_title(row: Row) -> bool:
        spoken = delimiter == " " and words(row) >= len(row.cells) / 2 and len(row.cells) != width
        lone = not "".join(row.cells[1:]).strip()
        return words(row) > 0 and (spoken or lone or (has_header is False and not any(values(row))))

    start = next((k for k in range(clean) if not is_title(rows[k])), clean)
    if has_header:
        return rows[:start], rows[start], rows[start + 1 :]
    if has_header is None:
        _refuse_counting_header(rows[start:])
    return rows[:start], None, rows[start:]


def _refuse_counting_header(rows: list[Row]) -> None:
    cells = [cell.strip() for row in rows[:1] for cell in row.cells]
    counts = any(cells == [str(k + first) for k in range(len(cells))] for first in (0, 1))
    if counts and not all(
        cell.strip().lstrip("-").isdigit() for row in rows[1:_SAMPLE] for cell in row.cells
    ):
        raise ValueError(f"line {rows[0].line} may be data or column numbers; pass --header or --no-header")


def _refuse_doubtful_commas(body: list[Row]) -> None:
    texts = [",".join(row.cells).strip() for row in body[:_SAMPLE]]
    if any("," in text for text in texts) and all(
        re.fullmatch(r"[-−]?\d+(,\d+([eE][-+]?\d+)?)?", t) for t in texts
    ):
        line, text = next((row.line, text) for row, text in zip(body, texts, strict=False) if "," in text)
        raise ValueError(f"line {line}: {text!r} may be one number or two; pass --decimal , or --delimiter ,")


def _columns(header: Row | None, body: list[Row]) -> tuple[list[str], list[tuple[str, ...]], list[str]]:
    """Names and columns, without the empty ones that spreadsheets leave and the row numbers that R adds."""
    if not body:
        raise ValueError("it holds no rows of data")
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    for line, cells in [header, *body] if header else body:
        if len(cells) < width or "".join(cells[width:]).strip():
            raise ValueError(
                f"line {line} has {len(cells)} value{'s' * (len(cells) > 1)}, but most have {width}"
            )
    if body[-1].cells[0].strip().casefold() in ("total", "totals", "sum"):
        raise ValueError(f"line {body[-1].line} looks like a row of totals; remove it")
    columns = list(zip(*(row.cells for row in body), strict=False))[:width]
    names = [" ".join(name.split()) for name in header.cells] if header else [""] * width
    kept = [j for j in range(width) if names[j] or "".join(columns[j]).strip()]
    notes = []
    first = kept[0]
    if header and not names[first] and len(kept) > 1 and all(map(str.isdigit, columns[first])):
        notes.append(f"skipped as row numbers: column {kept.pop(0) + 1}, which has no name")
    fallback = numbered(len(kept))
    return [names[j] or fallback[k] for k, j in enumerate(kept)], [columns[j] for j in kept], notes
