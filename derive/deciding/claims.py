"""A claim is a step together with everything chosen so far to judge it by. `test` tries one."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from derive.deciding import approximations, bounds
from derive.deciding.compare import Instances, Outcome, Result, equal, equal_up_to_constant, passing
from derive.notation.vocabulary import ORDERINGS
from derive.reading.page import Link
from derive.reading.rules import Rule
from derive.terms import binding, tree
from derive.terms.domains import Frame
from derive.terms.printing import latex
from derive.terms.tree import BINDERS, BLANK, Term, family, letter
from derive.worlds import values
from derive.worlds.problem import Problem, Purse

DIMENSIONS = frozenset("dDnNpkKmr")
UNKNOWNS = 3  # symbols tried in turn when a premise has to be solved
PARAMETER_LETTERS = r"\theta w \mu \beta \lambda x \tau \pi p z \phi u".split()


@dataclass(frozen=True)
class Hints:
    """What the prose says about how a relation is meant."""

    subjects: tuple[Term, ...] = ()  # what `\propto` and `+ const` are about
    named: tuple[Term, ...] = ()  # symbols mentioned nearby
    drops_constants: bool = False
    grows: bool = False
    nonzero: bool = False


@dataclass(frozen=True)
class Claim:
    left: Term
    sign: str
    right: Term
    frame: Frame
    hints: Hints = Hints()
    seed: int = 0
    purse: Purse = field(default_factory=Purse)
    premise: Term | None = None  # an inequality to be met, or the difference of the sides of an equation
    source: Link | None = None  # of the premise
    rules: tuple[Rule, ...] = ()
    notes: tuple[str, ...] = ()
    is_guess: bool = False  # it rests on an unusual reading
    written: tuple[Term, Term] | None = None  # the sides before any rule

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.left, self.right, self.premise) if self.premise else (self.left, self.right)

    @property
    def sides(self) -> tuple[Term, Term]:
        return self.written or (self.left, self.right)

    @property
    def origins(self) -> list[Link]:
        links = (*(rule.origin for rule in self.rules), self.source)
        return list(dict.fromkeys(link for link in links if link))

    def problem(self, *terms: Term) -> Problem:
        return Problem(terms or self.terms, self.frame, self.seed, self.purse)

    def rewritten(self, rule: Rule) -> "Claim":
        return replace(
            self,
            left=rule.apply(self.left),
            right=rule.apply(self.right),
            premise=self.premise and rule.apply(self.premise),
            rules=(*self.rules, rule),
            written=self.sides,
        )

    def restated(self, left: Term, right: Term) -> "Claim":
        """Other sides, under the same rules."""
        written = left, right
        for rule in self.rules:
            left, right = rule.apply(left), rule.apply(right)
        return replace(self, left=left, right=right, written=written)

    def assuming(self, frame: Frame, note: str = "") -> "Claim":
        return replace(self, frame=frame, notes=(*self.notes, note) if note else self.notes)


@dataclass(frozen=True)
class Trial:
    claim: Claim
    outcome: Outcome


@lru_cache(maxsize=1 << 14)
def atoms(term: Term) -> frozenset[str]:
    """The unknowns in a term: free symbols, functions and probabilities, whatever their indices."""
    op, args = term.op, term.args
    if op == "sym":
        numbers = ",".join(index.name for index in args if index.op == "num")
        return frozenset({family(term.name) + (f"_{numbers}" if numbers and len(args) == 1 else "")})
    if op == "prob":
        events = (",".join(event.name for event in part.find("event")) for part in args)
        return frozenset({f"{term.name}({'|'.join(events)})"})
    if op == "call":
        return frozenset({family(args[0].name) + "()"}).union(*map(atoms, args[1:]))
    if op in BINDERS or op in ("at", "under"):
        own = atoms(args[0]) - ({family(args[1].name)} if not args[1].args else set())
        return own if op in ("sum", "prod", "each", "table") else own.union(*map(atoms, args[2:]))
    if op == "nudged" or (op == "fn" and term.name in ("identity", "ones")):
        return atoms(args[0]) if op == "nudged" else frozenset()
    return frozenset().union(*map(atoms, args))


def strangers(claim: Claim) -> frozenset[str]:
    """The unknowns that only one side has. A step can hardly follow while there are many."""
    left, right = atoms(claim.left), atoms(claim.right)
    return (left | right) ^ atoms(claim.premise) if claim.premise else left ^ right


def idle_derivatives(term: Term) -> Iterator[Term]:
    """Derivatives of something that does not visibly depend on the variable."""
    for part in term.find("derivative", "limit"):
        body, variable = part.args[:2]
        base = variable.args[0] if variable.op in ("pow", "fn") else variable
        depends = family(base.name) in body.kin if base.op == "sym" else base in body.walk()
        if not depends:
            yield part


def test(claim: Claim) -> Trial:
    """Try a claim under each convention that it leaves open. The first failure stands for them all."""
    failed: list[Trial] = []
    for variant in _conventions(claim):
        trial = Trial(variant, _outcome(variant))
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
    claim, outcome = trial.claim, trial.outcome
    vanish = outcome.left is not None and values.is_finite(outcome.left) and values.largest(outcome.left) < 1e-20
    by_premises = claim.sign == "=" and (any(not rule.body.free for rule in claim.rules) or any(claim.notes)) and not claim.premise
    return bool(vanish and by_premises and all(side.free for side in claim.sides))


def _conventions(claim: Claim) -> Iterator[Claim]:
    ops = frozenset().union(*(term.ops for term in claim.terms))
    frame = claim.frame
    if "integral" in ops and (definite := _antiderivative(claim)):
        yield definite
        return
    yield claim
    if "integral" in ops and "true integrals" not in frame.options and all(map(_is_explicit, claim.terms)):
        yield claim.assuming(frame.with_option("true integrals"))
    has_arrays = frame.shapes or "transpose" in ops or any(map(tree.is_bold, claim.left.free))
    if "derivative" in ops and has_arrays and any(d.name != "nabla" for t in claim.terms for d in t.find("derivative")):
        yield claim.assuming(frame.with_option("numerator layout"))
    if "prob" in ops and any(event.args[1:] for term in claim.terms for event in term.find("event")):
        yield claim.assuming(frame.with_option("indexed values"))
    yield from _dimension_named(claim, ops)
    if "call" in ops and "transpose" in ops | {"transpose" if "hadamard" in ops else ""}:
        if any(call.name for term in claim.terms for call in term.find("call")) or "hadamard" in ops:
            yield claim.assuming(frame.with_option("elementwise"))


def _antiderivative(claim: Claim) -> Claim | None:
    """An integral without limits whose variable lives on outside it is meant up to a constant."""
    whole = Term("list", (claim.left, claim.right))
    integrals = [part for part in whole.find("integral") if part.args[2:] == (BLANK, BLANK)]
    if not integrals or integrals[0].args[1].name not in whole.free or not whole.ops.isdisjoint({"prob", "expect", "call"}):
        return None
    x, dummy = integrals[0].args[1], tree.unnamed("dummy")
    for part in integrals:
        body = binding.substitute(part.args[0], {x.name: dummy})
        whole = binding.replace(whole, part, Term("integral", (body, dummy, tree.div(tree.ONE, tree.TWO), x)))
    hints = replace(claim.hints, subjects=(x,), drops_constants=True)
    constants = {name: tree.ZERO for name in claim.right.free - claim.left.free if name in ("C", "c", "K")}
    whole = binding.substitute(whole, constants)
    return replace(claim, left=whole.args[0], right=whole.args[1], written=claim.sides, hints=hints, frame=claim.frame.with_option("true integrals"))


def _is_explicit(term: Term) -> bool:
    """Whether each integrand is a formula. An unknown function has no integral over the whole line."""
    for integral in term.find("integral"):
        is_bounded = BLANK not in integral.args[2:] and "infinity" not in integral.args[2].ops | integral.args[3].ops
        unknowns = integral.args[0].find("prob", *([] if is_bounded else ["call"]))
        if any(integral.args[1].name in part.free for part in unknowns):
            return False
    return True


def _dimension_named(claim: Claim, ops: frozenset[str]) -> Iterator[Claim]:
    """In (2 pi)^{d/2} the letter is the dimension, though nothing may have said so."""
    if ops.isdisjoint({"transpose", "normal", "tr", "det"}):
        return
    frame, whole = claim.frame, Term("list", claim.terms)
    named = {name for sizes in frame.shapes.values() for size in sizes if size for name in size.free}
    powers = {name for part in whole.find("pow") for name in part.args[1].free}
    powers |= {name for part in whole.find("fn") if part.name == "identity" for name in part.free}
    letters = [s for s in whole.find("sym") if s.name in DIMENSIONS and not s.args and s.name in whole.free - named]
    letters = [s for s in letters if s.name in powers or family(s.name) in strangers(claim)]
    arrays = [key for key, rank in claim.problem().shapes.ranks.items() if rank] if letters else []
    for name, arity in [key for key in arrays if not any(frame.shapes.get(key, ()))][:2]:
        rank = claim.problem().shapes.ranks[name, arity]
        sized = replace(frame, shapes={**frame.shapes, (name, arity): (None,) * (rank - 1) + (letters[0],)})
        yield claim.assuming(sized.with_option(*["true integrals"] * all(map(_is_explicit, claim.terms))), f"{letters[0].name} is the dimension of {name}")


def _outcome(claim: Claim) -> Outcome:
    problem = claim.problem()
    if claim.premise is None or claim.premise.op == "rel":
        return _relation(claim, Instances(problem))
    outcomes = []
    for unknown in _unknowns(claim, problem):
        outcomes.append(_relation(claim, Instances(problem, unknown)))
        if outcomes[-1].result is not Result.UNDEFINED:
            break
    return outcomes[-1] if outcomes else Outcome(Result.UNDEFINED, "the premise has nothing to solve for")


def _unknowns(claim: Claim, problem: Problem) -> list[Term]:
    shapes, premise = problem.shapes, problem.terms[2]
    symbols = [s for s in premise.find("sym") if s.name in premise.free and s not in shapes.heads]
    symbols = [s for s in symbols if s.name not in shapes.sizes and s.name not in shapes.indices and "#" not in s.name]
    symbols = [s for s in symbols if s.name not in problem.random]
    varied = {part.args[1].name for part in premise.find("derivative")}
    subject = claim.sides[0].free if claim.sides[0].size < 4 else frozenset()
    symbols.sort(key=lambda s: (s.name not in subject, "hat" not in s.name and s.name not in varied, bool(s.args)))
    return list({symbol.name: symbol for symbol in reversed(symbols)}.values())[::-1][:UNKNOWNS]


def _relation(claim: Claim, instances: Instances) -> Outcome:
    ops = instances.problem.ops
    if claim.sign in ORDERINGS:
        return bounds.ordered(instances, claim.sign, claim.hints.nonzero)
    if claim.sign == r"\propto":
        return _up_to_constant(claim, instances, by_ratio=True)
    outcome = equal(instances)
    if outcome.result is not Result.FAILS:
        return _at_optimum(claim, outcome)
    if instances.is_closed:
        return approximations.rounded(outcome, claim.sign == r"\approx")
    if "order" in ops or claim.sign == r"\approx":
        return _asymptotic(claim, instances, outcome)
    if "const" in {part.name for part in instances.problem.find("const")} or claim.hints.drops_constants:
        return _up_to_constant(claim, instances, by_ratio=False)
    if any(name.startswith("c#") for name in claim.left.free):
        return _normalised(claim, instances, outcome)
    return _at_optimum(claim, outcome)


def _subjects(claim: Claim) -> Iterator[list[Term]]:
    """What a proportion may be in: what the prose says, what a probability is of, or the likeliest parameter."""
    free = claim.right.free
    if stated := [subject for subject in claim.hints.subjects if family(subject.name) in claim.right.kin]:
        yield stated
        return
    heads = [part for side in claim.sides for part in side.find("prob", "call") if part.op == "prob" or part is side or side.size < part.size + 3]
    if heads:
        head = heads[0]
        groups = [part.args for part in head.args] if head.op == "prob" else [head.args[1:], *((a,) for a in head.args[1:])]
        for group in groups:
            if found := [s for part in group for s in part.find("sym") if s.name in part.free and letter(s.name) not in "ijkn"]:
                yield found
        return
    for name in PARAMETER_LETTERS:
        if found := [symbol for symbol in claim.right.find("sym") if letter(symbol.name) == name and symbol.name in free]:
            yield found[:1]
            return
    yield [symbol for symbol in claim.right.find("sym") if symbol.name in free and symbol.name in claim.left.free][:1]


def _up_to_constant(claim: Claim, instances: Instances, by_ratio: bool) -> Outcome:
    failed = []
    for subjects in _subjects(claim):
        outcome = equal_up_to_constant(instances, subjects, by_ratio)
        if outcome.holds:
            return passing(outcome, "as a function of " + ", ".join(dict.fromkeys(map(latex, subjects))))
        failed.append(outcome)
    return failed[0] if failed else Outcome(Result.UNDEFINED, "it is not clear what the sides are functions of")


def _normalised(claim: Claim, instances: Instances, failure: Outcome) -> Outcome:
    """A density that is known up to a factor equals any density that it is proportional to."""
    density = claim.sides[0]
    if density.op != "prob" or len(density.args[0].args) != 1:
        return Outcome(Result.UNDEFINED, "the left side is known only up to a factor")
    outcome = _up_to_constant(claim, instances, by_ratio=True)
    variable = density.args[0].args[0].args[0]
    mass = Term("integral", (claim.right, variable, BLANK, BLANK))
    if not outcome.holds or not _is_explicit(mass):
        return failure if outcome.holds else outcome
    total = equal(Instances(claim.assuming(claim.frame.with_option("true integrals")).problem(mass, tree.ONE)))
    return outcome if total.holds else total


def _asymptotic(claim: Claim, instances: Instances, failure: Outcome) -> Outcome:
    sizes = list(instances.problem.find("order"))
    named = tuple(s for size in sizes for s in size.find("sym")) or claim.hints.named
    failed = []
    for tendency in approximations.tendencies(instances, named, claim.hints.grows):
        if sizes and any(variable not in named or point.free for variable, point in tendency):
            continue
        outcome = approximations.asymptotic(instances, tendency, sizes)
        if outcome.holds:
            return passing(outcome, "as " + ", ".join(rf"{latex(v)} \to {latex(point)}" for v, point in tendency))
        failed.append(outcome)
    return next((outcome for outcome in failed if outcome.result is Result.FAILS), failed[0] if failed else failure)


def _at_optimum(claim: Claim, failure: Outcome) -> Outcome:
    """`arg max f = c` holds if f is no higher anywhere than at c."""
    best, point = (claim.left, claim.right) if claim.left.op.startswith("arg") else (claim.right, claim.left)
    if failure.holds or not best.op.startswith("arg") or not point.ops.isdisjoint({"argmax", "argmin"}):
        return failure
    body, variable = best.args[:2]
    if variable.op != "sym" or variable.name in point.free:
        return failure
    slope = Term("at", (Term("derivative", (body, variable), "nabla"), variable, point))
    flat = equal(Instances(claim.problem(slope, tree.ZERO)))
    if not flat.holds:
        return failure
    peak = claim.problem(body, Term("at", (body, variable, point)))
    highest = bounds.ordered(Instances(peak), r"\le" if best.op == "argmax" else r"\ge")
    return flat if highest.holds else failure
