"""The degree of a term as a polynomial in some of its symbols."""

import math

from derive.terms.tree import Term, integer

PRODUCTS = frozenset({"mul", "outer", "dot", "inner", "hadamard", "scatter"})
LINEAR = frozenset("add neg sum each table transpose entry row column list tr diag nudged".split())


def degree(term: Term, names: frozenset[str]) -> float:
    """An upper bound, which is infinite for what is no polynomial. An expectation is a constant."""
    if term.free.isdisjoint(names) or (term.op == "expect" and len(term.args) == 1):
        return 0
    if term.op == "sym":
        return 1
    op = term.name if term.op == "fn" else term.op
    if op == "pow":
        base, exponent = term.args[0], integer(term.args[1]) or -1
        is_squared_length = base.op in ("norm", "bars") and exponent % 2 == 0
        return (
            exponent * degree(base.args[0] if is_squared_length else base, names)
            if exponent > 0
            else math.inf
        )
    parts = [degree(part, names) for part in term.args]
    if op in PRODUCTS:
        return sum(parts)
    return max(parts) if op in LINEAR or op == "expect" or (op == "div" and not parts[1]) else math.inf
