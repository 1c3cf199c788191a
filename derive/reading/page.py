"""A document as a list of links: each relation sign with its two sides and the prose around it."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

from derive.documents.passages import Annotation, Document, Formula, Prose
from derive.limits import LimitError
from derive.notation import vocabulary as words
from derive.notation.cursor import Reading
from derive.notation.lexicon import Lexicon, survey
from derive.notation.parser import parse
from derive.notation.tidy import tidy
from derive.notation.tokens import Token, UnreadError, spell
from derive.reading import cues
from derive.source import Source
from derive.terms.tree import Term

NEAR_BEFORE, NEAR_AFTER = 500, 250  # characters of prose that count as beside a formula
SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!i\.i\.d)(?<!\b[Ee]q)[.?!](?=\s)|¶|§|∎")
EQUATION_NUMBER = re.compile(r"(\\quad)? ?\(\d+(\.\d+)*[a-z]?\)$")


@dataclass(eq=False)
class Side:
    tokens: list[Token]
    reading: Reading
    term: Term | None = None
    error: UnreadError | None = None

    def __post_init__(self) -> None:
        try:
            if not self.tokens:
                raise UnreadError("a side is empty")
            self.term = parse(self.tokens, self.reading)
        except UnreadError as error:
            self.error = error.with_traceback(None)

    def flipped(self, doubt: str) -> Term | None:
        """The side under the less usual sense of one ambiguity."""
        if doubt not in self.reading.doubts:
            return self.term
        other = replace(self.reading, flips=frozenset({doubt}), doubts={}, spans={}, signed_spans={})
        return Side(self.tokens, other).term


@dataclass(eq=False)
class Setting:
    """Where a formula stands. In the prose, the formula numbered k is written ⟦k⟧."""

    number: int
    formula: Formula
    tokens: list[Token]
    trouble: str = ""
    notes: list[Annotation] = field(default_factory=list)  # those that stand just before it
    offset: int = 0
    paragraph: int = 0
    section: int = 0
    lead: str = ""  # its sentence up to it
    tail: str = ""
    near: str = ""
    remarks: str = ""  # its sentence, with those beside it that may be passing judgement on it
    theorem: int = 0  # the number of the theorem that it is a conclusion of
    subjects: list[Term] = field(default_factory=list)  # the symbols that prose beside it may be describing
    alone: Term | None = None  # the whole formula, if it has no relation sign

    @property
    def sentence(self) -> str:
        return f"{self.lead} ⟦{self.number}⟧ {self.tail}"


@dataclass(eq=False)
class Link:
    number: int
    left: Side
    sign: Token
    right: Side
    setting: Setting
    word: str  # what leads to its chain within the formula: "if", "where", "\implies"
    previous: Link | None = None  # in the same chain
    cut_short: bool = False
    opens_formula: bool = False  # it is the first relation of its formula, which the prose leads up to
    has_consequence: bool = False  # it stands alone before `implies` or `iff`
    case: Link | None = None  # the condition, such as "if t = 1", that its chain holds under
    ranges: tuple[Term, ...] = ()  # the bounds, such as "for x > 0", that it is stated under
    mark: str = ""  # given, claim or skip, by annotation

    def __post_init__(self) -> None:
        if self.previous:  # settled link by link, since asking at the end of a long chain would recurse
            _ = self.head, self.is_condition

    @cached_property
    def head(self) -> Side:
        return self.previous.head if self.previous else self.left

    @property
    def source(self) -> Source:
        return self.setting.formula.source

    @property
    def line(self) -> int:
        return self.source.position(self.sign.start)[0]

    @property
    def place(self) -> str:
        return (f"cell {self.source.cell}, " if self.source.cell else "") + f"line {self.line}"

    @property
    def law_name(self) -> str:
        """`Q: X ~ ...` gives the density q."""
        before = [token.text for token in self.setting.tokens if token.start < self.sign.start]
        return "q" if (self.word == ":" and before[-3:-2] == ["Q"]) or before[-4:-3] == ["Q"] else "p"

    @cached_property
    def is_condition(self) -> bool:
        first = self.word.split()[0] if self.word else ""
        if self.previous:
            return self.previous.is_condition
        sides = [side.term for side in (self.left, self.right)]
        if (
            self.word in (",", r"\quad", ";")
            and all(t and t.size == 1 for t in sides)
            and sides[0]
            and sides[0].name in words.INDEX_LETTERS
        ):
            return True
        if self.sign.text == "=" and all(
            t and t.op == "sym" and t.name in words.INDEX_LETTERS and not t.args for t in sides
        ):
            return True
        is_small = all(term and term.size <= 5 for term in sides) and self.sign.text != r"\sim"
        if is_small and not self.setting.formula.display and cues.CONDITION.search(self.setting.lead):
            return True
        return first in cues.CONDITION_WORDS or self.word.endswith(
            (" if", " for", "for all", "such that", "ct to")
        )


@dataclass
class Page:
    settings: list[Setting]
    links: list[Link]
    lexicon: Lexicon
    prose: str
    last_notes: list[Annotation]
    proof_ends: dict[int, int] = field(
        default_factory=dict
    )  # for each theorem, the offset where its proof ends

    def named_in(self, text: str) -> list[Setting]:
        """The formulas that stand in a piece of the prose."""
        return [self.settings[int(number)] for number in re.findall(r"⟦(\d+)⟧", text)]


def lay_out(document: Document) -> Page:
    """Tidy every formula and place it in the prose. Nothing is parsed yet."""
    settings: list[Setting] = []
    parts: list[str] = []
    notes: list[Annotation] = []
    length, words_since = 0, ""
    for passage in document.passages:
        if isinstance(passage, Annotation):
            notes.append(passage)
            continue
        if isinstance(passage, Prose):
            text = re.sub(r"(?m)^#+ ", "§", passage.text)
            text = re.sub(r"\s+", " ", re.sub(r"\n\s*\n|\n\s*(?:[-*]|\d+[.)]) ", " ¶ ", text))
            words_since += text.replace("¶", "").strip()
        else:
            setting = _setting(len(settings), passage, notes)
            if not setting.tokens and not setting.trouble:
                continue
            if settings and not words_since and not notes and _continues(settings[-1], setting):
                settings[-1].tokens += setting.tokens
                continue
            if passage.display and parts and not re.search(r"[.?!§∎] ?¶? ?$", parts[-1]):
                length -= len(parts[-1]) - len(trimmed := parts[-1].rstrip("¶ ") + " ")
                parts[-1] = trimmed
            setting.offset, notes, words_since = length, [], ""
            settings.append(setting)
            ends = [token.text for token in setting.tokens[-3:] if token.text not in ("\\\\", r"\quad")][-1:]
            text = f"⟦{setting.number}⟧" + (". " if ends == ["."] else "")
        if (
            parts
            and parts[-1].endswith("⟧")
            and settings[-1].formula.display
            and re.match(r" ?¶ [a-z]", text)
        ):
            text = text.lstrip("¶ ").join((" ", ""))
        parts.append(text)
        length += len(text)
    page = Page(settings, [], survey(s.tokens for s in settings), "".join(parts), notes)
    named = (page.settings[int(a or b)].tokens for a, b in cues.INDEX.findall(page.prose))
    page.lexicon.indices |= {tokens[0].text for tokens in named if len(tokens) == 1}
    _place(page)
    return page


def _setting(number: int, formula: Formula, notes: list[Annotation]) -> Setting:
    try:
        tokens, trouble = tidy(formula.tokens), formula.trouble
    except LimitError as error:
        tokens, trouble = [], str(error)
    if formula.display and (tag := EQUATION_NUMBER.search(spell(tokens[-8:]))):
        opener = max(at for at, token in enumerate(tokens) if token.text == "(")
        if tag[1] or not opener:
            tokens = tokens[: max(opener - 1, 0)]
    return Setting(number, formula, tokens, trouble, notes)


def _continues(earlier: Setting, later: Setting) -> bool:
    """Whether one expression was broken across two displays."""
    both = (
        earlier.formula.display and later.formula.display and earlier.formula.source is later.formula.source
    )
    if not (both and earlier.tokens and later.tokens) or earlier.trouble or later.trouble:
        return False
    first, last = later.tokens[0].text, earlier.tokens[-1].text
    unfinished = not any(token.text in words.RELATIONS for token in earlier.tokens)
    return last in words.OPERATORS | words.STEP_SIGNS or (
        first in words.OPERATORS and (first != "-" or unfinished)
    )


def _place(page: Page) -> None:
    prose = page.prose
    ends = [0, *(match.end() for match in SENTENCE_END.finditer(prose)), len(prose) + 1]
    paragraphs, sections = ([match.start() for match in re.finditer(mark, prose)] for mark in ("[¶§]", "§"))
    for setting in page.settings:
        start, at = setting.offset, bisect_right(ends, setting.offset)
        after = start + len(f"⟦{setting.number}⟧")
        setting.lead, setting.tail = prose[ends[at - 1] : start][-600:], prose[after : ends[at]][:600]
        earlier, later = (
            prose[ends[max(at - 2, 0)] : ends[at - 1]],
            prose[ends[at] : ends[min(at + 1, len(ends) - 1)]],
        )
        around = (text[:300] if "⟦" not in text else "" for text in (earlier, later))
        setting.remarks = " ".join((setting.sentence, *around))
        setting.paragraph, setting.section = bisect_right(paragraphs, start), bisect_right(sections, start)
        before = prose[max(start - NEAR_BEFORE, 0) : start].rpartition("§")[2]
        setting.near = before + prose[start : after + NEAR_AFTER].partition("§")[0]
    theorems = [*cues.THEOREM.finditer(prose), None]
    offsets = [setting.offset for setting in page.settings]
    for number, (theorem, following) in enumerate(pairwise(theorems), 1):
        end = following.start() if following else len(prose)
        if not theorem or not (proof := cues.PROOF.search(prose, theorem.end(), end)):
            continue
        closing = prose.find("∎", proof.end(), end)
        page.proof_ends[number] = end if closing < 0 else closing
        statement = prose[theorem.end() : proof.start()]
        then = re.search(r"\bThen\b|, then\b", statement)
        start = theorem.end() + (then.start() if then else 0)
        for setting in page.settings[bisect_right(offsets, start) : bisect_right(offsets, proof.start())]:
            clause = setting.lead.rpartition("⟧ ")[2] if setting.formula.display else setting.lead
            sets_up = re.search(r"(?i)\b(where|let|consider|given an?|assume|suppose|if)\b", clause)
            explains = re.search(r"⟧,? (where|with)\b", setting.lead)
            if setting.formula.display and not explains and (not sets_up or (then and "hen" in clause)):
                setting.theorem = number
