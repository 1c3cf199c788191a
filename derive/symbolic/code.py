"""Lambdify: an expression becomes stable Python, to run on NumPy or mpmath, or for numba to compile."""

import inspect
import keyword
import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from sympy.codegen.cfunctions import expm1, log1p
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.symbolic import floats, stable
from derive.symbolic.binding import names_in
from derive.symbolic.nodes import (
    Definite,
    Dot,
    Expr,
    Indicator,
    LogSumExp,
    MatrixSum,
    Row,
    Sigmoid,
    SquaredNorm,
    Table,
    is_matrix,
    peel,
)

# The name of each node in `arrays`, and in `math` or `floats` where it has one there.
CALLS: dict[type, str] = {
    sp.exp: "exp",
    expm1: "expm1",
    sp.log: "log",
    log1p: "log1p",
    sp.Abs: "fabs",
    sp.sin: "sin",
    sp.cos: "cos",
    sp.tanh: "tanh",
    sp.erf: "erf",
    sp.gamma: "gamma",
    sp.loggamma: "lgamma",
    Sigmoid: "expit",
    stable.Softplus: "softplus",
    stable.Logit: "logit",
    stable.LogAddExp: "log_add_exp",
    stable.LogBeta: "log_beta",
    stable.LogBetaRatio: "log_beta_ratio",
    stable.TiltedLogBeta: "tilted_log_beta",
    stable.LogDet: "log_det",
    Definite: "definite",
    Dot: "dot",
    SquaredNorm: "squared_norm",
    Row: "row",
    sp.Indexed: "entry",
    sp.Transpose: "transpose",
    sp.Trace: "trace",
    sp.Determinant: "det",
    sp.Identity: "identity",
    sp.ZeroMatrix: "zeros",
    sp.HadamardProduct: "hadamard",
    sp.KroneckerProduct: "kronecker",
}
REDUCTIONS: dict[type, str] = {
    sp.Sum: "total",
    MatrixSum: "total",
    sp.Product: "product",
    LogSumExp: "log_sum_exp",
}
TRICKS = dict(inspect.getmembers(floats, inspect.isfunction))


@dataclass(frozen=True)
class Writer:
    """Writes Python. Only the names in `names` reach the code: a symbol's own name never does."""

    names: Mapping[Expr, str]
    scalar: bool = False  # for `math` and numba
    depth: int = 0  # of nested sums
    in_block: bool = False  # an enclosing sum already runs over a block of indices at once

    def __call__(self, x: Expr) -> str:
        if x in self.names:
            return self.names[x]
        match x:
            case sp.Integer():
                return str(int(x))
            case sp.Rational() | sp.Float():
                top, bottom = sp.Rational(x).as_numer_denom()
                return f"{top} / {bottom}" if self.scalar else f"{self.call('number', top)} / {bottom}"
            case _ if x is sp.pi or x is sp.oo:
                return ("math." if self.scalar else "_.") + ("pi" if x is sp.pi else "inf")
            case _ if x is sp.S.NegativeInfinity:
                return f"(-{self(sp.oo)})"
            case _ if x is sp.E:
                return self.call("exp", sp.S.One)
            case sp.Inverse():
                return self.call("inverse", x.arg)
            case sp.MatPow(args=(base, sp.Integer() as power)):
                return " @ ".join([self.tight(base if power > 0 else sp.Inverse(base))] * abs(int(power)))
            case sp.MatMul():
                factor, matrices = x.as_coeff_matrices()
                chain = " @ ".join(map(self.tight, matrices))
                return chain if factor == 1 else f"_.scale({self(factor)}, {chain})"
            case sp.Add():
                terms = x.args if is_matrix(x) else x.as_ordered_terms()
                return " + ".join(map(self, terms)).replace(" + -", " - ")
            case sp.Pow(args=(base, power)) if not is_reciprocal(x):
                if power is sp.S.Half:
                    return self.call("sqrt", base)
                return f"{self.tight(base)} ** {self.tight(power)}"
            case sp.Mul(args=(count, log)) if may_be_empty(count, log) or may_be_empty(log, count):
                count, log = (count, log) if may_be_empty(count, log) else (log, count)
                if self.scalar:
                    return f"({self.quotient(x)} if {self(count)} else 0.0)"
                return self.call("weighted", count, log)
            case sp.Mul() | sp.Pow():
                return self.quotient(x)
            case sp.beta():
                return self.call("exp", stable.LogBeta(*x.args))
            case sp.KroneckerDelta():
                return self(Indicator(sp.Eq(*x.args, evaluate=False)))
            case Indicator(args=(holds,)):
                return f"(1.0 if {self(holds)} else 0.0)" if self.scalar else self.call("indicator", holds)
            case sp.Rel():
                return f"{self(x.lhs)} {x.rel_op} {self(x.rhs)}"
            case MatrixElement(args=(matrix, i, j)):
                return self.call("entry", matrix, i + 1, j + 1)
            case sp.BlockMatrix() if x.blockshape[1] == 1:
                return self.call("stack", *x.blocks)
            case Table():
                return self.table(x)
            case _ if type(x) in REDUCTIONS:
                return self.reduction(x)
            case _ if type(x) in CALLS:
                return self.call(CALLS[type(x)], *x.args)
            case sp.Symbol() | sp.MatrixSymbol() | sp.IndexedBase():
                raise ValueError(f"the expression depends on {x}, which is not among the arguments")
        raise ValueError(f"cannot compile {x}: there is no numeric rule for {type(x).__name__}")

    def doprint(self, x: Expr) -> str:
        """What `sympy.lambdify` calls. A sum that uses no outer index, such as a mean, is computed once."""
        indices = {limits[0] for node in x.atoms(Table, *REDUCTIONS) for limits in node.args[1:]}
        writer = self
        ahead: list[str] = []
        for node in sp.postorder_traversal(x):
            if type(node) in REDUCTIONS and node not in writer.names and indices.isdisjoint(names_in(node)):
                name = f"_sum{len(ahead)}"
                ahead.append(f"{name} := {writer(node)}")
                writer = replace(writer, names={**writer.names, node: name})
        return f"({', '.join(ahead)}, {writer(x)})[-1]" if ahead else writer(x)

    def tight(self, x: Expr) -> str:
        loose = x.is_Add or x.is_Mul or x.is_Pow or isinstance(x, sp.MatPow)
        return f"({self(x)})" if loose or (x.is_Number and not (x.is_Integer and x >= 0)) else self(x)

    def call(self, name: str, *arguments: Expr) -> str:
        home = "_." if not self.scalar else "" if name in TRICKS else "math."
        return f"{home}{name}({', '.join(map(self, arguments))})"

    def quotient(self, x: Expr) -> str:
        number, rest = x.as_coeff_Mul(rational=True)
        above, below = [abs(number.p)] * (abs(number.p) != 1), [number.q] * (number.q != 1)
        top, bottom = [str(n) for n in above], [str(n) for n in below]
        for factor in rest.as_ordered_factors():
            if is_reciprocal(factor):
                bottom.append(self.tight(factor.base**-factor.exp))
            else:
                top.append(self.tight(factor))
        if bottom and not self.scalar:  # indices and indicators are Python integers, whose ratio is a float
            top.insert(0, "_.number(1)")
        return "-" * bool(number < 0) + " / ".join([" * ".join(top) or "1", *bottom])

    def binding(self, index: Expr) -> Writer:
        return replace(self, names={**self.names, index: f"_{self.depth}"}, depth=self.depth + 1)

    def table(self, x: Expr) -> str:
        body, (index, lower, upper) = x.args
        inner, at_once = self.binding(index), not body.has(Table, *REDUCTIONS)
        terms = f"lambda {inner(index)}: {inner(body)}, {self(lower)}, {self(upper)}"
        return f"_.table({terms}, {2 * is_matrix(body)}, {at_once})"

    def reduction(self, x: Expr) -> str:
        body, (index, lower, upper) = peel(x)
        inner_limits = (part.args[1:] for part in body.atoms(*REDUCTIONS))
        at_once = not self.in_block and not any(sp.Tuple(*limits).has(index) for limits in inner_limits)
        inner = replace(self.binding(index), in_block=self.in_block or at_once)
        terms = f"lambda {inner(index)}: {inner(body)}, {self(lower)}, {self(upper)}"
        return f"_.{REDUCTIONS[type(x)]}({terms}, {2 * is_matrix(body)}, {at_once})"


def is_reciprocal(x: Expr) -> bool:
    return bool(x.is_Pow and x.exp.as_coeff_Mul()[0] < 0)


def may_be_empty(count: Expr, log: Expr) -> bool:
    """Whether this is a count times a log that could be 0 log 0, which a likelihood takes to be 0."""
    is_count = isinstance(count, sp.Symbol | sp.Indexed) and count.is_nonnegative and not count.is_positive
    return bool(is_count and isinstance(log, sp.log | log1p) and not log.args[0].is_positive)


def require_names(*names: str) -> None:
    for name in names:
        if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("_") or name == "math":
            raise ValueError(f"{name!r} cannot name a Python function or argument")


def lambdify(expression: Expr, names: Mapping[Expr, str], arithmetic: object) -> Callable[..., Any]:
    """A function of the named symbols, in that order, that runs on `arrays.FLOATS` or `arrays.PRECISE`."""
    require_names(*names.values())
    function: Callable[..., Any] = sp.lambdify(
        [sp.Symbol(name) for name in names.values()],
        stable.stabilise(expression),
        modules=[{"_": arithmetic}],
        printer=Writer(names),
        use_imps=False,
        docstring_limit=0,
    )
    return function


def source(name: str, expression: Expr, names: Mapping[Expr, str]) -> str:
    """The source of a scalar function that needs only `math`, with the tricks that it uses nested in it."""
    require_names(name, *names.values())
    body = "return " + Writer(names, scalar=True)(stable.stabilise(expression)) + "\n"
    for trick in sorted(TRICKS.values(), key=lambda f: f.__code__.co_firstlineno, reverse=True):
        if re.search(rf"\b{trick.__name__}\(", body):
            body = inspect.getsource(trick) + "\n" + body
    parameters = ", ".join(f"{parameter}: float" for parameter in names.values())
    return f"def {name}({parameters}) -> float:\n" + textwrap.indent(body, "    ")
