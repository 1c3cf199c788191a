"""Give every step of a page its verdict."""

from collections.abc import Iterator

from derive.deciding import evidence, roles, wording
from derive.deciding.claims import Trial
from derive.deciding.compare import Result
from derive.deciding.malformed import malformation
from derive.deciding.rebracketing import rebracketed
from derive.deciding.record import Record
from derive.deciding.repairs import masked_slip
from derive.deciding.search import Search
from derive.deciding.standing import take_annotations
from derive.deciding.support import Support
from derive.deciding.wording import Finding
from derive.documents.passages import Document
from derive.notation.tokens import MalformedError
from derive.notation.vocabulary import DEFINING, STEP_SIGNS
from derive.reading import cues
from derive.reading.annotations import Annotations, read_annotations
from derive.reading.links import link_up
from derive.reading.page import Link, lay_out
from derive.reading.rules import is_quantity
from derive.reading.traits import Traits, stated_moments
from derive.verdicts import Fault, Report, Verdict
from derive.worlds.values import precision

STATEMENTS = {r"\sim": "states a distribution", r"\gets": "an assignment"}
STATEMENTS |= dict.fromkeys((r"\ne", r"\succeq", r"\ll"), "a condition")


def judge(document: Document, seed: int = 0) -> Report:
    page = lay_out(document)
    annotations = read_annotations(page)
    link_up(page)
    record = Record(page, Traits(page, annotations.traits, annotations.resets), seed)
    faults = [*document.faults, *annotations.faults]
    steps = [(s.number, -1, wording.unread_formula(s)) for s in page.settings if s.trouble]
    with precision():
        for link in _in_order(record, annotations, faults):
            finding = decide(link, record)
            _remember(link, finding, record)
            steps.append((link.setting.number, link.number, wording.step(link, finding)))
    steps.sort(key=lambda placed: (placed[0], placed[2].line, placed[2].column, placed[1]))
    return Report(tuple(step for _, _, step in steps), tuple(faults))


def _in_order(record: Record, annotations: Annotations, faults: list[Fault]) -> Iterator[Link]:
    """The steps in reading order, except that a theorem follows its proof and so is no premise of it."""
    page = record.page
    postponed: list[Link] = []
    reached = -1
    for link in page.links:
        setting = link.setting
        if postponed and setting.offset > page.proof_ends[postponed[0].setting.theorem]:
            yield from postponed
            postponed = []
        for passed in page.settings[reached + 1 : setting.number + 1]:
            faults += take_annotations(passed.number, annotations, record)
            for subject, mean, variance in stated_moments(passed, page):
                record.memory.moments(subject, mean, variance, None)
        reached = setting.number
        mark = annotations.marks.get(setting.number, "")
        link.mark = mark if link.opens_formula or mark != "given" else ""
        if link.sign.text not in STEP_SIGNS:
            continue
        if setting.theorem and not (link.is_condition or link.mark or link.word in ("where", "with")):
            postponed.append(link)
        else:
            yield link
    yield from postponed


def decide(link: Link, record: Record) -> Finding:
    if finding := _on_sight(link, record):
        return finding
    support = Support(record, Search(record.memory, link, roles.definitions_ahead(link, record)))
    if trial := support.find():
        support.allow(0.2)
        slip = masked_slip(trial, support.search.failures)
        return wording.masked(link, trial, slip) if slip else _passed(link, trial, record)
    if fault := "" if evidence.is_excused(link) else malformation(link, record):
        return Finding(Verdict.REFUTED, fault)
    if found := evidence.against(support):
        return wording.refutation(link, found)
    left, right = support.claim.sides
    has_premise = any(failure.claim.premise for failure in support.search.failures)
    if role := roles.role(link, left, right, record.memory, has_premise):
        rebinds = role == "a new definition" and roles.replaces(link, left, right, record.memory)
        return Finding(Verdict.GIVEN, role, rebinds=rebinds)
    best = support.search.best_failure()
    return wording.opening(
        best, support.find_excuse() if best and best.outcome.result is Result.FAILS else None
    )


def _on_sight(link: Link, record: Record) -> Finding | None:
    """The verdicts that need no evaluation."""
    sign, left = link.sign.text, link.left.term
    if link.mark == "skip":
        return Finding(Verdict.GIVEN, "skipped by an annotation")
    if sign in STATEMENTS:
        return Finding(Verdict.GIVEN, STATEMENTS[sign])
    for side in (link.right, link.left):
        if side.error:
            if finding := rebracketed(link, record):
                return finding
            is_new = side is link.right or not link.previous
            is_whole = link.setting.formula.display and not link.cut_short
            if isinstance(side.error, MalformedError) and is_new and is_whole:
                return Finding(Verdict.REFUTED, str(side.error))
            return Finding(Verdict.UNREAD, str(side.error), token=side.error.token)
    if link.mark == "given":
        return Finding(Verdict.GIVEN, "marked as given")
    if link.is_condition or roles.is_bound(link, record):
        return Finding(Verdict.GIVEN, "a condition")
    if sign in (":=", "=:") or link in record.used_early:
        is_subject = sign == ":=" and not link.previous and left is not None and is_quantity(left)
        return Finding(Verdict.GIVEN, "a definition", rebinds=is_subject and not roles.is_update(link))
    if roles.changes_variable(link):
        return Finding(Verdict.OPEN, "differentials outside an integral are not checked")
    return None


def _passed(link: Link, trial: Trial, record: Record) -> Finding:
    """A step that follows is only as good as what it follows from."""
    claim = trial.claim
    slips = [origin for origin in claim.origins if origin in record.slipped]
    if link.setting.theorem and slips:
        return Finding(Verdict.OPEN, f"it agrees with its proof, which slips by {slips[0].place}", trial)
    for origin in claim.origins:
        verdict = record.verdicts.get(origin)
        is_premise = origin is claim.source
        is_wrong = verdict is Verdict.REFUTED or (is_premise and origin in record.carriers)
        is_rearranged = is_premise and claim.sign == "=" and record.is_next(link, origin)
        if is_wrong and not is_rearranged and origin.head is not link.head:
            reason = f"it rests on {origin.place}, which " + (
                "is refuted" if verdict is Verdict.REFUTED else "repeats a slip"
            )
            return Finding(Verdict.OPEN, reason, trial, carries_slip=True)
        same_sides = (origin.left.term, origin.right.term) == claim.sides and not link.previous
        if same_sides and origin.sign.text in (link.sign.text, *DEFINING) and origin.number >= 0:
            if record.is_unsettled(origin):
                return Finding(Verdict.OPEN, f"it repeats {origin.place}")
            if not (verdict and verdict.passed) and not record.next_in_chain(link):
                return Finding(Verdict.GIVEN, f"repeats {origin.place}")
    return wording.confirmation(trial, slips)


def _remember(link: Link, finding: Finding, record: Record) -> None:
    verdict = record.verdicts[link] = Verdict.CONFIRMED if finding.is_misprint else finding.verdict
    claim = finding.trial.claim if finding.trial and finding.verdict.passed else None
    if claim:
        record.used_early.update(origin for origin in claim.origins if origin not in record.verdicts)
        if claim.premise:
            record.memory.solutions.add(link)
        if not claim.origins and not any(claim.notes) and claim.sides[0].op != "prob":
            record.identities.add(link)
        if link in record.identities or (
            link.previous and not claim.premise and claim.sign == "=" and claim.sides[1].free
        ):
            record.consequences.add(link)
    if verdict is Verdict.REFUTED or finding.carries_slip or link.previous in record.slipped:
        record.slipped.add(link)
    source = finding.trial.claim.source if finding.trial and finding.trial.outcome.holds else None
    if source and (source in record.carriers or record.verdicts.get(source) is Verdict.REFUTED):
        record.carriers.add(link)
    if finding.rebinds and link.left.term:
        record.memory.forget(link.left.term)
    is_disowned = not link.mark and link.sign.text != ":=" and cues.DISOWNS.search(link.setting.sentence)
    if link.mark != "skip" and not is_disowned and not roles.is_update(link):
        says_nothing = link in record.identities and link.sign.text == "=" and not (claim and claim.rules)
        record.memory.learn(link, finding.verdict is Verdict.GIVEN, says_nothing)
