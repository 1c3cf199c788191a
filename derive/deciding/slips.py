"""Whether a repair is evidence of a slip.

Valid steps can often be "repaired" too, when they rest on something unsaid. So a repair counts only if
it meets none of the `OBJECTIONS`, and its kind of change is one that no unsaid fact could explain.
"""

import re
from collections.abc import Callable

from derive.deciding.claims import Claim, Trial, atoms, strangers
from derive.deciding.compare import Result
from derive.deciding.memory import is_value
from derive.deciding.record import Record
from derive.deciding.repairs import Mend
from derive.deciding.roles import is_supposed
from derive.deciding.support import Support
from derive.notation.vocabulary import ORDERINGS
from derive.reading.page import Link
from derive.reading.rules import is_name, key
from derive.terms.tree import ZERO, Term, family, letter

# Estimates, means, named quantities and unknown functions obey equations that a page need not write down.
DECORATED = re.compile(r"hat|bar|tilde|\*|mathrm|'|\(\)$")
COMPUTED = ("derivative", "integral", "limit")  # a side like this is worked out, and constrains nothing
ARITHMETIC = frozenset({"add", "mul", "neg", "div", "pow", "num", "sym"})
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
    if change.kind == "operator" and change.new is change.old.args[0]:  # its index is already in use
        index, other = change.old.args[1], claim.sides[1 - mend.side]
        return index.name in other.free and any(index in symbol.args for symbol in other.find("sym"))
    if change.kind == "factor" and change.old.op == "call":  # it has other arguments everywhere else
        head = change.old.args[0]
        return any(c.args[0] is head and len(c.args) > 2 for side in claim.sides for c in side.find("call"))
    if change.kind == "event":
        return _is_misnamed(mend, claim)
    return (change.kind == "symbol" and _is_stray(mend, claim, support)) or stands_alone(trial, support)


def _was_misread(trial: Trial, support: Support) -> bool:
    """Whether the left side is a derivative that missed a dependence, or passed before with these shapes."""
    if trial.outcome.result is Result.CLASH:
        return support.link.previous is not None
    return trial.outcome.vanishes and trial.claim.sides[0].op == "derivative"


def _is_misnamed(mend: Mend, claim: Claim) -> bool:
    """Whether the replaced variable has a part of its own, and so is no other name for the new one."""
    labels = {event.name for side in mend.claim.sides for event in side.find("event")}
    lists = (part.args for prob in mend.result.find("prob") for part in prob.args)
    only_drops = any(len(set(events)) < len(events) for events in lists)  # one event may imply the other
    return mend.change.old.name in labels and mend.side == 1 and not (claim.premise or only_drops)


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


def stands_alone(trial: Trial, support: Support) -> bool:
    """Whether nothing on the page, used or not, could still make the step hold."""
    link, claim, world = support.link, trial.claim, trial.outcome.world
    if (
        not (trial.outcome.is_firm and world)
        or claim.premise
        or claim.sign == r"\approx"
        or is_supposed(link)
    ):
        return False
    if "prob" in claim.ops and (claim.origins or "cases" in claim.ops or _has_odd_event(claim)):
        return False
    own = atoms(claim.left) | atoms(claim.right)
    if link.mark == "claim":
        constrained = (atoms(c.left) | atoms(c.right) for c in support.memory.constraints)
        is_explicit = not (_has_unknown_function(claim) or support.search.can_unfold(claim))
        return is_explicit and not any(names <= own for names in constrained)
    sizes = {family(name) for name in world.shapes.sizes}
    if not link.setting.formula.display or _may_be_an_equation(claim, link, sizes):
        return False
    if any(DECORATED.search(name) and not ("hat" in name and "expect" in claim.ops) for name in own):
        return False
    used = {origin.head for origin in claim.origins} | {link.head}
    others = [other for other in support.record.around(link, 60, 8) if other.head not in used]
    return not any(_bears_on(other, own, support.record) for other in others)


def _has_unknown_function(claim: Claim) -> bool:
    """One that is only applied to numbers and indices is a table of constants, such as the count n(1, y)."""
    whole = Term("list", claim.terms)
    indices = {binder.args[1] for binder in whole.find("sum", "prod")}
    return any(
        not (is_value(part) or part in indices) for call in whole.find("call") for part in call.args[1:]
    )


def _has_odd_event(claim: Claim) -> bool:
    events = (event for term in claim.terms for event in term.find("event"))
    return any(not event.name or "bar" in event.args[0].name for event in events)


def _may_be_an_equation(claim: Claim, link: Link, sizes: set[str]) -> bool:
    """Whether it has the look of a definition, or of something to be solved."""
    left, right = claim.sides
    is_law = left.op == "prob" and "prob" in right.ops and not claim.rules
    if is_name(left) and not link.previous and not is_law:
        return True
    only_left, only_right = (
        {name for name in atoms(a) - atoms(b) - sizes if "|" not in name}
        for a, b in ((claim.left, claim.right), (claim.right, claim.left))
    )
    if only_right or (left.op == "derivative" and right is ZERO):
        return True
    if left.op in COMPUTED:
        return False
    is_constant = claim.sign == "=" and bool(atoms(left)) != bool(atoms(right))
    in_one_unknown = claim.sign == "=" and len(atoms(left) | atoms(right)) == 1 and claim.ops <= ARITHMETIC
    return len(only_left) > 1 or is_constant or (in_one_unknown and not link.previous)


def _bears_on(other: Link, own: frozenset[str], record: Record) -> bool:
    """Whether another relation might be about these unknowns, and so a premise that went unused."""
    left, right, sign = other.left.term, other.right.term, other.sign.text
    if sign in (r"\in", r"\to") or other in record.identities:
        return False
    if left is None or right is None:
        return True
    names = {name.removesuffix("()") for name in own}
    defines_another = left.op in ("sym", "call") and key(left) not in names and sign != r"\sim"
    is_bound = sign in ORDERINGS and min(left.size, right.size) <= 3 and not other.setting.formula.display
    shares = (atoms(left) | atoms(right)) & own or ("prob" in left.ops and any("|" in name for name in own))
    return bool(shares) and not defines_another and not is_bound
