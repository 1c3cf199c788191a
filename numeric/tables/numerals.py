"""Numbers as people write them: either decimal mark, grouped thousands, typographic signs and spaces."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from numeric.arrays import Floats

_PLAIN = str.maketrans({"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'"})
_MISSING = {"", "na", "n/a", "nan", "null", "?", "#n/a"}
_FAILED = re.compile(r"\s*([-+−]?inf(inity)?|#.*[!?])\s*", re.IGNORECASE)


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)"
    return re.compile(rf"[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?")


_NUMERALS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in _MISSING


def decimal_marks(cell: str) -> list[str]:
    """The decimal marks under which the text is a number."""
    text = cell.translate(_PLAIN).strip()
    return [mark for mark, pattern in _NUMERALS.items() if pattern.fullmatch(text)]


def is_numeral(cell: str) -> bool:
    return bool(decimal_marks(cell))


def is_word(cell: str) -> bool:
    """Whether the text could be a name: it has a letter, and is no value, failed or not."""
    return any(map(str.isalpha, cell)) and not (
        is_missing(cell) or is_numeral(cell) or _FAILED.fullmatch(cell)
    )


def decimal_mark(cells: Iterable[tuple[int, str]], doubt_points: bool) -> str:
    """The mark that the first telling cell shows. 1,234 alone tells nothing, nor 1.234 if `doubt_points`."""
    doubtful = None
    for line, cell in cells:
        if "," in cell or "." in cell:
            marks = decimal_marks(cell)
            if len(marks) == 1:
                return marks[0]
            if marks and ("," in cell or doubt_points):
                doubtful = doubtful or f"line {line}: the mark in {cell.strip()!r}"
    if doubtful:
        raise ValueError(f"{doubtful} may be decimal or group thousands; pass --decimal . or --decimal ,")
    return "."


def to_floats(cells: Sequence[str], decimal: str) -> Floats:
    """NaN stands for each text that is no number."""
    if decimal == "." and "_" not in "".join(cells):  # Python would read 1_0 as ten.
        with suppress(ValueError):
            return np.array(cells, dtype=float)
    bare = str.maketrans({",": None, ".": None, " ": None, "'": None, decimal: "."})
    texts = (cell.translate(_PLAIN).strip() for cell in cells)
    return np.array(
        [float(t.translate(bare)) if _NUMERALS[decimal].fullmatch(t) else math.nan for t in texts]
    )
