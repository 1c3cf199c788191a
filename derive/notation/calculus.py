"""Operators that bind a variable: sums, products, integrals, limits and extremes."""

from typing import TYPE_CHECKING

from derive.notation import calls, ellipses, names
from derive.notation import vocabulary as words
from derive.notation.brackets import outermost, split, texts, unbraced
from derive.notation.cursor import joint
from derive.notation.derivatives import DIFFERENTIALS
from derive.notation.tidy import is_name
from derive.notation.tokens import MalformedError, Token, spell
from derive.terms.tree import BLANK, ONE, ZERO, Term, add, mul, sub, sym

if TYPE_CHECKING:
    from derive.notation.parser import Parser

INTEGRALS = {r"\int": 1, r"\iint": 2, r"\iiint": 3}
EXTREMES = {rf"\mathrm{{{alias}}}": name for alias, name in words.EXTREMES.items()}
OPERATORS = frozenset({r"\sum", r"\prod", r"\mathrm{lim}", r"\nabla", r"\partial", *INTEGRALS, *EXTREMES})
Range = tuple[Term, Term, Term]  # variable, low, high


def operator(p: Parser) -> Term:
    text = p.peek()
    token = p.next()
    below, above = p.scripts()
    if text in INTEGRALS:
        return _integral(p, INTEGRALS[text], below, above)
    if p.at_end() and p.peek() not in ("-", "+", r"\sum"):
        part = "factor" if text == r"\prod" else "term"
        noun = {r"\prod": "product", r"\sum": "sum"}.get(text, "operator")
        raise MalformedError(f"the {noun} has no {part}", token)
    if text in EXTREMES:
        return _extreme(p, EXTREMES[text], below, above)
    if text == r"\mathrm{lim}":
        return _limit(p, below)
    return _series(p, text[1:], below, above)


def _series(p: Parser, op: str, below: list[Token], above: list[Token]) -> Term:
    if below:
        ranges, conditions = _ranges(p, below, above)
        names_bound, outer = {variable.name for variable, _, _ in ranges if not variable.args}, p.summing
        p.summing = outer | names_bound if op == "sum" else outer
        body = (_sum_reach if op == "sum" else _product_reach)(p, {v.name for v, _, _ in ranges})
        p.summing = outer
    else:
        body = p.summand()
        indices = [i for s in body.find("sym") for i in s.args if i.op == "sym" and i.name in body.free]
        if not indices:
            raise p.unread("the sum does not say what it runs over")
        ranges, conditions = [(indices[0], BLANK, BLANK)], []
    if conditions:
        body = Term("cases", (body, joint(conditions), ZERO if op == "sum" else ONE, BLANK))
    for limits in reversed(ranges):
        body = p.bounded(Term(op, (body, *limits)))
    return body


def sums_again(p: Parser, ahead: int) -> bool:
    """A sum ends where another starts over the same index."""
    if not p.summing or p.peek(ahead) != r"\sum" or p.peek(ahead + 1) != "_":
        return False
    braced = p.peek(ahead + 2) == "{"
    is_plain = not braced or p.peek(ahead + 4) in ("=", "}", r"\in")
    return is_plain and p.peek(ahead + 2 + braced) in p.summing


def _product_reach(p: Parser, indices: set[str]) -> Term:
    """A product reaches as far as its index is used."""
    start, factors = p.at, [p.factor()]
    first = p.at, list(factors)
    cut: tuple[int, list[Term]] | None = None
    while True:
        if factors[-1].free & indices:
            cut = p.at, list(factors)
        if p.at_end():
            break
        p.extend(factors)
    if cut and cut[0] < p.at and not p.reading.flipped("reach of a product"):
        p.at, factors = cut
    elif not cut and len(factors) > 1 and p.reading.flipped("reach of a constant product"):
        p.at, factors = first
    return p.mark(mul(*ellipses.fill(factors, "prod")), start)


def _sum_reach(p: Parser, indices: set[str]) -> Term:
    """So does a sum, or a limit."""
    terms, ends_at = [p.summand()], [p.at]
    while p.peek() in ("+", "-") and p.peek(1) not in ("", r"\dots") and not sums_again(p, 1):
        terms.append(p.summand())
        ends_at.append(p.at)
    last = max((at for at, term in enumerate(terms) if term.free & indices), default=0)
    if last and p.reading.flipped("reach of a sum"):
        last = 0
    p.at = ends_at[last]
    return add(*terms[: last + 1])


def _ranges(p: Parser, below: list[Token], above: list[Token]) -> tuple[list[Range], list[Term]]:
    """The variables under a sum, with their limits, and the conditions on them."""
    top = p.term(above) if above else BLANK
    ranges: list[Range] = []
    conditions: list[Term] = []
    below = [token for token in unbraced(below) if token.text != r"\forall"]
    pieces = split(below, (",", ":", ";"))
    if outermost(below, [r"\dots"]) and outermost(pieces[0], ["="]):  # i = 1, ..., n
        variable, first, *_ = split(pieces[0], "=")
        return [(p.term(variable), p.term(first), p.term(pieces[-1]))], []
    waiting: list[Term] = []  # the i of `i, j = 1`
    for piece in pieces:
        term = p.term(piece)
        links = term.args if term.op == "and" else (term,)
        known = [variable for variable, _, _ in ranges] + waiting
        if term.op == "sym" or (term.op == "mul" and all(factor.op == "sym" for factor in term.args)):
            waiting += term.args if term.op == "mul" else [term]
        elif any(link.op != "rel" for link in links):
            raise p.unread("the range of this operator is not understood")
        elif len(links) > 1 and all(link.name in ("<", r"\le") for link in links):
            low, high = links[0].args[0], links[-1].args[1]
            low = add(low, ONE) if links[0].name == "<" else low
            high = sub(high, ONE) if links[-1].name == "<" else high
            ranges += [(link.args[0], low, high) for link in links[1:]]
            conditions += links[1:-1]
        elif len(links) > 1:
            raise p.unread("the range of this operator is not understood")
        elif term.args[0] in known and not (waiting and term.name in ("=", r"\in")):
            conditions.append(term)
        else:
            found, condition = _range(p, term, top, bool(known) and not waiting)
            if found and not condition:
                ranges += [(variable, *found[0][1:]) for variable in waiting]
                waiting = []
            ranges += [limits for limits in found if limits[0] not in waiting]
            conditions += condition
    loose = [(variable, ONE if above else BLANK, top) for variable in waiting]
    return loose + ranges, conditions


def _range(p: Parser, link: Term, top: Term, only_condition: bool) -> tuple[list[Range], list[Term]]:
    left, right = link.args
    bottom = BLANK if top is BLANK else ONE
    if left.op == "sym" and not left.args:
        if link.name == "=" and (right.op != "set" or top is not BLANK):
            return [(left, right, top) if top is not BLANK else (left, BLANK, BLANK)], []
        if link.name in ("=", r"\in"):
            run = right.args[0] if right.op == "set" and len(right.args) == 1 else BLANK
            if run.op == "each" and run.args[0] is run.args[1]:  # i in {1, ..., n}
                return [(left, run.args[2], run.args[3])], []
            return [(left, right, BLANK)], []
        both = link.name in ("<", ">") and right.op == "sym" and right.name not in p.reading.bare
        both |= link.name == r"\ne" and right.op == "sym" and p.reading.flipped("double sum")
        return [(variable, bottom, top) for variable in (left, right)[: 1 + both]], [link]
    if left.op == "sym" and link.name == "=" and top is not BLANK:
        return [(left, right, top)], []
    indices = [index for symbol in left.find("sym") for index in symbol.args if index.op == "sym"]
    if not indices:
        raise p.unread("the range of this operator is not understood")
    return [] if only_condition else [(indices[0], bottom, top)], [link]


def at_differential(p: Parser) -> bool:
    following = p.peek(1)
    if p.peek() not in DIFFERENTIALS[:2]:
        return False
    return is_name(following) or following in words.ACCENTS or following == "{" or p.peek() != "d"


def _integral(p: Parser, count: int, below: list[Token], above: list[Token]) -> Term:
    def differentials() -> list[Term]:
        found: list[Term] = []
        while at_differential(p) and (len(found) < count or not p.integrals):
            p.next()
            name, _ = names.read_name(p)
            if p.peek() == "(" and name.core in p.reading.lexicon.functions:
                raise p.unread("an integral against a measure is not understood")
            found.append(name.symbol)
        return found

    if p.peek() == "{" and any(token.text in DIFFERENTIALS[:2] for token in p.inside()[-6:]):
        inner = p.within(p.group())
        return _integral(inner, count, below, above)
    if p.peek() == r"\frac" and p.peek(1) == "{":  # the differential may stand in the numerator
        start = p.at
        p.next()
        top, bottom = p.argument(), p.argument()
        if texts(top[-2:-1]) in (["d"], [r"\mathrm{d}"]) and bottom and bottom[0].text not in DIFFERENTIALS:
            fraction = [top[0].saying(text) for text in (r"\frac", "{", "}", "{", "}")]
            numerator = top[:-2] or [top[0].saying("1")]
            moved = [*fraction[:2], *numerator, *fraction[2:4], *bottom, fraction[4], *top[-2:]]
            return _integral(p.within(moved), count, below, above)
        p.at = start
    variables = differentials()
    if variables:
        body = ONE if p.at_end() else p.product()
    else:
        p.integrals += 1
        body = p.expression()
        p.integrals -= 1
        variables = differentials()
    if not variables:
        raise p.unread("the integral has no differential")
    low = p.term(split(below, "=")[-1]) if above and below else sym(spell(below)) if below else BLANK
    for variable in variables:
        body = p.bounded(Term("integral", (body, variable, low, p.term(above) if above and below else BLANK)))
    return body


def _limit(p: Parser, below: list[Token]) -> Term:
    parts = split(unbraced(below), [r"\to"])
    if len(parts) != 2:
        raise p.unread("the limit does not say what tends to what")
    *_, script = split(parts[1], "^")
    side = spell(unbraced(script)) if len(script) < len(parts[1]) else ""
    side = side if side in ("+", "-") else ""
    point = p.term(parts[1][: -len(script) - 1] if side else parts[1])
    variable = p.term(parts[0])
    return Term("limit", (_sum_reach(p, {variable.name}), variable, point, BLANK), side)


def _extreme(p: Parser, name: str, below: list[Token], above: list[Token]) -> Term:
    if not below:
        arguments = calls.operand(p, name)
        if name.startswith("arg"):
            raise p.unread(f"the {name} does not say what it ranges over")
        is_set = len(arguments) == 1 and arguments[0].op == "set"
        return Term("fn", arguments[0].args if is_set else tuple(arguments), name)
    ranges, conditions = _ranges(p, below, above)
    body = p.expression()
    if conditions:
        body = Term("cases", (body, Term("and", tuple(conditions))))
    if name.startswith("arg") and len(ranges) > 1:
        return Term(name, (body, Term("list", tuple(variable for variable, _, _ in ranges)), BLANK, BLANK))
    for limits in reversed(ranges):
        body = p.bounded(Term(name, (body, *limits)))
    return body


def indexed_family(p: Parser, members: list[Term]) -> Term:
    """`\\{x_i\\}_{i=1}^n`."""
    ranges, _ = _ranges(p, *p.scripts())
    if not ranges:
        raise p.unread("the range of this set is not understood")
    member = members[0] if len(members) == 1 else Term("list", tuple(members))
    return Term("set", (Term("each", (member, *ranges[0])),))


def between(p: Parser, term: Term) -> Term | None:
    """`[F(x)]_a^b`."""
    start = p.at
    below, above = p.scripts()
    is_entry = texts(above) in (["2"], ["T"], [r"\top"]) and texts(below) != ["0"]  # [A]_i^2
    if below and above and not is_entry:
        return _difference(p, term, below, above)
    p.at = start
    return None


def evaluated(p: Parser, term: Term) -> Term:
    """`f |_{x = a}` and `F |_a^b`."""
    p.next()
    below, above = p.scripts()
    if above:
        return _difference(p, term, below, above)
    for piece in split(unbraced(below), ","):
        place = p.term(piece)
        if place.op == "rel" and place.name == "=":
            term = p.bounded(Term("at", (term, *place.args)))
        elif place.op == "sym" and (variables := [d.args[1] for d in term.find("derivative")]):
            term = p.bounded(Term("at", (term, variables[0], place)))
        else:
            raise p.unread("the point of evaluation is not understood")
    return term


def _difference(p: Parser, term: Term, below: list[Token], above: list[Token]) -> Term:
    *named, low = split(unbraced(below), "=")
    ends = p.term(split(unbraced(above), "=")[-1]), p.term(low)
    candidates = [name for name in (*p.reading.integrated, *"xtuyz") if name in term.free]
    if not named and not candidates:
        raise p.unread("it is not clear which variable the limits are for")
    variable = p.term(named[0]) if named else sym(candidates[0])
    return sub(_value_at(term, variable, ends[0]), _value_at(term, variable, ends[1]))


def _value_at(term: Term, variable: Term, point: Term) -> Term:
    if "infinity" in point.ops:
        return Term("limit", (term, variable, point, BLANK))
    return Term("at", (term, variable, point))
