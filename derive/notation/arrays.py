"""What is set in rows and columns: matrices and cases."""

import re
from typing import TYPE_CHECKING

from derive.notation import ellipses
from derive.notation import vocabulary as words
from derive.notation.brackets import outermost, split, texts
from derive.notation.cursor import joint
from derive.notation.tokens import Token, UnreadError, spell
from derive.terms.tree import (
    BLANK,
    DOTS,
    Term,
)

if TYPE_CHECKING:
    from derive.notation.parser import Parser

Row = list[list[Token]]
BEFORE_CONDITION = (",", ";", r"\quad", r"\text{if}", r"\text{for}", r"\text{when}")


def environment(p: Parser) -> Term:
    name = p.peek().removeprefix(r"\begin{").removesuffix("}")
    rows = _rows(p)
    if name in words.CASES:
        return _cases(p, rows)
    if name not in words.MATRICES:
        raise UnreadError(f"the environment `{name}` is not understood", p.tokens[p.at - 1])
    matrix = _matrix(p, [list(filter(None, row)) for row in rows if any(row)])
    return Term("bars", (matrix,)) if name == "vmatrix" else matrix


def braced(p: Parser) -> Term:
    """`\\left\\{ \\begin{array} ... \\right.` holds cases. Any other brace is a bracket."""
    if p.at in p.pairs or not p.peek(1).startswith(r"\begin"):
        return p.bracketed()
    p.next()
    return _cases(p, _rows(p))


def _rows(p: Parser) -> list[Row]:
    return [split(row, "&") for row in split(p.group(), ["\\\\"]) if row]


def _cases(p: Parser, rows: list[Row]) -> Term:
    if not rows:
        raise p.unread("there are no cases")
    parts: list[Term] = []
    for row in rows:
        if all(texts(cell) in ([], [r"\dots"]) for cell in row):
            raise p.unread("cases with dots between them are not understood")
        tokens = [token for cell in row if cell for token in (*cell, cell[-1].saying(","))]
        value, *rest = split(tokens, BEFORE_CONDITION)
        stated = [piece for piece in rest if outermost(piece, words.RELATIONS)]
        if not stated and not re.search(r"otherwise|else|o\.?w", spell(tokens)):
            raise p.unread("a case has no condition that can be read")
        conditions = [p.term(piece[:-1] if piece[-1].text == "." else piece) for piece in stated]
        parts += [p.term(value), joint(conditions) if conditions else BLANK]
    return Term("cases", tuple(parts))


def _matrix(p: Parser, rows: list[Row]) -> Term:
    if not rows:
        raise p.unread("the matrix is empty")
    lines = [_line(p, row) for row in rows]
    if len({len(cells) for cells in lines if cells != [DOTS]}) > 1:
        raise p.unread("the rows of the matrix differ in length")
    stacked = [
        cells[0] if len(cells) == 1 and cells[0].op != "each" else Term("row", tuple(cells))
        for cells in lines
    ]
    stacked = ellipses.fill(stacked, "each")
    return Term("column", tuple(stacked)) if len(lines) > 1 else stacked[0]


def _line(p: Parser, row: Row) -> list[Term]:
    cells = [DOTS if texts(cell) == [r"\dots"] else p.term(cell) for cell in row]
    return [DOTS] if set(cells) == {DOTS} else ellipses.fill(cells, "each")
