"""A place in the tokens of one side, and the choices made while reading it."""

from dataclasses import dataclass, field

from derive.notation import vocabulary as words
from derive.notation.brackets import CLOSE_BAR, partners
from derive.notation.lexicon import Lexicon
from derive.notation.tokens import Token, UnreadError
from derive.terms.tree import Term

Span = tuple[int, int]
SIGNS = ("+", "-", r"\pm", r"\mp")
ENDS = frozenset({"", ",", ";", ":", r"\mid", CLOSE_BAR, *SIGNS, *words.CLOSERS, *words.RELATIONS})


@dataclass
class Reading:
    """One way to read a statement. Where notation is ambiguous, `flips` asks for the less usual sense."""

    lexicon: Lexicon
    flips: frozenset[str] = frozenset()
    bare: frozenset[str] = frozenset()  # letters that stand somewhere in the statement without arguments
    local: frozenset[str] = frozenset()  # letters that the statement itself sums over
    integrated: tuple[str, ...] = ()  # letters that it integrates over
    events: bool = False  # whether P(A) is about sets
    doubts: dict[str, None] = field(default_factory=dict)  # the flips that would change something
    spans: dict[Term, set[Span]] = field(default_factory=dict)
    signed_spans: dict[Term, set[Span]] = field(default_factory=dict)  # of summands, with their signs

    def flipped(self, doubt: str) -> bool:
        self.doubts[doubt] = None
        return doubt in self.flips


class Cursor:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.texts = [token.text for token in tokens]
        self.pairs = partners(tokens)
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        at = self.at + ahead
        return self.texts[at] if at < len(self.texts) else ""

    def ahead(self, count: int) -> str:
        """The next few tokens as one text."""
        return "".join(self.texts[self.at : self.at + count])

    def next(self) -> Token:
        if self.at >= len(self.tokens):
            raise self.unread("the formula ends where more was expected")
        self.at += 1
        return self.tokens[self.at - 1]

    def accept(self, *texts: str) -> bool:
        found = self.peek() in texts
        self.at += found
        return found

    def group(self) -> list[Token]:
        """What stands inside the bracket that opens here."""
        if self.at not in self.pairs:
            raise self.unread(f"`{self.peek()}` is never closed")
        start, self.at = self.at, self.pairs[self.at] + 1
        return self.tokens[start + 1 : self.at - 1]

    def inside(self) -> list[Token]:
        """The same, without moving on."""
        return self.tokens[self.at + 1 : self.pairs.get(self.at, self.at)]

    def argument(self) -> list[Token]:
        return self.group() if self.peek() == "{" else [self.next()]

    def scripts(self) -> tuple[list[Token], list[Token]]:
        """The subscript and the superscript that follow, in either order."""
        found: dict[str, list[Token]] = {}
        while self.peek() in ("_", "^") and self.peek() not in found:
            mark = self.next().text
            found[mark] = self.argument()
        return found.get("_", []), found.get("^", [])

    def unread(self, message: str) -> UnreadError:
        return UnreadError(message, self.tokens[min(self.at, len(self.tokens) - 1)] if self.tokens else None)


def joint(conditions: list[Term]) -> Term:
    return conditions[0] if len(conditions) == 1 else Term("and", tuple(conditions))
