"""When a step that does not follow is called wrong.

A mismatch alone is no error: the step may be a condition, or rest on something unsaid. It is refuted
only if it has no excuse, and there is evidence of a slip. The kinds of evidence are in `KINDS`.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from derive.deciding.claims import Trial, atoms, strangers
from derive.deciding.compare import Result
from derive.deciding.memory import is_value
from derive.deciding.repairs import Mend, mends
from derive.deciding.roles import is_supposed, is_update
from derive.deciding.search import Search
from derive.deciding.support import FEW_TRIALS, Support
from derive.notation.vocabulary import ORDERINGS
from derive.reading import cues
from derive.reading.page import Link
from derive.reading.rules import is_name, key
from derive.terms.tree import CONSTANT, ZERO, Term, family, letter
from derive.worlds import values

# Estimates, means and named quantities obey equations that a page need not write down.
DECORATED = re.compile(r"hat|bar|tilde|\*|mathrm|'|\(\)$")
MOST_STRANGERS = 3


@dataclass(frozen=True)
class Evidence:
    trial: Trial
    mend: Mend | None = None
    unique: bool = False
    remark: str = ""


def is_excused(link: Link) -> bool:
    if link.mark == "claim":
        return False
    setting = link.setting
    is_bounded = any(side.term and "order" in side.term.ops for side in (link.left, link.right))
    inexact = link.sign.text == "=" and cues.APPROXIMATES.search(setting.sentence) and not is_bounded
    return bool(
        link.cut_short
        or link.is_condition
        or is_update(link)
        or inexact
        or cues.DISOWNS.search(setting.remarks)
    )


def against(support: Support) -> Evidence | None:
    if is_excused(support.link) or support.gave_up:
        return None
    failures = [trial for trial in support.search.nearest(8) if _is_admissible(trial, support)]
    if not failures or _was_left_undecided(failures[0], support):
        return None
    for kind in KINDS:
        support.allow(0.4)
        if found := kind(failures, support):
            is_telling = bool(found.mend and found.mend.change.is_telling)
            return None if support.find_excuse(only_usual=is_telling) else found
    return None


def _was_left_undecided(nearest: Trial, support: Support) -> bool:
    """Whether a fuller account of the step than this one could not be evaluated, and so may hold."""
    claim = nearest.claim
    undecided = (
        t.claim
        for t in support.search.failures
        if t.outcome.result is Result.UNDEFINED and not t.claim.is_guess
    )
    return any(
        not c.premise and len(c.rules) > len(claim.rules) and len(strangers(c)) < len(strangers(claim))
        for c in undecided
    )


def _is_admissible(trial: Trial, support: Support) -> bool:
    """A guess or an unusual reading can save a step but not condemn one, and a slip is reported once."""
    claim, link, record = trial.claim, support.link, support.record
    if claim.is_guess or any(rule.tentative for rule in claim.rules):
        return False
    others = [origin for origin in claim.origins if origin.head is not link.head]
    if any(o in record.slipped or (record.is_unsettled(o) and o is not claim.source) for o in others):
        return False
    ops = claim.left.ops | claim.right.ops
    if claim.sign not in ORDERINGS:
        return True
    own = atoms(claim.left) | atoms(claim.right)
    orderings = (
        o for o in support.record.around(link, 30, 4) if o.sign.text in ORDERINGS and o.head is not link.head
    )
    cases = (
        o
        for o in orderings
        if o is not claim.source
        and o not in support.record.identities
        and o.setting.paragraph != link.setting.paragraph
    )
    has_cases = link.mark != "claim" and any(
        atoms(side.term) & own for o in cases for side in (o.left, o.right) if side.term
    )
    return ops.isdisjoint({"call", "prob", "limit"}) and _is_asserted(link) and not has_cases


def _is_asserted(link: Link) -> bool:
    size = sum(side.term.size for side in (link.left, link.right) if side.term)
    return link.mark == "claim" or (size > 5 and bool(link.previous or link.setting.formula.display))


def _divergence(failures: list[Trial], _: Support) -> Evidence | None:
    """An integral that diverges is given a value, or appears from nowhere."""
    trial = failures[0]
    left, right = (list(side.find("integral")) for side in trial.claim.terms[:2])
    variables = {integral.args[1].name for integral in left + right}
    is_indefinite = any(not variables.isdisjoint(side.free) for side in trial.claim.terms[:2])
    is_infinite = "infinity" in (side.name for side in trial.claim.sides)
    is_hidden = any(
        part.args[0].op == "sym" or not part.args[0].ops.isdisjoint({"prob", "expect"})
        for part in left + right
    )
    diverges = trial.outcome.result is Result.DIVERGES and len(left) != len(right)
    return (
        Evidence(trial)
        if diverges and not (is_indefinite or is_infinite or is_hidden or trial.claim.rules)
        else None
    )


def _arithmetic(failures: list[Trial], _: Support) -> Evidence | None:
    """Both sides are numbers."""
    trial = failures[0]
    left, right = trial.claim.sides
    is_closed = (
        is_value(left)
        and is_value(right)
        and left.size + right.size > 2
        and CONSTANT not in (*left.walk(), *right.walk())
    )
    return Evidence(trial) if is_closed and trial.outcome.is_firm else None


def _one_slip(failures: list[Trial], support: Support) -> Evidence | None:
    """One small change makes the step hold."""
    left, right = support.claim.sides
    # An equation to be solved is seldom one slip from an identity, unless it is very short.
    supposed = is_supposed(support.link) and not failures[0].claim.premise
    if supposed and (
        support.claim.sign != "=" or (left.size + right.size < 14 and left.op not in ("integral", "limit"))
    ):
        return None
    most = min(
        len(strangers(failures[0].claim)) + 1, MOST_STRANGERS + 2 * ("prob" in failures[0].claim.left.ops)
    )
    near = [trial for trial in failures if len(strangers(trial.claim)) <= most][:2]
    for trial in (
        near + [t for t in support.under_stated if near and t.claim.terms == near[0].claim.terms][:2]
    ):
        if _is_restatement(trial, support.link):
            found = (mend for mend in islice(mends(trial), 8) if _is_convincing(mend, trial, support))
            found = (
                mend for mend in found if not supposed or (mend.change.is_telling and not trial.claim.origins)
            )
            if mend := next(found, None):
                return Evidence(trial, mend, _is_the_repair(mend, found, support))
    return None


def _is_the_repair(mend: Mend, others: Iterator[Mend], support: Support) -> bool:
    """Whether it is certain which side is wrong. All repairs of one side give it the same value."""
    link = support.link
    if not (mend.change.is_telling and mend.side == 1 and link.sign.text == "="):
        return False
    is_anchored = link.previous is not None and not support.record.is_unsettled(link.previous)
    return is_anchored or all(other.side == 1 or other.change.old is support.claim.left for other in others)


def _is_restatement(trial: Trial, link: Link) -> bool:
    """Whether an equation for a name is meant to agree with what is known of it, and not to replace that."""
    claim = trial.claim
    left, right = claim.sides
    if (
        link.previous
        or not is_name(left)
        or link.mark == "claim"
        or link.setting.theorem
        or not claim.origins
    ):
        return left.size + right.size > 4 or bool(claim.premise and link.setting.formula.display)
    derived = (
        cues.CONCLUDES.search(link.setting.lead)
        or claim.premise
        or not link.opens_formula
        or all(o.sign.text == r"\sim" for o in claim.origins)
    )
    return bool(derived and not cues.REBINDS.search(link.setting.lead) and right.size > 2)


def _is_convincing(mend: Mend, trial: Trial, support: Support) -> bool:
    link, claim, change = support.link, trial.claim, mend.change
    outcome, (left, right) = mend.trial.outcome, mend.trial.claim.sides
    vanishes = (
        outcome.left is not None and values.is_finite(outcome.left) and values.largest(outcome.left) < 1e-20
    )
    if (
        is_name(claim.sides[0])
        and is_value(claim.sides[1])
        and all(o.setting is link.setting for o in claim.origins)
    ):
        return False
    if (vanishes and not claim.premise and "indicator" not in claim.left.ops) or (
        left is right and (left.size < 5 or not link.previous)
    ):
        return False
    if change.kind in ("multiple", "sign") and change.old in claim.sides and _is_set_to_zero(link, support):
        return False
    if (
        "prob" in claim.left.ops | claim.right.ops
        and any(o.sign.text != r"\sim" for o in claim.origins)
        and change.kind in ("index", "limit", "symbol", "function")
    ):
        return False
    if mend.side == 0 and (support.record.is_unsettled(link.previous) or (is_name(left) and left.size <= 3)):
        return False
    # `f(x) = 1` constrains x, unless it is the number that is off.
    if (
        is_value(claim.sides[1])
        and claim.sign == "="
        and mend.side == 0
        and not (claim.premise or link.previous)
    ):
        return change.kind != "term" and all(part.op == "integral" for part in claim.sides[:1])
    if claim.sign in ORDERINGS and (claim.rules or claim.premise) and change.kind != "direction":
        return False
    if is_name(claim.sides[0]) and claim.rules and not claim.origins and not link.previous:
        return _misdefines(mend, trial)
    if not (claim.left.ops | claim.right.ops).isdisjoint({"list", "row"}) and change.kind == "transpose":
        return False  # a list does not say whether it lies or stands
    if change.is_telling or (change.kind in ("transpose", "order", "size") and claim.sign == "="):
        return True
    is_stray = (
        change.kind == "symbol" and change.new is not None and _is_stray(change.old, change.new, support)
    )
    # A long identity is not restored by chance: the one symbol that only this side has is a slip.
    is_long = (
        mend.side == 1 and right.size > 30 and len(strangers(claim)) == 1 and not strangers(mend.trial.claim)
    )
    is_stray |= (
        change.kind == "symbol"
        and is_long
        and bool(change.old.args)
        and change.new is not None
        and letter(change.old.name) != letter(change.new.name)
    )
    return is_stray or _stands_alone(trial, support)


def _is_set_to_zero(link: Link, support: Support) -> bool:
    """Any multiple of what is zero is equal to it."""
    chain = (other for other in support.record.around(link, 8, 8) if other.head is link.head)
    return any(ZERO in (other.left.term, other.right.term) for other in chain)


def _misdefines(mend: Mend, trial: Trial) -> bool:
    """A standard function defined one slip away from its standard meaning."""
    is_fixed = all(rule.fixed for rule in trial.claim.rules)
    return (
        mend.side == 1
        and is_fixed
        and (mend.change.is_telling or mend.change.kind == "symbol")
        and mend.change.kind != "term"
    )


def _is_stray(old: Term, new: Term, support: Support) -> bool:
    """A symbol that both sides have in other places, or that the page has never used."""
    link, sides = support.link, support.claim.sides
    if letter(old.name) == letter(new.name) and old.name != new.name:
        return False
    if old.name == new.name or all(
        any(s.name == old.name and len(s.args) == len(old.args) for s in side.find("sym")) for side in sides
    ):
        return True
    earlier = (other for other in support.record.around(link, 200, 0) if other.head is not link.head)
    terms = (
        side.term for other in earlier if other.setting.theorem == 0 for side in (other.left, other.right)
    )
    used = any(
        s.name == old.name and len(s.args) == len(old.args)
        for t in terms
        if t and old.name in t.free
        for s in t.find("sym")
    )
    return (
        not used
        and not (old.args and not new.args)
        and (bool(old.args) or not support.record.traits.mentions(old.name, link.setting))
    )


def _odd_row(failures: list[Trial], support: Support) -> Evidence | None:
    """The rows above and below agree with each other, and not with this one."""
    link = support.link
    below = support.record.next_in_chain(link)
    trial = next(
        (
            t
            for t in failures
            if t.outcome.is_firm
            and not t.claim.premise
            and len(strangers(t.claim)) <= 1
            and not support.search.can_unfold(t.claim)
        ),
        None,
    )
    if not (trial and below and below.right.term and link.sign.text == below.sign.text == "="):
        return None
    left, right = trial.claim.sides
    if (
        right.size < 4
        or below.right.term is left
        or not atoms(right) <= atoms(trial.claim.left) | atoms(left) | atoms(below.right.term)
    ):
        return None
    if below.right.term is ZERO:
        return None
    skipping = replace(support.claim, right=below.right.term)
    if not Search(support.memory, link, support.search.ahead).explore(skipping, FEW_TRIALS):
        return None
    return Evidence(trial, remark="the rows above and below agree with each other, and not with this one")


def _rewritten_terms(failures: list[Trial], support: Support) -> Evidence | None:
    """A row that rewrites the one above term by term, in the same symbols, leaves nothing to assume."""
    link = support.link
    left, right = support.claim.sides
    if not (
        link.previous
        and left.op == right.op == "add"
        and len(left.args) == len(right.args)
        and link.sign.text == "="
    ):
        return None
    alike = all(atoms(a) == atoms(b) for a, b in zip(left.args, right.args, strict=True))
    is_plain = (left.ops | right.ops).isdisjoint(
        {"call", "prob", "expect", "under", "derivative", "variance", "covariance", "transpose"}
    )
    trial = next((t for t in failures if t.outcome.is_firm and not t.claim.premise), None)
    return (
        Evidence(trial)
        if trial and alike and is_plain and not support.record.is_unsettled(link.previous)
        else None
    )


def _nothing_unsaid(failures: list[Trial], support: Support) -> Evidence | None:
    """Nothing on the page, used or not, could still make the step hold."""
    return next((Evidence(trial) for trial in failures[:4] if _stands_alone(trial, support)), None)


def _stands_alone(trial: Trial, support: Support) -> bool:
    link, claim, world = support.link, trial.claim, trial.outcome.world
    if (
        not (trial.outcome.is_firm and world)
        or claim.premise
        or claim.sign == r"\approx"
        or is_supposed(link)
    ):
        return False
    own = atoms(claim.left) | atoms(claim.right)
    if "prob" in claim.left.ops | claim.right.ops and (
        claim.origins or "cases" in claim.left.ops | claim.right.ops
    ):
        return False
    if link.mark == "claim":
        return not any(name.endswith("()") for name in own) and not support.memory.constraints
    left, right = claim.sides
    is_derived_law = left.op == "prob" and "prob" in right.ops and not claim.rules
    if not link.setting.formula.display or (not link.previous and is_name(left) and not is_derived_law):
        return False
    if claim.sign == "=" and own and not (atoms(left) and atoms(right)):
        return False
    sizes = {family(name) for name in world.shapes.sizes}
    new = {name for name in atoms(claim.right) - atoms(claim.left) - sizes if "|" not in name}
    if new or len({name for name in strangers(claim) - sizes if "|" not in name}) > 1:
        return False
    if any(DECORATED.search(name) and not ("hat" in name and "expect" in claim.left.ops) for name in own):
        return False
    used = {origin.head for origin in claim.origins} | {link.head}
    nearby = support.record.around(link, 60, 8)
    return not any(_bears_on(other, own, support) for other in nearby if other.head not in used)


def _bears_on(other: Link, own: frozenset[str], support: Support) -> bool:
    """Whether another relation might be about these unknowns, and so a premise that went unused."""
    left, right = other.left.term, other.right.term
    if other.sign.text in (r"\in", r"\to") or other in support.record.identities:
        return False
    if left is None or right is None:
        return True
    names = {name.removesuffix("()") for name in own}
    defines_another = left.op in ("sym", "call") and key(left) not in names and other.sign.text != r"\sim"
    is_bound = (
        other.sign.text in ORDERINGS and min(left.size, right.size) <= 3 and not other.setting.formula.display
    )
    shares = (atoms(left) | atoms(right)) & own or ("prob" in left.ops and any("|" in name for name in own))
    return bool(shares) and not defines_another and not is_bound


KINDS: tuple[Callable[[list[Trial], Support], Evidence | None], ...] = (
    _divergence,
    _arithmetic,
    _one_slip,
    _odd_row,
    _rewritten_terms,
    _nothing_unsaid,
)
