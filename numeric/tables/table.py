"""A table that has been read, whose columns become numbers or labels on request."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np

from numeric.arrays import Floats
from numeric.tables.numerals import is_missing, is_numeral, to_floats


@dataclass(frozen=True)
class Table:
    source: str
    names: list[str]
    columns: Sequence[Any]  # Each a sequence of texts, or an array of numbers.
    lines: Sequence[int] | None = None  # Where each row stands in a text file.
    decimal: str = "."
    notes: Sequence[str] = ()  # Whatever was passed over, so that nothing is dropped in silence.

    def find(self, name: str) -> int:
        """A column by its name, or by its number from 1."""
        if self.names.count(name) > 1:
            raise ValueError(f"{self.source}: more than one column is named {name!r}; give its number")
        if name in self.names:
            return self.names.index(name)
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        raise ValueError(f"{self.source} has no column {name!r}; its columns are {', '.join(self.names)}")

    def is_text(self, j: int) -> bool:
        """Whether column j holds mostly words or dates."""
        cells = (
            [] if _is_array(self.columns[j]) else [cell for cell in self.columns[j] if not is_missing(cell)]
        )
        sample = cells[:: 1 + len(cells) // 1000]
        return 2 * sum(map(is_numeral, sample)) < len(sample)

    def numbers(self, chosen: Sequence[int]) -> Floats:
        matrix = np.empty((len(self.columns[0]), len(chosen)))
        for k, j in enumerate(chosen):
            matrix[:, k] = (
                self.columns[j] if _is_array(self.columns[j]) else to_floats(self.columns[j], self.decimal)
            )
        for i, k in np.argwhere(~np.isfinite(matrix))[:1]:
            raise self._bad_cell(i, chosen[k])
        return matrix

    def labels(self, j: int) -> Any:
        """Column j as whole numbers or as words."""
        if self.is_text(j):
            for i, cell in enumerate(self.columns[j]):
                if is_missing(cell):
                    raise self._bad_cell(i, j)
            return np.array([normalize("NFC", cell.strip()) for cell in self.columns[j]])
        values = self.numbers([j])[:, 0]
        for i in np.flatnonzero((values % 1 != 0) | (np.abs(values) > 2**53))[:1]:
            raise ValueError(
                f"{self._place(i, j)}: {values[i]:g} is no class; choose the column with --target"
            )
        return values.astype(np.int64)

    def _place(self, i: int, j: int) -> str:
        row = f"row {i + 1}" if self.lines is None else f"line {self.lines[i]}"
        return f"{self.source}, {row}, column {j + 1} ({self.names[j]})"

    def _bad_cell(self, i: int, j: int) -> ValueError:
        cell = str(self.columns[j][i]).strip()
        if is_missing(cell):
            cause = f"the value is missing{f' ({cell})' * bool(cell)}; fill it in or remove the row"
        elif self.is_text(j):
            cause = f"{cell!r} is not a number; leave the column out with --ignore"
        elif is_numeral(cell) and {",", "."} & set(cell) - {self.decimal}:
            cause = f"{cell!r} is not a number where the decimal mark is {self.decimal!r}"
        else:
            cause = f"{cell!r} is not a finite number"
        return ValueError(f"{self._place(i, j)}: {cause}")


def _is_array(column: Any) -> bool:
    return isinstance(column, np.ndarray)


def numbered(width: int) -> list[str]:
    """Names for columns that have none."""
    return [f"c{j + 1}" for j in range(width)]
