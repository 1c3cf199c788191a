"""Turn an equation round, to say what each quantity in it is."""

from collections.abc import Iterator

from derive.reading.rules import is_quantity
from derive.terms import tree
from derive.terms.tree import (
    ONE,
    Term,
    fn,
    integer,
    letter,
)


def isolated(side: Term, other: Term) -> Iterator[tuple[Term, Term]]:
    """Each quantity within `side` that the equation can be turned round to give, with its value."""
    op, args = side.op, side.args
    if is_quantity(side):
        yield side, other
    elif op == "neg":
        yield from isolated(args[0], tree.neg(other))
    elif op == "transpose":
        yield from isolated(args[0], tree.transpose(other))
    elif op == "add":
        for at, part in enumerate(args):
            yield from isolated(part, tree.sub(other, tree.add(*args[:at], *args[at + 1 :])))
    elif (
        op == "mul"
        and integer(other) != 0
        and not any(tree.is_capital(n) or tree.is_bold(n) for n in side.free - _heads(side))
    ):
        for at, part in enumerate(args) if "transpose" not in side.ops else ():
            yield from isolated(part, tree.div(other, tree.mul(*args[:at], *args[at + 1 :])))
    elif op == "div" and integer(other) != 0:
        yield from isolated(args[0], tree.mul(other, args[1]))
    elif op == "pow" and integer(args[1]) == -1:
        yield from isolated(args[0], tree.power(other, tree.neg(ONE)))
    elif op == "pow" and integer(args[1]) == 2 and letter(args[0].name or args[0].op) in SCALES:
        yield from isolated(args[0], fn("sqrt", other))
    elif op == "fn" and side.name in INVERSES:
        yield from isolated(args[0], fn(INVERSES[side.name], other))


SCALES = frozenset(r"\sigma \tau \lambda \ell s r".split())  # whose squares give the positive root
INVERSES = {"log": "exp", "ln": "exp", "exp": "log"}


def _heads(term: Term) -> set[str]:
    return {name for part in term.find("call", "prob", "expect") for name in part.free}
