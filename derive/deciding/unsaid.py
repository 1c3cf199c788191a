"""Whether a step that fails could still rest on something that the page says, or leaves unsaid."""

import re

from derive.deciding.claims import Claim, Trial, atoms
from derive.deciding.memory import is_value
from derive.deciding.record import Record
from derive.deciding.roles import is_supposed
from derive.deciding.support import Support
from derive.notation.vocabulary import ORDERINGS
from derive.reading.page import Link
from derive.reading.rules import is_name, key
from derive.terms.tree import ZERO, Term, family

# Estimates, means, named quantities and unknown functions obey equations that a page need not write down.
DECORATED = re.compile(r"hat|bar|tilde|\*|mathrm|'|\(\)$")
COMPUTED = ("derivative", "integral", "limit")  # a side like this is worked out, and constrains nothing
ARITHMETIC = frozenset({"add", "mul", "neg", "div", "pow", "num", "sym"})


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
