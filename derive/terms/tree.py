"""Terms. Equal terms are one object, so comparing and hashing them costs nothing.

    num         name is the digits as written          const    pi, e, infinity, const
    sym         name is LaTeX; args are its indices    blank    a limit that was not written
    add, mul    any number of args                     neg, div, pow, dot, transpose, bars, norm
    fn          a function of the language, by name    call     (head, *arguments); name counts primes
    entry       (array, *indices)                      row, column  entries or blocks
    list, set   members                                cases    (value, condition, value, ...)
    rel         name is the sign                       and, or, not, indicator
    prob        (targets, conditions) of events        event    name is the variable; (value, *indices)
    expect      (body, *conditions)                    under    (body, variable, density)
    derivative  (body, variable)                       nudged   (value, variable): see `reading.rules`
    at          (body, variable, value)                order    big O
    chain       (dJ/dy, dy/dx), summed over y

Binders are (body, variable, low, high): sum, prod, integral, each (an ellipsis in a list), table (a
vector by its entries), max, min, argmax, argmin and limit.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from weakref import ref
from zlib import crc32

from derive import limits

BINDERS = frozenset({"sum", "prod", "integral", "each", "table", "max", "min", "argmax", "argmin", "limit"})
SUPERSCRIPT = "^{()}"  # ends the name of a symbol whose first index is written above, as in x^{(i)}
GIVEN = "#given"  # with a count, ends the name of a function whose later arguments stand behind a bar
NOISES = ("#gauss", "#noise", "#raw")  # end the names of what is random in a variable of known moments
SIZES = 1  # the bit that every mask has, since any term may depend on the sizes


Contents = tuple[frozenset[str], frozenset[str], frozenset[str], int]  # a term's ops, free, kin and mask
Key = tuple[str, tuple["Term", ...], str]


class Table(dict[Key, "ref[Term]"]):
    """The terms that are in use. A WeakValueDictionary would double the cost of making one."""

    room = 1 << 14

    def sweep(self) -> None:
        keys = list(self)
        while keys:  # latest first, since the key of a whole keeps its parts alive
            if self[key := keys.pop()]() is None:
                del self[key]
        self.room = max(Table.room, 2 * len(self))


_known = Table()


class Term:
    __slots__ = (
        "__weakref__",
        "args",
        "contents",
        "free",
        "height",
        "kin",
        "mask",
        "name",
        "op",
        "ops",
        "size",
    )
    __match_args__ = ("op", "args", "name")

    op: str
    args: tuple[Term, ...]
    name: str
    size: int
    height: int
    ops: frozenset[str]  # every operator within, and the name of every function of the language
    free: frozenset[str]  # the names of the symbols that no binder owns
    kin: frozenset[str]  # the family of every symbol within, bound or not
    mask: int  # the same as bits, for a quick test of what the term may depend on
    contents: Contents

    def __new__(cls, op: str, args: tuple[Term, ...] = (), name: str = "") -> Term:
        key = (op, args, name)
        if (known := _known.get(key)) and (term := known()):
            return term
        if len(_known) > _known.room:
            _known.sweep()
        term = object.__new__(cls)
        _known[key] = ref(term)
        term.op, term.args, term.name = key
        size, height, parts = 1, 0, []
        for arg in args:
            size += arg.size
            height = arg.height if arg.height > height else height
            parts.append(arg.contents)
        owned = args[1].name if op in BINDERS and not args[1].args else None
        term.size, term.height = size, height + 1
        term.contents = _contents(op, "" if op == "num" else name, owned, *parts)
        term.ops, term.free, term.kin, term.mask = term.contents
        return term

    def __repr__(self) -> str:
        return f"{self.op}({', '.join([*filter(None, [self.name]), *map(repr, self.args)])})"

    @property
    def is_within_limits(self) -> bool:
        return self.size <= limits.TERM_SIZE and self.height <= limits.TERM_HEIGHT

    def with_args(self, args: Iterable[Term]) -> Term:
        new = tuple(args)
        return self if new == self.args else Term(self.op, new, self.name)

    def map(self, change: Callable[[Term], Term]) -> Term:
        return self.with_args([change(arg) for arg in self.args])

    def walk(self) -> Iterator[Term]:
        """This term and every term within it, in reading order."""
        stack = [self]
        while stack:
            term = stack.pop()
            yield term
            stack.extend(reversed(term.args))

    def find(self, *ops: str) -> tuple[Term, ...]:
        """The distinct terms within this one that have one of these operators, in reading order."""
        return () if self.ops.isdisjoint(ops) else _found(self, ops)


@lru_cache(maxsize=1 << 12)
def _contents(op: str, name: str, owned: str | None, *parts: Contents) -> Contents:
    ops = frozenset((op, name) if op in ("fn", "const") else (op,))
    free = frozenset((name,) if op == "sym" else ())
    kin, mask = (frozenset((family(name),)), bit_of(family(name))) if op == "sym" else (free, 0)
    for part in parts:
        ops, free, kin, mask = ops | part[0], free | part[1], kin | part[2], mask | part[3]
    if owned is not None:
        free = free - {owned} | parts[2][1] | parts[3][1]
    return _shared(ops), _shared(free), _shared(kin), mask | SIZES


@lru_cache(maxsize=1 << 12)
def _shared(names: frozenset[str]) -> frozenset[str]:
    """One copy of each set. Terms are many, and few of their sets differ."""
    return names


@cache
def bit_of(family: str) -> int:
    """Two families that share a bit cost some work that could have been saved, and nothing else."""
    return 2 << crc32(family.encode()) % 127


@lru_cache(maxsize=1 << 12)
def _found(whole: Term, ops: tuple[str, ...]) -> tuple[Term, ...]:
    found = [whole] if whole.op in ops else []
    for part in whole.args:
        if not part.ops.isdisjoint(ops):
            found += _found(part, ops)
    return tuple(dict.fromkeys(found))


@cache
def stem(name: str) -> str:
    """A name without its bold type: **w** and w_i are the same thing, whole and in part."""
    return re.sub(r"\\mathbf\{([^{}]*)\}", r"\1", name)


def unindexed(name: str) -> str:
    """What **x**, x_j and x^{(i)} have in common, and share their domain by."""
    return stem(name).removesuffix(SUPERSCRIPT)


@cache
def family(name: str) -> str:
    """What X, **x**_n, x^{(i)} and x_{ij} have in common."""
    return unindexed(name).lower()


@cache
def letter(name: str) -> str:
    """The letter or word under a name's accents, fonts and labels."""
    core = re.split(r"[_^']", name, maxsplit=1)[0]
    return re.sub(r"\\[a-z]+\{|\}", "", core)


def is_bold(name: str) -> bool:
    return "\\mathbf" in name.partition("_")[0]


def is_capital(name: str) -> bool:
    core = letter(name)
    return core.lstrip("\\")[:1].isupper() and (len(core) == 1 or core[0] == "\\")


def num(value: int | str) -> Term:
    text = str(value)
    return neg(Term("num", (), text[1:])) if text.startswith("-") else Term("num", (), text)


def sym(name: str, *indices: Term) -> Term:
    return Term("sym", indices, name)


def unnamed(tag: str) -> Term:
    """A variable of our own. The `#` keeps it apart from every symbol of the author's."""
    return sym("u#" + re.sub(r"\W|mathbf", "", tag))


def fn(name: str, *args: Term) -> Term:
    return Term("fn", args, name)


def neg(term: Term) -> Term:
    return Term("neg", (term,))


def add(*terms: Term) -> Term:
    return Term("add", terms) if len(terms) > 1 else terms[0] if terms else ZERO


def sub(left: Term, right: Term) -> Term:
    return add(left, neg(right))


def mul(*factors: Term) -> Term:
    return Term("mul", factors) if len(factors) > 1 else factors[0] if factors else ONE


def div(top: Term, bottom: Term) -> Term:
    return Term("div", (top, bottom))


def power(base: Term, exponent: Term) -> Term:
    return Term("pow", (base, exponent))


def transpose(term: Term) -> Term:
    return Term("transpose", (term,))


def rel(sign: str, left: Term, right: Term) -> Term:
    return Term("rel", (left, right), sign)


def prob(name: str, asked: Iterable[Term], given: Iterable[Term] = ()) -> Term:
    return Term("prob", (Term("list", tuple(asked)), Term("list", tuple(given))), name)


def entry(array: Term, *indices: Term) -> Term:
    return Term("entry", (array, *indices)) if indices else array


def primed(value: Term, point: Term, primes: int, argument: Term) -> Term:
    """f'(a), from the value of f at a point of our own."""
    for _ in range(primes):
        value = Term("derivative", (value, point))
    return Term("at", (value, point, argument), "pointwise")


def integer(term: Term) -> int | None:
    """The value of a whole number as written, with its sign."""
    if term.op == "neg":
        inner = integer(term.args[0])
        return None if inner is None else -inner
    return int(term.name) if term.op == "num" and term.name.isdigit() else None


BLANK = Term("blank")
ZERO, ONE, TWO = num(0), num(1), num(2)
PI, EULER, INFINITY, CONSTANT = (Term("const", (), name) for name in ("pi", "e", "infinity", "const"))
DOTS = Term("dots")
