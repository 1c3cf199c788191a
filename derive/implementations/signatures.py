"""Work out a function's arguments: from `args`, or from what the formula declares."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from derive.implementations.arguments import DOMAINS, Argument, described, spelling
from derive.implementations.calling import parameters
from derive.implementations.equations import Equation, equation_in, spellings
from derive.implementations.statements import Statement
from derive.terms.printing import latex
from derive.terms.tree import BLANK, Term

INTERVALS = {(0, 1): "unit", (0, math.inf): "positive", (-math.inf, 0): "negative"}


def arguments_of(
    function: Callable[..., Any], statement: Statement, args: Mapping[str, str] | None
) -> tuple[Argument, ...]:
    own = {key: a for a in statement.arguments for key in (spelling(a.symbol), spelling(a.name))}
    if args is not None:
        if not isinstance(args, Mapping) or not all(isinstance(name, str) for name in args):
            raise TypeError('`args` must map names to descriptions, as in {"X": "real n d"}')
        symbols = {name: own[spelling(name)].symbol for name in args if spelling(name) in own}
        return tuple(described(name, text, symbols.get(name, "")) for name, text in args.items())
    names = [p.name for p in parameters(function) if p.default is p.empty or spelling(p.name) in own]
    if own:
        named = tuple(replace(own[spelling(name)], name=name) for name in names if spelling(name) in own)
        if len(named) == len(names) == len(statement.arguments):
            return named
        if statement.ordered or len(statement.arguments) == 1:
            return statement.arguments
        wanted = ", ".join(argument.name for argument in statement.arguments)
        raise ValueError(
            f"name the function's parameters after the formula's symbols ({wanted}), or give `args`"
        )
    equation = equation_in(statement.document, statement.label, names, ())
    term = equation.expanded(equation.written)
    if not names and term.free:
        raise ValueError("the function does not name its parameters, so give `args`")
    return tuple(_declared(name, equation, term) for name in names)


def _declared(name: str, equation: Equation, term: Term) -> Argument:
    """An argument as the document declares it. Indices run as far as their sums do."""
    ends = {part.args[1]: part.args[3] for part in term.find("sum", "prod") if part.args[3] is not BLANK}
    for symbol in (s for s in term.find("sym") if spelling(name) in spellings(s)):
        indices = () if spelling(name) == spellings(symbol)[0] else symbol.args
        frame = equation.frame(symbol)
        rest = frame.shapes.get((symbol.name, len(symbol.args)))
        domain = next((d for key, d in frame.domains.items() if spelling(key) == spelling(symbol.name)), None)
        kind = INTERVALS.get((domain.low, domain.high), "") if domain and domain.kind == "interval" else ""
        kind = kind or (domain.kind if domain else "real")
        lengths = [*map(ends.get, indices), *(rest or ())]
        if (domain or rest is not None) and kind in DOMAINS and all(lengths):
            words = (latex(length).replace(" ", "").replace("\\", "") for length in lengths if length)
            return described(name, " ".join((kind, *words)))
    raise ValueError(
        f"the formula does not declare the domain and dimensions of `{name}`; "
        f'give `args`, as in {{"{name}": "real n"}}'
    )
