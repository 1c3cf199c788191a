"""Put findings into words, and into the plain data of a report."""

import math
from dataclasses import dataclass

from derive.deciding import witness
from derive.deciding.assumptions import Rescue
from derive.deciding.claims import Trial, atoms, strangers
from derive.deciding.compare import Result
from derive.deciding.edits import Change
from derive.deciding.evidence import Evidence
from derive.deciding.proof import proves
from derive.deciding.repairs import Mend, changed_parts
from derive.notation.tokens import Token, spell
from derive.reading.page import Link, Setting, Side
from derive.source import Source
from derive.terms.binding import replace
from derive.terms.domains import DOMAINS
from derive.terms.printing import latex, signed
from derive.terms.tree import Term, stem
from derive.verdicts import Counterexample, Curve, Edit, Repair, Step, Verdict

FAILURES = {
    "=": "the two sides differ",
    r"\approx": "the approximation does not hold",
    r"\propto": "the sides are not proportional",
}
NATURAL = {"positive": "{} > 0", "unit": "0 < {} < 1", "spd": "{} is positive definite"}
LONGEST_EXCERPT = 2_000


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str
    trial: Trial | None = None
    token: Token | None = None  # where reading stopped
    rebinds: bool = False
    carries_slip: bool = False
    is_misprint: bool = False  # the step is faulted for its form, and holds as it was meant
    example: Counterexample | None = None
    curve: Curve | None = None
    repair: Repair | None = None
    suggestion: str = ""


def confirmation(trial: Trial, slips: list[Link]) -> Finding:
    claim, world = trial.claim, trial.outcome.world
    assert world
    claim.purse.left = math.inf
    exact = claim.sign == "=" and not claim.premise and not trial.outcome.note
    is_proved = exact and proves(
        claim.left, claim.right, any(world.shapes.ranks.values()) or "identity" in world.problem.ops
    )
    reason = (
        "the sides are identical once expanded"
        if is_proved
        else f"holds {trial.outcome.note or 'in every instance tried'}"
    )
    if slips:
        reason += f"; it carries on from the slip at or before {slips[0].place}"
    verdict = Verdict.PROVED if is_proved else Verdict.CONFIRMED
    return Finding(verdict, reason, trial, carries_slip=bool(slips), example=witness.instance(trial.outcome))


def refutation(link: Link, found: Evidence) -> Finding:
    trial = found.trial
    result = trial.outcome.result
    reason = trial.outcome.note or FAILURES.get(trial.claim.sign, "the inequality fails")
    if found.remark:
        reason = found.remark
    if result is Result.DIVERGES:
        reason = f"an integral diverges: {reason}"
    trial.claim.purse.left = math.inf
    outcome = witness.simplest(trial) if result is Result.FAILS else trial.outcome
    example = witness.instance(outcome)
    repair = _repair(link, found.mend, found.unique) if found.mend else None
    return Finding(
        Verdict.REFUTED, reason, trial, example=example, curve=witness.curve(outcome), repair=repair
    )


def masked(link: Link, trial: Trial, mend: Mend) -> Finding:
    repair = _repair(link, mend, unique=False)
    reason = f"it is true only because a term is zero here; in general it {repair.description}"
    return Finding(Verdict.OPEN, reason, trial, is_misprint=True)


def opening(best: Trial | None, excuse: Rescue | None) -> Finding:
    if best:
        best.claim.purse.left = math.inf
    if excuse:
        return Finding(Verdict.OPEN, f"holds if {excuse.says}", best, suggestion=excuse.annotation)
    if best is None:
        return Finding(Verdict.OPEN, "the page does not say enough about its symbols", suggestion="given")
    if best.outcome.result is not Result.FAILS:
        return Finding(Verdict.OPEN, best.outcome.note, best, suggestion="given")
    names = {s.name.lower(): s.name for term in best.claim.terms for s in term.find("sym")}
    names |= {stem(name).lower(): name for name in names.values()}
    names |= {next(iter(atoms(p))): latex(p) for term in best.claim.terms for p in term.find("prob")}
    odd = [
        names.get(name.removesuffix("()"), name) for name in sorted(strangers(best.claim)) if "#" not in name
    ]
    reason = (
        f"nothing known relates {', '.join(odd[:4])} to the rest"
        if odd
        else "it does not follow from what is known"
    )
    return Finding(Verdict.OPEN, reason, best, example=witness.instance(best.outcome), suggestion="given")


def _repair(link: Link, mend: Mend, unique: bool) -> Repair:
    change = mend.change
    if mend.side == 2:
        sign = mend.claim.sign
        spaced = sign + " " * link.source.text[link.sign.end : link.sign.end + 1].isalpha()
        return Repair(
            f"holds with `{sign}` here", edit_of(link.source, link.sign.start, link.sign.end, spaced), unique
        )
    side = (link.left, link.right)[mend.side]
    write = signed if change.is_summand else latex
    old = write(change.old)
    description = f"holds with `{write(change.new)}` for `{old}`" if change.new else f"holds without `{old}`"
    mended = mend.claim.sides[mend.side]
    if mend.claim.shown and side.term:
        mended = replace(side.term, mend.original.sides[mend.side], mended)
    edit = _source_edit(link.source, side, mended, change)
    if edit and edit.old in ("+", "-") and edit.new:
        description = f"holds with `{edit.new}` here"
    return Repair(description, edit, unique and edit is not None)


def _source_edit(source: Source, side: Side, mended: Term, change: Change) -> Edit | None:
    """The smallest piece of source that holds the change, written anew."""
    assert side.term
    for old, new, place, parent in reversed(list(changed_parts(side.term, mended))):
        span = _span(side, old, place, with_sign=parent == "add" or old.op == "neg")
        if span is None:
            continue
        start, end = span
        sign, before = source.text[start], source.text[:start].rstrip()[-1:]
        if change.kind == "sign" and old is change.old and sign in "+-":
            return edit_of(
                source,
                start,
                start + 1,
                "-" if sign == "+" else "+" * (parent == "add" and before not in "=&({["),
            )
        text = signed(new) if parent == "add" and sign in "+-" else latex(new)
        if new.op in ("add", "neg") and parent in ("mul", "neg", "pow", "transpose") and before not in "({[":
            text = f"({text})"
        return edit_of(source, start, end, f"{{{text}}}" if len(text) > 1 and before in ("^", "_") else text)
    return None


def _span(side: Side, part: Term, place: int, with_sign: bool) -> tuple[int, int] | None:
    """Where the part at this place stands, if the source has as many of it as the term does."""
    assert side.term
    if part is side.term:
        return side.tokens[0].start, side.tokens[-1].end
    bare, place = (part.args[0], place + 1) if part.op == "neg" else (part, place)
    places = [at for at, other in enumerate(side.term.walk()) if other is bare]
    found = side.reading.spans.get(bare, set())
    innermost = sorted(s for s in found if not any(o != s and s[0] <= o[0] and o[1] <= s[1] for o in found))
    if len(innermost) != len(places):
        return None
    start, end = innermost[places.index(place)]
    if not with_sign:
        return start, end
    holding = [
        span for span in side.reading.signed_spans.get(part, ()) if span[0] <= start and end <= span[1]
    ]
    return max(holding, key=lambda span: span[1] - span[0], default=None)


def edit_of(source: Source, start: int, end: int, new: str) -> Edit:
    return Edit(*source.position(start), *source.position(end), source.text[start:end], new)


def _assumes(trial: Trial) -> tuple[str, ...]:
    claim, world = trial.claim, trial.outcome.world
    notes = [*claim.notes, *(rule.note for rule in claim.rules)]
    for symbol in world.shapes.symbols if world else ():
        if (
            world
            and symbol.name in world.problem.free
            and "#" not in symbol.name
            and symbol.name not in world.shapes.sizes
        ):
            domain = world.problem.domain(symbol.name)
            if (
                domain
                and claim.frame.domains.get(stem(symbol.name)) in (None, DOMAINS["real"])
                and domain.kind in NATURAL
                and world.problem.is_kinked | (domain.kind == "spd")
            ):
                notes.append(NATURAL[domain.kind].format(symbol.name.removesuffix("^{()}")))
    return tuple(dict.fromkeys(filter(None, notes)))


def _statement(link: Link) -> str:
    sides = (latex(side.term) if side.term else spell(side.tokens) for side in (link.left, link.right))
    return f" {link.sign.text} ".join(sides)


def _located(source: Source, offset: int, verdict: Verdict, reason: str) -> Step:
    line, column = source.position(offset)
    return Step(
        source.name,
        line,
        column,
        verdict,
        reason,
        cell=source.cell,
        excerpt=source.line(line)[: column + LONGEST_EXCERPT],
    )


def step(link: Link, finding: Finding) -> Step:
    trial, reason = finding.trial, finding.reason
    if finding.token:
        line, column = link.source.position(finding.token.start)
        reason += f" (line {line}, column {column})"
    world = trial.outcome.world if trial else None
    is_refuted = finding.verdict is Verdict.REFUTED
    reading = (
        f" {link.sign.text} ".join(map(latex, trial.claim.shown or trial.claim.sides))
        if trial
        else _statement(link)
    )
    base = _located(link.source, link.sign.start, finding.verdict, reason)
    return Step(
        base.file,
        base.line,
        base.column,
        finding.verdict,
        reason,
        reading if finding.verdict is not Verdict.UNREAD else "",
        base.cell,
        base.excerpt,
        _assumes(trial) if trial else (),
        tuple(f"{'assumed' if o.number < 0 else o.place}: {_statement(o)}" for o in trial.claim.origins)
        if trial
        else (),
        witness.symbols_read(world) if world else {},
        None if is_refuted else finding.example,
        finding.example if is_refuted else None,
        finding.curve,
        finding.repair,
        finding.suggestion and f"derive: {finding.suggestion}",
    )


def unread_formula(setting: Setting) -> Step:
    return _located(setting.formula.source, setting.formula.start, Verdict.UNREAD, setting.trouble)
