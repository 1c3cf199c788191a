"""Whether a relation is a claim, or only a definition, a condition or an update.

This never passes a step. It decides whether one that does not follow is `given` or stays `open`.
"""

from collections.abc import Iterator

from derive.deciding.memory import Memory, is_value
from derive.deciding.record import Record
from derive.notation.vocabulary import ORDERINGS
from derive.reading import cues, standard
from derive.reading.page import Link
from derive.reading.rules import is_name, is_quantity, key
from derive.terms.tree import ZERO, Term

CONSEQUENCE_SIGNS = (r"\implies", r"\iff")
LOOK_AHEAD = 12  # links in which a "Here ..." may define what a step uses
CASE_AHEAD = 3  # formulas in which an "if t = 1" may follow it


def is_supposed(link: Link) -> bool:
    """Whether the relation is put forward as a condition or a goal."""
    if link.is_condition or link.previous or not link.opens_formula:
        return link.is_condition
    if link.mark != "claim" and link.has_consequence:
        return True
    clause = cues.NEW_CLAUSE.split(link.setting.lead)[-1]
    return link.mark != "claim" and bool(cues.SUPPOSES.search(clause[-90:]))


def is_update(link: Link) -> bool:
    left, right = link.left.term, link.right.term
    return bool(left and right and not link.previous and left.op in ("sym", "call") and left in right.walk())


def is_bound(link: Link, record: Record) -> bool:
    """`0 < p` and `k <= n` say where a symbol lies, unless it is defined or the bound is derived."""
    sides = [side.term for side in (link.left, link.right) if side.term]
    if link.sign.text not in ORDERINGS or link.mark == "claim" or all(map(is_value, sides)):
        return False
    is_plain = all(is_value(t) or (t.op in ("sym", "list") and not record.memory.about(t)) for t in sides)
    ends_equation = link.previous is not None and link.previous.sign.text == "="
    return is_plain and not ends_equation and not _follows_inequality(link, record.memory)


def _follows_inequality(link: Link, memory: Memory) -> bool:
    if not memory.constraints:
        return False
    last = memory.constraints[-1]
    if (
        last.sign not in ORDERINGS
        or link.number - last.origin.number > 2
        or last.left.size + last.right.size < 4
    ):
        return False
    is_next_row = link.setting is last.origin.setting and not link.previous
    return (
        is_next_row or link.word in CONSEQUENCE_SIGNS or bool(cues.CONCLUDES.search(link.setting.lead[-40:]))
    )


def role(link: Link, left: Term, right: Term, memory: Memory, has_premise: bool) -> str:
    """What a relation that does not follow is instead, or nothing if it is a claim."""
    if link.mark == "claim" or link.setting.theorem:
        return ""
    if is_update(link):
        return "an update"
    lead = link.setting.lead
    if link.sign.text in ("=", r"\equiv", r"\propto"):
        concludes = bool(cues.CONCLUDES.search(lead)) or link.word in CONSEQUENCE_SIGNS
        if is_name(left) and not link.previous and memory.about(left):
            if link.case:
                return "a definition"
            if cues.REBINDS.search(lead) or not concludes:
                return "a new definition"
        elif _defines_left(link, left, memory) and not (has_premise and concludes):
            return "a definition"
        if _is_new_name(right, memory) and key(right) not in left.kin and link.word not in CONSEQUENCE_SIGNS:
            return "a definition"
    is_set_to_zero = link.sign.text == "=" and ZERO in (left, right) and not cues.CONCLUDES.search(lead[-40:])
    is_introduced = not link.previous and (is_set_to_zero or cues.DEFINES.search(lead[-60:]))
    return "a condition" if is_introduced or is_supposed(link) else ""


def _defines_left(link: Link, left: Term, memory: Memory) -> bool:
    """`s = ...` defines s, and so do `s^2 = ...` and `log s = ...` at the start of a chain."""
    if is_name(left) or left.op == "list":
        return not memory.about(left)
    is_wrapped = left.op == "pow" or (left.op in ("fn", "transpose") and len(left.args) == 1)
    subject = left.args[0] if is_wrapped else left
    can_be_defined = is_quantity(subject) and subject.op not in ("derivative", "at") and left.op != "call"
    return can_be_defined and not link.previous and not memory.about(subject) and not memory.about(left)


def _is_new_name(term: Term, memory: Memory) -> bool:
    is_density = term.op == "call" and standard.laws_named(term.args[0], len(term.args) - 2)
    return term.op in ("sym", "call") and not is_density and not memory.about(term)


def replaces(link: Link, left: Term, right: Term, memory: Memory) -> bool:
    """Whether a second equation for a name ends the first, or is one more fact about it."""
    earlier, lead = memory.about(left)[0].body, link.setting.lead
    if left.op == "prob" or (is_value(right) and not is_value(earlier)):
        return False
    same_symbols = earlier.kin >= right.kin or earlier.kin <= right.kin
    return same_symbols or not lead.strip() or bool(cues.REBINDS.search(lead))


def definitions_ahead(link: Link, record: Record) -> Memory | None:
    """Definitions of new names that follow a step, as in "where z = ..."."""
    ahead = None
    own = {key(side.term) for side in (link.head, link.left) if side.term and is_quantity(side.term)}
    for later in _explanations(link, record):
        left = later.left.term
        if (
            later.sign.text not in ("=", ":=", r"\equiv")
            or later.previous
            or later.mark == "claim"
            or not left
        ):
            continue
        subject = left.args[0] if left.op == "pow" else left
        if later.is_condition or (_is_new_name(subject, record.memory) and key(subject) not in own):
            ahead = ahead or record.blank_memory()
            ahead.learn(later, is_given=True, is_identity=False)
    return ahead


def _explanations(link: Link, record: Record) -> Iterator[Link]:
    here = link.setting
    for later in record.around(link, 0, 3 * LOOK_AHEAD):
        there = later.setting
        if there.paragraph > here.paragraph + 2 or record.traits.epoch(there) != record.traits.epoch(here):
            return
        is_case = later.is_condition or (later.right.term is not None and is_value(later.right.term))
        if later.head is link.head or there.theorem or (is_case and there.number > here.number + CASE_AHEAD):
            continue
        if there is here:
            explains = later.word not in ("", "\\\\", *CONSEQUENCE_SIGNS)
        else:
            is_next_sentence = cues.EXPLAINS.match(there.lead) and later.number - link.number <= LOOK_AHEAD
            explains = bool(
                is_next_sentence or cues.WHERE.search(there.lead.partition(f"⟦{here.number}⟧")[2])
            )
        if explains:
            yield later


def changes_variable(link: Link) -> bool:
    """Whether the sides have different differentials, as in dr = dy / 2r. Read as products, they mislead."""
    left, right = (_differentials(side.term) for side in (link.left, link.right))
    return bool(left and right) and left.isdisjoint(right)


def _differentials(side: Term | None) -> set[Term]:
    """The symbols that follow a `d` at the end of a product."""
    products = side.find("mul") if side else ()
    endings = (product.args[-2:] for product in products)
    return {x for d, x in endings if d.op == x.op == "sym" and d.name in ("d", r"\mathrm{d}") and not d.args}
