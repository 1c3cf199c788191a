"""TeX tokens that remember where they stood in the source."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

# A run of letters is one token, which keeps prose cheap; `tidy` splits those that stand in math.
TOKEN = re.compile(r"\\[a-zA-Z@]+|\\.|[a-zA-Z]+|\s+|%[^\n]*|\$\$|#\d|.", re.DOTALL)


class Token(NamedTuple):
    text: str
    start: int
    end: int
    spaced: bool = False  # a thin space stands before it, as in `n \, (p + 1)`
    called: bool = False  # it comes from the body of a macro, and its place is that of the whole call

    def saying(self, text: str) -> Token:
        return Token(text, self.start, self.end, self.spaced, self.called)

    def part(self, first: int, last: int) -> Token:
        """Some of the characters, with their own place if they have one."""
        if self.called or self.end - self.start != len(self.text):
            return self.saying(self.text[first:last])
        return Token(self.text[first:last], self.start + first, self.start + last)


class UnreadError(Exception):
    """Notation that is not understood, and the token where that became clear."""

    def __init__(self, message: str, token: Token | None = None) -> None:
        super().__init__(message)
        self.token = token


class MalformedError(UnreadError):
    """Notation that is understood, and lacks a part that it must have."""


def tokenize(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    texts = TOKEN.findall(text, start, len(text) if end is None else end)
    offsets = list(accumulate(map(len, texts), initial=start))
    return list(map(Token, texts, offsets[:-1], offsets[1:], strict=True))


def spell(tokens: Iterable[Token]) -> str:
    """Tokens as text again."""
    text, command = "", False
    for token in tokens:
        text += " " + token.text if command and token.text[:1].isalpha() else token.text
        command = token.text[:1] == "\\" and token.text[-1].isalpha()
    return text


class Stream:
    """Tokens still to be read. New ones can be put in front, as a macro's expansion is."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.stack = list(reversed(tokens))
        self.reached = 0  # where the last argument ended in the source
        self.pushed = 0  # tokens that were put in front, which bounds the work done

    def __bool__(self) -> bool:
        return bool(self.stack)

    def pop(self) -> Token:
        return self.stack.pop()

    def push(self, tokens: Sequence[Token]) -> None:
        self.pushed += len(tokens)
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
            self.stack.append(token.part(1, len(token.text)))
            token = token.part(0, 1)
        self.reached = token.end
        return [token]

    def optional(self) -> list[Token] | None:
        return self.until("]") if self.accept("[") else None

    def until(self, closer: str) -> list[Token]:
        """Everything before the next `closer` that is outside all braces. The closer is consumed."""
        taken: list[Token] = []
        depth = 0
        while self.stack:
            token = self.stack.pop()
            self.reached = token.end
            if token.text == closer and depth <= 0:
                return taken
            depth += (token.text == "{") - (token.text == "}")
            taken.append(token)
        return self.unclosed(taken, closer)

    def unclosed(self, taken: list[Token], closer: str) -> list[Token]:
        """What `until` gives when the tokens run out."""
        return taken


def _is_blank(token: Token) -> bool:
    return token.text[0] == "%" or token.text.isspace()
