"""Prove an identity between numbers for all values, by expanding both sides to one rational function.

Whatever is not arithmetic becomes an indeterminate, after the laws of exp and log have split it. The
work is bounded by size. A failure shows nothing: the step then stays `confirmed`.
"""

from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from derive.terms import tree
from derive.terms.tree import EULER, ONE, Term, integer

INDETERMINATES = 24
LONGEST = 2_000  # monomials
HIGHEST = 12
Ratio = tuple[Any, Any]


class _TooLargeError(Exception):
    pass


class _Field:
    def __init__(self) -> None:
        self.ring = fmpq_mpoly_ctx.get(("x", INDETERMINATES), "lex")
        self.one = self.ring.constant(1)
        self.known: dict[object, Any] = {}

    def unknown(self, name: object) -> Ratio:
        if name not in self.known:
            if len(self.known) == INDETERMINATES:
                raise _TooLargeError
            self.known[name] = self.ring.gen(len(self.known))
        return self.known[name], self.one

    def lowest(self, top: Any, bottom: Any) -> Ratio:
        if len(top) + len(bottom) > LONGEST or bottom.is_zero():
            raise _TooLargeError
        common = top.gcd(bottom) * bottom.leading_coefficient()
        return top / common, bottom / common

    def times(self, a: Ratio, b: Ratio) -> Ratio:
        if len(a[0]) * len(b[0]) + len(a[1]) * len(b[1]) > 20 * LONGEST:
            raise _TooLargeError
        return self.lowest(a[0] * b[0], a[1] * b[1])

    def raised(self, base: Ratio, exponent: int) -> Ratio:
        result = (self.one, self.one)
        for _ in range(abs(exponent)):
            result = self.times(result, base if exponent > 0 else base[::-1])
        return result

    def of(self, term: Term) -> Ratio:
        match term:
            case Term("num", _, digits):
                return self.ring.constant(fmpq(*Fraction(digits).as_integer_ratio())), self.one
            case Term("neg", (inner,)):
                top, bottom = self.of(inner)
                return -top, bottom
            case Term("add", parts):
                total = (0 * self.one, self.one)
                for top, bottom in map(self.of, parts):
                    total = self.lowest(total[0] * bottom + top * total[1], total[1] * bottom)
                return total
            case Term("mul", parts):
                total = (self.one, self.one)
                for part in parts:
                    total = self.times(total, self.of(part))
                return total
            case Term("div", (top, bottom)):
                return self.times(self.of(top), self.of(bottom)[::-1])
            case Term("pow", (base, exponent)) if base is EULER:
                return self.exponential(exponent)
            case Term("fn", (exponent,), "exp"):
                return self.exponential(exponent)
            case Term("pow", (base, exponent)) if (times := integer(exponent)) is not None and abs(
                times
            ) <= HIGHEST:
                return self.raised(self.of(base), times)
            case Term("fn", (inner,), "log" | "ln"):
                return self.logarithm(inner)
            case Term("fn" | "pow", args, name):
                return self.unknown((term.op, name, *(repr(self.of(arg)) for arg in args)))
        return self.unknown(term)

    def exponential(self, exponent: Term) -> Ratio:
        """exp of a sum is a product, with one indeterminate for each monomial."""
        top, bottom = self.of(exponent)
        result = (self.one, self.one)
        for monomial, coefficient in top.terms():
            whole = coefficient.q == 1 and abs(coefficient.p) <= HIGHEST
            name = ("exp", monomial, 1 if whole else str(abs(coefficient)), repr(bottom))
            times = int(coefficient.p) if whole else 1 if coefficient > 0 else -1
            result = self.times(result, self.raised(self.unknown(name), times))
        return result

    def logarithm(self, inner: Term) -> Ratio:
        """The indeterminates are logarithms of absolute values, so these laws need no signs."""
        match inner:
            case Term("mul", factors):
                return self.of(tree.add(*(tree.fn("log", factor) for factor in factors)))
            case Term("div", (top, bottom)):
                return self.of(tree.sub(tree.fn("log", top), tree.fn("log", bottom)))
            case Term("pow", (base, exponent)):
                return self.of(exponent if base is EULER else tree.mul(exponent, tree.fn("log", base)))
            case Term("fn", (exponent,), "exp"):
                return self.of(exponent)
            case Term("fn", (square,), "sqrt"):
                return self.of(tree.div(tree.fn("log", square), tree.TWO))
        return self.of(tree.ZERO) if inner is ONE else self.unknown(("log", repr(self.of(inner))))


def proves(left: Term, right: Term, has_arrays: bool) -> bool:
    if left is right:
        return True
    if has_arrays or not (left.ops | right.ops).isdisjoint({"order", "infinity"}):
        return False
    try:
        return bool(_Field().of(tree.sub(left, right))[0].is_zero())
    except _TooLargeError:
        return False
