"""Assertions for pytest and unittest."""

from collections.abc import Callable, Mapping
from typing import Any

from derive.implementations.checking import crosscheck
from derive.implementations.results import Agreement, Crosscheck


def assert_implements(
    func: Callable[..., Any],
    formula: Any,
    args: Mapping[str, str] | None = None,
    *,
    allow_unstable: bool = False,
    **options: Any,
) -> Crosscheck:
    """Fail unless the function agrees with the formula. The options are those of `derive.crosscheck`.

    An inconclusive check fails too: a test must not pass because nothing was compared.
    """
    __tracebackhide__ = True
    result = crosscheck(func, formula, args, **options)
    if not result and not (allow_unstable and result.verdict is Agreement.UNSTABLE):
        raise AssertionError(str(result))
    return result
