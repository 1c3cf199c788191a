"""What the checker is told about the symbols of a derivation: the domain and dimensions of each."""

from collections.abc import Mapping

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.symbolic.binding import names_in
from derive.symbolic.domains import assumed_domain, shape_of
from derive.symbolic.latex import latex, name
from derive.symbolic.nodes import Expr, MatrixSum, Row


def declarations(sides: list[Expr], domains: Mapping[Expr, str], defined: list[Expr]) -> list[str]:
    """A `declare` annotation for each name that is neither defined nor an index. Sizes come first."""
    nodes = [node for side in sides for node in sp.preorder_traversal(side)]
    sums = [node for node in nodes if isinstance(node, sp.Sum | sp.Product | MatrixSum)]
    ends = {index: last for node in sums for index, _, last in node.args[1:]}
    entries = [node for node in nodes if isinstance(node, sp.Indexed | Row | MatrixElement)]
    indices = {index for entry in entries for index in entry.args[1:]}

    def shape(symbol: Expr) -> tuple[Expr, ...] | None:
        """An array that was given no shape has the one that its sums run over."""
        if not isinstance(symbol, sp.IndexedBase) or symbol.shape:
            return shape_of(symbol)
        uses = (entry.args[1:] for entry in entries if entry.args[0] == symbol)
        return next((tuple(ends[i] for i in use) for use in uses if all(i in ends for i in use)), None)

    named = [symbol for symbol in names_in(sp.Tuple(*sides)) if symbol not in indices]
    shapes = {s: found for s in (*named, *domains) if s not in defined and (found := shape(s)) is not None}
    lengths = [length for found in shapes.values() for length in found] + list(ends.values())
    sizes = [s for s in names_in(sp.Tuple(*lengths)) if s.is_Symbol and s not in ends and s not in defined]

    def line(symbol: Expr) -> str:
        domain = assumed_domain(symbol)
        domain = domains.get(symbol, "size" if symbol in sizes and domain != "count" else domain)
        words = (latex(symbol), domain, *map(latex, shapes.get(symbol, ())))
        return " ".join(("declare", *(word.replace(" ", "") for word in words)))

    printed: dict[str, Expr] = {}
    for symbol in (*sizes, *shapes):
        if printed.setdefault(latex(symbol), symbol) != symbol:
            raise ValueError(
                f"two symbols print as {latex(symbol)}: they differ in kind, shape or assumptions"
            )

    unknown = (node for node in nodes if isinstance(node, AppliedUndef) and node.func not in defined)
    functions = (f"declare {name(function.name)} function" for function in unknown)
    return list(dict.fromkeys([*map(line, (*sizes, *shapes)), *functions]))
