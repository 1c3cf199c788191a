"""What it takes for each relation sign to hold."""

from collections.abc import Iterator
from contextlib import suppress

from derive.deciding import approximations, bounds
from derive.deciding.claims import Claim
from derive.deciding.compare import Instances, Outcome, Result, agree, equal, equal_up_to_constant, passing
from derive.notation.vocabulary import ORDERINGS
from derive.terms import tree
from derive.terms.printing import latex
from derive.terms.tree import BLANK, Term, family, letter
from derive.worlds import values
from derive.worlds.evaluate import world_of
from derive.worlds.problem import Problem
from derive.worlds.values import UndefinedError

UNKNOWNS = 3  # symbols tried in turn when a premise has to be solved
NONZERO = "apart from the solution"
PARAMETER_LETTERS = r"\theta w \mu \beta \lambda x \tau \pi p z \phi u".split()


def is_explicit(term: Term) -> bool:
    """Whether each integrand is a formula. An unknown function has no integral over the whole line."""
    for integral in term.find("integral"):
        is_bounded = (
            BLANK not in integral.args[2:] and "infinity" not in integral.args[2].ops | integral.args[3].ops
        )
        unknowns = integral.args[0].find("prob", *([] if is_bounded else ["call"]))
        if any(integral.args[1].name in part.free for part in unknowns):
            return False
    return True


def outcome_of(claim: Claim, problem: Problem) -> Outcome:
    if claim.left is claim.right and claim.rules and claim.sign == "=" and problem.shapes.clash:
        return equal(Instances(claim.problem(tree.ONE, tree.ONE)))  # however the shapes were meant
    if claim.premise is None or claim.premise.op == "rel":
        return _relation(claim, Instances(problem))
    outcome = Outcome(Result.UNDEFINED, "the premise has nothing to solve for")
    unknowns = _unknowns(claim, problem)
    for unknown in unknowns:
        outcome = _relation(claim, Instances(problem, unknown))
        if outcome.holds and _loses_zero(problem, unknown):
            return passing(outcome, f"{NONZERO} {latex(unknown)} = 0")
        if outcome.holds:
            return _on_another_branch(claim, problem, unknown, unknowns) or outcome
        if outcome.result is not Result.UNDEFINED:
            break
    return outcome


def _on_another_branch(claim: Claim, problem: Problem, solved: Term, unknowns: list[Term]) -> Outcome | None:
    """x^a = x^b is solved by x = 1, at which much else holds, but also by a = b."""
    for unknown in unknowns:
        is_single = unknown.free <= problem.terms[2].free
        if unknown is not solved and is_single and _relation(claim, Instances(problem, unknown)).is_firm:
            return Outcome(
                Result.UNDEFINED,
                f"it holds if the premise is solved for {latex(solved)}, but not for {latex(unknown)}",
            )
    return None


def _loses_zero(problem: Problem, unknown: Term) -> bool:
    """Solving never gives zero, so a step that has divided by its unknown is found out here."""
    if unknown.op != "sym" or unknown.args or problem.shapes.layout(unknown)[1]:
        return False
    world = world_of(problem, 0)
    with suppress(UndefinedError):
        world.pin(world.cells(unknown)[0][0], values.ZERO)
        left, right, gap = map(world.value, problem.terms)
        return values.is_finite(gap) and values.largest(gap) == 0 and agree(left, right, world) is False
    return False


def _unknowns(claim: Claim, problem: Problem) -> list[Term]:
    shapes, premise = problem.shapes, problem.terms[2]
    symbols = [s for s in premise.find("sym") if s.name in premise.free and s not in shapes.heads]
    symbols = [
        s
        for s in symbols
        if s.name not in shapes.sizes and s.name not in shapes.indices and "#" not in s.name
    ]
    symbols = [s for s in symbols if s.name not in problem.random]
    varied = {part.args[1].name for part in premise.find("derivative")}
    subject = claim.sides[0].free if claim.sides[0].size < 4 else frozenset()
    if premise.op == "column":  # several slopes, to be made zero together
        return [Term("list", tuple(slope.args[1] for slope in premise.args))]
    symbols.sort(
        key=lambda s: (s.name not in subject, "hat" not in s.name and s.name not in varied, bool(s.args))
    )
    return list({symbol.name: symbol for symbol in reversed(symbols)}.values())[::-1][:UNKNOWNS]


def _relation(claim: Claim, instances: Instances) -> Outcome:
    ops = instances.problem.ops
    if claim.sign in ORDERINGS:
        # A bound on a probability fails only in the tails, which a few outcomes cannot show.
        is_rearranged = claim.premise is not None and not claim.rules and "limit" not in ops
        if {"indicator", "expect"} <= ops and not is_rearranged:
            return Outcome(Result.UNDEFINED, "a bound on the probability of an event is not tested")
        return bounds.ordered(instances, claim.sign, claim.hints.nonzero)
    if claim.sign == r"\propto":
        return _up_to_constant(claim, instances, by_ratio=True)
    outcome = equal(instances)
    if outcome.result is not Result.FAILS:
        return _at_optimum(claim, outcome)
    if instances.is_closed:
        return approximations.rounded(outcome, claim.sign == r"\approx")
    if (absorbed := _absorbed(claim, instances)) and absorbed.holds:
        return absorbed
    if "order" in ops or claim.sign == r"\approx":
        return _asymptotic(claim, instances, outcome)
    if any(map(_keeps_a_constant, instances.problem.terms)) or claim.hints.drops_constants:
        return _up_to_constant(claim, instances, by_ratio=False)
    if any(name.startswith("c#") for name in claim.left.free):
        return _normalised(claim, instances, outcome)
    return _at_optimum(claim, outcome)


def _keeps_a_constant(term: Term) -> bool:
    """Whether an unnamed constant is left in a term. A derivative takes it away."""
    if "const" not in term.ops or term.op == "derivative":
        return False
    return term is tree.CONSTANT or any(map(_keeps_a_constant, term.args))


def _subjects(claim: Claim) -> Iterator[list[Term]]:
    """What a proportion is in: what the prose says, what a probability is of, or a likely parameter."""
    free = claim.right.free
    if stated := [subject for subject in claim.hints.subjects if family(subject.name) in claim.right.kin]:
        yield stated
        return
    heads = [
        part
        for side in claim.sides
        for part in side.find("prob", "call")
        if part.op == "prob" or part is side or side.size < part.size + 3
    ]
    if heads:
        head = heads[0]
        groups = (
            [part.args for part in head.args]
            if head.op == "prob"
            else [head.args[1:], *((a,) for a in head.args[1:])]
        )
        for group in groups:
            if found := [
                s
                for part in group
                for s in part.find("sym")
                if s.name in part.free and letter(s.name) not in "ijkn"
            ]:
                yield found
        return
    for name in PARAMETER_LETTERS:
        if found := [
            symbol
            for symbol in claim.right.find("sym")
            if letter(symbol.name) == name and symbol.name in free
        ]:
            yield found[:1]
            return
    yield [
        symbol for symbol in claim.right.find("sym") if symbol.name in free and symbol.name in claim.left.free
    ][:1]


def _up_to_constant(claim: Claim, instances: Instances, by_ratio: bool) -> Outcome:
    failed = []
    for subjects in _subjects(claim):
        outcome = equal_up_to_constant(instances, subjects, by_ratio)
        if outcome.holds:
            return passing(outcome, "as a function of " + ", ".join(dict.fromkeys(map(latex, subjects))))
        failed.append(outcome)
    return (
        failed[0] if failed else Outcome(Result.UNDEFINED, "it is not clear what the sides are functions of")
    )


def _absorbed(claim: Claim, instances: Instances) -> Outcome | None:
    """A new constant such as C(r), as the last term or factor, stands for whatever depends on r alone."""
    right = claim.sides[1]
    last = right.args[-1] if right.op in ("add", "mul") else BLANK
    is_new = (
        last.op == "call" and letter(last.args[0].name) in ("C", "K", "Z") and last not in claim.left.walk()
    )
    if not is_new or last not in claim.right.walk():
        return None
    subjects = [s for s in claim.right.find("sym") if s.name in claim.right.free - last.free]
    subjects = [s for s in subjects if s not in instances.problem.shapes.heads]
    outcome = equal_up_to_constant(instances, subjects, by_ratio=right.op == "mul")
    return passing(outcome, f"where {latex(last)} gathers the rest") if outcome.holds else outcome


def _normalised(claim: Claim, instances: Instances, failure: Outcome) -> Outcome:
    """A density that is known up to a factor equals any density that it is proportional to."""
    density = claim.sides[0]
    if density.op != "prob" or len(density.args[0].args) != 1:
        return Outcome(Result.UNDEFINED, "the left side is known only up to a factor")
    outcome = _up_to_constant(claim, instances, by_ratio=True)
    variable = density.args[0].args[0].args[0]
    mass = Term("integral", (claim.right, variable, BLANK, BLANK))
    if not outcome.holds or not is_explicit(mass):
        return failure if outcome.holds else outcome
    total = equal(
        Instances(claim.assuming(claim.frame.with_option("true integrals")).problem(mass, tree.ONE))
    )
    return outcome if total.holds else total


def _asymptotic(claim: Claim, instances: Instances, failure: Outcome) -> Outcome:
    sizes = list(instances.problem.find("order"))
    named = tuple(s for size in sizes for s in size.find("sym")) or claim.hints.named
    failed = []
    stated = tuple(centre for centre in claim.hints.centres if centre[0].name in claim.right.free)
    for tendency in [stated] if stated else approximations.tendencies(instances, named, claim.hints.grows):
        if sizes and any(variable not in named or point.free for variable, point in tendency):
            continue
        outcome = approximations.asymptotic(instances, tendency, sizes)
        if outcome.holds:
            return passing(
                outcome, "as " + ", ".join(rf"{latex(v)} \to {latex(point)}" for v, point in tendency)
            )
        failed.append(outcome)
    failed.sort(key=lambda outcome: outcome.note != approximations.STARTS_RIGHT)
    return next(
        (outcome for outcome in failed if outcome.result is Result.FAILS), failed[0] if failed else failure
    )


def _at_optimum(claim: Claim, failure: Outcome) -> Outcome:
    """`arg max f = c` holds if f is no higher anywhere than at c."""
    best, point = (claim.left, claim.right) if claim.left.op.startswith("arg") else (claim.right, claim.left)
    if failure.holds or not best.op.startswith("arg") or not point.ops.isdisjoint({"argmax", "argmin"}):
        return failure
    body, variable = best.args[:2]
    if variable.op != "sym" or variable.name in point.free or variable.name not in body.free:
        return failure
    slope = Term("at", (Term("derivative", (body, variable), "nabla"), variable, point))
    flat = equal(Instances(claim.problem(slope, tree.ZERO)))
    if not flat.holds:
        return failure
    peak = claim.problem(body, Term("at", (body, variable, point)))
    highest = bounds.ordered(Instances(peak), r"\le" if best.op == "argmax" else r"\ge")
    return flat if highest.holds else failure
