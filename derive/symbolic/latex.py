r"""LaTeX as a textbook prints it.

>>> from derive.symbolic.nodes import vector
>>> d, N, n = sp.symbols("d N n")
>>> print(latex(sp.log(1 - Sigmoid(Dot(vector("w", d), Row(sp.MatrixSymbol("x", N, d), n))))))
\log(1 - \sigma(\mathbf{w}^\top \mathbf{x}_n))
"""

import re
from collections.abc import Iterable
from itertools import pairwise

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement
from sympy.printing.latex import LatexPrinter, greek_letters_set, other_symbols, tex_greek_dictionary

from derive.symbolic.binding import BINDERS
from derive.symbolic.forms import split_sign
from derive.symbolic.layout import TIMES, width
from derive.symbolic.nodes import (
    At,
    Dot,
    Expr,
    Factors,
    Gradient,
    Hessian,
    Indicator,
    LogSumExp,
    MatrixAt,
    Row,
    Sigmoid,
    SpaceIntegral,
    SquaredNorm,
    Terms,
    is_matrix,
    peel,
)

SUMS = (sp.Add, Terms)
PRODUCTS = (sp.Mul, Factors)
# These reach as far to the right as they can, so nothing may follow them without brackets.
OPERATORS = (*BINDERS, sp.Limit, sp.Derivative, Gradient, Hessian)
NAMES = (sp.Symbol, sp.MatrixSymbol, sp.Indexed, Row, MatrixElement, sp.NumberSymbol, sp.Identity)

FUNCTIONS = {Sigmoid: r"\sigma", sp.beta: "B", sp.gamma: r"\Gamma", sp.Trace: r"\operatorname{tr}"}
RELATIONS = {"==": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
ACCENTS = ("hat", "bar", "tilde")

# The order of factors that the author did not fix. Anything else goes after the names.
FACTOR_ORDER: tuple[tuple[type, ...], ...] = (
    (sp.Number, sp.NumberSymbol),
    NAMES,
    (Dot, SquaredNorm, Sigmoid, AppliedUndef, sp.KroneckerDelta, Indicator),
    SUMS,
    (sp.exp,),
    (sp.log, sp.Determinant),
    OPERATORS,
)

# In ems: the widest exponent that is set as e^{...}, and the widest sum that is set above a fraction bar.
SHORT_EXPONENT = 6.0
SHORT_NUMERATOR = 13.0


class Fallback(LatexPrinter):
    """SymPy's notation for the rest, such as numbers, cases and trigonometry, with ours inside it."""

    def _print(self, expression: Expr, **options: object) -> str:
        own = textbook(expression) if isinstance(expression, sp.Basic) and not options else None
        return str(super()._print(expression, **options)) if own is None else own

    def _print_Basic(self, expression: Expr) -> str:
        raise ValueError(f"there is no notation for {type(expression).__name__}")


def latex(expression: Expr) -> str:
    return marked(expression).replace(TIMES, " ")


def marked(expression: Expr) -> str:
    """The LaTeX, with a mark wherever a product may be broken."""
    return Fallback({"mat_str": "bmatrix", "mat_delim": ""})._print(expression)


def textbook(x: Expr) -> str | None:
    match x:
        case sp.Symbol() | sp.IndexedBase():
            return name(x.name)
        case sp.MatrixSymbol():
            return name(x.name, bold=True)
        case sp.Indexed() | Row():
            return indexed(marked(x.args[0]), x.args[1:])
        case MatrixElement(args=(sp.MatrixSymbol() as matrix, i, j)):
            return indexed(name(matrix.name), (i + 1,) if matrix.cols == 1 else (i + 1, j + 1))
        case sp.KroneckerDelta(args=(i, j)):
            return marked(Indicator(sp.Eq(i, j, evaluate=False)))
        case Indicator(args=(relation,)):
            return rf"\mathbb{{I}}[{marked(relation)}]"
        case sp.Rel():
            return f"{marked(x.lhs)} {RELATIONS[x.rel_op]} {marked(x.rhs)}"
        case sp.Add() | Terms():
            return terms(x.args if isinstance(x, Terms) else ordered_terms(x))
        case sp.Mul() | Factors() | sp.Rational():
            return product(x)
        case sp.Transpose(args=(matrix,)):
            return rf"{base(matrix)}^\top"
        case sp.Inverse() | sp.MatPow():
            return base(x.args[0]) + script("^", marked(x.args[1]))
        case sp.Pow(args=(b, power)):
            return product(x) if is_divisor(x) else raised(b, power)
        case sp.exp(args=(power,)):
            text = marked(power)
            short = width(text) <= SHORT_EXPONENT and not is_tall(text)
            return "e" + script("^", text) if short else r"\exp" + brackets(text)
        case sp.log(args=(argument,)):
            return prefixed(r"\log", argument)
        case LogSumExp(args=(body, limits)):
            return marked(sp.log(sp.Sum(sp.exp(body), limits)))
        case sp.Determinant(args=(matrix,)):
            return prefixed(r"\det", matrix)
        case AppliedUndef():
            return name(x.name) + brackets(", ".join(map(latex, x.args)))
        case _ if type(x) in FUNCTIONS:
            return FUNCTIONS[type(x)] + brackets(", ".join(map(latex, x.args)))
        case Dot(args=(u, v)):
            bare = isinstance(v, sp.MatMul) and v.as_coeff_matrices()[0] == 1
            return rf"{base(u)}^\top {marked(v) if bare else factor(v, last=False)}"
        case SquaredNorm(args=(u,)):
            return brackets(marked(u), r"\lVert ", r" \rVert") + "^2"
        case sp.Identity():
            return r"\mathbf{I}"
        case sp.ZeroMatrix():
            return r"\mathbf{0}"
        case sp.BlockMatrix():
            rows = r" \\ ".join(" & ".join(map(latex, row)) for row in x.blocks.tolist())
            return rf"\begin{{bmatrix}} {rows} \end{{bmatrix}}"
        case At() | MatrixAt():
            # On the page `\left.` is invisible, so only brackets show how far back the bar reaches.
            return rf"\left. {base(x.args[0])} \right|_{{{marked(x.args[1])} = {marked(x.args[2])}}}"
        case _ if isinstance(x, OPERATORS):
            return operator(x)
    return None


def name(text: str, bold: bool = False) -> str:
    r"""`mu_hat_1` is \hat{\mu}_1. A name that is already LaTeX is left alone."""
    if "\\" in text or "{" in text:
        return text
    text = text.lstrip("_")
    text, _, above = text.partition("^")
    letter, *below = text.split("_")
    if digits := re.fullmatch(r"(\D+)(\d+)", letter):
        letter, below = digits[1], [digits[2], *below]
    primes = "'" * letter.count("'")
    letter = spelled(letter.replace("'", ""))
    if bold:
        font = r"\boldsymbol" if letter.startswith("\\") else r"\mathbf"
        letter = f"{font}{{{letter}}}"
    for accent in (part for part in below if part in ACCENTS):
        letter = rf"\{accent}{{{letter}}}"
    subscript = " ".join(spelled(part) for part in below if part not in ACCENTS)
    return letter + primes + script("_", subscript) + script("^", above)


def spelled(word: str) -> str:
    if word in greek_letters_set or word in other_symbols:
        return str(tex_greek_dictionary.get(word, "\\" + word))
    return str(tex_greek_dictionary.get(word, rf"\mathrm{{{word}}}" if word[1:].isalpha() else word))


def script(mark: str, text: str) -> str:
    return "" if not text else mark + text if len(text) == 1 else f"{mark}{{{text}}}"


def indexed(array: str, indices: Iterable[Expr]) -> str:
    texts = [marked(index) for index in indices]
    array = f"({array})" if "_" in array or array.endswith(r"\top") else array
    return array + script("_", ("" if all(len(text) == 1 for text in texts) else ",").join(texts))


def is_tall(text: str) -> bool:
    return any(command in text for command in (r"\frac", r"\sum", r"\prod", r"\int", r"\begin", r"\lim"))


def brackets(text: str, left: str = "(", right: str = ")") -> str:
    if is_tall(text):
        return rf"\left{left.strip()} {text} \right{right.strip()}"
    return f"{left}{text}{right}"


def base(x: Expr) -> str:
    """x, ready to take an exponent."""
    text = marked(x)
    called = isinstance(x, (AppliedUndef, sp.BlockMatrix, *FUNCTIONS))
    bare = (isinstance(x, NAMES) and not re.search(r"[\^']", text)) or called or (x.is_Integer and x >= 0)
    return text if bare else brackets(text)


def raised(b: Expr, power: Expr) -> str:
    if power == sp.S.Half:
        return rf"\sqrt{{{marked(b)}}}"
    sign, size = split_sign(power)
    top, bottom = sp.fraction(sp.together(size) if isinstance(size, sp.Add | sp.Mul | sp.Rational) else size)
    if bottom == 1 or not bottom.is_Integer:
        return base(b) + script("^", marked(power))
    return base(b) + script("^", f"{'-' * (sign < 0)}{factor(top, last=True)}/{bottom}")


def prefixed(command: str, x: Expr) -> str:
    r"""\log x, \log B(a, b) and \log \frac{a}{b} need no brackets."""
    text = marked(x)
    called = isinstance(x, (*NAMES, AppliedUndef, *FUNCTIONS, sp.Determinant, sp.Integer, *OPERATORS))
    return f"{command} {text}" if called or is_one_fraction(x) else command + brackets(text)


def is_one_fraction(x: Expr) -> bool:
    if not isinstance(x, (*PRODUCTS, sp.Pow, sp.Rational)) or split_sign(x)[0] < 0:
        return False
    _, below, after = fraction_parts(x)
    return bool(below) and not after


def ordered_terms(x: Expr) -> list[Expr]:
    """Polynomials go by degree and other sums by size, and no sum starts with a minus that it can avoid."""
    if not is_matrix(x) and x.is_polynomial() and x.has(sp.Pow) and not x.has(sp.Indexed, Terms, Factors):
        found = list(x.as_ordered_terms())
    else:
        constant_last = not (len(x.args) == 2 and x.has(sp.exp))  # 1 + e^{-z}, but a + b + 1
        found = sorted(x.args, key=lambda t: (t.is_Number and constant_last, width(marked(split_sign(t)[1]))))
    first = next((term for term in found if split_sign(term)[0] > 0), found[0])
    found.remove(first)
    return [first, *found]


def terms(parts: Iterable[Expr]) -> str:
    text = ""
    for sign, size in map(split_sign, parts):
        grouped = isinstance(size, SUMS) or split_sign(size)[0] < 0
        joint = (" - " if sign < 0 else " + ") if text else "-" * (sign < 0)
        text += joint + (brackets(marked(size)) if grouped else marked(size))
    return text


def rank(x: Expr) -> tuple[int, bool]:
    """Where a factor goes. Greek letters, being parameters more often than not, lead the names."""
    core = x.base if x.is_Pow else x
    kind = next((i for i, kinds in enumerate(FACTOR_ORDER) if isinstance(core, kinds)), 2)
    return kind, not (x.is_Symbol and x.name in greek_letters_set)


def ordered_factors(x: Expr) -> list[Expr]:
    if isinstance(x, sp.MatMul):
        scalar, matrices = x.as_coeff_matrices()
        return [*ordered_factors(scalar), *matrices]
    if not isinstance(x, PRODUCTS):
        return [x]
    parts = x.args if isinstance(x, Factors) else sorted(x.args, key=rank)
    return [inner for part in parts for inner in (ordered_factors(part) if type(part) is sp.Mul else [part])]


def is_divisor(x: Expr) -> bool:
    """x⁻² goes under the bar, but (2π)^{−d/2} and (det Σ)^{−1/2} stay as they are."""
    if not x.is_Pow or is_matrix(x) or not x.exp.is_Rational:
        return False
    return bool(x.exp < 0 and (x.exp.is_Integer or not isinstance(x.base, sp.Determinant)))


def fraction_parts(x: Expr) -> tuple[list[Expr], list[Expr], list[Expr]]:
    """The factors above the bar, below it, and after the fraction."""
    above: list[Expr] = []
    below: list[Expr] = []
    written = 0  # how many factors the author put before the last divisor
    for part in ordered_factors(x):
        if part.is_Rational:
            above += [sp.S(part.p)] * (part.p != 1)
            below += [sp.S(part.q)] * (part.q != 1)
            written = len(above) if part.q != 1 else written
        elif is_divisor(part):
            below.append(part.base if part.exp == -1 else sp.Pow(part.base, -part.exp, evaluate=False))
            written = len(above)
        else:
            above.append(part)
    if isinstance(x, Factors):
        return above[:written], below, above[written:]
    light = all(isinstance(part, (sp.Number, *NAMES)) for part in below)

    def stands_after(part: Expr) -> bool:
        if is_matrix(part) or isinstance(part, OPERATORS):
            return True
        heavy = part.has(sp.log, Dot, SquaredNorm, sp.Trace) or width(marked(part)) > SHORT_NUMERATOR
        return light and (heavy or is_tall(marked(part)))

    cut = next((i for i, part in enumerate(above) if stands_after(part)), len(above)) if below else 0
    return above[:cut], below, above[cut:]


def product(x: Expr) -> str:
    sign, size = split_sign(x)
    if sign < 0:
        return "-" + factor(size, last=True)
    if x.is_Integer:
        return str(x)
    above, below, after = fraction_parts(x)
    if not below:
        return side_by_side(after)
    top, bottom = (marked(parts[0]) if len(parts) == 1 else side_by_side(parts) for parts in (above, below))
    return rf"\frac{{{top}}}{{{bottom}}}" + (f" {side_by_side(after)}" if after else "")


def side_by_side(parts: list[Expr]) -> str:
    texts = [factor(part, last=i == len(parts) - 1) for i, part in enumerate(parts)]
    if sum(isinstance(part, Dot) or is_matrix(part) for part in parts) > 1:  # (uᵀv) w, not uᵀv w
        texts = [brackets(t) if isinstance(part, Dot) else t for part, t in zip(parts, texts, strict=True)]
    line = texts[0] if texts else "1"
    for before, text in pairwise(texts):
        wide = min(width(before), width(text)) > 3
        line += (r" \cdot " if text[0].isdigit() else TIMES if wide else " ") + text
    return line


def factor(x: Expr, last: bool) -> str:
    """x, ready to stand in a product."""
    reaches = isinstance(x, (*OPERATORS, sp.log, sp.Determinant, sp.KroneckerProduct))
    if isinstance(x, PRODUCTS) and not last:
        reaches = is_matrix(x) or any(isinstance(part, (*OPERATORS, sp.log)) for part in x.args)
    grouped = isinstance(x, SUMS) or split_sign(x)[0] < 0 or (reaches and not last)
    return brackets(marked(x)) if grouped else marked(x)


def operand(x: Expr) -> str:
    grouped = isinstance(x, SUMS) or split_sign(x)[0] < 0
    text = marked(x)
    return (
        text if not grouped else brackets(text, "[", "]") if "(" in text or is_tall(text) else brackets(text)
    )


def operator(x: Expr) -> str:
    match x:
        case sp.Derivative():
            order = script("^", str(x.derivative_count)) if x.derivative_count != 1 else ""
            below = r" \, ".join(rf"\partial {marked(sp.Pow(v, n))}" for v, n in x.variable_count)
            if isinstance(x.expr, NAMES):
                return rf"\frac{{\partial{order} {marked(x.expr)}}}{{{below}}}"
            return rf"\frac{{\partial{order}}}{{{below}}} {operand(x.expr)}"
        case Gradient(args=(f, w)) | Hessian(args=(f, w)):
            return rf"\nabla{'^2' * isinstance(x, Hessian)}_{{{marked(w)}}} {operand(f)}"
        case sp.Limit(args=(f, variable, target, direction)):
            side = "" if target.is_infinite or str(direction) == "+-" else f"^{direction}"
            return rf"\lim_{{{marked(variable)} \to {marked(target)}{side}}} {operand(f)}"
    body, (index, *limits) = peel(x)
    if isinstance(x, sp.Integral | SpaceIntegral):
        where = "".join(script(mark, marked(limit)) for mark, limit in zip("_^", limits, strict=False))
        if isinstance(x, SpaceIntegral):
            where = script("_", r"\mathbb{R}" + script("^", marked(index.rows)))
        return rf"\int{where} {operand(body)} \,\mathrm{{d}}{marked(index)}"
    sign, text = r"\prod" if isinstance(x, sp.Product) else r"\sum", operand(body)
    if isinstance(x, sp.Product) and isinstance(body, PRODUCTS) and width(text) > SHORT_NUMERATOR:
        text = brackets(text, "[", "]")  # so that the eye sees how far the product reaches
    return rf"{sign}_{{{marked(index)}={marked(limits[0])}}}{script('^', marked(limits[1]))} {text}"
