"""The ways in which a document's text enters the page. Every one of them escapes it."""

from html import escape

from derive.reports.mathml import mathml
from derive.reports.wording import defused


def text(words: str) -> str:
    return escape(legible(words))


def legible(words: str) -> str:
    """With control characters shown, and each offset where it was."""
    return "\n".join(map(defused, words.split("\n")))


def math(latex: str) -> str:
    return mathml(rf"\displaystyle {legible(latex)}") or f"<code>{text(latex)}</code>"


def quoting(words: str) -> str:
    """A message, with the source that it quotes in backticks as code."""
    parts = words.split("`")
    if len(parts) % 2 == 0:
        return text(words)
    return "".join(f"<code>{text(part)}</code>" if at % 2 else text(part) for at, part in enumerate(parts))
