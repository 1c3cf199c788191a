"""Derivatives and gradients, in the notations of Leibniz and of nabla."""

from typing import TYPE_CHECKING

from derive.notation import names
from derive.notation.brackets import outermost, split, split_given, texts, unbraced
from derive.notation.tidy import is_name
from derive.notation.tokens import Token
from derive.terms.binding import fresh, replace, substitute
from derive.terms.tree import (
    Term,
    integer,
    letter,
    mul,
    sym,
)

if TYPE_CHECKING:
    from derive.notation.parser import Parser

DIFFERENTIALS = ("d", r"\mathrm{d}", r"\partial")
SIGNS = (*DIFFERENTIALS, r"\nabla")
HIGHEST_ORDER = 4


def operator(p: Parser) -> Term:
    if p.accept(r"\nabla"):
        return _gradient(p, *p.scripts())
    return _subscripted(p) or _slash_derivative(p)


def at_slash(p: Parser) -> bool:
    return p.peek() in DIFFERENTIALS and is_name(p.peek(1)) and p.peek(2) == "/" and p.peek(3) == p.peek()


def _slash_derivative(p: Parser) -> Term:
    """`∂f / ∂x`."""
    rest = p.tokens[p.at :]
    slash = next((at for at in outermost(rest, "/") if texts(rest[at + 1 : at + 2]) == [p.peek()]), None)
    if slash is None:
        raise p.unread(f"`{p.peek()}` stands outside a fraction")
    p.at += slash + 1
    start = p.at
    while p.accept(*DIFFERENTIALS):
        names.read_name(p)
    found = leibniz(p, rest[:slash], p.tokens[start : p.at])
    if found is None:
        raise p.unread("this derivative is not understood")
    return found


def _subscripted(p: Parser) -> Term | None:
    """`∂_x f` and `∂_x^2 f`."""
    start = p.at
    p.next()
    below, above = p.scripts()
    if not below:
        p.at = start
        return None
    variable, order, body = p.term(below), _order(p, above), _operand(p)
    for _ in range(order):
        body = derivative(body, variable)
    return body


def _order(p: Parser, exponent: list[Token]) -> int:
    order = integer(p.term(exponent)) if exponent else 1
    if order is None or not 0 < order <= HIGHEST_ORDER:
        raise p.unread("only derivatives up to the fourth are understood")
    return order


def leibniz(p: Parser, top: list[Token], bottom: list[Token]) -> Term | None:
    """The derivative that a fraction stands for, if it is one."""
    top, bottom = unbraced(top), unbraced(bottom)
    if not (top and bottom[1:] and top[0].text in DIFFERENTIALS and bottom[0].text in DIFFERENTIALS):
        return None
    if bottom[1].text in ("+", "-", "_", "^", "!") or texts(top[1:2]) in (["+"], ["-"], ["_"]):
        return None
    head = p.within(top[1:])
    order = _order(p, head.scripts()[1] if head.peek() == "^" else [])
    variables = [p.term(part) for part in split(bottom, [bottom[0].text])[1:]]
    if len(variables) < order:
        powers = [(v.args[0], integer(v.args[1]) or 1) if v.op == "pow" else (v, 1) for v in variables]
        variables = [variable for variable, times in powers for _ in range(min(times, order))]
    above = unbraced(head.tokens[head.at :])  # a macro leaves empty braces where it is given no function
    body = p.term(above) if above else _operand(p)
    if body.op == "sym" and body.name in p.reading.lexicon.functions and p.peek() == "(":
        point = p.terms(p.inside())
        if len(point) == 1 and len(set(variables)) == 1:
            p.group()
            return Term("call", (body, *point), "'" * order)
        if all(argument.op == "sym" for argument in point):
            p.group()
            body = Term("call", (body, *point))
    for variable in reversed(variables):
        body = p.bounded(derivative(body, variable.args[0] if variable.op == "transpose" else variable))
    return body


def derivative(body: Term, variable: Term, kind: str = "") -> Term:
    """In `d L(\\hat x) / dx` and `d L(x) / d\\hat x` alike, the slope is taken at the estimate."""
    if body.op == "at" and body.args[1] is variable and body.args[0].op == "derivative":
        return body.with_args((derivative(body.args[0], variable, kind), *body.args[1:]))
    if body.op in ("call", "prob") and variable.op == "sym" and variable.name not in body.free:
        for argument in body.find("sym"):
            if argument is not body.args[0] and letter(argument.name) == letter(variable.name):
                if argument.args or variable.args:
                    break
                slope = Term("derivative", (replace(body, argument, variable), variable), kind)
                is_estimate = len(argument.name) > len(variable.name)
                return Term("at", (slope, variable, argument)) if is_estimate else slope
    return Term("derivative", (body, variable), kind)


def chained(factors: list[Term]) -> Term:
    """A product in which dJ/dy dy/dx is one part, since it sums over y whatever the shapes are."""
    joined = factors[:1]
    for factor in factors[1:]:
        last = joined[-1]
        links = last.args[1] if last.op == "chain" else last
        if links.op == factor.op == "derivative" and links.args[1] is factor.args[0]:
            joined[-1] = Term("chain", (last, factor))
        else:
            joined.append(factor)
    return mul(*joined)


def _operand(p: Parser) -> Term:
    """What `d/dx` acts on: the product that follows, up to another derivative."""
    start = p.at
    first = p.factor()

    def stops() -> bool:
        return p.peek() == r"\nabla" or (p.peek() == r"\frac" and p.peek(2) in DIFFERENTIALS)

    if p.at_end() or stops() or p.reading.flipped("reach of a derivative"):
        return first
    p.at = start
    return p.product(stops)


def _gradient(p: Parser, below: list[Token], above: list[Token]) -> Term:
    lexicon, start = p.reading.lexicon, p.at
    first = p.factor()
    turned = first.op == "transpose" and _is_function(p, first.args[0])
    body = first.args[0] if turned else first
    if not _is_function(p, body):
        p.at = start
        body = _operand(p)
    point = None
    if below:
        variable = p.term(split(unbraced(below), ",")[0])
    elif body.op == "call" and "".join(part.name for part in body.args[1:]) in ("xy", "xyz") and not above:
        slopes = Term("column", tuple(derivative(body, coordinate) for coordinate in body.args[1:]))
        return Term("transpose", (slopes,)) if turned else slopes
    elif body.op == "call" and len(body.args) > 1:
        variable = body.args[1]
        if variable.op != "sym" or variable.args:
            point, variable = variable, fresh(sym(r"\mathbf{u}"), body.free)
            body = body.with_args((body.args[0], variable, *body.args[2:]))
    elif body.op == "sym" and (arguments := lexicon.arguments.get(body.name)) and not lexicon.gradient:
        variable = p.terms(split_given(arguments)[0])[0]
    elif lexicon.gradient:
        variable = lexicon.gradient
    else:
        raise p.unread("the gradient does not say what it is taken with respect to")
    if not point:
        lexicon.gradient = variable
    for _ in range(2 if texts(above) == ["2"] else 1):
        body = derivative(body, variable, "nabla")
    body = substitute(body, {variable.name: point}) if point else body
    return Term("transpose", (body,)) if turned else body


def _is_function(p: Parser, term: Term) -> bool:
    if term.op == "sym":
        return term.name in p.reading.lexicon.functions
    return term.op in ("call", "derivative")
