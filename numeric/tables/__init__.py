"""Read a table from delimited text, a `.mat` file or a `.npy` file."""

import sys
from collections.abc import Sequence
from pathlib import Path

from numeric.tables.binary import parse_mat, parse_npy
from numeric.tables.table import Table
from numeric.tables.text import Layout, parse

__all__ = ["Layout", "Table", "read_table"]


def read_table(
    path: str, layout: Layout | None = None, encoding: str = "utf-8-sig", variables: Sequence[str] = ()
) -> Table:
    """`path` may be "-" for standard input. `variables` chooses among those of a `.mat` file."""
    content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    source, suffix = "standard input" if path == "-" else path, Path(path).suffix.lower()
    try:
        if suffix in (".npy", ".npz"):
            return parse_npy(content, source)
        if suffix == ".mat" and b"\0" in content[:128]:  # What `save -ascii` writes is a text table.
            return parse_mat(content, source, variables)
        if suffix in (".xlsx", ".xls", ".ods"):
            raise ValueError("workbooks cannot be read; save the sheet as CSV")
        return parse(content.decode(encoding), source, layout or Layout())
    except UnicodeDecodeError as error:
        advice = "name its encoding, as in --encoding cp1252 or --encoding utf-16"
        raise ValueError(f"{source} is not {error.encoding} text at byte {error.start}; {advice}") from None
    except (ValueError, LookupError) as error:
        raise ValueError(f"{source}: {error}") from None
