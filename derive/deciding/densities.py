"""A formula that is put forward as a density must have mass 1."""

from dataclasses import replace

from derive.deciding.claims import Trial
from derive.deciding.compare import Result
from derive.deciding.edits import Change, Site, Vocabulary, changes
from derive.deciding.relations import is_explicit
from derive.deciding.repairs import Mend, vocabulary
from derive.deciding.search import Search
from derive.deciding.support import FEW_TRIALS, Support
from derive.deciding.trials import test
from derive.reading import cues, standard
from derive.terms.tree import BLANK, INFINITY, ONE, ZERO, Term, family, letter

TRIED_CHANGES = 80


def _variables(head: Term, support: Support) -> list[Term]:
    """What the left side is a density of, if it is one."""
    if head.op == "prob":
        found = [event.args[0] for event in head.args[0].args if event.op == "event"]
        return found if len(found) == len(head.args[0].args) else []
    if head.op != "call" or head.name:
        return []
    is_named = letter(head.args[0].name) == "f" and cues.DENSITY.search(support.link.setting.lead)
    return [head.args[1]] if is_named or standard.laws_named(head.args[0], len(head.args) - 2) else []


def _mass(density: Term, variables: list[Term]) -> Term | None:
    """The sum over a count that stands under a factorial, or else the integral."""
    for x in variables:
        choices = [f for f in density.find("fn") if f.name == "binom" and f.args[1] is x]
        if choices or any(f.name == "factorial" and f.args[0] is x for f in density.find("fn")):
            density = Term("sum", (density, x, ZERO, choices[0].args[0] if choices else INFINITY))
        elif any(x.kin & p.args[1].kin for p in density.find("pow") if p.args[0].op != "const"):
            return None  # a label or a count, of which nothing shows the range
        else:
            density = Term("integral", (density, x, BLANK, BLANK))
    return density


def unnormalised(support: Support) -> tuple[Trial, Mend | None] | None:
    """The trial in which the mass is not 1, and the slip that explains it.

    The support is seldom stated, so a wrong mass counts only if one slip makes it 1, or by annotation.
    """
    link, (head, density) = support.link, support.claim.sides
    variables = [] if link.previous or link.sign.text != "=" else _variables(head, support)
    if not variables or not all(x.op == "sym" and family(x.name) in density.kin for x in variables):
        return None
    if (
        density.op == "call"
        or density.ops & {"cases", "indicator", "integral"}
        or not (mass := _mass(density, variables))
    ):
        return None
    frame = support.claim.frame.with_option("true integrals", "kernels only")
    search = Search(support.memory, link, support.search.ahead)
    if search.explore(replace(support.claim, left=mass, right=ONE, frame=frame), FEW_TRIALS):
        return None
    trial = next((t for t in search.nearest(FEW_TRIALS) if _is_computed(t)), None)
    if trial is None:
        return None
    written = replace(trial.claim, written=(head, density))
    for change, mended in _slips(density, vocabulary(written, trial.outcome.world)):
        mass = _mass(mended, variables)
        if mass and test(trial.claim.restated(mass, ONE)).outcome.holds:
            return trial, Mend(change, 1, written, Site(density), mended)
    return (trial, None) if link.mark == "claim" and trial.outcome.is_firm else None


def _is_computed(trial: Trial) -> bool:
    is_off = trial.outcome.is_firm or trial.outcome.result is Result.DIVERGES
    return is_off and "prob" not in trial.claim.ops and is_explicit(trial.claim.left)


def _slips(density: Term, offered: Vocabulary) -> list[tuple[Change, Term]]:
    """A factor too many or too few is no slip to report: it may make up for a bounded support."""
    found = changes(density, offered)
    slips = [(c, new) for c, new in found if c.is_telling and c.new and c.old is not density]
    return sorted(slips, key=lambda slip: abs(slip[1].size - density.size))[:TRIED_CHANGES]
