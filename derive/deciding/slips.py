"""Whether a repair is evidence of a slip.

Valid steps can often be "repaired" too, when they rest on something unsaid. So a repair counts only if
it meets none of the `OBJECTIONS`, and its kind of change is one that no unsaid fact could explain.
"""

from collections.abc import Callable

from derive.deciding.claims import Claim, Trial, atoms, strangers
from derive.deciding.compare import Result
from derive.deciding.memory import is_value
from derive.deciding.repairs import Mend
from derive.deciding.support import Support
from derive.deciding.unsaid import stands_alone
from derive.notation.vocabulary import ORDERINGS
from derive.reading.page import Link
from derive.reading.rules import is_name
from derive.terms.tree import ZERO, Term, letter

LONG_SIDE, LONG_STEP, SHORT_TIE = 30, 20, 12  # nodes


def _is_trivial(mend: Mend, claim: Claim, support: Support) -> bool:
    """The repair only copies one side to the other, or into it."""
    left, right = mend.claim.sides
    if left is right:
        return left.size < 5 or not support.link.previous
    if left.op == "list":  # its members are being named
        return not left.free.isdisjoint(right.free - claim.sides[1].free)
    return is_name(left) and left in right.walk() and left not in claim.sides[1].walk()


def _states_a_value(mend: Mend, claim: Claim, support: Support) -> bool:
    """`p(3) = 1/4` gives a value, and `f(x) = 1` constrains x."""
    left, right = claim.sides
    link = support.link
    if is_value(left) and "expect" in right.ops and not (link.previous or claim.origins):
        return True
    if not is_value(right) or claim.sign != "=":
        return False
    if is_name(left) and all(origin.setting is link.setting for origin in claim.origins):
        return True
    return mend.side == 0 and not (claim.premise or link.previous or left.op == "integral")


def _scales_zero(mend: Mend, claim: Claim, support: Support) -> bool:
    """In a chain that comes to zero, any multiple of a side is equal to it."""
    link = support.link
    chain = (other for other in support.record.around(link, 8, 8) if other.head is link.head)
    is_zero = any(ZERO in (other.left.term, other.right.term) for other in chain)
    return is_zero and mend.change.kind in ("multiple", "sign") and mend.change.old in claim.sides


def _relabels_events(mend: Mend, claim: Claim, _: Support) -> bool:
    """Which variable a p(...) is about, and what values it takes, is too often guessed."""
    uses_page = any(origin.sign.text != r"\sim" for origin in claim.origins)
    change = mend.change
    is_relabelling = change.kind in ("index", "limit") and "num" not in change.old.ops and change.old.size < 5
    return "prob" in claim.ops and (uses_page or change.kind == "limit") and is_relabelling


def _blames_what_came_before(mend: Mend, claim: Claim, support: Support) -> bool:
    """The left side is the start of the chain, or a row that was itself not understood."""
    left = claim.sides[0]
    is_head = support.link.previous is not None and left is support.link.head.term
    return mend.side == 0 and (is_head or support.record.is_unsettled(support.link.previous))


def _only_weakens(mend: Mend, claim: Claim, _: Support) -> bool:
    """A bound may rest on more than the premise that was tried."""
    return claim.sign in ORDERINGS and bool(claim.rules or claim.premise) and mend.change.kind != "direction"


def _turns_a_list(mend: Mend, claim: Claim, _: Support) -> bool:
    """A list does not say whether it lies or stands."""
    return mend.change.kind == "transpose" and not claim.ops.isdisjoint({"list", "row"})


OBJECTIONS: tuple[Callable[[Mend, Claim, Support], bool], ...] = (
    _is_trivial,
    _states_a_value,
    _scales_zero,
    _relabels_events,
    _blames_what_came_before,
    _only_weakens,
    _turns_a_list,
)


def is_convincing(mend: Mend, trial: Trial, support: Support) -> bool:
    claim, change = trial.claim, mend.change
    if any(objection(mend, claim, support) for objection in OBJECTIONS):
        return False
    if mend.side == 0 and _was_misread(trial, support):
        return False
    if is_name(claim.sides[0]) and claim.rules and not claim.origins and not support.link.previous:
        # A page may define a name as it likes, but not a standard one, one slip from its meaning.
        is_slip = (change.is_telling or change.kind in ("symbol", "size")) and change.kind != "term"
        return mend.side == 1 and is_slip and all(rule.fixed for rule in claim.rules)
    if change.is_telling or (change.kind in ("transpose", "order", "size") and claim.sign == "="):
        return True
    return GROUNDS.get(change.kind, _leaves_nothing_unsaid)(mend, trial, support)


def _leaves_nothing_unsaid(_: Mend, trial: Trial, support: Support) -> bool:
    return stands_alone(trial, support)


def _reuses_an_index(mend: Mend, trial: Trial, support: Support) -> bool:
    """A sum is one too many if its index is free on the other side."""
    (body, index, *_), other = mend.change.old.args, trial.claim.sides[1 - mend.side]
    if mend.change.new is not body:
        return stands_alone(trial, support)
    return index.name in other.free and any(index in symbol.args for symbol in other.find("sym"))


def _has_other_arguments(mend: Mend, trial: Trial, support: Support) -> bool:
    """f(x) is no call, if f has several arguments everywhere else."""
    old = mend.change.old
    if old.op != "call":
        return stands_alone(trial, support)
    calls = (call for side in trial.claim.sides for call in side.find("call"))
    return any(call.args[0] is old.args[0] and len(call.args) > 2 for call in calls)


def _was_misread(trial: Trial, support: Support) -> bool:
    """Whether the left side is a derivative that missed a dependence, or passed before with these shapes."""
    if trial.outcome.result is Result.CLASH:
        return support.link.previous is not None
    return trial.outcome.vanishes and trial.claim.sides[0].op == "derivative"


def _is_misnamed(mend: Mend, trial: Trial, _: Support) -> bool:
    """Whether the replaced variable has a part of its own, and so is no other name for the new one."""
    labels = {event.name for side in mend.claim.sides for event in side.find("event")}
    lists = (part.args for prob in mend.result.find("prob") for part in prob.args)
    only_drops = any(len(set(events)) < len(events) for events in lists)  # one event may imply the other
    return mend.change.old.name in labels and mend.side == 1 and not (trial.claim.premise or only_drops)


def _ties(link: Link, a: Term, b: Term) -> bool:
    """Whether a short equation says what one of two symbols is, in terms of the other."""
    sides = [side.term for side in (link.left, link.right) if side.term]
    if len(sides) < 2 or link.sign.text != "=" or sides[0].size + sides[1].size > SHORT_TIE:
        return False
    left, right = ({letter(name) for name in side.free} for side in sides)
    pair = {letter(a.name), letter(b.name)}
    return len(left) == 1 and left < pair and pair - left <= right


def _is_stray(mend: Mend, claim: Claim, support: Support) -> bool:
    """Whether the replaced symbol cannot be another name for its replacement."""
    old, new, link = mend.change.old, mend.change.new, support.link
    assert new

    def occurs(term: Term | None) -> bool:
        return term is not None and any(
            (s.name, len(s.args)) == (old.name, len(old.args)) for s in term.find("sym")
        )

    if letter(old.name) == letter(new.name):
        return old.name == new.name
    is_new_here = not strangers(claim).isdisjoint(atoms(old) | atoms(new))
    if is_new_here and any(
        _ties(other, old, new) for other in support.record.around(link, 60, 1) if other.head is not link.head
    ):
        return False
    if all(map(occurs, claim.sides)):
        return True
    is_long = sum(term.size for term in mend.claim.terms) > LONG_STEP and len(strangers(mend.claim)) <= 1
    # Nobody gives one thing two names within a formula.
    has_own_part = any(map(occurs, mend.claim.terms)) or new in claim.sides[mend.side].walk()
    if is_long and has_own_part and mend.side == 1:
        return True
    beside = [o.right.term for o in support.record.around(link, 0, 2) if o.setting is link.setting]
    if link.setting.theorem and any(term and occurs(term) and new in term.walk() for term in beside):
        return True
    # A long identity is not restored by chance.
    if old.args and mend.side == 1 and claim.sides[1].size > LONG_SIDE and len(strangers(claim)) == 1:
        return not strangers(mend.claim)
    earlier = [
        o for o in support.record.around(link, 200, 0) if o.head is not link.head and not o.setting.theorem
    ]
    if any(occurs(other.left.term) or occurs(other.right.term) for other in earlier):
        return False
    return bool(new.args) if old.args else not support.record.traits.mentions(old.name, link.setting)


def _is_wrong_symbol(mend: Mend, trial: Trial, support: Support) -> bool:
    return _is_stray(mend, trial.claim, support) or stands_alone(trial, support)


# For the kinds of change that an unsaid fact could explain, what shows that none does.
GROUNDS: dict[str, Callable[[Mend, Trial, Support], bool]] = {
    "operator": _reuses_an_index,
    "factor": _has_other_arguments,
    "event": _is_misnamed,
    "symbol": _is_wrong_symbol,
}
