"""Tables in NumPy's and MATLAB's binary files."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from numeric.tables.table import Table, numbered


def parse_npy(content: bytes, source: str) -> Table:
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise ValueError(f"it is not a readable .npy file of numbers ({error})") from None
    if not isinstance(array, np.ndarray):
        raise ValueError("it is an .npz archive; save one array with numpy.save")
    if array.dtype.names:
        return _side_by_side({name: array[name] for name in array.dtype.names}, source)
    columns = _matrix("the array", array).T
    return Table(source, numbered(len(columns)), list(columns))


def parse_mat(content: bytes, source: str, variables: Sequence[str]) -> Table:
    from scipy.io import loadmat

    try:
        found = dict(_variables(loadmat(io.BytesIO(content), simplify_cells=True)))
    except NotImplementedError:
        raise ValueError("MATLAB's v7.3 format cannot be read; save it with the option -v7") from None
    except Exception as error:  # SciPy reports damage under many types, zlib's and struct's among them.
        raise ValueError(f"it is not a readable .mat file ({error})") from None
    if not found:
        raise ValueError("it holds no numeric variable")
    if any(name not in found for name in variables) or (not variables and len(found) > 1):
        raise ValueError(f"choose with --variable among {', '.join(found)}")
    return _side_by_side({name: found[name] for name in variables or found}, source)


def _variables(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each numeric variable, and each numeric field of a struct as `struct.field`."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _variables(value, f"{prefix}{name}.")
        elif not name.startswith("__") and hasattr(value, "dtype") and value.dtype.kind in "biufc":
            yield prefix + name, value.toarray() if hasattr(value, "toarray") else value


def _matrix(name: str, array: Any) -> Any:
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or not array.size:
        raise ValueError(
            f"{name} is no table of real numbers: its type is {array.dtype}, its shape {array.shape}"
        )
    return array.reshape(len(array), -1)


def _side_by_side(arrays: dict[str, Any], source: str) -> Table:
    matrices = {name: _matrix(name, array) for name, array in arrays.items()}
    if len({len(matrix) for matrix in matrices.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(matrix)}" for name, matrix in matrices.items())
        raise ValueError(f"the variables differ in their rows: {lengths}")
    names = [
        name if matrix.shape[1] == 1 else f"{name}{j + 1}"
        for name, matrix in matrices.items()
        for j in range(matrix.shape[1])
    ]
    return Table(source, names, [column for matrix in matrices.values() for column in matrix.T])
