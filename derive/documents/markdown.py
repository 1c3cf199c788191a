"""Find the math in Markdown."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from derive.documents.fences import FENCE_END, FENCE_START, without_code
from derive.documents.passages import NEVER_CLOSED, Document, Formula, Prose
from derive.documents.searching import Search, with_plain_spaces
from derive.limits import LimitError
from derive.notation.macros import Macros
from derive.notation.tokens import UnreadError, tokenize
from derive.notation.vocabulary import ALIGNMENTS
from derive.source import Source

OPENER = re.compile(
    rf"""(?=[<{{$`\\{FENCE_START}]) (?:
      (?P<annotation><!--\s*derive:) | (?P<comment><!--) | <(?P<tag>pre|code|script|style)\b
    | (?P<role>\{{math\}}`) | (?P<quoted>\$`(?=[^`]+`\$)) | (?P<code>`+) | (?P<escaped>\\\$)
    | (?P<fenced>{FENCE_START}) | (?P<display>\$\$) | (?P<bracketed>\\\\?\[) | (?P<parenthesised>\\\\?\()
    | \\begin\{{(?P<environment>(?:{"|".join(sorted(ALIGNMENTS))})\*?)\}} | (?P<inline>\$) )
    """,
    re.VERBOSE,
)
BLANK_LINE = r"\n[ \t>]*\n"
# A display may hold blank lines, but no heading, and no new paragraph that is prose or opens a display.
PAST_DISPLAY = (
    rf"\n#+ |{BLANK_LINE}[ \t>]*+"
    r"(?:[A-Z][a-z]+[,.:]?\s+(?:[A-Za-z]{2}|\$)|[a-z]{2,} [a-z]{2,}|\$\$[ \t]*+\n?[^\n$=]*+=)"
)
# For each kind of opener: what closes it, and what it cannot reach past.
ENDS = {
    "annotation": ("-->", r"\Z"),
    "comment": ("-->", r"\Z"),
    "tag": ("</%s>", r"\Z"),
    "code": ("(?<!`)%s(?!`)", BLANK_LINE),
    "role": ("`", BLANK_LINE),
    "quoted": (r"`\$", r"\Z"),
    "fenced": (FENCE_END, r"\Z"),
    "display": (r"\$\$", PAST_DISPLAY),
    "bracketed": (r"\\\\?\]", BLANK_LINE),
    "parenthesised": (r"\\\\?\)", BLANK_LINE),
    "environment": (r"\\end\{%s\}", PAST_DISPLAY),
}
INLINE = re.compile(rf"(?:\\text\{{[^{{}}]*+\}}|\\[\s\S]|(?!{BLANK_LINE})[^$\\])*+")
DISPLAYS = ("fenced", "display", "bracketed", "environment")
HIDDEN = ("comment", "tag", "code", "escaped")
LONGEST_TICKS = 8  # each length of a run of backticks costs one search of the page
NEARBY = 200  # characters on each side of a formula that show whether it stands within a line


class Piece(NamedTuple):
    """Something in a page that is not prose."""

    kind: str  # a group of `OPENER`
    start: int
    end: int
    inside: tuple[int, int]  # without its delimiters
    closed: bool = True


def read_markdown(source: Source, document: Document, macros: Macros) -> None:
    text = with_plain_spaces(without_code(source.text))
    done = 0
    for piece in _pieces(text):
        document.passages.append(Prose(_words(text[done : piece.start])))
        done = piece.end
        if piece.kind == "annotation":
            document.annotate(source, piece.start, tokenize(text, *piece.inside), macros)
        elif piece.kind not in HIDDEN:
            document.passages.append(_formula(source, text, piece, macros))
    document.passages.append(Prose(_words(text[done:])))


def _pieces(text: str) -> Iterator[Piece]:
    search = Search(text)
    at = dollarless = 0  # before `dollarless`, a `$` is known to have no partner
    while opener := OPENER.search(text, at):
        at, piece = opener.end(), None
        if opener.lastgroup != "inline":
            piece = _delimited(opener, search)
        elif at > dollarless and (inside := INLINE.match(text, at)):
            end = inside.end()
            if not text.startswith("$", end):
                dollarless = end
            elif not _is_money(inside[0], text[end + 1 : end + 2]):
                piece = Piece("inline", opener.start(), end + 1, inside.span())
        if piece:
            at = piece.end
            yield piece


def _delimited(opener: re.Match[str], search: Search) -> Piece | None:
    """What this opens. Without its closer it is plain text, unless it can only be math."""
    kind, (start, after) = opener.lastgroup or "", opener.span()
    if kind == "escaped":
        return Piece(kind, start, after, (after, after))
    if kind == "code" and after - start > LONGEST_TICKS:
        return None
    pattern, bound = ENDS[kind]
    closer = search.match(pattern.replace("%s", re.escape(opener[kind])), after)
    inside = start if kind == "environment" else after  # an environment's name is part of its formula
    if closer and closer.start() <= search.start(bound, after):
        return Piece(kind, start, closer.end(), (inside, closer.end() if inside == start else closer.start()))
    if kind in ("display", "environment"):
        end = search.start(BLANK_LINE, after)
        return Piece(kind, start, end, (inside, end), closed=False)
    return None


def _formula(source: Source, text: str, piece: Piece, macros: Macros) -> Formula:
    before = text[max(piece.start - NEARBY, 0) : piece.start].rpartition("\n")[2]
    after = text[piece.end : piece.end + NEARBY].partition("\n")[0]
    # kramdown writes inline math with $$ too.
    in_line = piece.kind == "display" and re.search(r"\w", before) and re.search(r"\w", after)
    tokens, trouble = tokenize(text, *piece.inside), "" if piece.closed else NEVER_CLOSED
    try:
        tokens = macros.expand(tokens)
    except (LimitError, UnreadError) as error:
        trouble = str(error)
    return Formula(source, piece.start, piece.end, tokens, piece.kind in DISPLAYS and not in_line, trouble)


def _is_money(inside: str, following: str) -> bool:
    """`from $5 to $10` holds no formula."""
    loose = inside[0].isspace() or inside[-1].isspace() or following.isdigit()
    return loose and inside[0].isdigit() and not re.search(r"[=^_]|\\(?!\$)", inside)


def _words(text: str) -> str:
    return re.sub(r"\]\([^()\s]*\)|\[|:\w+:$", "", text)
