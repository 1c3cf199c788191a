"""Markdown as HTML, around formulas that are already typeset.

Each formula stands in the Markdown as a numbered slot. Slots are filled only where the renderer writes
text, never in an attribute. Raw HTML is shown and not obeyed, and pictures are not fetched.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from derive.reports.html.markup import text

SLOT = re.compile("\ue000(\\d{1,9})\ue001")
FRONT_MATTER = re.compile(r"\A---[ \t]*\n([\s\S]*?)\n---[ \t]*\n")
LINK = re.compile(r"(?i)https?://|mailto:")
DEEPEST = 4  # directives within directives
FOLLOWED_BY_CARDS = {"paragraph_close", "heading_close", "table_close"}


@dataclass(frozen=True)
class Filling:
    formula: str
    cards: str
    display: bool


def slot(number: int) -> str:
    return f"\ue000{number}\ue001"


def without_slots(words: str) -> str:
    return words.replace("\ue000", "\ufffd")


def render(markdown: str, fillings: Sequence[Filling]) -> str:
    """Every filling is on the page once, even where the Markdown around its slot is not shown."""
    writer = _Writer(dict(enumerate(fillings)))
    blocks = writer.blocks(FRONT_MATTER.sub(r"~~~~~~\n\1\n~~~~~~\n", markdown))
    blocks += [writer.words(slot(n)) + writer.flush() for n, f in list(writer.unplaced.items()) if f.cards]
    return "".join(f"<div class=block>{block}</div>\n" for block in blocks if block)


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("html_block")


@dataclass
class _Writer:
    unplaced: dict[int, Filling]
    cards: list[str] = field(default_factory=list)  # of inline formulas, until their paragraph ends
    depth: int = 0

    def blocks(self, markdown: str) -> list[str]:
        blocks: list[list[str]] = []
        for token in _parser().parse(markdown):
            if token.level == 0 and token.nesting >= 0:
                blocks.append([])
            blocks[-1].append(self.write(token))
        return ["".join(block) for block in blocks]

    def write(self, token: Token) -> str:
        match token.type:
            case "inline":
                return "".join(map(self.write, token.children or ()))
            case "text" | "text_special":
                return self.words(token.content)
            case "softbreak":
                return "\n"
            case "code_inline":
                return f"<code>{self.words(token.content)}</code>"
            case "html_inline":
                return f"<span class=raw>{self.words(token.content)}</span>"
            case "image":
                return f"<span class=raw>[picture: {''.join(map(self.write, token.children or ()))}]</span>"
            case "fence" | "code_block":
                return self.code(token) + self.flush()
            case "paragraph_open":
                return "<div class=paragraph>"  # a `p` could not hold the cards of a display
            case "paragraph_close":
                return "</div>" + self.flush()
            case "link_open" if LINK.match(target := str(token.attrs["href"])):
                return f'<a href="{text(target)}" rel=noreferrer>'
            case "ordered_list_open":
                return f'<ol start="{int(token.attrs.get("start", 1))}">'
        tag = f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>"
        return tag + (self.flush() if token.type in FOLLOWED_BY_CARDS else "")

    def code(self, token: Token) -> str:
        """A block that holds formulas is no code: it is a directive, or an indented note."""
        if not SLOT.search(token.content) or self.depth == DEEPEST:
            return f"<pre>{self.words(token.content)}</pre>"
        self.depth += 1
        inner = "".join(self.blocks(token.content))
        self.depth -= 1
        title = f"<div class=raw>{self.words(token.info)}</div>" if token.info else ""
        return f"<blockquote>{title}{inner}</blockquote>" if title else inner

    def words(self, content: str) -> str:
        parts = SLOT.split(content)
        return "".join(self.fill(int(part)) if at % 2 else text(part) for at, part in enumerate(parts))

    def fill(self, number: int) -> str:
        filling = self.unplaced.pop(number, None)
        if filling is None:
            return ""
        self.cards.append(filling.cards)
        return filling.formula + (self.flush() if filling.display else "")

    def flush(self) -> str:
        cards, self.cards = "".join(self.cards), []
        return cards
