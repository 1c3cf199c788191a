"""Whether a statement of the page is in force for a step."""

from derive.deciding import memory as remembering
from derive.deciding.claims import Claim, atoms
from derive.deciding.memory import Memory
from derive.notation.vocabulary import ORDERINGS
from derive.reading.page import Link
from derive.reading.rules import INDEX_LETTERS, Rule, key
from derive.reading.traits import number
from derive.terms.shapes import ARRAY_SIGNS
from derive.terms.tree import Term, family, is_bold

CASE_REACH, VALUE_REACH = 6, 12  # paragraphs for which `x = 0`, and `x = 3.7`, are the case in hand
MOMENTS = frozenset({"expect", "variance", "covariance"})


def _takes_entries_of_a_number(rule: Rule, claim: Claim) -> bool:
    """A number has no entries, and mu_0 is seldom a part of mu."""
    whole, body = rule.pattern, rule.body
    if whole.op != "sym" or whole.args or is_bold(whole.name):
        return False
    parts = [s for term in claim.terms for s in term.find("sym") if s.name == whole.name and s.args]
    is_array = (
        claim.frame.shapes.get((whole.name, 0)) or body.ops & ARRAY_SIGNS or any(map(is_bold, body.free))
    )
    are_labels = all(part.args[0].op == "num" for part in parts) and "list" not in body.ops
    return bool(parts) and (are_labels or not is_array)


def _is_differentiated(rule: Rule, claim: Claim) -> bool:
    """That p = q at the optimum does not make p move with q."""
    slopes = (slope.args for term in claim.terms for slope in term.find("derivative"))
    return any(key(x) in rule.body.kin and x is not rule.pattern and rule.effect(body) for body, x in slopes)


def _leaves_values_out(rule: Rule, claim: Claim) -> bool:
    """Whether a mean is written as an integral over less than the range of its variable."""
    if rule.pattern.op != "expect" or rule.body.op != "integral":
        return False
    low, high = map(number, rule.body.args[2:])
    declared = (
        claim.frame.domains.get(name) for name in rule.pattern.free if family(name) == key(rule.body.args[1])
    )
    return any(
        (low is not None and low > domain.low) or (high is not None and high < domain.high)
        for domain in filter(None, declared)
    )


def _runs_past(bound: Term, rule: Rule, claim: Claim) -> bool:
    """Whether a sum or integral takes f where the formula "for x > 0" says nothing of it."""
    for binder in (binder for term in claim.terms for binder in term.find("sum", "integral")):
        body, x, *ends = binder.args
        if bound.name in ORDERINGS and any(part.args[1:] == (x,) for part, _ in rule.effect(body)):
            for end in ends:
                sides = [number(end if side is rule.pattern.args[-1] else side) for side in bound.args]
                small, large = sides if bound.name == r"\le" else sides[::-1]
                if small is not None and large is not None and small > large:
                    return True
    return False


def may_use(rule: Rule, claim: Claim, link: Link, memory: Memory) -> bool:
    if rule.is_random and all(term.ops.isdisjoint(MOMENTS) for term in claim.terms):
        return False
    if rule.loose and _takes_entries_of_a_number(rule, claim):
        return False
    origin = rule.origin
    if origin is None and rule.note and rule.pattern.op == "call":  # the page's own meaning comes first
        given, stated = memory.definitions.get(key(rule.pattern)), memory.about(rule.pattern)
        return not any(link.mark == "claim" or (given and s.origin is given.origin) for s in stated)
    if origin is None or origin.number < 0:
        return not _leaves_values_out(rule, claim)
    if origin in memory.solutions and _is_differentiated(rule, claim):
        return False
    if rule.pattern.op == "call" and any(_runs_past(bound, rule, claim) for bound in origin.ranges):
        return False
    names_a_part = origin.previous and (rule.body, rule.pattern) == (origin.left.term, origin.right.term)
    if origin.case and rule.body.op != "cases" and not names_a_part:
        own, theirs = link.case, origin.case
        return own is not None and (own.left.term, own.right.term) == (
            theirs.left.term,
            theirs.right.term,
        )
    return not (origin.is_condition or remembering.is_special_case(rule)) or _is_the_case(
        rule, origin, claim, link
    )


def _is_the_case(rule: Rule, origin: Link, claim: Claim, link: Link) -> bool:
    """Whether the step is about the special case that a rule such as `t = 0` states."""
    here, there = link.setting, origin.setting
    is_gone = not atoms(rule.pattern) & atoms(claim.sides[1]) and rule.pattern.name not in INDEX_LETTERS
    if claim.sign == r"\approx" and not is_gone:  # "about x = 0" is where to expand, and no value of x
        return False
    same_sentence = here is there or f"⟦{there.number}⟧" in here.sentence
    if origin.is_condition:
        return same_sentence and (here is not there or 0 < origin.number - link.number <= 3)
    if same_sentence or (
        here.formula.display and not there.formula.display and there.number + 1 == here.number
    ):
        return True
    is_degenerate, distance = remembering.is_degenerate(rule), here.paragraph - there.paragraph
    is_near = distance <= (CASE_REACH if is_degenerate else VALUE_REACH) and here.section == there.section
    return is_near and (is_gone or (distance == 0 and not is_degenerate))
