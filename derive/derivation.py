r"""A derivation written in Python: state or compute each step, then print it or check it.

>>> import sympy as sp
>>> z = sp.Symbol("z", real=True)
>>> Derivation(z * sp.exp(z)).differentiate(z).result
(z + 1)*exp(z)
"""

from dataclasses import dataclass, replace
from typing import Self

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.parameters import global_parameters

from derive.symbolic import algebra, binding, calculus, nodes, page
from derive.symbolic.declarations import declarations
from derive.symbolic.domains import DOMAINS, bounds
from derive.symbolic.forms import add, as_scalar, as_written, is_zero, multiply, plain, split_sign
from derive.symbolic.nodes import Dot, Expr, Factors, Gradient, Hessian, Row, Terms, is_matrix
from derive.symbolic.page import Chain, Link, Side
from derive.verdicts import Report


@dataclass(frozen=True, init=False)
class Derivation:
    """Chains of steps, with the premises that they share. Every method returns a new derivation.

    A side is a SymPy expression or a string of LaTeX. Computed steps work on the last side, which must
    be SymPy.
    """

    chains: tuple[Chain, ...]
    assumptions: tuple[Side, ...]
    domains: tuple[tuple[Expr, str], ...]

    def __init__(
        self,
        start: Side | None = None,
        *,
        chains: tuple[Chain, ...] = (),
        assumptions: tuple[Side, ...] = (),
        domains: tuple[tuple[Expr, str], ...] = (),
    ) -> None:
        chains += () if start is None else (Chain(as_side(start)),)
        vars(self).update(chains=chains, assumptions=assumptions, domains=domains)

    # Premises

    def declare(self, domain: str, *symbols: Expr) -> Self:
        """Say what symbols stand for, where SymPy's assumptions cannot: `declare("binary", t)`."""
        if domain not in DOMAINS:
            raise ValueError(f"there is no domain {domain!r}; the domains are {', '.join(DOMAINS)}")
        for symbol in symbols:
            if not isinstance(symbol, sp.Symbol | sp.MatrixSymbol | sp.IndexedBase):
                raise TypeError(f"only a Symbol, MatrixSymbol or IndexedBase has a domain, not {symbol!r}")
        return replace(self, domains=(*self.domains, *((symbol, domain) for symbol in symbols)))

    def assume(self, *relations: Side) -> Self:
        """Add premises. One that SymPy already knows to be true needs no saying."""
        stated = [as_side(relation) for relation in relations if relation is not sp.true]
        for relation in stated:
            if not isinstance(relation, str | sp.Rel):
                raise ValueError(f"an assumption is a relation such as x > 0 or Eq(a, b), not {relation}")
        return replace(self, assumptions=(*self.assumptions, *stated))

    def define(self, name: Side, meaning: Side, note: str = "", *, aside: bool = False) -> Self:
        """Begin a chain with `name := meaning`. A name with slots, such as h[n] or f(x), is a template."""
        name, meaning = as_side(name), as_side(meaning)
        if not isinstance(name, str | sp.Symbol | sp.MatrixSymbol | sp.Indexed | Row | AppliedUndef):
            raise TypeError(f"only a symbol, an entry, a row or a function can be defined, not {name}")
        if any(binding.template(name)[0] == binding.template(old)[0] for old, _ in self.definitions):
            raise ValueError(f"{name} is already defined")
        return self.start(name, note, aside=aside)._step(":=", meaning, "")

    def start(self, side: Side, note: str = "", *, aside: bool = False) -> Self:
        """Begin a new chain, after the prose in `note`. An aside leaves `result` as it was."""
        chains = self.chains
        if chains and not chains[-1].links:  # a side with no steps was only there to compute from
            chains, note, aside = chains[:-1], note or chains[-1].note, aside or chains[-1].aside
        return replace(self, chains=(*chains, Chain(as_side(side), (), note, aside)))

    # Stated steps

    def equals(self, side: Side, reason: str = "") -> Self:
        return self._step("=", side, reason)

    def less_than(self, side: Side, reason: str = "") -> Self:
        return self._step("<", side, reason)

    def at_most(self, side: Side, reason: str = "") -> Self:
        return self._step(r"\le", side, reason)

    def greater_than(self, side: Side, reason: str = "") -> Self:
        return self._step(">", side, reason)

    def at_least(self, side: Side, reason: str = "") -> Self:
        return self._step(r"\ge", side, reason)

    def proportional_to(self, side: Side, reason: str = "") -> Self:
        return self._step(r"\propto", side, reason)

    def approximately(self, side: Side, reason: str = "", limit: tuple[Expr, Expr] | None = None) -> Self:
        """`limit=(n, oo)` says where the approximation becomes exact."""
        return self._step(r"\approx", side, reason, limit and (as_side(limit[0]), as_side(limit[1])))

    def iff(self, relation: Side, reason: str = "") -> Self:
        return self._step(r"\iff", relation, reason)

    def implies(self, relation: Side, reason: str = "") -> Self:
        return self._step(r"\implies", relation, reason)

    # Computed steps that continue the chain

    def simplify(self, reason: str = "simplify") -> Self:
        """Cancel, factor and take constants out of sums. No step is added if nothing changes."""
        side = self._last()
        shorter = algebra.tidy(plain(side))
        return self if shorter == plain(side) else self.equals(shorter, reason)

    def unfold(self, *names: Expr, reason: str = "by definition") -> Self:
        """Write out the defined names, or all of them if none is given."""
        side = self._last()
        for name in names:
            side = binding.unfold(side, *self._definition(name))
        return self.equals(calculus.work_out(side) if names else self.written_out(side), reason)

    def abbreviate(self, *names: Expr, reason: str = "by definition") -> Self:
        """Write each defined name in place of its meaning."""
        side = plain(self._last())
        for name in names:
            self._definition(name)
            if side == (side := binding.fold(side, name, plain(self.written_out(name)))):
                raise ValueError(f"the meaning of {name} does not appear in {side}")
        return self.equals(algebra.tidy(plain(side)), reason)

    # Computed steps that begin a chain

    def expand_to_second_order(self, x: Expr, at: Expr, note: str = "") -> Self:
        """Taylor's expansion in a scalar or vector x, first in derivatives and then worked out."""
        f, at = self._last(), as_side(at)
        step = add(x, multiply(sp.S(-1), at)) if is_matrix(x) else x if at == 0 else Terms(x, -at)

        def series(value: Expr, slope: Expr, curvature: Expr) -> Expr:
            if is_matrix(x):
                terms = value, Dot(slope, step), Dot(step, sp.MatMul(curvature, step)) / 2
            else:
                terms = value, ordered(slope, step), ordered(curvature / 2, step**2)
            parts = zip(terms, (value, slope, curvature), strict=True)
            return Terms(*[term for term, part in parts if not is_zero(part)] or [0])

        slope = Gradient(f, x) if is_matrix(x) else sp.Derivative(f, x)
        curvature = Hessian(f, x) if is_matrix(x) else sp.Derivative(f, x, 2)
        indicated = [nodes.at(order, x, at) for order in (f, slope, curvature)]
        worked = [algebra.tidy(self._evaluated(term, x)) for term in indicated]
        polynomial = self._follow(series(*indicated), note).equals(series(*worked), "evaluate")
        return polynomial._follow(self._subject(), "").approximately(series(*worked), "Taylor", (x, at))

    def differentiate(self, x: Expr, note: str = "") -> Self:
        """The derivative in a scalar symbol, or in an entry such as z[j]."""
        if is_matrix(x):
            return self.gradient(x, note)
        result = calculus.derivative(self._evaluated(self._last(), x), x)
        return self._derived(sp.Derivative(self._subject(), x), result, note)

    def gradient(self, x: Expr, note: str = "") -> Self:
        """The gradient in a vector, a row or a matrix, with the shape of x."""
        if not is_matrix(x):
            return self.differentiate(x, note)
        result = calculus.derivative(self._evaluated(self._last(), x), x)
        return self._derived(Gradient(self._subject(), x), result, note)

    def hessian(self, x: Expr, note: str = "") -> Self:
        """The second derivative. Straight after the gradient in x, it is that of the same function."""
        f, subject = self._evaluated(self._last(), x), self._subject()
        if isinstance(subject, Gradient | sp.Derivative) and subject.args[1:] in ((x,), ((x, 1),)):
            subject, slope = subject.args[0], f
        elif is_matrix(x) and not nodes.is_vector(x):
            raise ValueError(f"the Hessian needs a scalar or a vector, and {x} is a matrix")
        else:
            slope = algebra.tidy(calculus.gradient(f, x))
        head = Hessian(subject, x) if is_matrix(x) else sp.Derivative(subject, x, 2)
        return self._derived(head, calculus.derivative(slope, x), note)

    def take_logs(self, note: str = "") -> Self:
        """The log of the last side, with products made sums. Each factor must be positive."""
        logarithm = algebra.logarithm(self._last())
        return self._follow(sp.log(self._subject(), evaluate=False), note).equals(logarithm, "take logs")

    def negate(self, note: str = "") -> Self:
        """Minus the last side, as when a log-likelihood becomes a loss."""
        side, head = (algebra.scaled(sp.S(-1), x) for x in (self._last(), self._subject()))
        return self._follow(head, note).equals(side)

    def substitute(self, x: Expr, value: Side, note: str = "") -> Self:
        """The last side at x = value."""
        side, value = self._last(), as_side(value)
        if isinstance(value, str) or getattr(x, "shape", None) != getattr(value, "shape", None):
            raise ValueError(f"the value of {x} must be a SymPy expression of the same shape")
        if not (side := self._in_terms_of(side, x)).has(x):
            raise ValueError(f"{x} does not appear in {side}")
        result = binding.substitute(side, {x: value})
        return self._follow(nodes.at(self._subject(), x, value), note).equals(result, "substitute")

    def solve(self, x: Expr, note: str = "") -> Self:
        """Solve the last side for x: it is an equation, or else it is set to zero."""
        side = self._last(relation=True)
        if isinstance(side, sp.Eq):
            begun, f = self, add(side.lhs, multiply(sp.S(-1), side.rhs))
        else:
            begun, f = self._follow(sp.Eq(side, calculus.zero(side), evaluate=False), note), side
        conditions = [plain(relation) for relation in self.assumptions if not isinstance(relation, str)]
        conditions += bounds(x, dict(self.domains).get(x, "real"))
        root = algebra.solve(self._evaluated(f, x), x, conditions)
        return begun.iff(sp.Eq(x, root, evaluate=False), "solve")

    # What it comes to

    @property
    def definitions(self) -> list[tuple[Expr, Expr]]:
        """Each name that is defined in SymPy, with its meaning."""
        pairs = (chain.sides[:2] for chain in self.chains if chain.links and chain.links[0].relation == ":=")
        return [(name, meaning) for name, meaning in pairs if str not in (type(name), type(meaning))]

    @property
    def conclusion(self) -> Chain:
        """The last chain that is not an aside."""
        for chain in reversed(self.chains):
            if not chain.aside:
                return chain
        raise ValueError("the derivation is empty: begin with Derivation(side), .start(side) or .define(...)")

    @property
    def last_side(self) -> Side:
        """The last side of the conclusion as it was written, or the solution if that side is `x = ...`."""
        side = self.conclusion.sides[-1]
        return side.rhs if isinstance(side, sp.Eq) else side

    @property
    def result(self) -> Side:
        """The same in plain SymPy, to compute with."""
        return self.last_side if isinstance(self.last_side, str) else plain(self.last_side)

    def written_out(self, expression: Expr, keep: tuple[Expr, ...] = ()) -> Expr:
        """The expression with no defined name but those to keep, and with its derivatives worked out."""
        known: list[tuple[Expr, Expr]] = []

        def unfolded(x: Expr) -> Expr:
            for name, meaning in known:
                x = binding.unfold(x, name, meaning, keep)
            return calculus.work_out(x)

        for name, meaning in binding.needed(self.definitions, expression):
            known.append((name, unfolded(meaning)))
        return unfolded(expression)

    def latex(self, *, result: bool = False, width: float = page.PAGE_WIDTH) -> str:
        """A fragment that needs amsmath and amssymb, at most `width` ems wide; or just its last line."""
        return page.last_line(self.conclusion) if result else self._text(page.FORMATS["latex"], width)

    def markdown(self, *, width: float = page.PAGE_WIDTH) -> str:
        return self._text(page.FORMATS["markdown"], width)

    def check(self) -> Report:
        """Judge every step. What is checked is exactly what `latex()` prints, and lines count within that."""
        from derive.checking import check_text

        return check_text(self.latex(), format="latex")

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def _repr_latex_(self) -> str:
        return self.latex()

    def _text(self, markup: page.Markup, width: float) -> str:
        sides = [side for chain in self.chains for side in chain.sides] + list(self.assumptions)
        defined = [binding.template(name)[0] for name, _ in self.definitions]
        annotations = declarations([s for s in sides if not isinstance(s, str)], dict(self.domains), defined)
        premises = [page.last_line(Chain(relation)) for relation in self.assumptions]
        lines = [markup.annotation.format(a) for a in (*annotations, *(f"assume {p}" for p in premises))]
        for premise in premises:
            lines += [markup.annotation.format("given"), f"Assume ${premise}$."]
        return "\n".join([*lines, *page.displays(self.chains, markup, width)])

    def _chain(self) -> Chain:
        return self.chains[-1] if self.chains else self.conclusion

    def _follow(self, head: Expr, note: str) -> Self:
        """Begin a chain that is computed from the last one, and is an aside if that is."""
        return self.start(head, note, aside=self._chain().aside)

    def _step(self, relation: str, side: Side, reason: str, limit: tuple[Expr, Expr] | None = None) -> Self:
        chain, side = self._chain(), as_side(side)
        if relation == "=" and chain.links and page.typeset(side) == page.typeset(chain.sides[-1]):
            return self  # a computed step has already arrived there
        longer = replace(chain, links=(*chain.links, Link(relation, side, reason, limit)))
        return replace(self, chains=(*self.chains[:-1], longer))

    def _last(self, relation: bool = False) -> Expr:
        side = self._chain().sides[-1]
        if isinstance(side, str):
            raise TypeError(f"a step is computed from SymPy, but the last side is LaTeX: {side}")
        if not global_parameters.evaluate:
            raise ValueError("a step cannot be computed inside `with sympy.evaluate(False)`")
        if isinstance(side, sp.Rel) and not (relation and isinstance(side, sp.Eq)):
            raise ValueError(f"this step cannot be computed from the relation {side}")
        return side

    def _subject(self) -> Expr:
        """The shortest name for the last side: the head of its chain, if they are equal."""
        chain = self._chain()
        return chain.head if chain.is_equality and not isinstance(chain.head, str) else chain.sides[-1]

    def _definition(self, name: Expr) -> tuple[Expr, Expr]:
        for defined, meaning in self.definitions:
            if binding.template(defined)[0] == binding.template(name)[0]:
                return defined, meaning
        raise ValueError(f"{name} has not been defined")

    def _in_terms_of(self, side: Expr, x: Expr) -> Expr:
        """The side with just those names written out that hide x."""
        fixed = (name for name, _ in self.definitions if not calculus.depends(self.written_out(name), x))
        return self.written_out(side, keep=(binding.template(x)[0], *(binding.template(n)[0] for n in fixed)))

    def _evaluated(self, side: Expr, x: Expr) -> Expr:
        return self._symmetrised(plain(self._in_terms_of(side, x)))

    def _symmetrised(self, side: Expr) -> Expr:
        return algebra.symmetrised(side, [s for s, domain in self.domains if domain in ("spd", "symmetric")])

    def _derived(self, head: Expr, result: Expr, note: str) -> Self:
        """A new chain for a derivative, with names such as hₙ put back wherever they fit."""
        for name, _ in self.definitions:
            for entry in binding.entries(name, result):
                result = binding.fold(result, entry, plain(self.written_out(entry)))
        return self._follow(head, note).equals(self._symmetrised(result), "differentiate").simplify()


def as_side(side: object) -> Side:
    """A string stays LaTeX. It is never parsed or run."""
    if isinstance(side, str):
        if not side.strip():
            raise ValueError("a side cannot be empty")
        return side
    if isinstance(side, bool) or side is sp.true or side is sp.false:
        raise TypeError(f"the relation has already become {side}; write Eq(a, b) or Lt(a, b, evaluate=False)")
    try:
        expression = sp.sympify(side, strict=True)
    except sp.SympifyError:
        expression = None
    if not isinstance(expression, sp.Expr | sp.Rel):
        raise TypeError(f"a side is a SymPy expression, a number or LaTeX, not {type(side).__name__}")
    return as_scalar(as_written(expression))


def ordered(coefficient: Expr, power: Expr) -> Expr:
    """A term of a series, with its coefficient first."""
    sign, size = split_sign(coefficient)
    return sign * (power if size == 1 else Factors(size, power))
