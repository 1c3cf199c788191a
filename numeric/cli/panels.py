"""What a picture shows, as plain data."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Panel(NamedTuple):
    """Curves over one horizontal axis, with upright lines at `marks`."""

    across: str
    up: str
    x: Any
    curves: dict[str, Any]
    marks: Sequence[int] = ()
    logarithmic: bool = False
