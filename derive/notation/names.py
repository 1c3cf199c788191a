"""Symbols with their accents, indices and labels, and the letters that are constants."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from derive.notation import vocabulary as words
from derive.notation.brackets import split, texts, unbraced
from derive.notation.lexicon import TRANSPOSE_MARKS
from derive.notation.tidy import is_name
from derive.notation.tokens import Token, spell
from derive.terms import tree
from derive.terms.tree import BLANK, ONE, SUPERSCRIPT, Term, fn, neg, num, power, sym, transpose

if TYPE_CHECKING:
    from derive.notation.parser import Parser

MARKS = {"*", "+", "-", r"\dagger", r"\bullet", r"\cdot", r"\perp", r"\odot", r"\#"}


@dataclass
class Name:
    """A symbol while it is being read."""

    core: str
    labels: list[str] = field(default_factory=list)
    marks: str = ""
    above: list[Term] = field(default_factory=list)
    below: list[Term] = field(default_factory=list)
    primes: int = 0

    @property
    def symbol(self) -> Term:
        name = self.core + (f"_{{{','.join(self.labels)}}}" if self.labels else "")
        name += (f"^{{{self.marks}}}" if self.marks else "") + (SUPERSCRIPT if self.above else "")
        return sym(name, *self.above, *self.below)


def word(text: str) -> str:
    return text[8:-1] if text.startswith(r"\mathrm{") else ""


def holds_one_name(p: Parser) -> bool:
    """`{x}`, `{\\hat x}` or `{x_i}`: braces that only protect a symbol."""
    shape = "".join("a" if is_name(t) else "" if t in words.ACCENTS else t for t in texts(p.inside()))
    return bool(
        re.fullmatch(r"\{*a\}*(_(\w|\{(?:[\w,]|\{[\w,]*\})*\})|\^(\*|\{(\(\w\)|\[\w\]|\*)\})|\})*", shape)
    )


def read_name(p: Parser) -> tuple[Name, list[list[Token]]]:
    """A name with all its scripts. The superscripts that are no part of the name are returned beside it."""
    name, exponents = _core(p)
    while p.peek() in ("_", "^", "'"):
        mark = p.next().text
        script = [] if mark == "'" else unbraced(_script(p))
        if mark == "_":
            _subscript(p, name, script)
        elif mark == "'" or (script and set(texts(script)) == {"'"}):
            name.primes += len(script) or 1
        elif not _superscript(p, name, script):
            exponents.append(script)
    return name, exponents


def _script(p: Parser) -> list[Token]:
    start = p.at
    if p.peek() in words.ACCENTS:
        p.next()
    script = p.argument()
    if p.texts[start] == r"\frac":  # x^\frac{1}{2}
        p.argument()
        p.argument()
    elif p.texts[start] not in words.ACCENTS:
        return script
    return p.tokens[start : p.at]


def _core(p: Parser) -> tuple[Name, list[list[Token]]]:
    if p.peek() != "{" and p.peek() not in words.ACCENTS:
        if not is_name(p.peek()):
            raise p.unread(f"a symbol was expected at `{p.peek()}`")
        return Name(p.next().text), []
    accent = "" if p.peek() == "{" else p.next().text
    inner = p.within(p.argument())
    if accent and not is_name(inner.peek()) and inner.peek() not in ("{", *words.ACCENTS):
        return Name(f"{accent}{{{spell(inner.tokens)}}}"), []
    name, exponents = read_name(inner)
    if inner.peek() or (accent and exponents):  # the mean of xy, or of x^2, is a quantity of its own
        name, exponents = Name(spell(inner.tokens)), []
    if accent:
        name.core = f"{accent}{{{name.core}}}"
    return name, exponents


def _is_index(p: Parser, text: str) -> bool:
    return text.isdigit() or text in p.reading.lexicon.indices or text in p.reading.local


def _subscript(p: Parser, name: Name, script: list[Token]) -> None:
    for piece in split(script, (",", "|", r"\mid", ";")):
        piece = unbraced(piece)
        indices = indices_in(p, piece)
        if indices is None:
            name.labels.append(spell(piece).replace(r"\mathrm", r"\text"))
        else:
            name.below += indices


def indices_in(p: Parser, piece: list[Token]) -> list[Term] | None:
    """The indices that part of a subscript gives, or None if it is a label such as `ML`."""
    parts = texts(piece)
    if all(text.isdigit() for text in parts) and (len(parts) != 2 or parts[1] == "0"):
        return [p.term(piece)] if parts else []
    if parts and parts[0] != "'" and all(_is_index(p, text) or text == "'" for text in parts):
        spaced = " ".join(parts).replace(" '", "'")
        found = re.findall(r"(?:\\[a-zA-Z]+(?:\{\w\})?|\w)'*", spaced)
        return [num(text) if text.isdigit() else sym(text) for text in found]
    computed = any(text in ("+", "-", "_", "^", "(") for text in parts) and parts[-1] not in MARKS
    if computed and any(_is_index(p, text) for text in parts) and not {"=", ":", r"\dots"} & set(parts):
        term = p.term(piece)
        if term.op == "neg" and term.args[0].op == "sym" and not term.args[0].args:
            return None
        return list(term.args) if term.op == "mul" and "num" not in term.ops else [term]
    return None


def _superscript(p: Parser, name: Name, script: list[Token]) -> bool:
    parts = texts(script)
    is_policy = parts == [r"\pi"] and p.peek() == "("  # V^pi(s): a power of pi is no likely factor
    if is_policy or (parts and all(text in MARKS for text in parts)):
        name.marks += "".join(parts)
        return True
    inner = script[1:-1] if parts[:1] in (["("], ["["]) and parts[-1] in (")", "]") else script
    if len(inner) == 1 and len(word(inner[0].text)) > 1:
        name.marks += rf"\text{{{word(inner[0].text)}}}"
        return True
    leaves_one_out = texts(inner) in (["-", "i"], ["-", "j"], ["-", "k"])
    if leaves_one_out and (inner is not script or "hat" in name.core):
        name.marks += spell(script)
        return True
    if parts in (list("old"), list("new")):
        name.marks += rf"\text{{{''.join(parts)}}}"
        return True
    shape = "".join("i" if _is_index(p, t) and not t.isdigit() else t for t in texts(inner))
    if inner is not script and re.fullmatch(r"(\d+|\w'?|i[+-]\d|i,i|\\\w+)", shape) and name.core != "e":
        name.above += p.terms(inner)
        if parts[0] == "[" and len(name.above) == 1 and p.reading.lexicon.brackets[name.core] >= {"(", "["}:
            name.labels.append("[]")  # e^{[j]} is another symbol than e^{(j)}
        return True
    return False


def constant(p: Parser) -> Term | None:
    text, following = p.peek(), p.peek(1)
    lexicon = p.reading.lexicon
    if text in lexicon.values:
        return None
    is_variable = text in lexicon.variables
    if text == "e" and following != "_":
        exponent = p.peek(3) if p.peek(2) == "{" else p.peek(2)
        is_power = following == "^" and exponent not in (*TRANSPOSE_MARKS, "2")
        return p.next() and tree.EULER if is_power or not is_variable else None
    if text == r"\pi" and following != "_":
        doubled = p.at > 0 and p.texts[p.at - 1] == "2"
        is_index = p.peek(3) in ("(", "[") and p.pairs.get(p.at + 3) == p.pairs.get(p.at + 2, 0) - 1
        dressed = following == "^" and (is_index or p.peek(3) == "*")
        applied = following == "(" and text in lexicon.functions
        return p.next() and tree.PI if doubled or not (is_variable or dressed or applied) else None
    if text in ("I", r"\mathbf{I}", r"\mathbb{I}", r"\mathrm{I}", r"\mathbb{1}") and not is_variable:
        start = p.at
        p.next()
        size = p.argument() if p.accept("_") else []
        applied = p.peek() == "(" and (text in lexicon.functions or "mathbb" in text)
        if not applied and (len(size) < 2 or size[1].text in (r"\times", "+", "-")):
            return fn("identity", p.term(split(size, [r"\times"])[0]) if size else BLANK)
        p.at = start
    if text in (r"\mathbf{1}", r"\mathbf{0}"):
        p.next()
        return filled(p, text[-2], p.argument() if p.accept("_") else [])
    return None


def filled(p: Parser, digit: str, size: list[Token]) -> Term:
    """The vector or matrix of zeros or of ones."""
    sizes = [p.term(part) for part in split(size, (r"\times", ","))] if size else [BLANK]
    if len(size) == 2 and all(is_name(token.text) for token in size):
        sizes = [sym(token.text) for token in size]
    if digit == "0":
        return tree.ZERO
    column = fn("ones", sizes[0])
    return column if len(sizes) == 1 else tree.mul(column, transpose(fn("ones", sizes[1])))


def raised(p: Parser, base: Term, exponent: list[Token]) -> Term:
    parts = texts(exponent := unbraced(exponent))
    if not parts:
        return base
    if parts == ["T"] and "T" in p.reading.lexicon.sizes:
        is_array = base.op != "sym" or tree.is_bold(base.name) or is_name(p.peek())
        if is_array == p.reading.flipped("power T"):
            return power(base, sym("T"))
    marks = (r"\top",) if base is tree.EULER else (*TRANSPOSE_MARKS, "'")
    if parts[-1] in marks and parts[:-1] in ([], ["-"]):
        if base.op == "list":  # (x, y)^T is written to stand up what lies on the line
            base = Term("row", base.args)
        return transpose(power(base, neg(ONE)) if len(parts) == 2 else base)
    if parts in (["c"], [r"\mathrm{c}"]) and p.reading.events:
        return Term("not", (base,))
    return power(base, p.term(exponent))


def scripted(p: Parser, term: Term) -> Term:
    """A script on something that is no symbol: a power, a transpose or an entry."""
    mark = p.next()
    if mark.text == "'":
        return transpose(term)
    script = _script(p)
    if mark.text == "^":
        return raised(p, term, script)
    indices = [indices_in(p, piece) for piece in split(unbraced(script), ",")]
    if not all(indices):
        p.at -= 1
        raise p.unread("this subscript is not understood")
    return tree.entry(term, *(index for found in indices for index in found or ()))
