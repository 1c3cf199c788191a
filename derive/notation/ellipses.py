"""Read `a_1 + ... + a_n` by finding what changes between the terms on either side of the dots."""

from contextlib import suppress

from derive.notation.tokens import UnreadError
from derive.terms.binding import fresh, substitute
from derive.terms.tree import DOTS, ONE, ZERO, Term, add, integer, mul, num, power, sym

Run = tuple[Term, Term, Term, Term]  # the general term, its index, and the limits of that
SHORT_RUN = 5  # an inner run with no more terms is written out


def run(first: Term, last: Term) -> Run:
    """The general term from `first` to `last`, with its index and the limits of that index."""
    index = fresh(sym("i"), {part.name for end in (first, last) for part in end.find("sym")})
    changes: list[tuple[Term, Term]] = []

    def general(a: Term, b: Term) -> Term:
        if a is b:
            return a
        if a.op == b.op != "add" and a.name == b.name and len(a.args) == len(b.args) and a.args:
            return a.with_args(general(x, y) for x, y in zip(a.args, b.args, strict=True))
        if b.op == "pow" and a is b.args[0]:
            return power(a, general(ONE, b.args[1]))
        if a.op == b.op == "add" and len(a.args) == len(b.args) and not _is_offset(a, b):
            return a.with_args(general(x, y) for x, y in zip(a.args, b.args, strict=True))
        if not (_is_count(a) and _is_count(b)):
            raise UnreadError("the terms on either side of the dots follow no pattern that is known")
        changes.append((a, b))
        (base, shift), (first_base, first_shift) = _offset(a), _offset(changes[0][0])
        (end, end_shift), (first_end, first_end_shift) = _offset(b), _offset(changes[0][1])
        if (base, end, end_shift - shift) != (first_base, first_end, first_end_shift - first_shift):
            raise UnreadError("the terms on either side of the dots change in more than one way")
        return index if shift == first_shift else add(index, num(shift - first_shift))

    body = general(first, last)
    if not changes:
        raise UnreadError("the dots do not say how many terms there are")
    low, high = changes[0]
    # n (n-1) ... 1 counts down; the order of a sum or a product of numbers does not matter.
    falls = integer(high) is not None and (integer(low) is None or (integer(low) or 0) > (integer(high) or 0))
    return (body, index, high, low) if falls else (body, index, low, high)


def _by_last(first: Term, last: Term) -> Run | None:
    """Take the last term as the general one, and see at which small index it is the first."""
    for name in sorted(last.free - first.free):
        index = fresh(sym("i"), {part.name for part in last.find("sym")})
        body = substitute(last, {name: index})
        for start in range(4):
            if _at(body, index, start) is first:
                return body, index, num(start), sym(name)
    return None


def fill(parts: list[Term], op: str) -> list[Term]:
    """Replace each `a, ..., b` by the binder `op` over that run."""
    filled: list[Term] = []
    at = 0
    while at < len(parts):
        if parts[at] is not DOTS:
            filled.append(parts[at])
        elif not filled or at + 1 == len(parts):
            raise UnreadError("the dots need a term on each side")
        else:
            width, (body, index, low, high) = _widest_run(filled, parts[at + 1 :], op)
            del filled[-width:]
            at += width
            while filled and (start := integer(low)) and _at(body, index, start - 1) is filled[-1]:
                filled.pop()
                low = num(start - 1)
            if filled and integer(low) not in (None, 0, 1) and body is index:
                raise UnreadError("the terms before the dots do not rise by one")
            filled.append(Term(op, (body, index, low, high)))
        at += 1
    return filled


def _widest_run(before: list[Term], after: list[Term], op: str) -> tuple[int, Run]:
    """In `a_1 b_1 ... a_n b_n` each term of the run is two factors."""
    for width in (3, 2) if op == "prod" else ():
        firsts, lasts = before[-width:], after[:width]
        if len(firsts) == len(lasts) == width and DOTS not in lasts and not set(firsts) & set(lasts):
            with suppress(UnreadError):
                limits = {run(a, b)[2:] for a, b in zip(firsts, lasts, strict=True)}
                if len(limits) == 1:
                    return width, run(mul(*firsts), mul(*lasts))
    try:
        return 1, run(before[-1], after[0])
    except UnreadError:
        if found := _by_last(before[-1], after[0]):
            return 1, found
        raise


def _at(body: Term, index: Term, value: int) -> Term:
    """The general term at a number, with index arithmetic done and inner runs written out."""
    if body is index:
        return num(value)
    parts: list[Term] = []
    for part in (_at(arg, index, value) for arg in body.args):
        low, high = map(integer, part.args[2:]) if part.op == "each" else (None, None)
        if low is not None and high is not None and high - low < SHORT_RUN:
            parts += [_at(part.args[0], part.args[1], k) for k in range(low, high + 1)]
        else:
            parts.append(part)
    if body.op == "add" and index in body.args and all(integer(part) is not None for part in parts):
        return num(sum(integer(part) or 0 for part in parts))
    return body.with_args(parts)


def _is_count(term: Term) -> bool:
    return term.ops <= {"num", "sym", "add", "neg", "bars"} and all(
        n.name.isdigit() for n in term.find("num")
    )


def _is_offset(a: Term, b: Term) -> bool:
    return _is_count(a) and _is_count(b) and sum(x is not y for x, y in zip(a.args, b.args, strict=True)) > 1


def _offset(term: Term) -> tuple[Term, int]:
    """A count as something plus a whole number."""
    parts = term.args if term.op == "add" else (term,)
    rest = [part for part in parts if integer(part) is None]
    return add(*rest) if rest else ZERO, sum(integer(part) or 0 for part in parts)
