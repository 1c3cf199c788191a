"""Try a claim under each convention that its notation leaves open."""

from collections.abc import Iterator
from dataclasses import replace

from derive.deciding.claims import Claim, Trial, strangers
from derive.deciding.compare import Outcome, Result
from derive.deciding.relations import is_explicit, outcome_of
from derive.terms import binding, tree
from derive.terms.tree import BLANK, Term, family
from derive.worlds.problem import Problem

DIMENSIONS = frozenset("dDnNpkKmr")


def test(claim: Claim) -> Trial:
    """Try a claim under each convention that it leaves open. The first failure stands for them all."""
    failed: list[Trial] = []
    for variant, problem in _readings(claim, failed):
        allowed = claim.purse.left
        trial = Trial(variant, outcome_of(variant, problem))
        claim.purse.left = min(claim.purse.left, allowed)  # a grant is for this claim alone
        if trial.outcome.holds and _is_vacuous(trial):
            trial = Trial(variant, Outcome(Result.UNDEFINED, "both sides come to zero, which shows nothing"))
        if trial.outcome.holds:
            return trial
        failed.append(trial)
    failed.sort(key=lambda trial: -len(trial.claim.notes))
    decisive = (t for t in failed if t.outcome.is_firm or t.outcome.result is Result.DIVERGES)
    return next(decisive, failed[-1] if "true integrals" in failed[-1].claim.frame.options else failed[0])


def _is_vacuous(trial: Trial) -> bool:
    """Whether the premises have made both sides vanish, though neither was written as zero."""
    claim = trial.claim
    is_plain_equation = claim.sign == "=" and all(side.free for side in claim.sides)
    return trial.outcome.vanishes and is_plain_equation and bool(claim.origins or any(claim.notes))


def _readings(claim: Claim, failed: list[Trial]) -> Iterator[tuple[Claim, Problem]]:
    """The claim as it is most often meant, and once that has failed, in each other way."""
    definite = _antiderivative(claim) if any("integral" in term.ops for term in claim.terms) else None
    problem = (definite or claim).problem()
    yield definite or claim, problem
    for variant in () if definite else _conventions(claim, problem, failed[0].outcome):
        yield variant, variant.problem()


def _conventions(claim: Claim, problem: Problem, failure: Outcome) -> Iterator[Claim]:
    ops = frozenset().union(*[term.ops for term in claim.terms])
    frame, shapes = claim.frame, problem.shapes
    if "integral" in ops and "true integrals" not in frame.options and all(map(is_explicit, claim.terms)):
        yield claim.assuming(frame.with_option("true integrals"))
    if shapes.has_gradient and (shapes.orients_gradient or failure.result is Result.CLASH):
        yield claim.assuming(frame.with_option("numerator layout"))
    if "prob" in ops and _may_index_values(Term("list", claim.terms)):
        yield claim.assuming(frame.with_option("indexed values"))
    yield from _dimension_named(claim, ops, shapes.ranks)
    has_primes = any(call.name for term in claim.terms for call in term.find("call"))
    if "call" in ops and ("hadamard" in ops or (has_primes and "transpose" in ops)):
        yield claim.assuming(frame.with_option("elementwise"))


def _may_index_values(whole: Term) -> bool:
    """Whether x_i can be the i-th value of x. One range does not count the values of two variables."""
    counted = {
        (binder.args[1:], event.name)
        for binder in whole.find("sum")
        for event in binder.args[0].find("event")
        if binder.args[1] in event.args[1:] and binder.args[3] is not BLANK
    }
    is_shared = len({span for span, _ in counted}) < len(counted)
    summed = {binder.args[1] for binder in whole.find("sum")}
    indices = (index for event in whole.find("event") for index in event.args[1:])
    return not is_shared and any(index in summed or index.op == "num" for index in indices)


def _antiderivative(claim: Claim) -> Claim | None:
    """An integral without limits whose variable lives on outside it is meant up to a constant."""
    whole = Term("list", (claim.left, claim.right))
    integrals = [part for part in whole.find("integral") if part.args[2:] == (BLANK, BLANK)]
    if (
        not integrals
        or integrals[0].args[1].name not in whole.free
        or not whole.ops.isdisjoint({"prob", "expect", "call"})
    ):
        return None
    x, dummy = integrals[0].args[1], tree.unnamed("dummy")
    if claim.left is integrals[0] and not integrals[1:]:
        return replace(
            claim, left=claim.left.args[0], right=Term("derivative", (claim.right, x)), written=claim.sides
        )
    for part in integrals:
        body = binding.substitute(part.args[0], {x.name: dummy})
        whole = binding.replace(whole, part, Term("integral", (body, dummy, tree.div(tree.ONE, tree.TWO), x)))
    hints = replace(claim.hints, subjects=(x,), drops_constants=True)
    constants = {name: tree.ZERO for name in claim.right.free - claim.left.free if name in ("C", "c", "K")}
    whole = binding.substitute(whole, constants)
    return replace(
        claim,
        left=whole.args[0],
        right=whole.args[1],
        written=claim.sides,
        hints=hints,
        frame=claim.frame.with_option("true integrals"),
    )


def _dimension_named(claim: Claim, ops: frozenset[str], ranks: dict[tuple[str, int], int]) -> Iterator[Claim]:
    """In (2 pi)^{d/2} the letter is the dimension, though nothing may have said so."""
    if ops.isdisjoint({"transpose", "normal", "tr", "det"}):
        return
    frame, whole = claim.frame, Term("list", claim.terms)
    named = {name for sizes in frame.shapes.values() for size in sizes if size for name in size.free}
    powers = {name for part in whole.find("pow") for name in part.args[1].free}
    letters = [
        s for s in whole.find("sym") if s.name in DIMENSIONS and not s.args and s.name in whole.free - named
    ]
    letters = [s for s in letters if s.name in powers or family(s.name) in strangers(claim)]
    arrays = [key for key, rank in ranks.items() if rank] if letters else []
    for name, arity in [key for key in arrays if not any(frame.shapes.get(key, ()))][:2]:
        rank = ranks[name, arity]
        sized = replace(frame, shapes={**frame.shapes, (name, arity): (None,) * (rank - 1) + (letters[0],)})
        yield claim.assuming(
            sized.with_option(*["true integrals"] * all(map(is_explicit, claim.terms))),
            f"{letters[0].name} is the dimension of {name}",
        )
