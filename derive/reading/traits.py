"""What a page declares about its symbols, in formulas and prose, and the frame this gives a step."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from derive.notation.tokens import spell
from derive.notation.vocabulary import ORDERINGS
from derive.reading import cues, standard
from derive.reading.page import Link, Page, Setting
from derive.terms.domains import DOMAINS, Dimensions, Domain, Frame
from derive.terms.shapes import ARRAY_SIGNS, Shapes
from derive.terms.tree import (
    BLANK,
    SUPERSCRIPT,
    TWO,
    ZERO,
    Term,
    integer,
    is_capital,
    letter,
    power,
    stem,
    unindexed,
)

BEFORE = re.compile(r"(?:⟦(\d+)⟧[- ]?(?:dimensional )?)?((?:[A-Za-z-]+,? ){1,5})$")
AFTER = re.compile(
    r" ?(?:and ⟦\d+⟧ )?(?:is|are|be|has|denotes?|, an?) (?:an? |the )?(?:⟦(\d+)⟧[- ]?)?((?:[\w-]+,? ?){1,8})"
)
WITHIN = re.compile(
    r" ?(?:and (?:[a-z]+ ){0,3}⟦\d+⟧ )?(?:is|are|lies?|lives?|takes? (?:its |their )?values) in ⟦(\d+)⟧"
)
NUMBER_SETS = {"N": "size", "Z": "count"}


@dataclass(frozen=True)
class Trait:
    symbol: Term
    setting: Setting
    dimensions: Dimensions | None = None
    domain: Domain | None = None
    role: str = ""
    strength: int = 1  # 0 inferred from use, 1 said on the page, 2 annotated


class Traits:
    def __init__(self, page: Page, annotated: Iterable[Trait], resets: list[int]) -> None:
        self.resets = resets
        self.by_stem: dict[str, list[Trait]] = defaultdict(list)
        self.sentences: dict[str, list[Setting]] = defaultdict(list)
        found = [trait for link in page.links for trait in declared_by(link)]
        found += [trait for setting in page.settings for trait in _described(setting, page)]
        for trait in sorted([*found, *annotated], key=lambda trait: trait.setting.number):
            self.by_stem[unindexed(trait.symbol.name)].append(trait)
        for setting in page.settings:
            for subject in setting.subjects if not setting.formula.display else ():
                self.sentences[unindexed(subject.name)].append(setting)
        self.used: dict[tuple[str, int], list[tuple[Setting, int]]] = defaultdict(list)
        for link in page.links:
            self._note_use(link)

    def epoch(self, setting: Setting) -> int:
        return bisect_right(self.resets, setting.number)

    def _note_use(self, link: Link) -> None:
        """A symbol that one formula shows to be a vector or a matrix is one in the formulas around it."""
        terms = [side.term for side in (link.left, link.right) if side.term]
        if any(not term.ops.isdisjoint(ARRAY_SIGNS - {"list", "entry"}) for term in terms):
            shapes = Shapes(terms, self.frame(link.setting, terms, by_use=False))
            for key, rank in shapes.ranks.items() if not shapes.clash else ():
                if rank:
                    self.used[key].append((link.setting, rank))

    def _in_force(self, name: str, setting: Setting) -> list[Trait]:
        """The traits of a symbol, weakest first. One may follow its use, within the same paragraph."""
        epoch = self.epoch(setting)
        traits = [t for t in self.by_stem.get(unindexed(name), ()) if self.epoch(t.setting) == epoch]
        earlier = [t for t in traits if t.setting.number <= setting.number]
        later = [
            t for t in traits[len(earlier) :] if t.setting.paragraph == setting.paragraph and t.strength < 2
        ]
        return sorted([*reversed(later), *earlier], key=lambda trait: trait.strength)

    def frame(self, setting: Setting, terms: Iterable[Term], by_use: bool = True) -> Frame:
        shapes: dict[tuple[str, int], Dimensions] = {}
        domains: dict[str, Domain] = {}
        roles: dict[str, str] = {}
        for symbol in dict.fromkeys(s for term in terms for s in term.find("sym")):
            name, arity = symbol.name, len(symbol.args)
            uses = self._uses_near(name, arity, setting) if by_use else []
            is_entry = (
                arity == 1
                and not name.endswith(SUPERSCRIPT)
                and symbol.args[0].op != "num"
                and (name, 0) in self.used
            )
            if uses and not is_entry:
                shapes[name, arity] = (None,) * min(uses, key=lambda u: abs(u[0].number - setting.number))[1]
            for trait in self._in_force(name, setting):
                own = trait.symbol
                exact = stem(own.name) == stem(name) and len(own.args) == arity
                if trait.dimensions is not None and (shape := _shape_for(trait, symbol)) is not None:
                    known = shapes.get((name, arity))
                    if not by_use and trait.strength < 2 and setting.number - trait.setting.number > 8:
                        shape = (None,) * len(shape)
                    if by_use or trait.setting.section == setting.section or trait.strength == 2:
                        shapes[name, arity] = (
                            known if known and len(known) == len(shape) and not any(shape) else shape
                        )
                if trait.domain and (
                    _applies(trait, setting) and (exact or trait.strength == 2 or not _is_label(own, symbol))
                ):
                    key = unindexed(name)
                    domains[key] = _narrowed(domains.get(key), trait.domain, trait.strength)
                if trait.role and stem(own.name) == stem(name):
                    roles[stem(name)] = trait.role
        random, constant, rows = (
            frozenset(n for n, r in roles.items() if r == role) for role in ("random", "constant", "row")
        )
        said = {
            "matrices": cues.MATRICES.search(setting.sentence),
            "discrete": cues.DISCRETE.search(setting.near),
        }
        options = frozenset(filter(said.get, said))
        return Frame(shapes, domains, random, constant, rows, options=options)

    def stated_size(self, term: Term, setting: Setting) -> tuple[Term, ...]:
        """The size that the page has just given a symbol, or its transpose."""
        if term.op == "transpose":
            return self.stated_size(term.args[0], setting)[::-1]
        for trait in reversed(self._in_force(term.name, setting)) if term.op == "sym" else ():
            there = trait.setting
            is_near = there.section == setting.section and setting.paragraph - there.paragraph <= 3
            if trait.symbol is term and trait.dimensions is not None:
                return tuple(filter(None, trait.dimensions)) if is_near or trait.strength == 2 else ()
        return ()

    def _uses_near(self, name: str, arity: int, setting: Setting) -> list[tuple[Setting, int]]:
        uses, reach = self.used.get((name, arity), []), 200 if is_capital(name) else 40
        ends = (setting.number - reach, setting.number + reach + 1)
        first, last = (bisect_left(uses, end, key=lambda use: use[0].number) for end in ends)
        place = setting.section, self.epoch(setting)
        return [use for use in uses[first:last] if (use[0].section, self.epoch(use[0])) == place]

    def mentions(self, name: str, setting: Setting) -> str:
        """What this section or the last has said of a symbol: the words beside each ⟦⟧, up to a formula."""
        found = self.sentences.get(unindexed(name), ())
        found = [s for s in found if s.paragraph <= setting.paragraph]
        latest = [s for s in found if s.section == found[-1].section and setting.section - s.section <= 1]
        return " | ".join(map(_clause, latest))


@lru_cache(maxsize=256)
def _clause(setting: Setting) -> str:
    before = re.split(r"⟧(?!,? (?:and )?(?:⟦|$))|;|\b(?:but|while|whereas)\b|\w and\b", setting.lead)[-1]
    after = re.sub(r"^(?:,? (?:and )?⟦\d+⟧)+", "", setting.tail)
    return f"{before} ⟦⟧ {re.split(r'⟦|;| and (?:the|an?) | (?:but|while|whereas) ', after)[0]}"


def _applies(trait: Trait, setting: Setting) -> bool:
    """A bound such as x > 0 is often for one case only, so it lasts for its section."""
    lasting = trait.strength == 2 or not trait.domain or trait.domain.kind != "interval"
    return lasting or trait.setting.section == setting.section


def _is_label(declared: Term, symbol: Term) -> bool:
    return (
        bool(declared.args)
        and all(index.op == "num" for index in declared.args)
        and declared.args != symbol.args
    )


def _shape_for(trait: Trait, symbol: Term) -> Dimensions | None:
    dimensions, own = trait.dimensions or (), trait.symbol
    extra = len(symbol.args) - len(own.args)
    if trait.strength == 2 and extra >= 0:
        return dimensions[extra:] if extra <= len(dimensions) and (own.name == symbol.name or extra) else None
    same = own.name == symbol.name or (stem(own.name) == stem(symbol.name) and "mathbf" in symbol.name)
    if any(index.op == "num" for index in own.args):  # each layer has its own sizes
        dimensions = (None,) * len(dimensions)
    return dimensions if same and extra == 0 else None


def _narrowed(known: Domain | None, new: Domain, strength: int) -> Domain:
    if known is None or (strength == 2 and new.kind != "interval"):
        return new
    if new.kind in ("real", "interval", "positive", "symmetric") and known.kind not in (
        "real",
        "interval",
        "positive",
        "unit",
    ):
        return known
    low, high = max(known.low, new.low), min(known.high, new.high)
    if strength == 2 and low >= high:  # a contradiction, which is reported where the assumption is taken in
        return known
    return (
        Domain("interval", low, high)
        if new.kind in ("interval", "real") and low < high and (low, high) != (-math.inf, math.inf)
        else new
    )


def number(term: Term) -> float | None:
    """The value of a plain number or fraction."""
    match term:
        case Term("num", _, digits):
            return float(digits)
        case Term("const", _, "infinity"):
            return math.inf
        case Term("neg", (inner,)) if (value := number(inner)) is not None:
            return -value
        case Term("div", (top, bottom)) if (a := number(top)) is not None and (b := number(bottom)):
            return a / b
    return None


def symbols_of(term: Term) -> list[Term]:
    members = term.args if term.op == "list" else (term,)
    members = tuple(m.args[0] if m.op in ("each", "call") else m for m in members)
    return [member for member in members if member.op == "sym"]


def declared_by(link: Link, strength: int = 1) -> Iterator[Trait]:
    left, right, sign, setting = link.left.term, link.right.term, link.sign.text, link.setting
    if sign == r"\in" and (subject := link.head.term if link.previous else left):
        dimensions, domain = _membership(spell(link.right.tokens), right)
        is_row = re.search(r"\^\{1\\times", spell(link.right.tokens)) and dimensions
        for symbol in symbols_of(subject) if subject.op != "call" or not dimensions else ():
            yield Trait(symbol, setting, dimensions, domain, "row" if is_row else "", strength)
    if left is None or right is None:
        return
    is_stated = strength == 2 or not setting.formula.display or link.word
    if (
        sign in ORDERINGS
        and is_stated
        and link.word not in (r"\implies", r"\iff", "\\\\")
        and not cues.CONCLUDES.search(setting.lead[-25:])
    ):
        lower, upper = (left, right) if sign in ("<", r"\le") else (right, left)
        for subject, bound, is_low in ((upper, number(lower), True), (lower, number(upper), False)):
            if bound is not None and subject.op != "call":
                domain = Domain("interval", low=bound) if is_low else Domain("interval", high=bound)
                domain = domain._replace(has_zero=bound == 0 and sign in (r"\le", r"\ge"))
                yield from (
                    Trait(symbol, setting, None, domain, "", strength) for symbol in symbols_of(subject)
                )
    elif sign == r"\succeq" and integer(right) == 0 and left.op == "sym":
        yield Trait(left, setting, (None, None), DOMAINS["psd"], strength=strength)
    elif sign == r"\sim":
        laws, parameters = standard.law_of(right)
        support = SUPPORTS.get(laws[0].support) or DOMAINS.get(laws[0].support) if laws else None
        is_vector = bool(laws) and laws[0].variance == "b" and _is_matrix(parameters[1])
        for symbol in symbols_of(link.head.term or left):
            domain = support if support is not DOMAINS["real"] else None
            yield Trait(symbol, setting, (None,) if is_vector else None, domain, "random", strength)
        for parameter, kind in zip(parameters, laws[0].domains.split() if laws else (), strict=False):
            if parameter.op == "sym" and kind not in ("real", "size"):
                is_spd = kind == "spd" or (is_vector and kind == "positive")
                yield Trait(
                    parameter, setting, (None, None) if is_spd else None, DOMAINS["spd" if is_spd else kind]
                )
    elif sign == "=" and left.op == "sym" and not link.previous and right.op in ("list", "set", "transpose"):
        members = (right.args[0] if right.op == "transpose" else right).args
        run = members[0] if len(members) == 1 and members[0].op == "each" else None
        if (
            run
            and run.args[0].op == "sym"
            and run.args[0].args
            and unindexed(run.args[0].name) == unindexed(left.name)
            and integer(run.args[2]) == 1
        ):
            yield Trait(left, setting, (run.args[3],))


SUPPORTS = {
    "0 .. 1": DOMAINS["binary"],
    "0 .. a": DOMAINS["count"],
    r"0 .. \infty": DOMAINS["count"],
    "0 -- 1": DOMAINS["unit"],
    standard.HALF_LINE: DOMAINS["positive"],
}


def _is_matrix(covariance: Term) -> bool:
    return "identity" in covariance.ops or any(map(is_capital, covariance.free))


def _membership(written: str, collection: Term | None) -> tuple[Dimensions | None, Domain | None]:
    """What `x \\in ...` says."""
    if collection is None:
        return None, None
    dimensions: Dimensions | None = None
    if collection.op == "pow":
        collection, exponent = collection.args
        dimensions = exponent.args if exponent.op == "mul" and r"\times" in written else (exponent,)
        dimensions = tuple(size for size in dimensions if size and integer(size) != 1)
    if re.fullmatch(r"\\\{\\pm ?1\\\}(\^.*)?", written):
        return dimensions, DOMAINS["sign"]
    if collection.op == "set" and collection.args and all(integer(m) is not None for m in collection.args):
        members = tuple(sorted({integer(member) or 0 for member in collection.args}))
        usual = (domain for domain in DOMAINS.values() if domain.members == members)
        return dimensions, next(usual, Domain("listed", members=members))
    if collection.op == "list" and len(collection.args) == 2:
        low, high = map(number, collection.args)
        return dimensions, Domain(
            "interval", low, high
        ) if low is not None and high is not None and low < high else None
    if collection.op == "sym" and letter(collection.name) == "R":
        return dimensions or (), DOMAINS[
            "positive" if re.search(r"\+\}?$|>|\\ge", collection.name) else "real"
        ]
    if collection.op == "sym" and "mathbb" in collection.name and letter(collection.name) in NUMBER_SETS:
        return dimensions, DOMAINS[NUMBER_SETS[letter(collection.name)]]
    return None, None


def stated_moments(setting: Setting, page: Page) -> Iterator[tuple[Term, Term | None, Term | None]]:
    """ "X has mean m and variance v", for the symbols that this formula names."""
    found: dict[str, Term | None] = {}
    for phrase in cues.MOMENT.finditer(setting.tail) if not setting.formula.display else ():
        between = re.sub(r"(mean|variance|expectation) ⟦\d+⟧", "", setting.tail[: phrase.start()])
        if "⟦" not in between and re.search(r"\b(with|has|have|of|having)\b", between):
            value = page.settings[int(phrase[4])].alone if phrase[4] else ZERO
            spread = phrase[3] in ("variance", "standard deviation")
            found["variance" if spread else "mean"] = (
                power(value, TWO) if value and phrase[3] == "standard deviation" else value
            )
    if any(found.values()) and setting.alone:
        yield from ((subject, found.get("mean"), found.get("variance")) for subject in setting.subjects)


def _described(setting: Setting, page: Page) -> Iterator[Trait]:
    if setting.formula.display:
        return
    if setting.alone and (within := WITHIN.match(setting.tail)):
        there = page.settings[int(within[1])]
        yield from (
            Trait(s, setting, *_membership(spell(there.tokens), there.alone))
            for s in symbols_of(setting.alone)
        )
    for found, outwards in ((BEFORE.search(setting.lead[-90:]), -1), (AFTER.match(setting.tail), 1)):
        if not found:
            continue
        phrase, whole = [], True
        for word in found[2].lower().replace(",", "").split()[::outwards]:
            if word in cues.PHRASE_BOUNDS and not (word == "and" and outwards == 1):
                whole = False
                break
            phrase.append(word)
        text = " ".join(phrase[::outwards])
        nouns = (
            []
            if re.search(r"\bnot?\b|necessarily", text)
            else [n for n in cues.NOUNS if n.pattern.search(cues.affirmed(text))]
        )
        if found.re is AFTER and all(is_capital(subject.name) for subject in setting.subjects):
            nouns = [noun for noun in cues.OF_MATRICES if noun.pattern.match(found[2])] + nouns
        rank = next((noun.rank for noun in nouns if noun.rank is not None), None)
        domain = next((DOMAINS[noun.domain] for noun in nouns if noun.domain), None)
        role = next((noun.role for noun in nouns if noun.role), "")
        dimensions: Dimensions | None = None if rank is None else (None,) * rank
        size = page.settings[int(found[1])].alone if found[1] and (whole or outwards == 1) else None
        if size and rank:
            sizes = size.args if size.op == "mul" else (size,)
            named = tuple(length for length in sizes if integer(length) != 1 and length is not BLANK)
            dimensions = named if len(named) == rank or len(sizes) == 2 else dimensions
        for subject in setting.subjects if nouns else ():
            yield Trait(subject, setting, dimensions, domain, role)
