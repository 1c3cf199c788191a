"""Find the math in Markdown."""

import re
from functools import cache

from markdown_it import MarkdownIt

from derive.documents.passages import Annotation, Formula, Passage, Prose
from derive.limits import LimitError
from derive.notation.macros import Macros
from derive.notation.tokens import tokenize
from derive.notation.vocabulary import ALIGNMENTS
from derive.source import Source

WITHIN_PARAGRAPH = r"(?:(?!\n[ \t>]*\n)[\s\S])"
MARKS = re.compile(
    rf"""
      <!--\s*derive:(?P<annotation>[\s\S]*?)-->
    | (?P<hidden><!--[\s\S]*?(?:-->|\Z) | <(?P<tag>pre|code|script|style)\b[\s\S]*?(?:</(?P=tag)>|\Z))
    | \{{math\}}`(?P<role>[^`]+)` | \$`(?P<quoted>[^`]+)`\$
    | (?P<code>(?P<ticks>`+){WITHIN_PARAGRAPH}{{1,2000}}?(?P=ticks))
    | \\\$
    | \x01(?P<fenced>[^\x02]*)\x02
    | \$\$(?P<display>(?:(?!\n\#+\ )[\s\S]){{0,60000}}?)\$\$
    | \\\\?\[(?P<bracketed>{WITHIN_PARAGRAPH}{{1,60000}}?)\\\\?\]
    | \\\\?\((?P<parenthesised>{WITHIN_PARAGRAPH}{{1,5000}}?)\\\\?\)
    | (?P<bare>\\begin\{{(?P<name>(?:{"|".join(sorted(ALIGNMENTS))})\*?)\}}[\s\S]{{0,60000}}?\\end\{{(?P=name)\}})
    | (?P<unclosed>(?:\$\$|\\begin\{{(?:{"|".join(sorted(ALIGNMENTS))})\*?\}}){WITHIN_PARAGRAPH}*)
    | \$(?P<inline>(?:\\text\{{[^{{}}]*\}}|\\[\s\S]|(?!\n[ \t>]*\n)[^$\\]){{1,5000}}+)\$
    """,
    re.VERBOSE,
)
DISPLAYS = ("fenced", "display", "bracketed", "bare", "unclosed")
INLINES = ("role", "quoted", "parenthesised", "inline")
# Fences whose contents are more Markdown, in MyST.
DIRECTIVE = re.compile(r"\{(?!code|literal|eval-rst|raw|mermaid|tikz|r\b|python|julia|bash)[\w:-]+\}")


def read_markdown(source: Source, macros: Macros) -> list[Passage]:
    text = _without_code(source.text)
    passages: list[Passage] = []
    done = at = 0
    while mark := MARKS.search(text, at):
        at = mark.end()
        kind = next((name for name in (*DISPLAYS, *INLINES) if mark[name] is not None), None)
        if kind == "inline" and _is_money(mark[kind], text[at : at + 1]):
            at = mark.start() + 1
            continue
        passages.append(Prose(_words(text[done : mark.start()])))
        done = at
        if mark["annotation"] is not None:
            passages.append(
                Annotation(source, mark.start(), macros.expand(tokenize(text, *mark.span("annotation"))))
            )
        elif kind:
            passages.append(_formula(source, mark, kind, macros))
    return [*passages, Prose(_words(text[done:]))]


def _formula(source: Source, mark: re.Match[str], kind: str, macros: Macros) -> Formula:
    text = mark.string
    # kramdown writes inline math with $$ too.
    before = text[max(text.rfind("\n", 0, mark.start()) + 1, mark.start() - 200) : mark.start()]
    after = text[mark.end() : mark.end() + 200].partition("\n")[0]
    in_line = kind == "display" and re.search(r"\w", before) and re.search(r"\w", after)
    tokens = tokenize(text, *mark.span(kind))
    trouble = "the formula is never closed" if kind == "unclosed" else ""
    try:
        tokens = macros.expand(tokens)
    except LimitError as error:
        trouble = str(error)
    return Formula(source, *mark.span(), tokens, kind in DISPLAYS and not in_line, trouble)


def _is_money(inside: str, following: str) -> bool:
    """`from $5 to $10` holds no formula."""
    loose = inside[0].isspace() or inside[-1].isspace() or following.isdigit()
    return loose and inside[0].isdigit() and not re.search(r"[\\=^_]", inside)


def _words(text: str) -> str:
    return re.sub(r"\]\([^()\s]*\)|\[|:\w+:$", "", text)


@cache
def _blocks() -> MarkdownIt:
    return MarkdownIt("commonmark").disable(["inline", "html_block", "lheading", "reference"])


def _without_code(text: str) -> str:
    """The text with code, front matter and quotation marks blanked. Every offset stays where it was."""
    if front := re.match(r"---[ \t]*\n[\s\S]*?\n---[ \t]*\n", text):
        text = re.sub(r"[^\n]", " ", front[0]) + text[front.end() :]
    lines = re.sub("[\x01\x02]", " ", text).split("\n")
    has_admonitions = re.search(r"^\s*(!!!|\?\?\?|===) ", text, re.MULTILINE)
    for block in _blocks().parse(text):
        first, last = block.map or (0, 0)
        info = block.info.strip()
        if block.type == "blockquote_open":
            lines[first:last] = [re.sub(r"^ {0,3}>", _blank, line) for line in lines[first:last]]
        elif block.type == "fence" and (info in ("math", "{math}") or DIRECTIVE.match(info)):
            closed = lines[last - 1].strip().startswith(block.markup) and last - 1 > first
            inner = "\n".join(lines[first + 1 : last - closed])
            lines[first] = " " * len(lines[first])
            if inner:
                inner = re.sub(r"(?m)^\s*:[\w-]+:.*$", _blank, inner)
                lines[first + 1 : last - closed] = _without_code(inner).split("\n")
            if closed:
                lines[last - 1] = " " * len(lines[last - 1])
            if info in ("math", "{math}") and closed:
                lines[first], lines[last - 1] = "\x01" + lines[first][1:], lines[last - 1][1:] + "\x02"
        elif block.type == "fence" or (block.type == "code_block" and not has_admonitions):
            if block.type == "fence" or not re.search(r"\$\$|\\[a-zA-Z]{2}|&=", block.content):
                lines[first:last] = [" " * len(line) for line in lines[first:last]]
    return "\n".join(lines)


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])
