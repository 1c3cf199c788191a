"""Comments that tell the checker what a page leaves unsaid: `% derive: assume 0 < p < 1`."""

from dataclasses import dataclass, field
from difflib import get_close_matches

from derive.documents.passages import Annotation
from derive.limits import LimitError
from derive.notation import vocabulary as words
from derive.notation.chains import split_chains
from derive.notation.cursor import Reading
from derive.notation.tidy import is_name, tidy
from derive.notation.tokens import Token, spell
from derive.reading.page import Link, Page, Setting, Side
from derive.reading.traits import Trait, declared_by, symbols_of
from derive.terms.domains import DOMAINS, SQUARE
from derive.terms.tree import Term
from derive.verdicts import Fault

MARKS = ("given", "claim", "skip")
COMMANDS = ("declare", "assume", "reset", *MARKS)
ROLES = ("random", "constant", "function")
OPTIONS = {
    "independent": ("independent",),
    "iid": ("independent", "identical", "conditionally independent"),
    "conditionally-independent": ("conditionally independent",),
    "markov": ("markov",),
    "numerator-layout": ("numerator layout",),
}


class AnnotationError(Exception):
    pass


@dataclass
class Annotations:
    traits: list[Trait] = field(default_factory=list)
    assumed: dict[int, list[Link]] = field(default_factory=dict)  # by the number of the formula that follows
    options: dict[int, list[str]] = field(default_factory=dict)
    resets: list[int] = field(default_factory=list)
    marks: dict[int, str] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)


def read_annotations(page: Page) -> Annotations:
    found = Annotations()
    trailing = [(note, page.settings[-1]) for note in page.last_notes] if page.settings else []
    for notes, sink in (([(n, s) for s in page.settings for n in s.notes], found), (trailing, Annotations())):
        for note, setting in notes:
            try:
                _read(note, setting, page, sink)
            except (AnnotationError, LimitError) as error:
                cell = f"cell {note.source.cell}, " if note.source.cell else ""
                found.faults.append(
                    Fault(note.source.name, f"{cell}line {note.source.position(note.start)[0]}: {error}")
                )
    return found


def _words(tokens: list[Token]) -> list[list[Token]]:
    """Split at the spaces that stand outside braces and follow no comma."""
    pieces: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.text == "{") - (token.text == "}")
        if not token.text.isspace() or depth:
            pieces[-1].append(token)
        elif pieces[-1] and pieces[-1][-1].text != ",":
            pieces.append([])
    return [piece for piece in pieces if piece]


def _unknown(kind: str, word: str, known: list[str]) -> AnnotationError:
    nearest = get_close_matches(word, known, 1)
    advice = f"did you mean `{nearest[0]}`?" if nearest else f"use one of {', '.join(known)}"
    return AnnotationError(f"`{word}` is no {kind}; {advice}")


def _read(note: Annotation, setting: Setting, page: Page, found: Annotations) -> None:
    command, *rest = _words(note.tokens) or [[]]
    name, last = spell(command), spell(rest[-1]) if rest else ""
    if name in MARKS:
        found.marks[setting.number] = name
    elif name == "reset":
        found.resets.append(setting.number)
    elif name == "assume" and len(rest) == 1 and last in OPTIONS:
        found.options.setdefault(setting.number, []).extend(OPTIONS[last])
    elif name == "declare" or (name == "assume" and len(rest) == 2 and last.replace("-", "").isalpha()):
        if len(rest) < 2:
            raise AnnotationError("write `declare SYMBOL DOMAIN SIZE...`, as in `declare X real n d`")
        found.traits += _declaration(rest[0], spell(rest[1]), rest[2:], setting, page)
    elif name == "assume":
        links = _relations([token for piece in rest for token in piece], setting, page)
        found.assumed.setdefault(setting.number, []).extend(links)
        found.traits += [trait for link in links for trait in declared_by(link, strength=2)]
    else:
        raise _unknown("annotation", name, list(COMMANDS))


def _term(tokens: list[Token], page: Page) -> Term:
    side = Side(tidy(tokens), Reading(page.lexicon))
    if side.term is None:
        raise AnnotationError(f"`{spell(tokens)}` cannot be read: {side.error}")
    return side.term


def _declaration(
    subject: list[Token], kind: str, sizes: list[list[Token]], setting: Setting, page: Page
) -> list[Trait]:
    if kind not in DOMAINS and kind not in ROLES:
        raise _unknown("domain", kind, [*DOMAINS, *ROLES])
    tokens = tidy(subject)
    letters = {
        t.text
        for t, before in zip(tokens, [None, *tokens], strict=False)
        if is_name(t.text) and (not before or before.text == ",")
    }
    if kind == "function":
        page.lexicon.functions |= letters
    elif len(tokens) == 2 * len(letters) - 1:
        page.lexicon.variables |= letters
    symbols = symbols_of(_term(subject, page))
    if not symbols:
        raise AnnotationError(f"`{spell(subject)}` is not a symbol")
    lengths = tuple(_term(size, page) for size in sizes)
    page.lexicon.indices |= {name for length in lengths for name in length.free}
    dimensions = lengths or (
        (None, None) if kind in SQUARE else () if kind in ("real", "positive", "unit") else None
    )
    role = kind if kind in ROLES else ""
    return [Trait(symbol, setting, dimensions, DOMAINS.get(kind), role, strength=2) for symbol in symbols]


def _relations(tokens: list[Token], setting: Setting, page: Page) -> list[Link]:
    links: list[Link] = []
    for chain in split_chains(tidy(tokens)):
        sides = [Side(side, Reading(page.lexicon)) for side in chain.sides]
        if unread := next((side for side in sides if side.error), None):
            raise AnnotationError(f"the assumption cannot be read: {unread.error}")
        previous = None
        for left, sign, right in zip(sides, chain.signs, sides[1:], strict=False):
            previous = Link(-1, left, sign, right, setting, "", previous, mark="given")
            links.append(previous)
    if not links or not all(link.sign.text in words.RELATIONS for link in links):
        raise _unknown("relation or convention", spell(tokens), list(OPTIONS))
    return links
