"""Blank what is code in Markdown, and mark the fences that hold math."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from derive import limits
from derive.source import SourceError

FENCE_START, FENCE_END = "\x01", "\x02"  # put in place of a math fence's two ends
MATH = ("math", "{math}")
# Fences whose contents are more Markdown, in MyST.
DIRECTIVE = re.compile(r"\{(?!code|literal|eval-rst|raw|mermaid|tikz|r\b|python|julia|bash)[\w:-]+\}")
FRONT_MATTER = re.compile(r"---[ \t]*\n[\s\S]*?\n---[ \t]*\n")
ADMONITION = re.compile(r"(?m)^[ \t]*(!!!|\?\?\?|===) ")  # in MkDocs, where indented text is then no code
LOOKS_LIKE_MATH = re.compile(r"\$\$|\\[a-zA-Z]{2}|&=")
WINDOW = 2_000  # lines


def without_code(text: str, depth: int = 0) -> str:
    """The text with code, front matter and quotation marks blanked. Every offset stays where it was."""
    if depth > limits.NESTING:
        raise SourceError(f"its fences are nested deeper than the limit of {limits.NESTING}")
    if front := FRONT_MATTER.match(text):
        text = _blank(front) + text[front.end() :]
    text = re.sub(f"[{FENCE_START}{FENCE_END}\r]", " ", text)
    lines = text.split("\n")
    has_admonitions = ADMONITION.search(text)
    for block, first, last in _blocks(tuple(lines)):
        info = block.info.strip()
        is_indented_code = (
            block.type == "code_block" and not has_admonitions and not LOOKS_LIKE_MATH.search(block.content)
        )
        if block.type == "blockquote_open":
            lines[first:last] = [re.sub(r"^[ \t]*>", _blank, line) for line in lines[first:last]]
        elif block.type == "fence" and (info in MATH or DIRECTIVE.match(info)):
            lines[first:last] = _opened(lines[first:last], block.markup, info in MATH, depth)
        elif block.type == "fence" or is_indented_code:
            lines[first:last] = [" " * len(line) for line in lines[first:last]]
    return "\n".join(lines)


def _opened(lines: list[str], markup: str, is_math: bool, depth: int) -> list[str]:
    """The lines of a fence that holds no code, without its ends and its options."""
    closed = len(lines) > 1 and lines[-1].strip().startswith(markup)
    inner = lines[1 : len(lines) - closed]
    if inner:
        text = re.sub(r"(?m)^[ \t]*:[\w-]+:.*$", _blank, "\n".join(inner))
        inner = without_code(text, depth + 1).split("\n")
    start, end = (FENCE_START, FENCE_END) if is_math and closed else ("", "")
    return [start.ljust(len(lines[0])), *inner, *[end.rjust(len(lines[-1]))] * closed]


def _blocks(lines: Sequence[str]) -> Iterator[tuple[Token, int, int]]:
    """Each block with the lines that it spans, a window at a time: a parse takes a kilobyte for each line.

    Nothing later can change a block once another has begun. So a window ends before the last block, or
    item of a list, that starts in it at the top level, and grows if there is only one.
    """
    start, size = 0, WINDOW
    while start < len(lines):
        blocks = _parser().parse("\n".join(lines[start : start + size]))
        found = [(block, start + block.map[0], start + block.map[1]) for block in blocks if block.map]
        tops = (first for block, first, _ in found if block.level == (block.type == "list_item_open"))
        end = max(tops, default=start) if start + size < len(lines) else len(lines)
        yield from ((block, first, last) for block, first, last in found if first < end)
        start, size = end, WINDOW if end > start else 2 * size


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").disable(["inline", "html_block", "lheading", "reference"])


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])
