"""Parse the formulas of a page into links, and see which conditions each stands under."""

import re
from dataclasses import replace

from derive.notation import vocabulary as words
from derive.notation.chains import IMPLICATIONS, Chain, split_chains
from derive.notation.cursor import Reading
from derive.notation.lexicon import Lexicon
from derive.notation.tidy import is_name
from derive.notation.tokens import spell
from derive.reading.page import Link, Page, Setting, Side
from derive.terms.tree import rel

ASIDES = (",", ";", r"\quad")
CLOSED = {"<": r"\le", ">": r"\ge"}  # a formula is taken to the ends of its range


def link_up(page: Page) -> None:
    """Parse every formula, and join a chain that starts with a sign to the one before it."""
    last: Side | None = None
    last_link: Link | None = None
    about_sets = [_is_about_sets(setting) for setting in page.settings]
    if any([token.text for token in setting.tokens[:2]] in (["T"], ["T", "="]) for setting in page.settings):
        page.lexicon.sizes.add("T")  # so x^T may be a power
    for setting in page.settings:
        chains = [] if setting.trouble else split_chains(setting.tokens)
        for chain in chains:
            continued = last if not chain.sides[0] and chain is chains[0] else None
            context = _reading(chain, continued, page.lexicon)
            context.events = any(about_sets[max(setting.number - 8, 0) : setting.number + 8])
            sides = [
                Side(tokens, replace(context, doubts={}, spans={}, signed_spans={})) for tokens in chain.sides
            ]
            previous = last_link if continued and last_link and last_link.right is continued else None
            sides[0] = continued or sides[0]
            for left, sign, right in zip(sides, chain.signs, sides[1:], strict=False):
                cut_short = chain.cut_short and right is sides[-1]
                previous = Link(len(page.links), left, sign, right, setting, chain.link, previous, cut_short)
                previous.opens_formula = not page.links or page.links[-1].setting is not setting
                if chain.link in IMPLICATIONS and not (previous.opens_formula or previous.previous):
                    page.links[-1].has_consequence = True
                page.links.append(previous)
            if chain is chains[0] and (term := sides[0].term):
                setting.alone = None if chain.signs else term
                is_bound = len(sides) > 2 and term.op == "num" and chain.signs[0].text in words.ORDERINGS
                subject = sides[1].term or term if is_bound else term
                members = subject.args if subject.op == "list" else (subject,)
                members = tuple(m.args[0] if m.op in ("each", "pow") else m for m in members)
                setting.subjects = [member for member in members if member.op == "sym"]
            if (setting.formula.display or not chain.sides[0]) and not (previous and previous.is_condition):
                last, last_link = sides[-1], previous
    _attach_cases(page.links)


def _is_about_sets(setting: Setting) -> bool:
    has_complement = re.search(r"[A-Z]\^\{?(c|\\mathrm\{c\})\}?[)|,\\]|\\neg [A-Z]", spell(setting.tokens))
    return bool(has_complement) or any(token.text in words.SET_SIGNS for token in setting.tokens)


def _attach_cases(links: list[Link]) -> None:
    for at, condition in enumerate(links):
        left, sign, right = condition.left.term, condition.sign.text, condition.right.term
        if right is None:
            continue
        is_aside = condition.word in ASIDES and not condition.opens_formula
        is_range = sign in words.ORDERINGS or (sign == r"\in" and right.op == "list")
        if condition.is_condition and sign == "=" and right.size <= 2 and right.op != "list":
            for link in _governed(links, at, "if|when"):
                link.case = None if link.is_condition else condition
        elif is_range and left and (condition.is_condition or is_aside):
            first = at - (condition.previous is not None)
            for link in _governed(links, first, "if|when|for|for all"):
                link.ranges += (rel(CLOSED.get(sign, sign), left, right),)


def _governed(links: list[Link], at: int, cue: str) -> list[Link]:
    """The chain just before a condition, or else the links of the sentence that it opens."""
    setting, before = links[at].setting, links[at - 1] if at else None
    if before and (
        before.setting is setting or re.search(rf"⟦{before.setting.number}⟧,? ({cue}) $", setting.lead)
    ):
        return [link for link in links[max(at - 8, 0) : at] if link.head is before.head]
    leads = re.search(rf"(?i)\b({cue}) $", setting.lead)
    return [link for link in links[at + 1 : at + 12] if leads and f"⟦{setting.number}⟧" in link.setting.lead]


def _reading(chain: Chain, continued: Side | None, lexicon: Lexicon) -> Reading:
    texts = [
        token.text
        for side in [continued.tokens if continued else [], *chain.sides]
        for token in [*side, *chain.signs[:1]]
    ]
    texts = ["", "", *texts, "", "", ""]
    bare, local, integrated = set(), set(), []
    scripts = 0
    for at, text in enumerate(texts):
        scripts = (
            scripts + (text == "{") - (text == "}") if scripts else int(text == "{" and texts[at - 1] == "_")
        )
        if not is_name(text):
            continue
        if texts[at - 1] in ("d", r"\mathrm{d}") and r"\int" in texts:
            integrated.append(text)
        if texts[at - 2 : at] in ([r"\sum", "_"], [r"\prod", "_"]) or texts[at - 3 : at] in (
            [r"\sum", "_", "{"],
            [r"\prod", "_", "{"],
        ):
            local.add(text)
        elif (
            not scripts
            and texts[at - 1] not in ("_", r"\partial", r"\nabla")
            and texts[at + 1] != "_"
            and not _is_applied(texts, at)
        ):
            bare.add(text)
    applied = {
        text for at, text in enumerate(texts) if text in "fgh" and texts[at + 1 : at + 4 : 2] == ["(", ")"]
    }
    return Reading(lexicon, frozenset(), frozenset(bare - applied), frozenset(local), tuple(integrated))


def _is_applied(texts: list[str], at: int) -> bool:
    """Whether a bracket follows this letter, once its scripts are passed."""
    at += 1
    while texts[at] in ("^", "_", "'", "}"):
        depth = 0
        at += 1
        while texts[at - 1] in ("^", "_") or depth:
            depth += (texts[at] == "{") - (texts[at] == "}")
            at += 1
            if at >= len(texts) - 1:
                return False
    return texts[at] in ("(", "[")
