"""Guess which symbols are vectors and matrices.

Authors seldom say. Bold type, a declaration or a transpose settles some, and the rest are pressed into a
rank by what they are added to and multiplied by.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from derive.terms.axes import UNIT, Shape
from derive.terms.domains import SQUARE, Frame
from derive.terms.tree import (
    BINDERS,
    BLANK,
    SUPERSCRIPT,
    Term,
    integer,
    is_bold,
    is_capital,
    letter,
    stem,
    unindexed,
)

# Letters that multiply vectors far more often than they are vectors.
SCALAR_LETTERS = frozenset(r"\lambda \eta \alpha \gamma \sigma \tau \rho \epsilon \kappa n N c k".split())
SHAPED_AS_FIRST = frozenset("neg div sum expect under integral at nudged".split())
NORMALISERS = frozenset({"N", "Z"})
VARIED = {(1, op) for op in (*BINDERS, "derivative")}


def _has_capital(factors: tuple[Term, ...]) -> bool:
    return any(is_capital(name) for factor in factors for name in factor.free)


class Ranks(ABC):
    def __init__(self, terms: Iterable[Term], frame: Frame) -> None:
        self.changed = False  # a rank was set since the shapes were last worked out
        self.terms, self.frame = tuple(terms), frame
        self.symbols = list(dict.fromkeys(s for term in self.terms for s in term.find("sym")))
        self.bold = any(is_bold(symbol.name) for symbol in self.symbols)
        self.ranks: dict[tuple[str, int], int] = {}
        self.heads = {call.args[0] for term in self.terms for call in term.find("call")}
        self.samples: set[str] = set()  # capitals such as the X whose entries are the x_n
        self.results: dict[str, int] = {}  # the rank of what each unknown function returns
        self.sizes, self.indices = self._whole_numbers()
        for symbol in self.symbols:
            self._declare(symbol)
        self._wholes_of_parts()
        self._matrices_by_case()

    @abstractmethod
    def of(self, term: Term) -> Shape:
        """The shape of a term, under the ranks set so far."""

    def _whole_numbers(self) -> tuple[dict[str, None], dict[str, None]]:
        sizes: dict[str, None] = {}
        for term in self.terms:
            for part in term.find("sum", "prod", "each", "table", "max", "min", "identity", "ones", "fn"):
                is_filled = part.op == "fn" and part.name in ("identity", "ones")
                bounded = part.op != "fn" and part.args[3] is not BLANK
                for limit in part.args[:1] if is_filled else part.args[2:] if bounded else ():
                    sizes |= {s.name: None for s in limit.find("sym") if s.name in term.free}
        for symbol in self.symbols:
            for size in self.frame.shapes.get((symbol.name, len(symbol.args)), ()):
                sizes |= dict.fromkeys(sorted(size.free) if size else ())
        inner = (s for symbol in self.symbols for index in symbol.args for s in index.find("sym"))
        picked = (
            s for t in self.terms for e in t.find("entry", "event") for s in e.args[1:] if s.op == "sym"
        )
        return sizes, {s.name: None for s in (*inner, *picked) if not s.args}

    def _declare(self, symbol: Term) -> None:
        name, arity = symbol.name, len(symbol.args)
        domain = self.frame.domains.get(stem(name))
        if (name, arity) in self.frame.shapes and (arity or name not in self.sizes):
            self.ranks[name, arity] = len(self.frame.shapes[name, arity])
        elif is_bold(name):
            entries = arity - name.endswith(SUPERSCRIPT) >= 2
            self.ranks[name, arity] = 0 if entries else 2 if is_capital(name) else 1
        elif not arity and (name in self.sizes or name in self.indices or name == r"\pm"):
            self.ranks[name, 0] = 0
        elif domain and domain.kind in SQUARE and not arity and is_capital(name):
            self.ranks[name, 0] = 2
        elif arity - name.endswith(SUPERSCRIPT) > 1 and is_capital(name):
            self.ranks[name, arity] = 0

    def _wholes_of_parts(self) -> None:
        """In `f(w) = sum_i w_i`, a symbol that is only passed or varied is the array of its entries."""
        parts = {unindexed(s.name): len(s.args) for s in self.symbols if s.args}
        whole = [
            s for s in self.symbols if not s.args and (s.name, 0) not in self.ranks and s not in self.heads
        ]
        whole = [s for s in whole if s.name in parts or s.name.lower() in parts]
        if not whole:
            return
        computed = set()
        for part in (part for term in self.terms for part in term.walk()):
            passes = part.op in ("call", "event", "at")
            computed |= {a for at, a in enumerate(part.args) if not passes and (at, part.op) not in VARIED}
        for symbol in whole:
            if symbol not in computed and symbol not in self.terms:
                is_matrix = (
                    is_capital(symbol.name) and parts.get(symbol.name, parts.get(symbol.name.lower())) == 2
                )
                self.ranks[symbol.name, 0] = 2 if is_matrix else 1
                self.samples |= {symbol.name} - parts.keys()

    def _matrices_by_case(self) -> None:
        """Capitals are matrices if they meet in an inverse, as in (AB)^{-1}, or the prose says "matrices"."""
        for part in (part for term in self.terms for part in term.find("mul", "pow")):
            factors = part.args if part.op == "mul" else (part,)
            bases = [f.args[0] for f in factors if f.op == "pow" and integer(f.args[1]) == -1]
            if "matrices" in self.frame.options:
                bases += [f.args[0] if f.op == "pow" else f for f in factors]
            parts = (a for base in bases if base.op in ("mul", "add") for a in base.args)
            members = [*factors, *bases, *(a.args[0] if a.op == "neg" else a for a in parts)]
            capitals = {
                s.name
                for s in members
                if s.op == "sym" and not s.args and is_capital(s.name) and letter(s.name) not in NORMALISERS
            }
            if len(capitals) > 1 and any(base.free & capitals for base in bases):
                for name in capitals:
                    self.ranks.setdefault((name, 0), 2)

    def _usual_rank(self, term: Term) -> int:
        """Whether this would be a vector or a matrix, going by the case of its letters."""
        if term.op == "sym":
            return self.ranks.get((term.name, len(term.args))) or (2 if is_capital(term.name) else 1)
        if term.op == "add":
            return min(self._usual_rank(part) for part in term.args if part.free) if term.free else 1
        if term.op == "mul":
            return self._usual_rank(self._main_factor(term.args))
        return self._usual_rank(term.args[0]) if term.args and term.op not in ("call", "prob") else 1

    def _main_factor(self, factors: tuple[Term, ...]) -> Term:
        def weight(factor: Term) -> int:
            if factor.op == "sym":
                known = (factor.name, len(factor.args)) in self.ranks
                return 0 if known else 2 if letter(factor.name) in SCALAR_LETTERS else 3
            return 0 if not factor.free else 1 if factor.op in ("pow", "div", "fn", "prob") else 3

        return max(reversed(factors), key=weight)

    def _is_array(self, term: Term) -> bool:
        """A symbol that has just been given a rank does not show it in its shape yet."""
        return bool(self.of(term) or (term.op == "sym" and self.ranks.get((term.name, len(term.args)))))

    def press(self, term: Term, rank: int, firmly: bool = False) -> None:
        """Make a term a vector or a matrix, if some symbol in it is still free to be one."""
        op, args = term.op, term.args
        if op == "sym":
            fits = (firmly or not self.bold) and (rank == 1 or is_capital(term.name) or firmly)
            if (term.name, len(args)) not in self.ranks and (fits or (rank == 2 and is_capital(term.name))):
                self.ranks[term.name, len(args)] = rank
                self.changed = True
        elif op == "add":
            for part in args:
                self.press(part, rank, firmly)
        elif op == "mul" and not any(map(self._is_array, args)):
            self.press(self._main_factor(args), rank, firmly)
        elif op == "call" and args[0].name not in self.results and firmly:
            self.results[args[0].name] = rank
            self.changed = True
        elif op in SHAPED_AS_FIRST or (op == "pow" and rank == 2 and args[0].op != "num"):
            self.press(args[0], rank, firmly)
        elif op == "scatter":
            self.press(args[1], rank, firmly)
        elif op == "derivative" and not self.of(args[0]):
            self.press(args[1], 2 if is_capital(args[1].name) else 1, firmly)

    def _guess_factor(self, factors: tuple[Term, ...], shapes: list[Shape], at: int, top: Shape) -> None:
        """A capital beside a vector is a matrix, and what follows a row or a matrix is a vector."""
        if self.changed:
            return
        following = next(filter(None, shapes[at + 1 :]), None)
        rank = self._usual_rank(factors[at])
        waits = top and top[1] != UNIT
        if rank == 2 and (waits or (following and following[0] != UNIT)):
            self.press(factors[at], 2)
        elif not top and following and following[0] == UNIT and self._starts_outer_product(factors, at):
            self.press(factors[at], 1)
        elif waits and top and not (following and following[0] != UNIT):
            is_outer_product = (
                top[0] != UNIT and factors[at - 1].op == "transpose" and not _has_capital(factors)
            )
            is_weight = factors[at].op == "sym" and letter(factors[at].name) in SCALAR_LETTERS
            if not is_outer_product and not (is_weight and (top[0] != UNIT or at + 1 < len(factors))):
                self.press(factors[at], 1, firmly=top[0] == UNIT)

    def _starts_outer_product(self, factors: tuple[Term, ...], at: int) -> bool:
        """The u of `A + u v^T`, where nothing that follows turns the row back into a number."""
        factor = factors[at]
        is_vector_letter = factor.op == "sym" and not factor.args and letter(factor.name) in "uvxzab"
        return is_vector_letter and len(factors) == at + 2 and factors[at + 1].op == "transpose"
