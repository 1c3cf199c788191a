"""A derivation on the page: chains of steps as aligned displays, in LaTeX or Markdown."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from derive.symbolic.latex import latex, marked, name
from derive.symbolic.layout import TIMES, break_row, width
from derive.symbolic.nodes import Expr

# A SymPy expression, or LaTeX that is printed as it is.
type Side = Expr | str

# In ems. It suits a 10-point article with margins of an inch and a half.
PAGE_WIDTH = 40.0
# In ems. A side gets this much room even beside a long reason.
NARROWEST_SIDE = 16.0
# In ems: a chain that is set on one line, a relation sign with the indent after it, and a letter of text.
SHORT_CHAIN = 14.0
SIGN = 3.0
TEXT_LETTER = 0.47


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
    def kind(self) -> str:
        relations = [link.relation for link in self.links]
        if r"\iff" in relations or r"\implies" in relations or not relations:
            return "logic"  # its sides are not claimed to hold
        return "definition" if relations[0] == ":=" else "claim"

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


def typeset(side: Side) -> str:
    return side.strip() if isinstance(side, str) else marked(side)


def right_side(link: Link) -> str:
    where = rf" \quad ({latex(link.limit[0])} \to {latex(link.limit[1])})" if link.limit else ""
    return typeset(link.side) + where


def reasons_width(*chains: Chain) -> float:
    reasons = (link.reason for chain in chains for link in chain.links if link.reason)
    return max((TEXT_LETTER * len(reason) + 1.5 for reason in reasons), default=0)


def fit_unbroken(chains: list[Chain], page_width: float) -> bool:
    """Whether the chains can share one column of signs with no row broken."""
    heads = max(width(typeset(chain.head)) for chain in chains)
    sides = max((width(right_side(link)) for chain in chains for link in chain.links), default=0)
    return heads + SIGN + sides + reasons_width(*chains) <= page_width


def rows(chain: Chain, page_width: float) -> list[str]:
    head, sides = typeset(chain.head), [right_side(link) for link in chain.links]
    if not reasons_width(chain) and sum(width(side) + SIGN for side in sides) + width(head) <= SHORT_CHAIN:
        steps = (f"{link.relation} {side}" for link, side in zip(chain.links, sides, strict=True))
        return [f"{head} &{' '.join(steps)}" if sides else head]
    room = page_width - reasons_width(chain) - SIGN
    if width(head) > room / 4 and not fit_unbroken([chain], page_width):
        # The head gets a line of its own, and the steps hang beneath it.
        first, *more = break_row(head, max(room, NARROWEST_SIDE))
        lines = [f"&{first}", *(rf"&\qquad {line}" for line in more)]
        head, sign, room = "", r"&\quad ", room - 1
    else:
        lines, sign, room = [], "&", room - width(head)
    for link, side in zip(chain.links, sides, strict=True):
        first, *more = break_row(side, max(room, NARROWEST_SIDE))
        lines += [f"{head} {sign}{link.relation} {first}".lstrip(), *(rf"&\qquad {line}" for line in more)]
        lines[-1] += rf" && \text{{{tex_text(link.reason)}}}" if link.reason else ""
        head = ""
    return lines or [head]


def displays(chains: Iterable[Chain], markup: Markup, page_width: float) -> Iterator[str]:
    """The lines of the text. Chains of one kind share a display unless prose comes between them."""
    groups: list[list[Chain]] = []
    for chain in chains:
        alike = groups and not chain.note and groups[-1][0].kind == chain.kind != "logic"
        if alike and fit_unbroken([*groups[-1], chain], page_width):
            groups[-1].append(chain)
        else:
            groups.append([chain])
    for first, *others in groups:
        if first.note:
            yield tex_text(first.note) if markup.escapes else first.note
        if first.kind == "claim":
            yield markup.annotation.format("claim")
        lines = (f"  {line}" for chain in (first, *others) for line in rows(chain, page_width))
        yield markup.display.format(" \\\\\n".join(lines).replace(TIMES, " "))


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
