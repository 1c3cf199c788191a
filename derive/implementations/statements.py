"""Every kind of formula as one thing: an equation of a document, with what it declares for itself."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from derive.documents.formats import format_of, read_document
from derive.documents.passages import Document, Formula
from derive.documents.project import FORMATS, project_of
from derive.implementations.arguments import Argument, described
from derive.implementations.results import InconclusiveError
from derive.notation.tokens import tokenize
from derive.source import Source, SourceError, read_text

DELIMITED = re.compile(r"\s*(?:\$\$?|\\\[|\\\()(.*?)(?:\$\$?|\\\]|\\\))\s*", re.DOTALL)


@dataclass(frozen=True)
class Statement:
    document: Document
    label: str = ""  # empty where the document is only the formula
    arguments: tuple[Argument, ...] = ()
    ordered: bool = False  # whether the arguments are in call order
    conditions: tuple[str, ...] = ()
    axes: tuple[str, ...] = ()  # the free indices, in the order of the result's axes


def statement_of(formula: Any) -> Statement:
    if isinstance(formula, os.PathLike):
        formula = os.fspath(formula)
    if isinstance(formula, str):
        name, _, label = formula.partition("#")
        is_file = Path(name).suffix.lower() in FORMATS
        return _from_file(name, label) if is_file else Statement(alone(formula))
    if hasattr(formula, "written") and hasattr(formula, "signature"):
        return _from_library(formula)
    if hasattr(formula, "free_symbols"):
        return _from_sympy(formula)
    raise TypeError(
        "a formula is LaTeX, a SymPy expression, a library formula or 'FILE#LABEL', "
        f"not {type(formula).__name__}"
    )


def alone(latex: str) -> Document:
    if not latex.strip():
        raise ValueError("the formula is empty")
    if control := re.search("[\a\b\f\v]|\t(?=op|ext|imes|heta|au|an|ilde)|\r(?=ight|ho)", latex):
        raise ValueError(f'the formula holds the control character {control[0]!r}; write it as r"..."')
    text = inner[1] if (inner := DELIMITED.fullmatch(latex)) else latex
    return Document([Formula(Source("<formula>", text), 0, len(text), tokenize(text), display=True)])


def _from_file(name: str, label: str) -> Statement:
    if not label:
        raise ValueError(f"say which equation of {name} is meant, as in {name}#eq:loss")
    path = Path(name)
    try:
        text = read_text(path)
        document = read_document(text, name, format_of(text, path), project_of(path.parent), path)
    except SourceError as error:
        raise ValueError(f"{name}: {error}") from None
    return Statement(document, label)


def _from_library(formula: Any) -> Statement:
    import sympy as sp

    # An argument may print as a whole expression, such as an indicator. Here it must be a symbol.
    compound = {a.symbol: sp.Symbol(a.name) for a in formula.arguments if "[" in _printed(a.symbol)}
    return Statement(
        alone(_printed(formula.written.xreplace(compound) if compound else formula.written)),
        arguments=tuple(
            _argument(a.name, compound.get(a.symbol, a.symbol), a.domain, a.shape) for a in formula.arguments
        ),
        ordered=True,
        conditions=tuple(_printed(condition.relation) for condition in formula.signature.requires),
        axes=tuple(_printed(index) for index, _ in formula.over),
    )


def _from_sympy(expression: Any) -> Statement:
    import sympy as sp

    from derive.symbolic.binding import names_in
    from derive.symbolic.domains import assumed_domain, shape_of

    expression = _in_known_functions(expression)
    entries = [node for node in sp.preorder_traversal(expression) if isinstance(node, sp.Indexed)]
    ends = {
        index: last - first + 1
        for node in expression.atoms(sp.Sum, sp.Product)
        for index, first, last in node.limits
    }

    def shape(symbol: Any) -> tuple[Any, ...]:
        """An array that was given no shape has the one that its sums run over."""
        uses = (e.indices for e in entries if e.base == symbol and all(i in ends for i in e.indices))
        return shape_of(symbol) or tuple(ends[index] for index in next(uses, ()))

    shapes = {symbol: shape(symbol) for symbol in names_in(expression)}
    counters = sp.Tuple(*(part for e in entries for part in e.indices), *sum(shapes.values(), ()))
    arguments = tuple(
        _argument(str(symbol.name), symbol, assumed_domain(symbol), lengths)
        for symbol, lengths in shapes.items()
        if lengths or symbol not in counters.free_symbols
    )
    return Statement(alone(_printed(expression)), arguments=arguments)


def _in_known_functions(expression: Any) -> Any:
    """The value of an equation or a lambda, with SymPy's own names for functions written out."""
    import sympy as sp
    from sympy.codegen.cfunctions import expm1, log1p, log2, log10

    expression = sp.sympify(expression, strict=True)
    if isinstance(expression, sp.Eq | sp.Lambda):
        expression = expression.args[1]
    if expression.has(sp.I):
        raise InconclusiveError("complex numbers are not computed")
    meanings = {
        sp.loggamma: lambda u: sp.log(sp.gamma(u)),
        sp.polygamma: lambda n, u: sp.Function("digamma")(u) if n == 0 else sp.Function("polygamma")(n, u),
        sp.asinh: lambda u: sp.log(u + sp.sqrt(u**2 + 1)),
        sp.acosh: lambda u: sp.log(u + sp.sqrt(u**2 - 1)),
        log1p: lambda u: sp.log(1 + u),
        expm1: lambda u: sp.exp(u) - 1,
        log2: lambda u: sp.log(u, 2),
        log10: lambda u: sp.log(u, 10),
    } | {getattr(sp, f"a{name}"): sp.Function(f"arc{name}") for name in ("sin", "cos", "tan")}
    for function, meaning in meanings.items():
        expression = expression.replace(function, meaning) if expression.has(function) else expression
    return expression


def _argument(name: str, symbol: Any, domain: str, shape: tuple[Any, ...]) -> Argument:
    lengths = (str(length).replace(" ", "") for length in shape)
    return described(name, " ".join((domain, *lengths)), _printed(symbol))


def _printed(expression: Any) -> str:
    from derive.symbolic.latex import latex

    try:
        return latex(expression)
    except ValueError as error:
        raise InconclusiveError(f"the formula cannot be read: {error}") from None
