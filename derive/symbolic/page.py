"""A derivation on the page: chains of steps as aligned displays, in LaTeX or Markdown."""

import re
import unicodedata
from dataclasses import dataclass
from typing import TypeAlias

from derive.symbolic.latex import latex, marked, name
from derive.symbolic.layout import TIMES, break_row, width
from derive.symbolic.nodes import Expr

# A SymPy expression, or LaTeX that is printed as it is.
Side: TypeAlias = Expr | str

# In ems. It suits a 10-point article with margins of an inch and a half.
PAGE_WIDTH = 40.0
# In ems. A side gets this much room even beside a long reason.
NARROWEST_SIDE = 16.0
TEXT_LETTER = 0.47

LOGICAL = (r"\iff", r"\implies")


@dataclass(frozen=True)
class Link:
    """One step: a relation to the side before it, the new side, and why."""

    relation: str
    side: Side
    reason: str = ""
    limit: tuple[Expr, Expr] | None = None  # the variable and where it tends, for ≈


@dataclass(frozen=True)
class Chain:
    head: Side
    links: tuple[Link, ...] = ()
    note: str = ""  # prose that introduces it
    aside: bool = False  # it does not hold the derivation's result

    @property
    def sides(self) -> tuple[Side, ...]:
        return self.head, *(link.side for link in self.links)

    @property
    def is_equality(self) -> bool:
        return all(link.relation in ("=", ":=") for link in self.links)


@dataclass(frozen=True)
class Markup:
    annotation: str
    display: str
    escapes: bool  # whether prose must be escaped for TeX


FORMATS = {
    "latex": Markup("% derive: {}", "\\begin{{align*}}\n{}\n\\end{{align*}}", escapes=True),
    "markdown": Markup(
        "<!-- derive: {} -->", "\n$$\n\\begin{{aligned}}\n{}\n\\end{{aligned}}\n$$\n", escapes=False
    ),
}

TEX_CHARACTERS = {
    **{special: "\\" + special for special in "&%#_{}$"},
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "<": "$<$",
    ">": "$>$",
    "−": "$-$",
    "±": r"$\pm$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "×": r"$\times$",
    "∞": r"$\infty$",
}


def tex_text(text: str) -> str:
    """Prose that pdflatex accepts. Math between dollar signs is left alone."""

    def spell(character: str) -> str:
        if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, "")):
            letter = greek[2].lower().replace("lamda", "lambda")
            return f"${name(letter if greek[1] == 'SMALL' else letter.title())}$"
        return TEX_CHARACTERS.get(character, character)

    pieces = re.split(r"(\$[^$]+\$)", text)
    return "".join(piece if i % 2 else "".join(map(spell, piece)) for i, piece in enumerate(pieces))


def prose(text: str, markup: Markup) -> str:
    return tex_text(text) if markup.escapes else text


def typeset(side: Side) -> str:
    return side.strip() if isinstance(side, str) else marked(side)


def right_side(link: Link) -> str:
    where = rf" \quad ({latex(link.limit[0])} \to {latex(link.limit[1])})" if link.limit else ""
    return typeset(link.side) + where


def rows(chain: Chain, page_width: float) -> str:
    """The body of an aligned display."""
    head, sides = typeset(chain.head), [right_side(link) for link in chain.links]
    reasons = max((TEXT_LETTER * len(link.reason) + 1.5 for link in chain.links if link.reason), default=0)
    room = page_width - reasons - 3
    if width(head) > room / 4 and width(head) + max(map(width, sides), default=0) > room:
        # The head gets a line of its own, and the steps hang beneath it.
        first, *more = break_row(head, max(room, NARROWEST_SIDE))
        lines, head, sign, room = (
            [f"&{first}", *(rf"&\qquad {line}" for line in more)],
            "",
            r"&\quad ",
            room - 1,
        )
    else:
        lines, sign, room = [], "&", room - width(head)
    for link, side in zip(chain.links, sides, strict=True):
        first, *more = break_row(side, max(room, NARROWEST_SIDE))
        lines += [f"{head} {sign}{link.relation} {first}".lstrip(), *(rf"&\qquad {line}" for line in more)]
        lines[-1] += rf" && \text{{{tex_text(link.reason)}}}" if link.reason else ""
        head = ""
    return " \\\\\n".join(f"  {line}" for line in lines or [head]).replace(TIMES, " ")


def display(chain: Chain, markup: Markup, page_width: float) -> list[str]:
    """The lines of one chain: its note, what the checker should make of it, and its rows."""
    relations = [link.relation for link in chain.links]
    lines = [prose(chain.note, markup)] if chain.note else []
    if relations and not any(relation in (":=", *LOGICAL) for relation in relations):
        lines.append(markup.annotation.format("claim"))
    return [*lines, markup.display.format(rows(chain, page_width))]


def last_line(chain: Chain) -> str:
    return ends(chain).replace(TIMES, " ")


def ends(chain: Chain) -> str:
    """The chain with its middle left out."""
    if not chain.links:
        return typeset(chain.head)
    relations = list(dict.fromkeys(link.relation for link in chain.links if link.relation not in ("=", ":=")))
    for weak, strict in ((r"\le", "<"), (r"\ge", ">"), (r"\iff", r"\implies")):
        if weak in relations and strict in relations:
            relations.remove(weak)
    last = chain.links[-1]
    if len(relations) > 1:  # nothing links the two ends, so only the last step stands
        return f"{typeset(chain.sides[-2])} {last.relation} {right_side(last)}"
    limit = next((link.limit for link in chain.links if link.limit), None)
    return f"{typeset(chain.head)} {(relations or ['='])[0]} {right_side(Link('', last.side, limit=limit))}"
