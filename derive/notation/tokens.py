"""TeX tokens that remember where they stood in the source."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# A run of letters is one token, which keeps prose cheap; `tidy` splits those that stand in math.
TOKEN = re.compile(r"\\[a-zA-Z@]+|\\.|[a-zA-Z]+|\s+|%[^\n]*|\$\$|#\d|.", re.DOTALL)


class Token(NamedTuple):
    text: str
    start: int
    end: int
    spaced: bool = False  # a thin space stands before it, as in `n \, (p + 1)`

    def saying(self, text: str) -> "Token":
        return Token(text, self.start, self.end, self.spaced)


class UnreadError(Exception):
    """Notation that is not understood, and the token where that became clear."""

    def __init__(self, message: str, token: Token | None = None) -> None:
        super().__init__(message)
        self.token = token


class MalformedError(UnreadError):
    """Notation that is understood, and lacks a part that it must have."""


def tokenize(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    matches = TOKEN.finditer(text, start, len(text) if end is None else end)
    return [Token(match[0], *match.span()) for match in matches]


def spell(tokens: Iterable[Token]) -> str:
    """Tokens as text again."""
    text, command = "", False
    for token in tokens:
        text += " " + token.text if command and token.text[:1].isalpha() else token.text
        command = token.text[:1] == "\\" and token.text[-1].isalpha()
    return text


def letters(word: Token) -> list[Token]:
    """A run of letters, one token each. Letters that came from a macro keep the place of its call."""
    if word.end - word.start != len(word.text):
        return [word.saying(character) for character in word.text]
    return [Token(c, at, at + 1) for at, c in enumerate(word.text, word.start)]


class Stream:
    """Tokens still to be read. New ones can be put in front, as a macro's expansion is."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.stack = list(reversed(tokens))

    def __bool__(self) -> bool:
        return bool(self.stack)

    def pop(self) -> Token:
        return self.stack.pop()

    def push(self, tokens: Sequence[Token]) -> None:
        self.stack.extend(reversed(tokens))

    def peek(self) -> str:
        """The next token that is neither space nor comment."""
        for token in reversed(self.stack):
            if not _is_blank(token):
                return token.text
        return ""

    def skip_blanks(self) -> None:
        while self.stack and _is_blank(self.stack[-1]):
            self.stack.pop()

    def accept(self, text: str) -> bool:
        if self.peek() != text:
            return False
        self.skip_blanks()
        self.stack.pop()
        return True

    def argument(self) -> list[Token]:
        """One TeX argument: a group without its braces, or a single token."""
        self.skip_blanks()
        if not self.stack:
            return []
        token = self.stack.pop()
        if token.text == "{":
            return self.until("}")
        if len(token.text) > 1 and token.text.isalpha():
            self.stack.append(Token(token.text[1:], min(token.start + 1, token.end), token.end))
            return letters(token)[:1]
        return [token]

    def optional(self) -> list[Token] | None:
        return self.until("]") if self.accept("[") else None

    def until(self, closer: str) -> list[Token]:
        """Everything before the next `closer` that is outside all braces. The closer is consumed."""
        taken, depth = [], 0
        while self.stack:
            token = self.stack.pop()
            if token.text == closer and depth <= 0:
                break
            depth += (token.text == "{") - (token.text == "}")
            taken.append(token)
        return taken


def _is_blank(token: Token) -> bool:
    return token.text[0] == "%" or token.text.isspace()
