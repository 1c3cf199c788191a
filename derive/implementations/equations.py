"""Find an equation in its document, and put the document's definitions into it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from derive import limits
from derive.deciding.conventions import conventions
from derive.deciding.memory import Memory
from derive.documents.passages import Document, Formula
from derive.implementations.arguments import spelling
from derive.implementations.results import InconclusiveError
from derive.notation.chains import split_chains
from derive.notation.tidy import is_name
from derive.notation.tokens import Token
from derive.notation.vocabulary import DEFINING, RELATIONS
from derive.reading.annotations import read_annotations
from derive.reading.links import link_up
from derive.reading.page import Link, Page, Setting, lay_out
from derive.reading.rules import Rule
from derive.reading.traits import Traits
from derive.terms.domains import Frame
from derive.terms.tree import Term

# How LaTeX and MyST label a row within a formula, and how Quarto, MyST and d2l label one after it.
LABEL_WITHIN = re.compile(r"\\(?:label|tag\*?)\s*\{([^{}]*)\}|:(?:label|name):[ \t]*(\S+)")
LABEL_AFTER = re.compile(r"[ \t]*(?:\{#([^\s}]+)\}|\(([^\s()]+)\))|\s*:eqlabel:`([^`]+)`")
NAMELESS = r"\mathrm{value}"  # the left side that a bare expression is given
EQUALS = DEFINING | {"="}
DEFINITION_DEPTH = 30


@dataclass(frozen=True)
class Equation:
    page: Page
    link: Link
    traits: Traits
    names: frozenset[str]  # the spellings of what the function is given, which no definition replaces

    @property
    def written(self) -> Term:
        side = self.link.right
        if side.term is None:
            raise InconclusiveError(f"the formula cannot be read: {side.error}")
        return side.term

    @property
    def axes(self) -> list[str]:
        """The indices on the left side, in their order."""
        head = self.link.head.term
        parts = head.find("sym", "entry") if head else ()
        return [index.name for part in parts for index in part.args if index.op == "sym" and not index.args]

    def frame(self, symbol: Term) -> Frame:
        return self.traits.frame(self.link.setting, [symbol], by_use=False)

    def expanded(self, term: Term, usual: bool = True) -> Term:
        """The term with all definitions put in, and the usual or the last meaning of each standard name."""
        rules = list(self._definitions())
        for _ in range(DEFINITION_DEPTH):
            standard = [entry.rule for entry in conventions(term) if not self._is_given(entry.rule.pattern)]
            indices = {name for s in term.find("sym") for index in s.args for name in index.free}
            # `i = 1` picks a case, and does not define i.
            own = [rule for rule in rules if rule.body.free or rule.pattern.name not in indices]
            results = (rule.apply(term) for rule in (*own, *standard[:: 1 if usual else -1]))
            rewritten = next((new for new in results if new is not term), None)
            if rewritten is None:
                return term
            if not (term := rewritten).is_within_limits:
                break
        raise InconclusiveError("the definitions go round in a circle, or grow past the limit")

    def other_readings(self) -> Iterator[Term]:
        """The equation under each less usual sense of its notation."""
        side = self.link.right
        doubts = [doubt for doubt in side.reading.doubts if "logarithm" not in doubt]  # `log` is natural
        yield from filter(None, map(side.flipped, doubts))
        yield self.expanded(self.written, usual=False)

    def _is_given(self, pattern: Term) -> bool:
        return pattern.op == "sym" and not self.names.isdisjoint(spellings(pattern))

    def _definitions(self) -> Iterator[Rule]:
        """Those of a "where" that follows come first, then the latest before, then the first after."""
        own = self.link

        def distance(link: Link) -> tuple[int, int]:
            setting = link.setting
            is_near = setting.paragraph <= own.setting.paragraph + 1
            explains = setting is own.setting or (
                is_near and re.search(r"(?i)\b(where|with)\b", setting.lead)
            )
            ahead = link.number - own.number
            return (1 if ahead < 0 else 0 if explains else 2), abs(ahead)

        epoch = self.traits.epoch(own.setting)
        for link in sorted(self.page.links, key=distance):
            left, right = link.left.term, link.right.term
            if link.previous or link.head is own.head or link.is_condition or link.sign.text not in EQUALS:
                continue
            if not left or not right or left.op not in ("sym", "call", "prob") or self._is_given(left):
                continue
            if self.traits.epoch(link.setting) == epoch:
                memory = Memory(self.page, independent=False)
                memory.learn(link, is_given=True, is_identity=False)
                yield from (entry.rule for entry in memory.candidates(left) if entry.rule.pattern is left)


def spellings(symbol: Term) -> list[str]:
    r"""The names that may stand for a symbol: `mu1` for \mu_1, `x` for x_i, and `X` if that is a row."""
    plain = spelling(symbol.name)
    return [plain + "".join(i.name for i in symbol.args), plain, *[plain.capitalize()] * bool(symbol.args)]


def equation_in(document: Document, label: str, names: Collection[str], sizes: Collection[str]) -> Equation:
    page, given = lay_out(document), frozenset(map(spelling, (*names, *sizes)))
    setting, start, end = _labelled(page, label) if label else (_only(page), 0, limits.FILE_BYTES)
    if setting.trouble:
        raise InconclusiveError(f"the formula cannot be read: {setting.trouble}")
    first = setting.tokens[0].start
    named = [Token(NAMELESS, first, first), Token("=", first, first), *setting.tokens]
    if setting.tokens[0].text not in RELATIONS and len(split_chains(named)[0].signs) == 1:
        setting.tokens = named
    annotations = read_annotations(page)
    letters = {token.text for s in page.settings for token in s.tokens if is_name(token.text)}
    page.lexicon.values |= {letter for letter in letters if spelling(letter) in given}
    page.lexicon.indices |= {letter for letter in letters if spelling(letter) in sizes}
    link_up(page)
    # An argument is no function, so the bracket in `x_i (y)` holds a factor. Only parsing finds its name.
    heads = (c.args[0] for link in page.links if link.right.term for c in link.right.term.find("call"))
    if factors := {head.name for head in heads if not given.isdisjoint(spellings(head))}:
        page.lexicon.values |= factors
        page.links.clear()
        link_up(page)
    link = _row(page, setting, start, end)
    return Equation(page, link, Traits(page, annotations.traits, annotations.resets), given)


def _only(page: Page) -> Setting:
    if not page.settings:
        raise ValueError("the formula is empty")
    return page.settings[0]


def _labels(formula: Formula) -> Iterator[tuple[str, int, int]]:
    """Each label of a formula, with the offsets between which its row lies."""
    text = formula.source.text
    breaks = [token.start for token in formula.tokens if token.text == "\\\\"]
    for found in LABEL_WITHIN.finditer(text, formula.start, formula.end):
        start = max((at for at in breaks if at < found.start()), default=formula.start)
        end = min((at for at in breaks if at > found.start()), default=formula.end)
        yield (found[1] or found[2] or "").strip(), start, end
    if formula.display and (after := LABEL_AFTER.match(text, formula.end)):
        yield after[1] or after[2] or after[3], formula.start, formula.end


def _labelled(page: Page, label: str) -> tuple[Setting, int, int]:
    rows = [(name, (s, start, end)) for s in page.settings for name, start, end in _labels(s.formula)]
    found = [row for name, row in rows if name == label]
    if len(found) > 1:
        raise ValueError(f"{len(found)} equations are labelled `{label}`")
    if not found:
        near = get_close_matches(label, [name for name, _ in rows], 3, 0)
        advice = f"the nearest labels are {', '.join(near)}" if near else "the document has no labels"
        raise ValueError(f"no equation is labelled `{label}`; {advice}")
    return found[0]


def _row(page: Page, setting: Setting, start: int, end: int) -> Link:
    """The last link of the first chain in a row. A row with no sign belongs to the nearest that has one."""
    links = [link for link in page.links if link.setting is setting]
    if not links:
        raise InconclusiveError("the formula cannot be read: it holds no expression")
    before = [link for link in links if link.sign.start < start and not link.is_condition]
    within = [link for link in links if start <= link.sign.start < end] or before[-1:] or links[:1]
    return [link for link in within if link.head is within[0].head][-1]
