"""Take in the assumptions that annotations make, unless they contradict one another."""

from collections.abc import Iterator
from dataclasses import replace

from derive.deciding.claims import Claim
from derive.deciding.memory import is_value
from derive.deciding.record import Record
from derive.deciding.search import Search
from derive.deciding.support import TRIALS, Support
from derive.deciding.trials import test
from derive.notation.tokens import spell
from derive.notation.vocabulary import ORDERINGS
from derive.reading.annotations import Annotations
from derive.reading.page import Link
from derive.terms import tree
from derive.verdicts import Fault


def take_annotations(number: int, annotations: Annotations, record: Record) -> Iterator[Fault]:
    """Those that stand before the formula with this number."""
    if number in annotations.resets:
        record.reset()
    record.standing = record.standing.with_option(*annotations.options.get(number, ()))
    for link in annotations.assumed.get(number, ()):
        if not _assume(link, record):
            written = spell([*link.left.tokens, link.sign, *link.right.tokens])
            line = link.source.position(link.setting.formula.start)[0]
            message = f"the assumption `{written}` contradicts what is already known, and is not used"
            yield Fault(link.source.name, f"before line {line}: {message}")


def _assume(link: Link, record: Record) -> bool:
    left, right, sign = link.left.term, link.right.term, link.sign.text
    assert left and right
    if sign in ORDERINGS or sign == r"\ne":
        conditions = (*record.standing.conditions, tree.rel(sign, left, right))
        everything = tree.add(*(side for condition in conditions for side in condition.args))
        frame = replace(record.traits.frame(link.setting, [everything]), conditions=conditions)
        if not test(Claim(everything, "=", everything, frame, seed=record.seed)).outcome.holds:
            return False
        record.standing = replace(record.standing, conditions=conditions)
        return True
    if sign == "=" and _is_false(link, record):
        return False
    record.memory.learn(link, is_given=True, is_identity=False)
    return True


def _is_false(link: Link, record: Record) -> bool:
    """Whether an equation comes to a false one between numbers."""
    search = Search(record.memory, link)
    if search.explore(Support(record, search).claim, TRIALS):
        return False
    return any(
        t.outcome.is_firm and is_value(t.claim.left) and is_value(t.claim.right) for t in search.failures
    )
