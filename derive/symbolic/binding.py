"""Names and what they stand for: substitution that respects bound indices, and definitions as templates."""

from collections.abc import Iterator, Mapping
from itertools import chain, count, product

import sympy as sp
from sympy.core.function import AppliedUndef

from derive.symbolic.nodes import (
    At,
    Expr,
    LogSumExp,
    MatrixAt,
    MatrixSum,
    Row,
    SpaceIntegral,
    is_leaf,
    peel,
    rewrite,
)

BINDERS = (sp.Sum, sp.Product, sp.Integral, MatrixSum, SpaceIntegral, LogSumExp)


def names_in(expression: Expr, bound: frozenset[Expr] = frozenset()) -> Iterator[Expr]:
    """The free symbols and named arrays, in reading order. `free_symbols` mixes in labels and entries."""
    if isinstance(expression, BINDERS):
        body, (index, *limits) = peel(expression)
        yield from names_in(sp.Tuple(*limits), bound)
        yield from names_in(body, bound | {index})
    elif isinstance(expression, sp.Limit):
        yield from names_in(expression.args[0], bound | {expression.args[1]})
    elif isinstance(expression, sp.Symbol | sp.MatrixSymbol | sp.IndexedBase):
        if expression not in bound:
            yield expression
    else:
        for part in expression.args:
            yield from names_in(part, bound)


def fresh_index(*expressions: Expr) -> Expr:
    """An index whose letter none of the expressions uses."""
    taken = {symbol.name for expression in expressions for symbol in expression.atoms(sp.Symbol)}
    letters = chain("ijklms", (f"i_{n}" for n in count(1)))
    return sp.Symbol(next(name for name in letters if name not in taken), integer=True, positive=True)


def apart_from(binder: Expr, *others: Expr) -> tuple[Expr, Expr]:
    """The body and limits of a sum, with its index renamed if the others use it."""
    body, (index, *limits) = peel(binder)
    if sp.Tuple(*others).has(index):
        new = fresh_index(binder, *others)
        body, index = substitute(body, {index: new}), new
    return body, sp.Tuple(index, *limits)


def substitute(expression: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Replace all at once. Unlike `subs`, this never lets a sum capture an index of a value."""
    if expression in values:
        return values[expression]
    if is_leaf(expression) or not expression.has(*values):
        return expression
    if isinstance(expression, BINDERS):
        inside = {old: new for old, new in values.items() if old != peel(expression)[1][0]}
        body, (index, *limits) = apart_from(expression, *inside, *inside.values())
        limits = [substitute(limit, values) for limit in limits]
        return expression.func(substitute(body, inside), sp.Tuple(index, *limits))
    if isinstance(expression, sp.Derivative) and (moved := [x for x in expression.variables if x in values]):
        raise ValueError(f"work out {expression} before giving {moved[0]} a value")
    if isinstance(expression, At | MatrixAt):
        f, x, value = expression.args
        inside = {old: new for old, new in values.items() if old != x}
        return expression.func(substitute(f, inside), x, substitute(value, values))
    return expression.func(*(substitute(part, values) for part in expression.args))


def template(name: Expr) -> tuple[Expr, tuple[Expr, ...]]:
    """What is named, and its slots: (h, (n,)) for hₙ, (f, (x,)) for f(x), and (c, ()) for c."""
    match name:
        case sp.Indexed() | Row():
            return name.args[0], tuple(name.args[1:])
        case AppliedUndef():
            return name.func, tuple(name.args)
    return name, ()


def unfold(expression: Expr, name: Expr, meaning: Expr, keep: tuple[Expr, ...] = ()) -> Expr:
    """Replace each use of a defined name by its meaning. A definition of hₙ serves for hₖ too."""
    defined, slots = template(name)

    def replace(node: Expr) -> Expr:
        used, values = template(node)
        if used != defined or len(values) != len(slots) or node in keep or used in keep:
            return node
        return substitute(meaning, {s: v for s, v in zip(slots, values, strict=True) if s != v})

    return rewrite(expression, replace)


def fold(expression: Expr, name: Expr, meaning: Expr) -> Expr:
    """Write the name wherever its meaning stands, alone or among the factors of a product."""
    meaning = same_indices(meaning)

    def replace(node: Expr) -> Expr:
        if not isinstance(node, sp.Expr) or is_leaf(node):
            return node
        if (alike := same_indices(node)) == meaning:
            return name
        products = type(node) is type(meaning) is sp.Mul
        if products and all(any(is_power(own, factor) for own in alike.args) for factor in meaning.args):
            indices = {same_indices(part): part for part in node.atoms(*BINDERS)}
            return replace(name * alike / meaning).xreplace(indices)
        return node

    return rewrite(expression, replace)


def entries(name: Expr, expression: Expr) -> list[Expr]:
    """For an indexed name, each entry that the indices in the expression could refer to."""
    if not isinstance(name, sp.Indexed):
        return []
    used = (node.args[1:] for node in sp.preorder_traversal(expression) if isinstance(node, sp.Indexed | Row))
    indices = dict.fromkeys(chain.from_iterable(used))
    return [name.base[choice] for choice in product(indices, repeat=len(name.indices))]


def is_power(x: Expr, of: Expr) -> bool:
    (base, power), (other, unit) = x.as_base_exp(), of.as_base_exp()
    return bool(base == other and (power / unit).is_Integer and power / unit > 0)


def same_indices(expression: Expr) -> Expr:
    """The expression with its bound indices named by depth, so that Σⱼ aⱼ and Σₖ aₖ compare equal."""

    def rename(node: Expr) -> Expr:
        if not isinstance(node, BINDERS):
            return node
        body, (index, *limits) = peel(node)
        new = sp.Symbol(f"_{len(body.atoms(*BINDERS))}", **index.assumptions0)
        return node.func(substitute(body, {index: new}), sp.Tuple(new, *limits))

    return rewrite(expression, rename)


def needed(definitions: list[tuple[Expr, Expr]], expression: Expr) -> list[tuple[Expr, Expr]]:
    """The definitions that the expression rests on, in their order."""
    found: list[tuple[Expr, Expr]] = []
    for name, meaning in reversed(definitions):
        if sp.Tuple(expression, *(later for _, later in found)).has(template(name)[0]):
            found.insert(0, (name, meaning))
    return found
