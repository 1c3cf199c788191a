"""LaTeX as MathML, which browsers typeset with no script. math-core converts, and escapes all text."""

import re
from collections.abc import Iterator
from functools import cache

from math_core import LatexError, LatexToMathML

from derive import limits
from derive.notation.tokens import Stream, Token, spell, tokenize
from derive.notation.vocabulary import ALIGNMENTS

# Common commands that math-core lacks, as the nearest that it has.
MACROS = {
    "substack": r"\begin{subarray}{c}#1\end{subarray}",
    "mathds": r"\mathbb{#1}",
    "mathbbm": r"\mathbb{#1}",
    "pmb": r"\boldsymbol{#1}",
    "nicefrac": "{#1}/{#2}",
    "primitive": r"\operatorname{#1}",
}
ENVIRONMENTS = dict.fromkeys(ALIGNMENTS, "aligned") | {"smallmatrix": "matrix", "psmallmatrix": "pmatrix"}
ENVIRONMENTS |= dict.fromkeys(("gather", "gathered", "multline", "multlined"), "gathered")
UNSEEN = {r"\nonumber", r"\notag", r"\qedhere", r"\allowbreak", r"\protect", r"\ensuremath", "$"}
# In eqnarray's `a &=& b`, the second `&` would push each right side against the margin.
PENNED_SIGN = re.compile(r"(&\s*(?:\\overset\{[^&=]{1,40}\}\{[^{}]*\}|[:=<>]+|\\[a-z]+)\s*)&")
TEXTS = {r"\text", r"\textrm", r"\textit", r"\textbf", r"\mbox", r"\hbox", r"\intertext"}


def mathml(latex: str, display: bool = False, lenient: bool = True) -> str | None:
    """None if it cannot be typeset. When `lenient`, a command that is not known is shown as written."""
    tokens = tokenize(latex)
    if len(tokens) > limits.FORMULA_TOKENS or _depth(tokens) > limits.NESTING:
        return None
    converter = _converter(lenient)
    try:
        return converter.convert_with_local_state(_plain(tokens), displaystyle=display)
    except LatexError, UnicodeError:
        return None


@cache
def _converter(lenient: bool) -> LatexToMathML:
    return LatexToMathML(
        macros=MACROS, ignore_unknown_commands=lenient, allow_unreliable_rendering=True, fancy_error=False
    )


def _depth(tokens: list[Token]) -> int:
    depth = deepest = 0
    for token in tokens:
        depth += (token.text in ("{", r"\left", r"\begin")) - (token.text in ("}", r"\right", r"\end"))
        deepest = max(deepest, depth)
    return deepest


def _plain(tokens: list[Token]) -> str:
    """A formula with one kind of alignment, and without what only a whole TeX document can use."""
    pieces = list(_pieces(Stream(tokens)))
    outer, depth = set(), 0
    for piece in pieces:
        depth += (piece == "{" or piece.startswith(r"\begin{")) - (piece == "}" or piece.startswith(r"\end{"))
        outer |= {piece} if depth == 0 else set()
    text = spell(Token(piece, 0, 0) for piece in pieces)
    if not re.search(r"\\begin\{(?!aligned)", text):
        text = PENNED_SIGN.sub(r"\1", text)
    rows = "aligned" if "&" in outer else "gathered" if "\\\\" in outer else ""
    return rf"\begin{{{rows}}}{text}\end{{{rows}}}" if rows else text


def _pieces(stream: Stream) -> Iterator[str]:
    while stream:
        text = stream.pop().text
        if text in (r"\begin", r"\end"):
            name = spell(stream.argument()).strip()
            if text == r"\begin" and name.startswith(("alignat", "alignedat", "IEEE")):
                stream.argument()
            yield f"{text}{{{ENVIRONMENTS.get(name.rstrip('*'), name)}}}"
        elif text == r"\label":
            stream.argument()
        elif text in (r"\tag", r"\eqref", r"\ref"):
            stream.accept("*")
            yield r"\qquad" * (text == r"\tag") + _words(f"({spell(stream.argument())})")
        elif text in TEXTS:
            # math-core has no math within text, so the two take turns.
            parts = re.split(r"(?<!\\)\$", spell(stream.argument()))
            yield "{" + "".join(f"{{{p}}}" if at % 2 else _words(p, text) for at, p in enumerate(parts)) + "}"
        elif text == "\\\\":
            if stream.stack and stream.stack[-1].text == "[":
                stream.optional()
            yield text
        elif text not in UNSEEN and text[0] != "%":
            yield text


def _words(text: str, command: str = r"\text") -> str:
    command = command if command in (r"\textit", r"\textbf") else r"\text"
    return command + "{" + re.sub(r"(?<!\\)([_&#])", r"\\\1", text).replace("^", "ˆ") + "}"
