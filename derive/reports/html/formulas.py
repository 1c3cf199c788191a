"""A formula of the document, typeset, with each step's verdict standing on its sign."""

import re
from collections.abc import Sequence
from html import escape

from derive.documents.passages import Formula
from derive.notation.tokens import Token, spell
from derive.notation.vocabulary import SPELLINGS, STEP_SIGNS
from derive.reports.html.markup import legible, text
from derive.reports.mathml import mathml
from derive.reports.wording import MARKS
from derive.verdicts import Step

Numbered = tuple[int, Step]
FLAG = "\ue002"  # a private character, which carries a step's number through the converter
FLAGGED = re.compile(rf"<mtext>{FLAG}(\d+)</mtext>")
# math-core forgets that a marked sign is a relation: it loses its space, and a minus after it gains one.
CROWDED = re.compile(rf"<mo [^>]*>(?=[^<]*</mo><mtext>{FLAG})")
NEGATED = re.compile(rf"({FLAG}\d+</mtext></mover><mo)(?=>−)")


def typeset(formula: Formula, steps: Sequence[Numbered]) -> str:
    """A step whose sign cannot carry its mark has the mark after the formula."""
    tokens = [token.saying(legible(token.text).replace(FLAG, "\ufffd")) for token in formula.tokens]
    written = formula.source.text[formula.start : formula.end]
    if formula.trouble:
        body = f"<code>{text(written)}</code>"
    else:
        body = mathml(spell(_flagged(tokens, formula, steps)), formula.display) or ""
        body = body or mathml(spell(tokens), formula.display) or f"<code>{text(written)}</code>"
    waiting = dict(steps)

    def mark(match: re.Match[str]) -> str:
        number = int(match[1])
        return _mark("mtext", number, waiting.pop(number)) if number in waiting else "<mtext></mtext>"

    body = FLAGGED.sub(mark, NEGATED.sub(r'\1 form="prefix"', CROWDED.sub("<mo>", body)))
    body += "".join(_mark("span", *numbered) for numbered in waiting.items())
    return f'<span class="{"display" if formula.display else "inline"}">{body}</span>'


def _mark(tag: str, number: int, step: Step) -> str:
    label = escape(legible(f"{step.verdict}: {step.reason}"))
    return (
        f'<{tag} class="mark {step.verdict}" data-step="{number}" role="button" tabindex="0" '
        f'aria-label="{label}">{MARKS[step.verdict]}</{tag}>'
    )


def _flagged(tokens: list[Token], formula: Formula, steps: Sequence[Numbered]) -> list[Token]:
    """The tokens with `\\overset{flag}{sign}` for each step's sign."""
    tokens = list(tokens)
    signs: dict[tuple[int, int], list[int]] = {}  # all the tokens of a macro share one position
    for at, token in enumerate(tokens):
        if _is_sign(token.text):
            signs.setdefault(formula.source.position(token.start), []).append(at)
    for number, step in steps:
        if found := signs.get((step.line, step.column)):
            at = found.pop(0)
            sign = tokens[at].text
            if sign == ":" and [token.text for token in tokens[at + 1 : at + 2]] == ["="]:
                sign, tokens[at + 1] = r"\coloneqq", tokens[at + 1].saying(" ")
            tokens[at] = tokens[at].saying(rf"\overset{{\text{{{FLAG}{number}}}}}{{{sign}}}")
    return tokens


def _is_sign(spelling: str) -> bool:
    return spelling == ":" or SPELLINGS.get(spelling, spelling) in STEP_SIGNS
