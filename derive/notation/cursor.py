"""A place in the tokens of one side, and the choices made while reading it."""

from collections.abc import Collection
from dataclasses import dataclass, field

from derive.notation import vocabulary as words
from derive.notation.chains import partners
from derive.notation.lexicon import Lexicon
from derive.notation.tidy import CLOSE_BAR, OPEN_BAR
from derive.notation.tokens import Token, UnreadError
from derive.terms.tree import Term

Span = tuple[int, int]
BARS = ("|", OPEN_BAR, CLOSE_BAR)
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


def outermost(tokens: list[Token], wanted: Collection[str]) -> list[int]:
    """Where these tokens stand outside all brackets."""
    if not any(token.text in wanted for token in tokens):
        return []
    pairs, found, at = partners(tokens), [], 0
    while at < len(tokens):
        if tokens[at].text in wanted:
            found.append(at)
        at = pairs.get(at, at) + 1
    return found


def split(tokens: list[Token], separators: Collection[str]) -> list[list[Token]]:
    cuts = outermost(tokens, separators)
    return [tokens[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, len(tokens)], strict=True)]


def split_given(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    """The two parts of `x | y`. A bar that has a partner is an absolute value instead."""
    cuts = outermost(tokens, [r"\mid"])
    for kind in (BARS, [r"\|"]):
        bars = outermost(tokens, kind)
        if not cuts and len(bars) % 2:
            cuts = bars[2:] if bars[0] == 0 else bars
    return (tokens[: cuts[0]], tokens[cuts[0] + 1 :]) if cuts else (tokens, [])


def unbraced(tokens: list[Token]) -> list[Token]:
    while len(tokens) > 1 and tokens[0].text == "{" and partners(tokens).get(0) == len(tokens) - 1:
        tokens = tokens[1:-1]
    return tokens


def texts(tokens: list[Token]) -> list[str]:
    return [token.text for token in tokens]


def joint(conditions: list[Term]) -> Term:
    return conditions[0] if len(conditions) == 1 else Term("and", tuple(conditions))
