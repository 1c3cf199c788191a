"""When a step that does not follow is called wrong.

A mismatch alone is no error: the step may be a condition, or rest on something unsaid. It is refuted
only if it has no excuse, and there is evidence of one of the `KINDS`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from derive.deciding.approximations import STARTS_RIGHT
from derive.deciding.claims import Claim, Trial, atoms, oddity, strangers
from derive.deciding.compare import Result
from derive.deciding.densities import unnormalised
from derive.deciding.memory import is_value
from derive.deciding.repairs import Mend, mends
from derive.deciding.roles import is_supposed, is_update
from derive.deciding.search import Search
from derive.deciding.slips import is_convincing
from derive.deciding.support import FEW_TRIALS, Support
from derive.deciding.unsaid import COMPUTED, stands_alone
from derive.notation.tokens import spell
from derive.notation.vocabulary import ORDERINGS
from derive.reading import cues
from derive.reading.page import Link, Page
from derive.reading.rules import is_name
from derive.terms.tree import CONSTANT, ZERO

SHORT_EQUATION = 14  # nodes; a longer one that is meant to be solved is seldom one slip from an identity
OPAQUE = frozenset({"call", "prob", "expect", "under", "derivative", "variance", "covariance", "transpose"})


@dataclass(frozen=True)
class Evidence:
    trial: Trial
    mend: Mend | None = None
    unique: bool = False
    remark: str = ""


def is_excused(link: Link) -> bool:
    """Whether the page does not assert the step as it was read."""
    if link.mark == "claim":
        return False
    setting = link.setting
    has_error_term = any(side.term and "order" in side.term.ops for side in (link.left, link.right))
    is_loose = link.sign.text == "=" and not has_error_term and cues.APPROXIMATES.search(setting.sentence)
    is_disowned = cues.DISOWNS.search(setting.remarks)
    is_vague = CONSTANT in (link.left.term, link.right.term)  # it does not say constant in what
    is_unasserted = link.cut_short or link.is_condition or is_update(link) or is_disowned
    return bool(is_unasserted or is_loose or is_vague or cues.IMPLIED_SUMS.search(setting.near))


def against(support: Support) -> Evidence | None:
    if is_excused(support.link) or support.rescuer.gave_up:
        return None
    failures = [trial for trial in support.search.nearest(8) if _is_admissible(trial.claim, support)]
    if not any(trial.outcome.is_firm and not strangers(trial.claim) for trial in failures):
        failures[1:1] = [trial for trial in support.from_start if _is_admissible(trial.claim, support)][:1]
    kinds = KINDS if failures and not _was_left_undecided(failures[0].claim, support) else ()
    for kind in (*kinds, _slip_in_any_case, _wrong_mass):
        support.allow(0.4)
        if found := kind(failures, support):
            is_telling = bool(
                found.mend and (found.mend.change.is_telling or found.mend.change.kind == "size")
            )
            return None if support.find_excuse(is_telling, found.trial) else found
    return None


def _was_left_undecided(nearest: Claim, support: Support) -> bool:
    """Whether a fuller account of the step than this one could not be evaluated, and so may hold."""
    for trial in support.search.failures:
        claim = trial.claim
        is_fuller = len(claim.rules) > len(nearest.rules) and oddity(claim) < oddity(nearest)
        if is_fuller and trial.outcome.result is Result.UNDEFINED and not (claim.is_guess or claim.premise):
            return True
    return False


def _is_admissible(claim: Claim, support: Support) -> bool:
    """A guess or an unusual reading can save a step but not condemn one, and a slip is reported once."""
    return not _guesses_dependence(claim, support) and _is_fair(claim, support)


def _guesses_dependence(claim: Claim, support: Support) -> bool:
    is_hidden = "derivative" in claim.ops and support.search.exposed(claim) is not claim
    return is_hidden or any(rule.tentative for rule in claim.rules)


def _is_fair(claim: Claim, support: Support) -> bool:
    link, record = support.link, support.record
    if claim.is_guess and not claim.shown:
        return False
    others = [origin for origin in claim.origins if origin.head is not link.head]
    # A line that was left open may be the wrong one, but it is the page's last word on its subject.
    named = (rule.pattern for rule in claim.rules if is_name(rule.pattern))
    trusted = [claim.source, *(rule.origin for name in named for rule in support.memory.about(name)[:1])]
    is_doubtful = any(o in record.slipped or (record.is_unsettled(o) and o not in trusted) for o in others)
    if is_doubtful and link.mark != "claim":
        return False
    if any(_in_other_case(o, link, record.page) or _is_a_model(o, claim) for o in others):
        return False
    if claim.sign not in ORDERINGS or link.mark == "claim":
        return claim.sign not in ORDERINGS or claim.ops.isdisjoint({"call", "prob"})
    is_asserted = sum(side.size for side in claim.sides) > 5 and (
        link.previous or link.setting.formula.display
    )
    return (
        bool(is_asserted)
        and all(term.ops.isdisjoint({"call", "prob", "limit"}) for term in claim.terms)
        and not _has_cases(claim, support)
    )


def _in_other_case(origin: Link, link: Link, page: Page) -> bool:
    """What was said "if a > 0" says nothing against what is said "if a < 0"."""
    theirs, own = (
        [spell(page.settings[int(number)].tokens) for number in cues.CASE.findall(each.setting.lead)[-1:]]
        for each in (origin, link)
    )
    return bool(theirs and own) and theirs != own


def _is_a_model(origin: Link, claim: Claim) -> bool:
    """`y = Xb + e, e ~ N` says how data arise. A derivative by b still holds the data fixed."""
    has_noise = origin.sign.text == "=" and any(token.text == r"\sim" for token in origin.setting.tokens)
    return has_noise and any("derivative" in side.ops for side in claim.sides)


def _has_cases(claim: Claim, support: Support) -> bool:
    """Whether other paragraphs bound these symbols, so that the step may be meant for one case only."""
    link, record, own = support.link, support.record, atoms(claim.left) | atoms(claim.right)
    for other in record.around(link, 30, 4):
        is_bound = (
            other.sign.text in ORDERINGS and other is not claim.source and other not in record.identities
        )
        shares = any(atoms(side.term) & own for side in (other.left, other.right) if side.term)
        if is_bound and shares and other.setting.paragraph != link.setting.paragraph:
            return True
    return False


def _divergence(failures: list[Trial], _: Support) -> Evidence | None:
    """An integral that diverges is given a value, or appears from nowhere."""
    trial, claim = failures[0], failures[0].claim
    left, right = (list(side.find("integral")) for side in claim.terms[:2])
    if trial.outcome.result is not Result.DIVERGES or len(left) == len(right) or claim.rules:
        return None
    is_indefinite = any(part.args[1].name in claim.left.free | claim.right.free for part in left + right)
    is_infinite = "infinity" in (side.name for side in claim.sides)
    is_hidden = any(part.args[0].op == "sym" or part.ops & {"prob", "expect"} for part in left + right)
    return None if is_indefinite or is_infinite or is_hidden else Evidence(trial)


def _arithmetic(failures: list[Trial], _: Support) -> Evidence | None:
    """Both sides are numbers."""
    trial = failures[0]
    sides = trial.claim.sides
    is_closed = all(is_value(side) and CONSTANT not in side.walk() for side in sides)
    return (
        Evidence(trial) if is_closed and sides[0].size + sides[1].size > 2 and trial.outcome.is_firm else None
    )


def _one_slip(failures: list[Trial], support: Support) -> Evidence | None:
    """One small change makes the step hold."""
    nearest, (left, right) = failures[0].claim, support.claim.sides
    is_worked_out = left.op in COMPUTED and right.size > 8
    supposed = is_supposed(support.link) and not (nearest.premise or is_worked_out)
    is_short = left.size + right.size < SHORT_EQUATION and left.op not in COMPUTED
    if supposed and (is_short or nearest.sign != "="):
        return None
    near = [trial for trial in failures if _is_mendable(trial.claim)]
    near = [trial for at, trial in enumerate(near) if not at or oddity(trial.claim) <= (at == 1)]
    near = [trial for trial in near if trial.outcome.result is Result.FAILS] or near[:1]
    assumed = [t for t in support.rescuer.failures if near and t.claim.terms == near[0].claim.terms]
    trials = [
        trial
        for trial in (*near[:2], *assumed[:2], *near[2:4])
        if _is_restatement(trial.claim, support.link) and not (supposed and trial.claim.origins)
    ]

    def would_convince(mend: Mend, trial: Trial) -> bool:
        return (mend.change.is_telling or not supposed) and is_convincing(mend, trial, support)

    support.allow(1 if any(t.outcome.is_firm and not strangers(t.claim) for t in trials) else 0.5)
    found = mends(trials, would_convince)
    if (first := next(found, None)) is None:
        return None
    trial, others = first[0], (mend for _, mend in found)
    mend = next((each for each in chain(first[1:], others) if each.change.is_telling), first[1])
    return Evidence(trial, mend, _is_the_repair(mend, others, support))


def _is_mendable(claim: Claim) -> bool:
    """One change brings in one unknown at most, and takes out one."""
    is_plain = claim.sign == "=" and not claim.premise
    return oddity(claim) <= (2 if is_plain else 1 if claim.sign != "=" else 0)


def _is_restatement(claim: Claim, link: Link) -> bool:
    """Whether an equation for a name is meant to agree with what is known of it, and not to replace that."""
    left, right = claim.sides
    # H(1/2), m_{t+1} and an entry of a known matrix are instances, and no new definitions.
    is_instance = (
        all(map(is_value, left.args[1:])) if left.op == "call" else left.op == "sym" and "add" in left.ops
    )
    is_instance |= any(rule.loose and rule.pattern.op == "sym" for rule in claim.rules[:1]) and bool(
        left.args
    )
    may_define = is_name(left) and not (link.previous or link.mark or link.setting.theorem or is_instance)
    if not (may_define and claim.origins):
        is_short = left.size + right.size <= 4 and not link.setting.theorem
        return not is_short or bool(claim.premise and link.setting.formula.display)
    lead = link.setting.lead
    follows_law = all(origin.sign.text == r"\sim" for origin in claim.origins)
    is_derived = cues.CONCLUDES.search(lead) or claim.premise or follows_law or not link.opens_formula
    return bool(is_derived and not cues.REBINDS.search(lead) and right.size > 2)


def _is_the_repair(mend: Mend, others: Iterator[Mend], support: Support) -> bool:
    """Whether it is certain which side is wrong. All repairs of one side give it the same value."""
    link = support.link
    if not (mend.change.is_telling and mend.side == 1 and link.sign.text == "="):
        return False
    is_anchored = link.previous is not None and not support.record.is_unsettled(link.previous)
    return is_anchored or all(other.side == 1 or other.change.old is support.claim.left for other in others)


def _odd_row(failures: list[Trial], support: Support) -> Evidence | None:
    """The rows above and below agree with each other, and not with this one."""
    link, search, (left, right) = support.link, support.search, support.claim.sides
    following = support.record.next_in_chain(link)
    below = following.right.term if following and link.sign.text == following.sign.text == "=" else None
    if below in (None, ZERO, left) or below is None or right.size < 4 or "indicator" in right.ops:
        return None
    firm = (t for t in failures if t.outcome.is_firm and not t.claim.premise and len(strangers(t.claim)) <= 1)
    trial = next((trial for trial in firm if not search.can_unfold(trial.claim)), None)
    if trial is None or not atoms(right) <= atoms(trial.claim.left) | atoms(left) | atoms(below):
        return None
    if not Search(support.memory, link, search.ahead).explore(
        replace(support.claim, right=below), FEW_TRIALS
    ):
        return None
    return Evidence(trial, remark="the rows above and below agree with each other, and not with this one")


def _rewritten_terms(failures: list[Trial], support: Support) -> Evidence | None:
    """A row that rewrites the one above term by term, in the same symbols, leaves nothing to assume."""
    link, claim = support.link, support.claim
    left, right = claim.sides
    if not link.previous or support.record.is_unsettled(link.previous) or link.sign.text != "=":
        return None
    alike = left.op == right.op == "add" and list(map(atoms, left.args)) == list(map(atoms, right.args))
    trial = next((trial for trial in failures if trial.outcome.is_firm and not trial.claim.premise), None)
    return Evidence(trial) if trial and alike and claim.ops.isdisjoint(OPAQUE) else None


def _nothing_unsaid(failures: list[Trial], support: Support) -> Evidence | None:
    return next((Evidence(trial) for trial in failures[:6] if stands_alone(trial, support)), None)


def _against_its_proof(failures: list[Trial], support: Support) -> Evidence | None:
    """A theorem gives its subject one value, and the last line of its proof another."""
    link, record = support.link, support.record
    end = record.page.proof_ends.get(link.setting.theorem, 0)
    shown = [o for o in record.around(link, 0, 400) if o.setting.formula.display and o.setting.offset <= end]
    if not shown or link.previous or link.sign.text != "=" or record.next_in_chain(link):
        return None
    for trial in failures:
        claim = trial.claim
        is_direct = claim.origins == shown[-1:] and claim.left is shown[-1].right.term
        if is_direct and trial.outcome.is_firm and not strangers(claim) and "prob" not in claim.ops:
            return Evidence(trial, remark=f"its proof ends in another value, on {shown[-1].place}")
    return None


def _wrong_last_terms(failures: list[Trial], _: Support) -> Evidence | None:
    """An expansion of an explicit function starts right, so it is known what it is about."""
    trial = failures[0]
    is_explicit = not strangers(trial.claim) and trial.claim.ops.isdisjoint(OPAQUE)
    return Evidence(trial) if is_explicit and trial.outcome.note == STARTS_RIGHT else None


def _slip_in_any_case(_: list[Trial], support: Support) -> Evidence | None:
    """A guess at what depends on what is borne out, if one telling change then makes the step hold."""
    trials = [
        trial
        for trial in sorted(support.search.failures, key=lambda trial: len(trial.claim.rules))
        if trial.outcome.is_firm and not (trial.claim.premise or strangers(trial.claim))
        if _guesses_dependence(trial.claim, support) and _is_fair(trial.claim, support)
        if _is_restatement(trial.claim, support.link) and not is_supposed(support.link)
    ]
    found = mends(
        trials[:3], lambda mend, trial: mend.change.is_telling and is_convincing(mend, trial, support)
    )
    return next((Evidence(*each) for each in found), None)


def _wrong_mass(_: list[Trial], support: Support) -> Evidence | None:
    found = unnormalised(support)
    if found is None or not _is_admissible(found[0].claim, support):
        return None
    return Evidence(*found, remark="the density does not have mass 1")


KINDS: tuple[Callable[[list[Trial], Support], Evidence | None], ...] = (
    _divergence,
    _arithmetic,
    _one_slip,
    _odd_row,
    _rewritten_terms,
    _nothing_unsaid,
    _against_its_proof,
    _wrong_last_terms,
)
