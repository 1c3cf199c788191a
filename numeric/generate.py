"""Write `formulas.py` from the formula library: `python -m numeric.generate`.

numba can only cache a function that has a file, and SymPy is slow to import. So each formula that this
package calls is lambdified ahead of time, and a test checks that the file still matches the library.
"""

import re
from pathlib import Path

from derive.formulas import lookup

TARGET = Path(__file__).with_name("formulas.py")

_HEADER = '''"""Lambdified from `derive.formulas`. Do not edit: run `python -m numeric.generate`."""

# ruff: noqa
# fmt: off

import math
from typing import Any
'''


def source() -> str:
    code = "".join(path.read_text(encoding="utf-8") for path in TARGET.parent.rglob("*.py"))
    names = sorted(set(re.findall(r"(?<![\w.])formulas\.(\w+)\(", code)))
    return "\n\n".join([_HEADER, *(_for_arrays_too(lookup(name).source()) for name in names)])


def _for_arrays_too(function: str) -> str:
    """A formula that is plain arithmetic works on NumPy arrays as it stands, and its types should say so."""
    return function if "math." in function or " if " in function else function.replace("float", "Any")


if __name__ == "__main__":
    TARGET.write_text(source(), encoding="utf-8")
