"""Substitution and matching, with care for bound variables."""

from collections.abc import Collection, Mapping

from derive.terms.tree import (
    BINDERS,
    SUPERSCRIPT,
    Term,
    add,
    entry,
    family,
    integer,
    is_bold,
    is_capital,
    num,
    stem,
    sym,
)

Bindings = dict[str, Term]


def is_part(name: str, whole: str) -> bool:
    """Whether an indexed name may be part of a whole: w_i of **w**, a_{ij} or the row **a**_i of **A**."""
    if name == whole:
        return True
    return is_bold(whole) and (
        stem(name) == stem(whole) or (is_capital(whole) and stem(name) == stem(whole).lower())
    )


def _stands_apart(name: str, term: Term) -> bool:
    """Whether x_0 or x_i is another point beside x, as in x - x_0 and k(x, x_i), and no entry of it."""
    symbols = [symbol for symbol in term.find("sym") if symbol.name == name]
    if all(symbol.args for symbol in symbols) or not any(symbol.args for symbol in symbols):
        return (
            is_bold(name) and not is_capital(name) and all(s.args[0].op == "num" for s in symbols if s.args)
        )
    if (is_bold(name) and not is_capital(name)) or all(s.args[0].op == "num" for s in symbols if s.args):
        return True
    siblings = (
        [arg.args[0] if arg.op == "neg" else arg for arg in part.args] for part in term.find("add", "call")
    )
    return any(len({bool(arg.args) for arg in args if arg in symbols}) == 2 for args in siblings)


def indexed(array: Term, indices: tuple[Term, ...]) -> Term:
    """An entry of an array, as an indexed symbol where the array is a symbol."""
    if array.op == "sym" and indices:
        return sym(stem(array.name), *array.args, *indices)
    return entry(array, *indices)


def fresh(variable: Term, taken: Collection[str]) -> Term:
    name = variable.name
    while name in taken:
        name += "'"
    return sym(name)


def collected(index: Term) -> Term:
    """(t - 1) - 1 as t - 2, and 3 - 1 as 2, so that one entry has one spelling."""
    if index.op != "add":
        return index
    parts = [inner for part in index.args for inner in (part.args if part.op == "add" else (part,))]
    rest, shift = [part for part in parts if integer(part) is None], sum(integer(part) or 0 for part in parts)
    return add(*rest, *([num(shift)] if shift else []))


def substitute(term: Term, values: Mapping[str, Term], apart: frozenset[str] | None = None) -> Term:
    """Put values for free symbols. A bound variable is renamed where it would capture one."""
    families = frozenset(map(family, values))
    if apart is None:
        apart = frozenset(name for name in values if name in term.free and _stands_apart(name, term))

    def visit(part: Term) -> Term:
        if part.kin.isdisjoint(families):
            return part
        if part.op == "sym":
            indices = tuple([collected(visit(index)) for index in part.args])
            for name, value in values.items():
                if part.name == name and indices and name in apart:
                    break
                if part.name == name or (indices and is_part(part.name, name) and value is not sym(name)):
                    if value.op == "sym" and part.name == name and is_bold(name):
                        return sym(value.name, *value.args, *indices)
                    return indexed(value, indices)
            return part.with_args(indices)
        if part.op in BINDERS and not part.args[1].args:
            body, variable, *limits = part.args
            inner = {name: value for name, value in values.items() if name != variable.name}
            incoming = frozenset().union(*(value.free for value in inner.values()))
            if variable.name in incoming:
                renamed = fresh(variable, incoming | body.free)
                inner[variable.name], variable = renamed, renamed
            return part.with_args((substitute(body, inner, apart), variable, *map(visit, limits)))
        if part.op == "derivative":
            return _differentiate_then_substitute(part, values)
        if part.op == "at" and not part.args[1].args:
            body, variable, value = part.args
            inner = {name: new for name, new in values.items() if name != variable.name}
            return part.with_args((substitute(body, inner, apart), variable, visit(value)))
        return part.map(visit)

    return visit(term) if values else term


def _differentiate_then_substitute(derivative: Term, values: Mapping[str, Term]) -> Term:
    variable = derivative.args[1]
    owned = [name for name in values if variable.op == "sym" and is_part(variable.name, name)]
    if not owned or values[owned[0]] is sym(owned[0]):
        return derivative.map(lambda part: substitute(part, values))
    rest = {name: value for name, value in values.items() if name != owned[0]}
    inner = derivative.map(lambda part: substitute(part, rest))
    return Term("at", (inner, sym(owned[0]), values[owned[0]]))


def match(pattern: Term, term: Term, variables: Collection[str], found: Bindings) -> bool:
    """Whether `term` is `pattern` with something for each variable. `found` collects what."""
    if pattern.op == "sym" and pattern.name in variables and not pattern.args:
        return found.setdefault(pattern.name, term) is term
    if pattern.op != term.op or len(pattern.args) != len(term.args):
        return False
    if pattern.op == "sym" and pattern.name in variables:
        whole = sym(term.name.removesuffix(SUPERSCRIPT))
        if found.setdefault(pattern.name, whole) is not whole:
            return False
    elif pattern.name != term.name:
        return False
    if pattern.op in BINDERS and pattern.args[1] is not term.args[1] and not pattern.args[1].args:
        body = substitute(pattern.args[0], {pattern.args[1].name: term.args[1]})
        pattern = pattern.with_args((body, term.args[1], *pattern.args[2:]))
    return all(match(p, t, variables, found) for p, t in zip(pattern.args, term.args, strict=True))


def replace(term: Term, old: Term, new: Term) -> Term:
    """Put `new` wherever `old` stands, bound or not."""
    if term is old:
        return new
    return term.map(lambda part: replace(part, old, new)) if term.size > old.size else term
