"""When a step that does not follow is called wrong.

A mismatch alone is no error: the step may be a condition, or rest on something unsaid. It is refuted
only if it has no excuse, and there is evidence of a slip.
"""

import re
from dataclasses import dataclass
from itertools import islice

from derive.deciding.claims import Trial, atoms, strangers
from derive.deciding.compare import Result
from derive.deciding.memory import is_value
from derive.deciding.repairs import Mend, mends
from derive.deciding.support import Support
from derive.notation.vocabulary import ORDERINGS
from derive.reading import cues
from derive.reading.page import Link
from derive.reading.rules import is_quantity, key
from derive.terms.tree import Term, family, letter

DECORATED = re.compile(r"hat|bar|tilde|\*|mathrm|'")


@dataclass(frozen=True)
class Evidence:
    trial: Trial
    mend: Mend | None = None
    unique: bool = False


def is_supposed(link: Link) -> bool:
    """Whether the relation is put forward as a condition or a goal."""
    clause = re.split(r"\b(?:then|so that|hence|thus|therefore|gives|yields)\b", link.setting.lead)[-1]
    clause = clause.rpartition("⟧,")[2]
    return link.is_condition or (not link.previous and not link.word.startswith("\\i") and bool(cues.SUPPOSES.search(clause[-90:])))


def is_update(link: Link) -> bool:
    left, right = link.left.term, link.right.term
    return bool(left and right and not link.previous and left.op in ("sym", "call") and left in right.walk())


def is_excused(link: Link) -> bool:
    setting = link.setting
    if link.mark == "claim":
        return False
    inexact = link.sign.text == "=" and cues.APPROXIMATES.search(setting.sentence) and "O" not in [t.text for t in link.right.tokens]
    return bool(link.cut_short or link.is_condition or is_update(link) or inexact or cues.DISOWNS.search(setting.near))


def against(support: Support) -> Evidence | None:
    link = support.link
    if is_excused(link):
        return None
    support.allow(0.6)
    found = _evidence(support)
    return None if found is None or support.find_excuse() else found


def _evidence(support: Support) -> Evidence | None:
    failures = [t for t in support.search.nearest(6) if not any(rule.tentative for rule in t.claim.rules)]
    for trial in failures[:1]:
        if trial.outcome.result is Result.DIVERGES and _gives_value(trial):
            return Evidence(trial)
        if trial.outcome.is_firm and is_value(trial.claim.sides[0]) and is_value(trial.claim.sides[1]):
            return Evidence(trial) if trial.claim.left.size + trial.claim.right.size > 2 else None
    fewest = len(strangers(failures[0].claim)) if failures else 0
    for trial in [t for t in failures if len(strangers(t.claim)) <= min(fewest + 1, 4)][:3]:
        found = [mend for mend in islice(mends(trial), 4) if _is_convincing(mend, trial, support)]
        if found:
            return Evidence(trial, found[0], len({mend.trial.claim.sides for mend in found}) == 1)
    firm = [trial for trial in failures if trial.outcome.is_firm and not trial.claim.premise]
    return next((Evidence(trial) for trial in firm[:4] if _is_self_contained(trial, support)), None)


def _gives_value(trial: Trial) -> bool:
    """Whether only one side has the integral that diverges, or they differ in which integrals they have."""
    left, right = (list(side.find("integral")) for side in trial.claim.terms[:2])
    variables = {integral.args[1].name for integral in left + right}
    indefinite = any(not variables.isdisjoint(side.free) for side in trial.claim.terms[:2])
    is_infinite = "infinity" in (side.name for side in trial.claim.sides)
    hidden = any(i.args[0].op == "sym" or not i.args[0].ops.isdisjoint({"prob"}) for i in left + right)
    return len(left) != len(right) and not indefinite and not is_infinite and not hidden


def _is_convincing(mend: Mend, trial: Trial, support: Support) -> bool:
    link, claim, change = support.link, trial.claim, mend.change
    left, right = mend.trial.claim.sides
    if left is right and left.size < 4 or (claim.sign in ORDERINGS and not _is_asserted(link)):
        return False
    if claim.sign in ORDERINGS and (claim.rules or claim.premise) and change.kind != "direction":
        return False
    if any(rule.pattern.op == "sym" and is_value(rule.body) and rule.origin and rule.origin.setting.paragraph < link.setting.paragraph - 1 for rule in claim.rules):
        return False
    if is_supposed(link) and not claim.premise and link.mark != "claim":
        return False
    if not link.previous and is_quantity(claim.sides[0]) and claim.sides[0].op in ("sym", "call", "prob") and (claim.rules or claim.premise):
        if not _restates(mend, trial, link):
            return False
    if change.is_telling:
        return True
    if change.kind == "symbol" and change.new:
        return _is_stray(change.old, change.new, support) or _is_self_contained(trial, support)
    if change.kind in ("transpose", "order", "size"):
        return True
    return _is_self_contained(trial, support)


def _restates(mend: Mend, trial: Trial, link: Link) -> bool:
    """Whether a second statement about a name is meant to agree with the first, and not to replace it."""
    if link.mark == "claim" or link.setting.theorem:
        return True
    if any(rule.origin is None for rule in trial.claim.rules) and not trial.claim.origins:
        return mend.side == 1 and (mend.change.is_telling and mend.change.kind != "term")
    derived = cues.CONCLUDES.search(link.setting.lead) or trial.claim.premise or trial.claim.sides[0].size > 3
    return bool(derived and not cues.REBINDS.search(link.setting.lead) and (mend.side == 1 or trial.claim.sides[0].size > 3) and trial.claim.sides[1].size > 2)


def _is_asserted(link: Link) -> bool:
    left, right = link.left.term, link.right.term
    return bool(left and right and left.size + right.size > 6 and (link.previous or link.setting.formula.display))


def _is_stray(old: Term, new: Term, support: Support) -> bool:
    """A symbol that the page hardly uses, where another of its symbols would be right."""
    if letter(old.name) == letter(new.name) and old.name != new.name:
        return False
    claim = support.claim
    if old.name == new.name or sum(part.name == old.name for side in claim.sides for part in side.walk()) > 1 and all(old.name in side.free for side in claim.sides):
        return True
    uses = sum(any(s.name == old.name and len(s.args) == len(old.args) for side in (link.left, link.right) if side.term for s in side.term.find("sym")) for link in support.page.links[: support.link.number] if link.head is not support.link.head)
    return uses == 0 and not support.traits.mentions(old.name, support.link.setting) and bool(old.args) == bool(new.args)


def _is_self_contained(trial: Trial, support: Support) -> bool:
    """Whether nothing on the page, used or not, could still make the sides equal."""
    link, claim = support.link, trial.claim
    if not trial.outcome.is_firm or claim.sign == r"\approx" or is_supposed(link):
        return False
    left, right = claim.sides
    if link.mark != "claim":
        if not link.setting.formula.display or (not link.previous and is_quantity(left) and left.op in ("sym", "call") and not claim.rules):
            return False
        if (is_value(right) or is_value(left)) and claim.sign == "=" and atoms(claim.left) | atoms(claim.right):
            return False
        if claim.sign in ORDERINGS and not _is_asserted(link):
            return False
    own = atoms(claim.left) | atoms(claim.right)
    plain = [name for name in atoms(claim.right) - atoms(claim.left) if "(" not in name]
    sizes = {family(name) for name in trial.outcome.world.shapes.sizes} if trial.outcome.world else set()
    if set(plain) - sizes or len(strangers(claim) - sizes) > (4 if "prob" in claim.left.ops else 1):
        return False
    if any(DECORATED.search(name) or name.endswith("()") for name in own if not (name.startswith("\\hat") and "expect" in claim.left.ops)):
        return False
    used = {link.head for link in claim.origins} | {link.head}
    for other in support.page.links[max(link.number - 60, 0) : link.number + 8]:
        if other.head in used or other.sign.text in (r"\in", r"\to"):
            continue
        terms = [side.term for side in (other.left, other.right)]
        if not all(terms):
            return False
        theirs = frozenset().union(*(atoms(term) for term in terms if term))
        defines = other.left.term and other.left.term.op in ("sym", "call") and key(other.left.term) not in {n.removesuffix("()") for n in own}
        is_bound = other.sign.text in ORDERINGS and min(t.size for t in terms if t) <= 3 and not other.setting.formula.display
        if theirs & own and not defines and not is_bound and other not in support.identities:
            return False
    return True
