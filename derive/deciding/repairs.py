"""Find the one small change under which a failing step holds."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from operator import itemgetter

from derive.deciding.claims import CHANCE, Claim, Trial, atoms, idle_derivatives, loners, oddity, strangers
from derive.deciding.compare import Result, agree
from derive.deciding.edits import Change, Site, Vocabulary, edits
from derive.deciding.trials import test
from derive.reading import standard
from derive.reading.rules import is_name
from derive.terms.tree import Term, add
from derive.worlds.forms import plain
from derive.worlds.values import UndefinedError
from derive.worlds.world import World

FULL_TESTS = 20  # changes that are given a whole test, for one trial
LARGEST_SIDE = 400
OFFERED_SYMBOLS = 16
COPIED = 6  # nodes of a part that both sides have, from which it was copied and not worked out
LIKELIEST = 12
RESCALING = ("sign", "number", "multiple", "exponent")
RESHAPING = ("symbol", "transpose", "order", "factor", "operator")
REVERSED = {"<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le"}


@dataclass
class Mend:
    change: Change
    side: int  # 0 for the left, 1 for the right, 2 for the sign
    original: Claim
    site: Site
    part: Term  # what stands at the site once it is changed

    @property
    def result(self) -> Term:
        return self.site.whole(self.part)

    @cached_property
    def claim(self) -> Claim:
        left, right = self.original.sides
        if self.side == 2:
            return replace(self.original, sign=REVERSED[self.original.sign])
        return self.original.restated(*((self.result, right) if self.side == 0 else (left, self.result)))


Judge = Callable[[Mend, Trial], bool]


def vocabulary(claim: Claim, world: World | None) -> Vocabulary:
    whole = Term("list", (*claim.sides, *claim.terms))
    symbols = [s for s in whole.find("sym") if "#" not in s.name]
    indices = [index for symbol in symbols for index in symbol.args if index.op == "sym" and not index.args]
    binders = list(whole.find("sum", "prod"))
    indices += [binder.args[1] for binder in binders if not binder.args[1].args]
    sizes = [binder.args[3] for binder in binders if binder.args[3].op == "sym"]
    sizes += [symbol for symbol in symbols if world and symbol.name in world.shapes.sizes]
    heads = {call.args[0] for call in whole.find("call")}
    subscripted = {index for symbol in symbols for index in symbol.args}
    values = {
        s.name + str(s.args if "num" in s.ops else len(s.args)): s
        for s in symbols
        if s not in heads and (s not in subscripted or s in sizes or s.name in "nNm")
    }
    return Vocabulary(
        tuple(values.values())[:OFFERED_SYMBOLS],
        tuple(dict.fromkeys(indices)),
        tuple(dict.fromkeys(sizes)),
        any(world.shapes.ranks.values()) if world else "transpose" in whole.ops,
        tuple(whole.find("event")),
        tuple(dict.fromkeys(index for symbol in symbols for index in symbol.args if index.op == "num")),
        whole.ops,
    )


def _lost(claim: Claim, world: World | None) -> tuple[Term, ...]:
    """The one number that the left side has and the right may have lost as a factor."""
    odd = strangers(claim)
    found = (s for s in claim.left.find("sym") if not s.args and atoms(s) <= odd and "#" not in s.name)
    return tuple(s for s in found if world and not world.shapes.layout(s)[1]) if len(odd) == 1 else ()


def changed_parts(before: Term, after: Term) -> Iterator[tuple[Term, Term, int, str]]:
    """From the side inwards, each part that holds the change: old, new, its place, its parent's kind."""
    place, parent = 0, ""
    while True:
        yield before, after, place, parent
        alike = (before.op, before.name, len(before.args)) == (after.op, after.name, len(after.args))
        differing = [k for k, (a, b) in enumerate(zip(before.args, after.args, strict=False)) if a is not b]
        if not alike or len(differing) != 1:
            return
        place += 1 + sum(arg.size for arg in before.args[: differing[0]])
        before, after, parent = before.args[differing[0]], after.args[differing[0]], before.op


def _likeness(site: Site, new: Term, other: set[Term], copied: int) -> int:
    """How much more like the other side a change makes this one. It lies within a copy of so many nodes."""
    gained, lost, outer = 0, copied, 0
    is_inner = new.op == site.term.op and new.args
    for before, after, *_ in changed_parts(site.term, new) if is_inner else [(site.term, new)]:
        gained, lost = gained or after.size * (after in other), lost or outer
        outer = before.size * (before in other)
    while new in other and site.parent:
        site, new = site.parent, site.parent_with(new)
        gained = new.size if new in other else gained
    return gained if gained > max(lost, 2) else -(lost >= COPIED)


def _copied(site: Site, other: set[Term]) -> int:
    """The size of the largest part around a site that the other side has too."""
    size = 0
    while site.parent and site.parent.term in other:
        site = site.parent
        size = site.term.size
    return size


def candidates(claim: Claim, world: World | None) -> list[Mend]:
    """The changes that could make a claim hold, likeliest first."""
    lone, strange, left = loners(claim), strangers(claim), claim.sides[0]
    if len(lone) > 2 or (lone & CHANCE and not claim.rules and is_name(left)):
        return []
    offered = vocabulary(claim, world)
    odd = {form for name in strange if "(" not in name for form in (name, name.split("_")[0])}
    odd = set() if claim.left.op == "derivative" else odd
    is_law = left.op == "call" and standard.laws_named(left.args[0], len(left.args) - 2)
    is_order = claim.sign in REVERSED  # nearly any change to one side can make an inequality true
    found = []
    for side in (1,) if is_order or (is_name(left) and not is_law) else (1, 0):
        offered = offered._replace(lost=_lost(claim, world) if side else ())
        written, other = claim.sides[side], {*claim.sides[1 - side].walk(), *claim.terms[1 - side].walk()}
        other |= set(claim.premise.walk()) if claim.premise else set()
        for change, site, part in edits(Site(written), offered) if written.size < LARGEST_SIDE else ():
            kind, old = change.kind, change.old
            if lone and not (change.moves_symbols and change.involves(lone)):
                continue
            if kind == "symbol" and odd and not change.involves(odd):
                continue
            if is_order and kind not in ("number", "exponent", "size"):
                continue
            # The right side is the one that was worked out, and the slightest change is the likeliest.
            likeness = _likeness(site, part, other, _copied(site, other))
            if (old is written and kind in ("sign", "multiple")) or (
                kind == "symbol" and atoms(old) <= strange
            ):
                likeness = max(likeness, 1)
            rank = (-likeness, not change.is_telling, -side, abs(part.size - site.term.size), kind != "order")
            found.append((rank, Mend(change, side, claim, site, part)))
    return [mend for _, mend in sorted(found, key=itemgetter(0))]


def _fits(mend: Mend, world: World) -> bool:
    """Whether the sides agree in a world in which they once differed. Most of its values are still known."""
    world.work = 0
    sides = list(mend.original.terms[:2])
    sides[mend.side] = mend.original.under_rules(mend.result)
    try:
        left, right = map(world.value, plain(*sides))
        return bool(agree(left, right, world))
    except UndefinedError:
        return False


def _keeps_ranks(mend: Mend, world: World) -> bool:
    """A symbol that only one side has may have been given its rank by the slip."""
    old, new, ranks = mend.change.old, mend.change.new, world.shapes.ranks
    if (
        mend.change.kind != "symbol"
        or not new
        or strangers(mend.original).isdisjoint(atoms(old) | atoms(new))
    ):
        return True
    return ranks.get((old.name, len(old.args)), 0) == ranks.get((new.name, len(new.args)), 0)


def _holding(trial: Trial, tried: Iterable[Mend], would_convince: Judge) -> Iterator[Mend]:
    claim, world = trial.claim, trial.outcome.world
    is_exact = claim.sign == "=" and not trial.outcome.note and "order" not in claim.ops
    can_screen = is_exact and trial.outcome.result is Result.FAILS
    can_screen &= claim.restated(*claim.sides).terms == claim.terms
    tests = 0
    for mend in tried:
        change = mend.change
        claim.purse.left -= 15
        if claim.purse.left < 0 or tests == FULL_TESTS:
            return
        if can_screen and world and _keeps_ranks(mend, world) and not _fits(mend, world):
            continue
        if loners(mend.claim) or any(map(idle_derivatives, mend.claim.terms[:2])):
            continue
        if would_convince(mend, trial):
            tests += 1
            outcome = test(mend.claim).outcome
            # Making both sides vanish is too easy, unless one did already and terms cancel in the other.
            cancels = change.kind == "function" or (change.kind == "sign" and trial.outcome.vanishes)
            if outcome.holds and (
                not outcome.vanishes or cancels or claim.premise or "indicator" in claim.ops
            ):
                yield mend


def _from_the_point(claim: Claim) -> Iterator[Mend]:
    """An expansion starts with the value at its point."""
    left, right = claim.sides
    small = frozenset(name for error in right.find("order") for name in error.free)
    if right.op == "add" and right.args[0].free.isdisjoint(small) and not left.free.isdisjoint(small):
        start = _without_vanishing(left, small)
        yield Mend(Change("start", right.args[0], start), 1, claim, Site(right.args[0], Site(right)), start)


def _without_vanishing(term: Term, small: frozenset[str]) -> Term:
    if term.op != "add":
        return term.map(lambda part: _without_vanishing(part, small))
    return add(*(part for part in term.args if part.free.isdisjoint(small)))


def _offered(trial: Trial) -> list[Mend]:
    claim = trial.claim
    found = candidates(claim, trial.outcome.world)
    if claim.sign in REVERSED:
        return [
            Mend(Change("direction", claim.left, claim.left), 2, claim, Site(claim.left), claim.left),
            *found,
        ]
    if "order" in claim.ops:
        found = [*_from_the_point(claim), *(mend for mend in found if mend.change.kind in RESCALING)]
    if trial.outcome.result is Result.CLASH:
        return [mend for mend in found if mend.change.kind in RESHAPING]
    return [mend for mend in found if claim.sign != r"\approx" or mend.change.kind in RESCALING]


def masked_slip(passed: Trial, failures: list[Trial]) -> Mend | None:
    """The coefficient that an expansion would need, had the page not made that term zero."""
    sides = passed.claim.sides
    if not passed.claim.origins or passed.claim.sign != "=" or sides[1].op != "add" or not sides[1].args[2:]:
        return None
    bare = next((trial for trial in failures if trial.claim.terms == sides), None)
    if bare is None or not bare.outcome.is_firm or oddity(bare.claim):
        return None
    offered = (mend for mend in _offered(bare) if mend.side == 1 and mend.change.kind == "multiple")
    return next(_holding(bare, (m for m in offered if m.change.old in sides[1].args), lambda *_: True), None)


def mends(trials: list[Trial], would_convince: Judge) -> Iterator[tuple[Trial, Mend]]:
    """The mends of the first trial that has any. Each has its likeliest tried before any has all."""
    offers: list[list[Mend]] = []
    for is_thorough in (False, True):
        for at, trial in enumerate(trials):
            if trial.claim.purse.left < 0 or (is_thorough and at and oddity(trial.claim)):
                continue
            offers += [] if is_thorough else [_offered(trial)]
            first, rest = offers[at][:LIKELIEST], offers[at][LIKELIEST:]
            found = _holding(trial, rest if is_thorough else first, would_convince)
            if mend := next(found, None):
                later = _holding(trial, [] if is_thorough else rest, would_convince)
                yield from ((trial, each) for each in chain([mend], found, later))
                return
