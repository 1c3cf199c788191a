"""A side whose brackets do not balance is a slip, if the step holds with one bracket more or fewer."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from derive.deciding.record import Record
from derive.deciding.search import Search
from derive.deciding.support import FEW_TRIALS, Support
from derive.deciding.wording import Finding, edit_of
from derive.notation.cursor import SIGNS
from derive.notation.tokens import Token
from derive.reading.page import Link, Side
from derive.terms.tree import Term
from derive.verdicts import Repair, Verdict

PARTNERS = {"(": ")", "[": "]", ")": "(", "]": "["}
READINGS = 12
LONGEST = 400  # tokens of a side


def _balanced(link: Link, side: Side, lone: Token) -> Iterator[tuple[Term, Repair]]:
    """Each reading with a partner put in, or a bracket left out."""
    tokens, partner, seen = side.tokens, PARTNERS[lone.text], set()
    is_opener, edges = lone.text in "([", {*SIGNS, *PARTNERS, "{", "}", "/"}
    places = [
        at
        for at in range(len(tokens) + 1)
        if at in (0, len(tokens)) or tokens[at - (not is_opener)].text in edges
    ]
    options = []
    for at in reversed(places) if is_opener else places:
        offset = tokens[at - 1].end if is_opener or at == len(tokens) else tokens[at].start
        options.append(([*tokens[:at], lone.saying(partner), *tokens[at:]], offset, offset, partner))
    options[1:1] = [
        ([*tokens[:at], *tokens[at + 1 :]], token.start, token.end, "")
        for at, token in enumerate(tokens)
        if token.text == lone.text
    ]
    for mended, start, end, new in options:
        term = Side(mended, replace(side.reading, doubts={}, spans={}, signed_spans={})).term
        if term and term not in seen:
            seen.add(term)
            says = f"holds with `{new}` here" if new else f"holds without this `{lone.text}`"
            yield term, Repair(says, edit_of(link.source, start, end, new))


def rebracketed(link: Link, record: Record) -> Finding | None:
    """The side keeps the reading under which the step holds, so that the next step can be judged."""
    side, other = (link.right, link.left) if link.right.error else (link.left, link.right)
    error = side.error
    if other.error or link.cut_short or len(side.tokens) > LONGEST:
        return None
    if not (error and error.token and error.token.text in PARTNERS and "never" in str(error)):
        return None
    for term, repair in islice(_balanced(link, side, error.token), READINGS):
        side.term = term
        support = Support(record, Search(record.memory, link))
        support.allow(0.1)
        if support.search.explore(support.claim, FEW_TRIALS):
            side.error = None
            return Finding(Verdict.REFUTED, str(error), repair=repair, is_misprint=True)
    side.term = None
    return None
