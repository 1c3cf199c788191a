"""Standard assumptions that can rescue a step.

If the prose states one, the step passes under it. If not, the step is open and says what it needs: a
mismatch that a usual assumption explains is never called an error.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from derive.deciding.claims import Claim
from derive.reading.cues import cue
from derive.terms.degrees import degree
from derive.terms.domains import DOMAINS
from derive.terms.printing import latex
from derive.terms.tree import SUPERSCRIPT, Term, is_capital, letter, stem, sym, unindexed
from derive.worlds.problem import Problem

GENERAL = cue(r"arbitrary|general|any\b|not necessarily|non-?symmetric|correlated|dependent|for (all|every)")
UNIVERSAL = cue(
    r"(chain|product|sum) rule|bayes.? ?s? (rule|theorem)|total (probability|variance)|for any|arbitrary"
    r"|correlated|dependent|always"
)
PARAMETERS = frozenset(r"\alpha \beta \gamma \delta \epsilon \varepsilon \eta \kappa \omega".split())
SYMMETRIC = r"A C D G H K L M P Q R S V \Sigma \Lambda \Omega \Psi \Gamma a k \sigma"
CHANCES = frozenset(r"p q P \pi \theta \phi".split())
MODEL = cue(r"independen|assum|model|markov|graph|factori|depends? only|does not depend")
CONVENTION_REACH = 6_000  # characters of prose
Finder = Callable[[Problem], list[Term]]


def _symbols(problem: Problem, rank: int) -> list[Term]:
    shapes = problem.shapes
    whole = {*shapes.sizes, *shapes.indices}
    found = [
        s for s in shapes.symbols if s.name in problem.free and s.name not in whole and "#" not in s.name
    ]
    return [s for s in found if len(shapes.layout(s)[1]) == rank and s not in shapes.heads]


def matrices(problem: Problem) -> list[Term]:
    return _symbols(problem, 2) + [s for s in _symbols(problem, 0) if len(s.args) == 2]


def vectors(problem: Problem) -> list[Term]:
    summed = [s for s in _symbols(problem, 0) if any(i.op == "sym" for i in s.args) and "sum" in problem.ops]
    return summed + _symbols(problem, 1)


def scalars(problem: Problem) -> list[Term]:
    return _symbols(problem, 0) + list(problem.shapes.heads & set(problem.shapes.symbols))


def variables(problem: Problem) -> list[Term]:
    return [s for s in problem.shapes.symbols if s.name in problem.random and "#" not in s.name]


@dataclass(frozen=True)
class Assumption:
    says: str  # with {} for the symbol
    cue: re.Pattern[str]
    domain: str = ""
    among: Finder | None = None
    options: tuple[str, ...] = ()
    needs: frozenset[str] = frozenset()  # it can matter only where one of these operators occurs
    letters: str = ""  # the letters of which authors assume it without saying so, if not all
    rare: bool = False  # too rare to outweigh a slip that explains the step as well
    annotation: str = ""
    suits: Callable[[Problem], bool] | None = None
    topic: re.Pattern[str] | None = None  # a weaker cue, which counts for the letters of chances alone


def _naming(noun: str, otherwise: str) -> re.Pattern[str]:
    """A noun counts where it names the symbol: "the distribution w", but not "a distribution with mean w"."""
    adjectives = r"((?!(of|from|with|in|under|by|to|for|as) )[\w-]+ |(vector|set|list) of ){0,4}"
    before = rf"\b({noun})( vectors?| mass function)?,? +⟦⟧"
    after = rf"⟦⟧[ ,]+(is|are|be|denotes?|represents?|as) {adjectives}({noun})"
    return re.compile(rf"{before}|{after}|\b({otherwise})", re.IGNORECASE)


def _has_second_moments_only(problem: Problem) -> bool:
    """Up to the second moments, uncorrelated variables behave as independent ones do."""
    return all(degree(part.args[0], problem.random) <= 2 for part in problem.find("expect"))


def _has_no_mixed_moments(problem: Problem) -> bool:
    """Where no two variables are multiplied, it does not matter how they depend on one another."""
    bodies = (part.args[0] for part in problem.find("expect"))
    return all(
        degree(body, problem.random) <= 1
        or ("sum" not in body.ops and sum(s.name in problem.random for s in body.find("sym")) == 1)
        for body in bodies
    )


def _has_parts_of_a_matrix(problem: Problem) -> bool:
    return bool(problem.matrices) and any(len(symbol.args) == 1 for symbol in problem.shapes.symbols)


def _has_conditions_or_samples(problem: Problem) -> bool:
    """Independence given z says nothing of p(x, y)."""
    has_samples = any(event.args[1:] for event in problem.find("event"))
    return has_samples or any(prob.args[1].args for prob in problem.find("prob"))


INDEPENDENT = cue(
    r"(?<!not )(?<!linearly )(?<!conditionally )(?<!pairwise )"
    r"independen(?!t (columns|variable|rows|given|condition))|i\.?i\.?d\b"
)
CONDITIONALLY = cue(
    r"(?<!not )(?<!linearly )independen(?!t (columns|variable|rows))|i\.?i\.?d\b|na[iï]ve bayes"
)
GIVEN = cue(r"given|condition|na[iï]ve bayes|i\.?i\.?d\b")
UNCORRELATED = cue("uncorrelated|pairwise independen")
EXPECT, PROB = frozenset({"expect"}), frozenset({"prob"})
ASSUMPTIONS = (
    Assumption(
        "the variables are independent",
        INDEPENDENT,
        options=("independent",),
        needs=EXPECT | PROB,
        rare=True,
        annotation="independent",
    ),
    Assumption(
        "the variables are uncorrelated",
        UNCORRELATED,
        options=("independent",),
        needs=EXPECT,
        rare=True,
        suits=_has_second_moments_only,
    ),
    Assumption(
        "the variables are independent and alike",
        cue(r"i\.?i\.?d\b|independen.*identical|identical.*independen"),
        options=("independent", "identical"),
        needs=EXPECT,
        rare=True,
        annotation="iid",
    ),
    Assumption(
        "the variables are alike",
        cue("identical"),
        options=("independent", "identical"),
        needs=EXPECT,
        rare=True,
        suits=_has_no_mixed_moments,
    ),
    Assumption(
        "the variables are independent given their conditions",
        CONDITIONALLY,
        options=("conditionally independent",),
        needs=PROB,
        annotation="conditionally-independent",
        suits=_has_conditions_or_samples,
    ),
    Assumption(
        "the variables form a Markov chain",
        cue("markov"),
        options=("markov",),
        needs=PROB,
        annotation="markov",
    ),
    Assumption(
        "the free indices differ",
        cue(r"off-diagonal|distinct|different|otherwise"),
        options=("distinct indices",),
    ),
    Assumption(
        "indexed vectors are the matrix's columns",
        cue("column"),
        options=("columns",),
        suits=_has_parts_of_a_matrix,
    ),
    Assumption(
        "{} is symmetric",
        cue(r"symmetric|definite|equals its transpose"),
        "symmetric",
        matrices,
        letters=SYMMETRIC,
    ),
    Assumption("{} is positive definite", cue("definite"), "spd", matrices, letters=SYMMETRIC),
    Assumption(
        "{} is orthogonal",
        cue(r"orthonormal|orthogonal|rotation|unitary"),
        "orthogonal",
        matrices,
        letters="U V Q R",
    ),
    Assumption("{} is idempotent", cue("idempotent"), "idempotent", matrices, letters="P H M"),
    Assumption(
        "{} is an orthogonal projection",
        cue(r"project|symmetric.*idempotent|idempotent.*symmetric"),
        "projection",
        matrices,
        letters="P H M",
    ),
    Assumption("{} is diagonal", cue(r"diagonal"), "diagonal", matrices, letters=r"D \Lambda"),
    Assumption(
        "{} sums to 1",
        _naming(
            r"probabilit(y|ies)|distributions?",
            r"(sum|add)s? (up )?to (one|1|unity)|normali[sz]ed|mixing|simplex",
        ),
        "simplex",
        vectors,
        letters=r"p q \pi w \alpha \theta \phi \gamma r y t P \lambda \mu D",
        topic=cue("probabilit|distribution"),
    ),
    Assumption("{} is one-hot", cue(r"one-hot|one hot|indicator|1-of-"), "one-hot", vectors, letters="y t I"),
    Assumption(
        "{} is one-hot, with its 1 at the free index",
        cue(r"one.hot\b.*\b(position|index|only|correct|true|target)"),
        "one-hot",
        vectors,
        options=("hot at the free index",),
        letters="y t",
        suits=lambda problem: len(problem.free_indices) == 1 and "sum" in problem.ops,
    ),
    Assumption(
        "{} sums to 0",
        cue(
            r"cent(e)?re?d|subtract\w* (the|its|their) (\w+ )?mean|zero[- ]mean|mean (of )?zero"
            r"|standardi[sz]ed"
        ),
        "centred",
        vectors,
        rare=True,
    ),
    Assumption(
        "{} has length 1",
        cue(r"unit (length|norm|vector|sphere)|normali[sz]ed|orthonormal"),
        "normalised",
        lambda p: _symbols(p, 1),
        letters="u v w e q n",
        rare=True,
    ),
    Assumption(
        "{} is a standard basis vector",
        cue(r"basis|unit vector|canonical|one-hot|zero (\w+ ){0,2}(but|except)"),
        "basis",
        lambda p: [s for s in _symbols(p, 1) if len(s.args) == 1 and letter(s.name) == "e"],
        letters="e",
    ),
    Assumption(
        "{} has mean 0",
        cue(r"zero[- ]mean|mean (of |is )?(zero|0)|cent(e)?re?d|unbiased"),
        "zero-mean",
        variables,
        rare=True,
    ),
    Assumption(
        "{} is 0 or 1",
        _naming(
            r"indicators?( functions?| variables?)?",
            r"binary|bernoulli|whether|on or off"
            r"|(zero|0) (or|and) (a )?(one|1)|(one|1) (or|and) (a )?(zero|0)",
        ),
        "binary",
        scalars,
        letters="y t z I Y",
    ),
    Assumption(
        "{} is -1 or +1",
        cue(r"signs?\b|rademacher|plus or minus"),
        "sign",
        scalars,
        letters="y t h G s Y",
    ),
    Assumption("{} is positive", cue(r"positive|non-?negative|counts?\b|number of"), "positive", scalars),
    Assumption(
        "{} lies between 0 and 1",
        _naming(r"probabilit(y|ies)(?! densit)|fractions?|proportions?", r"between (0|zero) and (1|one)"),
        "unit",
        scalars,
        letters=r"p q \pi \theta \rho \gamma \epsilon \varepsilon \delta \alpha \beta \lambda \phi P",
        topic=cue(r"probabilit(?!y densit)|fraction|proportion(?!al)"),
    ),
)


@dataclass(frozen=True)
class Rescue:
    assumption: Assumption
    subjects: tuple[Term, ...] = ()

    @property
    def says(self) -> str:
        return self.assumption.says.format(" and ".join(subject.name for subject in self.subjects))

    @property
    def has_usual_letters(self) -> bool:
        letters = self.assumption.letters.split()
        return all(letter(subject.name) in letters for subject in self.subjects if letters)

    @property
    def is_usual(self) -> bool:
        return self.has_usual_letters and not self.assumption.rare

    @property
    def annotation(self) -> str:
        if self.subjects:
            return f"assume {','.join(latex(sym(s.name)) for s in self.subjects)} {self.assumption.domain}"
        return f"assume {self.assumption.annotation}" if self.assumption.annotation else ""

    def applied(self, claim: Claim) -> Claim:
        frame = claim.frame.with_option(*self.assumption.options)
        for subject in self.subjects:
            frame = frame.with_domain(unindexed(subject.name), DOMAINS[self.assumption.domain])
        return replace(claim, frame=frame, notes=(*claim.notes, self.says))


def rescues(problem: Problem) -> Iterator[Rescue]:
    for assumption in ASSUMPTIONS:
        if assumption.needs and assumption.needs.isdisjoint(problem.ops):
            continue
        if assumption.suits and not assumption.suits(problem):
            continue
        if "independent" in assumption.options and _has_parameter(problem):
            continue
        if assumption.among is None:
            if "distinct indices" not in assumption.options or len(problem.free_indices) > 1:
                yield Rescue(assumption)
            continue
        found = {
            symbol.name: symbol
            for symbol in assumption.among(problem)
            if _is_open_to(assumption, symbol, problem)
        }
        symbols = sorted(found.values(), key=lambda symbol: symbol.name)
        alone = assumption.domain not in ("positive", "unit") or len(symbols) < 4
        yield from (Rescue(assumption, (symbol,)) for symbol in symbols[:5] if alone)
        if len(symbols) > 1 and assumption.domain in (
            "symmetric",
            "spd",
            "positive",
            "unit",
            "sign",
            "zero-mean",
            "simplex",
            "centred",
            "basis",
        ):
            yield Rescue(assumption, tuple(symbols))
            usual = tuple(s for s in symbols if letter(s.name) in assumption.letters.split())
            yield from [Rescue(assumption, usual)] if 1 < len(usual) < len(symbols) else []


def _has_parameter(problem: Problem) -> bool:
    """Samples are independent given their parameter, and never of it."""
    labels = {event.name for event in problem.find("event")}
    is_sample = any(event.args[1:] for event in problem.find("event"))
    return len(labels) > 1 and (is_sample or any(label.startswith("\\") for label in labels))


def _is_open_to(assumption: Assumption, symbol: Term, problem: Problem) -> bool:
    """What the page has declared of a symbol is not assumed away."""
    declared, natural = (known.get(stem(symbol.name)) for known in (problem.frame.domains, problem.natural))
    if assumption.domain == "sign" and natural and natural.low == 0:
        return False
    if assumption.domain == "one-hot" and symbol.name.endswith(SUPERSCRIPT) and len(symbol.args) == 1:
        return bool(problem.shapes.layout(symbol)[1])  # over the classes, and never over the samples
    if declared is None or (assumption.options and declared.kind == assumption.domain):
        return True
    if declared.kind == "binary":
        return assumption.domain == "one-hot"
    if declared.kind == "real":
        return assumption.domain not in ("positive", "unit", "binary", "sign") or is_capital(symbol.name)
    return declared.kind in ("positive", "interval", "unit", "symmetric") and assumption.domain in (
        "simplex",
        "unit",
        "spd",
        "projection",
        "one-hot",
    )
