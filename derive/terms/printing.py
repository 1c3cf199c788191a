"""A term as LaTeX that reads back as the same term."""

import re
from collections.abc import Callable
from itertools import pairwise

from derive.terms.binding import substitute
from derive.terms.tree import BLANK, CONSTANT, GIVEN, SUPERSCRIPT, Term

CONSTANTS = {"pi": r"\pi", "e": "e", "infinity": r"\infty", "const": r"\text{const}"}
BINDER_SIGNS = {
    "sum": r"\sum",
    "prod": r"\prod",
    "max": r"\max",
    "min": r"\min",
    "argmax": r"\arg\max",
    "argmin": r"\arg\min",
}
# A function of the language that is not written name(arguments).
FORMS = {
    "sqrt": r"\sqrt{%s}",
    "binom": r"\binom{%s}{%s}",
    "floor": r"\lfloor %s \rfloor",
    "ceil": r"\lceil %s \rceil",
    "inner": r"\langle %s, %s \rangle",
    "hadamard": r"((%s) \odot (%s))",
    "kronecker": r"((%s) \otimes (%s))",
    "factorial": "(%s)!",
    "logbase": r"\log_{%s}(%s)",
    "Gamma": r"\Gamma(%s)",
    "ln": r"\ln(%s)",
    "variance": r"\operatorname{Var}[%s]",
    "covariance": r"\operatorname{Cov}[%s, %s]",
    "normal": r"\mathcal{N}(%s; %s, %s)",
}
COMMANDS = {"log", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "det", "max", "min", "arctan"}
OPEN_ENDED = {"sum", "prod", "max", "min", "argmax", "argmin", "limit", "derivative", "under"}
CLOSED = set("sym const bars norm row column list set prob call indicator order".split())


def latex(term: Term) -> str:
    match term:
        case Term("num", _, digits):
            return digits
        case Term("const", _, name):
            return CONSTANTS[name]
        case Term("sym", indices, name):
            return _symbol(name, indices)
        case Term("add", summands):
            return _sum(summands)
        case Term("neg", (inner,)):
            return "-" + _wrapped(inner, inner.op in ("add", "neg"))
        case Term("mul" | "chain", factors):
            return _product(factors)
        case Term("dot", (left, right)):
            return rf"{_factor(left)} \cdot {_factor(right)}"
        case Term("div", (top, bottom)):
            return rf"\frac{{{latex(top)}}}{{{latex(bottom)}}}"
        case Term("pow", (base, exponent)):
            is_label = exponent is CONSTANT or exponent.name in ("hadamard", "kronecker")  # by its looks
            written = f"({latex(base)})" if is_label else _base(base)
            return f"{written}^{{{latex(exponent)}}}"
        case Term("transpose", (inner,)):
            return rf"{_base(inner)}^{{\top}}"
        case Term("bars", (inner,)):
            text = latex(inner)
            touches = text.startswith(r"\left|") or text.endswith(r"\right|")  # two bars make a norm
            return rf"\left|({text})\right|" if touches else rf"\left|{text}\right|"
        case Term("norm", (inner, kind)):
            return rf"\left\|{latex(inner)}\right\|" + ("" if kind is BLANK else f"_{{{latex(kind)}}}")
        case Term("fn", (size, *_), "identity" | "ones" as name):
            letter = "I" if name == "identity" else r"\mathbf{1}"
            return letter if size is BLANK else f"{letter}_{{{latex(size)}}}"
        case Term("fn", (number,), "percent"):
            return rf"{_base(number)}\%"
        case Term("fn", (top, *parts), "multinomial"):
            return rf"\binom{{{latex(top)}}}{{{_listed(tuple(parts))}}}"
        case Term("given", (moment, *conditions)):
            return _given(latex(moment)[:-1], tuple(conditions)) + "]"
        case Term("fn", args, name) if FORMS.get(name, "").count("%s") == len(args):
            return FORMS[name] % tuple(map(latex, args))
        case Term("fn", args, name):
            return (f"\\{name}" if name in COMMANDS else rf"\operatorname{{{name}}}") + f"({_listed(args)})"
        case Term("call", (head, *args)) if GIVEN in head.name:
            count = int(head.name.rpartition(GIVEN)[2])
            return f"{latex(head)}({_given(_listed(tuple(args[:count])), tuple(args[count:]))})"
        case Term("call", (head, *args), primes):
            return f"{latex(head)}{primes}({_listed(tuple(args))})"
        case Term("entry", (array, *indices)):
            return f"({latex(array)})_{{{_listed(tuple(indices))}}}"
        case Term("row" | "column"):
            return rf"\begin{{pmatrix}} {_cells(term)} \end{{pmatrix}}"
        case Term("each", (*_, high)) if high is not BLANK:
            return _run(term, ", ", latex)
        case Term("list", members, brackets):
            around = brackets if len(brackets) == 2 else "()"
            return around[0] + _listed(members) + around[1]
        case Term("set", members):
            return rf"\{{{_listed(members)}\}}"
        case Term("cases", parts):
            rows = (f"{latex(v)} & {latex(c)}" for v, c in zip(parts[::2], parts[1::2], strict=True))
            return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"
        case Term("rel", (left, right), sign):
            return f"{latex(left)} {sign} {latex(right)}"
        case Term("and" | "or" as joint, parts):
            return (r" \wedge " if joint == "and" else r" \vee ").join(map(latex, parts))
        case Term("not", (inner,)):
            return rf"\neg ({latex(inner)})"
        case Term("indicator", (condition,)):
            return rf"\mathbb{{1}}[{latex(condition)}]"
        case Term("order", (size,), kind):
            return f"{'o' if kind == 'little' else 'O'}({latex(size)})"
        case Term("blank"):
            return r"\text{otherwise}"
        case Term("dots"):
            return r"\dots"
    return _chance(term) if term.op in ("prob", "event", "expect", "under") else _calculus(term)


def _chance(term: Term) -> str:
    match term:
        case Term("prob", (targets, conditions), name):
            return f"{name}({_given(_listed(targets.args), conditions.args)})"
        case Term("event", (value, *indices), name):
            variable = _symbol(name, tuple(indices))
            plain = value.op == "sym" or not name
            return latex(value) if plain else f"{variable} = {latex(value)}"
        case Term("expect", (body, *conditions)):
            return rf"\mathbb{{E}}[{_given(latex(body), tuple(conditions))}]"
    body, _, density = term.args
    return rf"\mathbb{{E}}_{{{latex(density)}}}[{latex(body)}]"


def _calculus(term: Term) -> str:
    match term:
        case Term("derivative", (body, variable), "nabla"):
            return rf"\nabla_{{{latex(variable)}}} ({latex(body)})"
        case Term("derivative", (body, variable)):
            return rf"\frac{{\partial}}{{\partial {_factor(variable)}}} ({latex(body)})"
        case Term("scatter", (variance, noise)):
            return rf"\sqrt{{{latex(variance)}}} {latex(noise)}"
        case Term("nudged", (value, _)):
            return _factor(value)
        case Term("at", (body, variable, value)):
            return rf"\left. ({latex(body)}) \right|_{{{latex(variable)} = {latex(value)}}}"
        case Term("limit", (body, variable, point, _), side):
            target = f"{_base(point)}^{{{side}}}" if side else latex(point)
            return rf"\lim_{{{latex(variable)} \to {target}}} ({latex(body)})"
        case Term("integral", (body, variable, low, high)):
            limits = "".join(
                f"{mark}{{{latex(end)}}}" for mark, end in (("_", low), ("^", high)) if end is not BLANK
            )
            return rf"\int{limits} {_wrapped(body, body.op == 'add')} \, \mathrm{{d}}{latex(variable)}"
        case Term("each" | "table" as op, (body, variable, low, high)):
            span = "" if high is BLANK else f" = {latex(low)}}}^{{{latex(high)}"
            return ("(%s)_{%s}" if op == "table" else r"\{%s\}_{%s}") % (latex(body), latex(variable) + span)
        case Term(op, (body, variable, low, high)) if op in BINDER_SIGNS:
            below = "" if low is BLANK else (r" \in " if high is BLANK else " = ") + latex(low)
            above = "" if high is BLANK else f"^{{{latex(high)}}}"
            return f"{BINDER_SIGNS[op]}_{{{latex(variable)}{below}}}{above} ({latex(body)})"
    raise ValueError(f"no way to print {term.op}")


def _sum(summands: tuple[Term, ...]) -> str:
    parts = []
    for at, summand in enumerate(summands):
        sign, inner = ("-", summand.args[0]) if summand.op == "neg" else ("+", summand)
        text = _wrapped(inner, inner.op in ("add", "neg") or _would_reach(inner, summands[at + 1 :]))
        parts.append(f"{sign} {text}" if at else sign.strip("+") + text)
    return " ".join(parts)


def _would_reach(summand: Term, later: tuple[Term, ...]) -> bool:
    """Whether an operator, written without brackets around it, would take in the summands after it."""
    if summand.op in ("sum", "limit"):
        return any(summand.args[1].name in term.free for term in later)
    return bool(later) and summand.op in ("max", "min", "argmax", "argmin")


def signed(summand: Term) -> str:
    """A summand with the sign that stands before it."""
    sign, inner = ("-", summand.args[0]) if summand.op == "neg" else ("+", summand)
    return f"{sign} {_wrapped(inner, inner.op in ('add', 'neg'))}"


def _symbol(name: str, indices: tuple[Term, ...]) -> str:
    name = name.split("#")[0]
    above = ""
    if name.endswith(SUPERSCRIPT):
        name = name.removesuffix(SUPERSCRIPT)
        if indices:
            above, indices = f"^{{({latex(indices[0])})}}", indices[1:]
    below = ",".join(map(latex, indices))
    if below and (label := re.search(r"_\{((?:[^{}]|\{[^{}]*\})*)\}", name)):
        return f"{name[: label.start()]}_{{{below},{label[1]}}}{name[label.end() :]}{above}"
    return name + (f"_{below}" if len(below) == 1 else f"_{{{below}}}" if below else "") + above


def _product(factors: tuple[Term, ...]) -> str:
    parts = [_factor(factor) for factor in factors]
    text = parts[0]
    for before, written in pairwise(parts):
        if written[0].isdigit():  # after a vector, a dot would be the inner product
            text += r" \times" if re.search(r"\\mathbf|\\nabla", before) else r" \cdot"
        text += (r" \, " if written[0] == "(" else " ") + written
    return text


def _factor(term: Term) -> str:
    return _wrapped(term, term.op in ("add", "neg", "mul", "dot", "chain") or term.op in OPEN_ENDED)


def _base(term: Term) -> str:
    text = latex(term)
    simple = term.op == "num" or (term.op in CLOSED and not (term.op == "sym" and "^" in text))
    return text if simple else f"({text})"


def _wrapped(term: Term, needed: bool) -> str:
    return f"({latex(term)})" if needed else latex(term)


def _listed(terms: tuple[Term, ...]) -> str:
    return ", ".join(map(latex, terms))


def _given(text: str, conditions: tuple[Term, ...]) -> str:
    return rf"{text} \mid {_listed(conditions)}" if conditions else text


def _run(each: Term, separator: str, write: Callable[[Term], str]) -> str:
    body, index, *ends = each.args
    first, last = (write(substitute(body, {index.name: end})) for end in ends)
    return separator.join((first, r"\dots", last))


def _cells(matrix: Term) -> str:
    """A column of rows of one length is a grid. Any other matrix within a matrix keeps its brackets."""
    lines = [line.args[0] if line.op == "each" else line for line in matrix.args]
    is_grid = matrix.op == "column" and all(
        line.op == "row" and len(line.args) == len(lines[0].args) for line in lines
    )
    separator, write = " & " if matrix.op == "row" else r" \\ ", _cells if is_grid else latex
    return separator.join(_run(p, separator, write) if p.op == "each" else write(p) for p in matrix.args)
