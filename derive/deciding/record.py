"""What is known at one point of a page: its statements so far, and how each step fared."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from derive.deciding.assumptions import CONDITIONALLY, UNCORRELATED
from derive.deciding.memory import Memory
from derive.notation.tokens import spell
from derive.reading.page import Link, Page
from derive.reading.traits import Traits
from derive.terms.domains import Frame
from derive.terms.tree import Term, integer, letter
from derive.verdicts import Verdict
from derive.worlds.problem import LABEL_PAIRS


def _terms(page: Page) -> Iterator[Term]:
    yield from (side.term for link in page.links for side in (link.left, link.right) if side.term)
    yield from (setting.alone for setting in page.settings if setting.alone)


def _two_valued(page: Page) -> dict[str, set[Term]]:
    """The variables that the page sets to 0 and 1, or to -1 and 1, and to nothing else."""
    met: dict[str, set[Term]] = {}
    for term in _terms(page):
        for event in term.find("event"):
            if letter(event.args[0].name).lower() != event.name:
                met.setdefault(event.name, set()).add(event.args[0])
    return {name: found for name, found in met.items() if set(map(integer, found)) in LABEL_PAIRS}


@dataclass
class Record:
    page: Page
    traits: Traits
    seed: int
    memory: Memory = field(init=False)
    standing: Frame = field(init=False)  # what annotations have assumed
    verdicts: dict[Link, Verdict] = field(default_factory=dict)
    identities: set[Link] = field(default_factory=set)  # steps that hold with no premise
    consequences: set[Link] = field(default_factory=set)  # and rows of a chain that follow from definitions
    slipped: set[Link] = field(default_factory=set)  # steps that are refuted, or carry on from one that is
    carriers: set[Link] = field(default_factory=set)  # equations that only rearrange a refuted one
    used_early: set[Link] = field(default_factory=set)  # definitions that an earlier step has relied on

    def __post_init__(self) -> None:
        # "i.i.d." is often written over a tilde, and not in the prose.
        laws = (link.setting.formula.tokens for link in self.page.links if link.sign.text == r"\sim")
        self.has_iid_law = any(CONDITIONALLY.search(spell(tokens)) for tokens in laws)
        self.independent = self.has_iid_law or any(
            said.search(self.page.prose) for said in (CONDITIONALLY, UNCORRELATED)
        )
        self.options = frozenset(["independent laws"] if self.independent else [])
        self.binary = _two_valued(self.page)
        self.reset()

    @cached_property
    def maps(self) -> set[Term]:
        """Matrices that the page multiplies by their own transposes, as nobody does with a symmetric one."""
        products = (product.args for term in _terms(self.page) for product in term.find("mul"))
        return {
            f.args[0] for factors in products for f in factors if f.op == "transpose" and f.args[0] in factors
        }

    def reset(self) -> None:
        self.memory, self.standing = self.blank_memory(), Frame()

    def blank_memory(self) -> Memory:
        return Memory(self.page, self.independent, self.binary)

    def is_unsettled(self, link: Link | None) -> bool:
        return link is not None and self.verdicts.get(link) in (Verdict.OPEN, Verdict.REFUTED)

    def around(self, link: Link, before: int, after: int) -> list[Link]:
        """The other links that stand within so many places of this one."""
        links = self.page.links[max(link.number - before, 0) : link.number + after + 1]
        return [other for other in links if other is not link]

    def is_next(self, link: Link, earlier: Link) -> bool:
        """Whether no displayed formula stands between the two."""
        between = self.page.settings[earlier.setting.number + 1 : link.setting.number]
        return not any(setting.formula.display for setting in between)

    def next_in_chain(self, link: Link) -> Link | None:
        return next((other for other in self.around(link, 0, 4) if other.previous is link), None)
