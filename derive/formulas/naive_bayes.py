"""Naive Bayes with ±1 features and Beta priors."""

import sympy as sp

from derive.derivation import Derivation
from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Expr, Factors, Indicator, Terms

n, d, r, i = sp.symbols("n d r i", integer=True, positive=True)
theta, psi, x, L, Z, F = sp.symbols("theta psi x L Z F", real=True)
a, b, u, v, r_plus, r_minus, n_plus, n_minus = sp.symbols("a b u v r^+ r^- n^+ n^-", nonnegative=True)
prior, posterior, M = (sp.Function(name, real=True) for name in ("p", "q", "M"))

# The same letters, with one entry for each example or feature.
xs, ys = sp.IndexedBase("x", (n, d), real=True), sp.IndexedBase("y", (n,), real=True)
thetas, phis = (sp.IndexedBase(name, (d,), real=True) for name in ("theta", "phi"))
As, Bs, Us, Vs = (sp.IndexedBase(name, (d,), nonnegative=True) for name in "abuv")

THETA = Argument("theta", theta, "unit", "the probability of +1")
INSIDE = (sp.Gt(theta, 0), sp.Lt(theta, 1))
COUNTS = (
    Argument("plus", a, "nonnegative", "how often the feature is +1"),
    Argument("minus", b, "nonnegative", "how often it is −1"),
)
PRIOR = (
    Argument("r_plus", r_plus, "nonnegative", "the prior's imagined count of +1"),
    Argument("r_minus", r_minus, "nonnegative", "the prior's imagined count of −1"),
)
PARAMETERS = (
    Argument("theta_positive", thetas, "unit", "the probability that each feature is +1 in class +1"),
    Argument("theta_negative", phis, "unit", "the same in class −1"),
    Argument("psi", psi, "unit", "the probability of class +1"),
)
CLASSES = (
    Argument("positives", n_plus, "nonnegative", "the number of examples in class +1"),
    Argument("negatives", n_minus, "nonnegative", "the number in class −1"),
)


def table(*cells: Expr) -> tuple[Argument, ...]:
    """The counts of a feature's two values in the two classes."""
    return (
        Argument("plus_in_positive", cells[0], "nonnegative", "how often the feature is +1 in class +1"),
        Argument("minus_in_positive", cells[1], "nonnegative", "how often it is −1 in class +1"),
        Argument("plus_in_negative", cells[2], "nonnegative", "how often it is +1 in class −1"),
        Argument("minus_in_negative", cells[3], "nonnegative", "how often it is −1 in class −1"),
    )


def is_(value: Expr, sign: int) -> Expr:
    return Indicator(sp.Eq(value, sign))


def tosses(chance: Expr, plus: Expr, minus: Expr) -> Expr:
    return Factors(chance**plus, (1 - chance) ** minus)


def toss(chance: Expr, sign: Expr) -> Expr:
    return tosses(chance, (1 + sign) / 2, (1 - sign) / 2)


def normaliser(plus: Expr = 0, minus: Expr = 0) -> Expr:
    """The Beta function that normalises the prior, after these counts."""
    return sp.beta(plus + r_plus + 1, minus + r_minus + 1)


def with_prior() -> Derivation:
    density = Factors(1 / normaliser(), tosses(theta, r_plus, r_minus))
    return Derivation().declare("unit", theta).define(prior(theta), density, "The prior density is")


def averaged(f: Expr) -> Expr:
    return sp.Integral(f, (theta, 0, 1))


@formula(Argument("value", x, "sign", "the outcome"), THETA)
def sign_probability() -> Derivation:
    """The probability of a ±1 outcome, as one formula for both values."""
    cases = Terms(theta * is_(x, 1), Factors(1 - theta, is_(x, -1)))
    return Derivation(cases).equals(toss(theta, x), "both cases")


@formula(
    Argument("features", xs, "sign", "one row for each example"),
    Argument("labels", ys, "sign", "the class of each example"),
    *PARAMETERS,
)
def naive_bayes_likelihood() -> Derivation:
    """The likelihood of labelled examples whose features are independent given the class.

    The class probability enters once for each example, outside the product over features.
    """
    q = sp.IndexedBase("q", (n, d), real=True)
    features = sp.Product(toss(q[r, i], xs[r, i]), (i, 1, d))
    return (
        Derivation()
        .define(
            q[r, i],
            Terms(thetas[i] * is_(ys[r], 1), phis[i] * is_(ys[r], -1)),
            "In example $r$, feature $i$ is $+1$ with probability",
        )
        .define(L, sp.Product(Factors(toss(psi, ys[r]), features), (r, 1, n)))
        .equals(Factors(sp.Product(toss(psi, ys[r]), (r, 1, n)), sp.Product(features, (r, 1, n))), "regroup")
    )


@formula(*table(As, Bs, Us, Vs), *CLASSES, *PARAMETERS)
def naive_bayes_log_likelihood() -> Derivation:
    """The log-likelihood in count form: the data enter only through a table for each feature."""
    steps = naive_bayes_likelihood.derivation
    note = "Count the examples by class, and by class and value:"
    for count, label in ((n_plus, 1), (n_minus, -1)):
        steps, note = steps.define(count, sp.Sum(is_(ys[r], label), (r, 1, n)), note), ""
    for count, value, label in ((As, 1, 1), (Bs, -1, 1), (Us, 1, -1), (Vs, -1, -1)):
        steps = steps.define(count[i], sp.Sum(Factors(is_(xs[r, i], value), is_(ys[r], label)), (r, 1, n)))
    features = sp.Product(Factors(tosses(thetas[i], As[i], Bs[i]), tosses(phis[i], Us[i], Vs[i])), (i, 1, d))
    return (
        steps.start(L).equals(Factors(tosses(psi, n_plus, n_minus), features), "collect powers").take_logs()
    )


@formula(THETA, *PRIOR, requires=INSIDE)
def beta_prior() -> Derivation:
    """The Beta prior density of a probability.

    The Beta function has the Gamma function of the sum below the bar.
    """
    gammas = Factors(sp.gamma(r_plus + 1), sp.gamma(r_minus + 1), 1 / sp.gamma(r_plus + r_minus + 2))
    return (
        with_prior()
        .start(averaged(tosses(theta, r_plus, r_minus)), "Its normaliser is Euler's integral,", aside=True)
        .equals(normaliser())
        .equals(gammas)
        .start(averaged(prior(theta)), "so that", aside=True)
        .equals(1)
    )


@formula(*COUNTS, *PRIOR)
def log_marginal_likelihood() -> Derivation:
    """The log evidence of one feature's values, with its probability integrated out."""
    merged = tosses(theta, a + r_plus, b + r_minus)
    return (
        with_prior()
        .define(Z, averaged(Factors(tosses(theta, a, b), prior(theta))))
        .equals(averaged(merged) / normaliser(), "collect powers")
        .equals(Factors(normaliser(a, b), 1 / normaliser()), "Euler's integral")
        .take_logs()
    )


@formula(THETA, *COUNTS, *PRIOR, requires=INSIDE)
def beta_posterior() -> Derivation:
    """The posterior density of a probability: a Beta density again, with the counts added."""
    joint = Factors(tosses(theta, a, b), prior(theta))
    merged = tosses(theta, a + r_plus, b + r_minus)
    return (
        with_prior()
        .define(Z, averaged(joint), "The evidence is")
        .equals(Factors(normaliser(a, b), 1 / normaliser()), "Euler's integral")
        .define(posterior(theta), Factors(1 / Z, joint), "and Bayes' rule gives")
        .equals(Factors(1 / normaliser(a, b), merged), "the prior's B cancels")
        .start(posterior(theta), r"As a function of $\theta$,", aside=True)
        .proportional_to(merged)
    )


@formula(*COUNTS, *PRIOR)
def posterior_predictive() -> Derivation:
    """The probability that the next value is +1: the posterior mean."""
    return (
        Derivation()
        .declare("unit", theta)
        .define(posterior(theta), beta_posterior.written, "The posterior density is")
        .start(averaged(Factors(theta, posterior(theta))))
        .equals(Factors(normaliser(a + 1, b), 1 / normaliser(a, b)), "Euler's integral")
        .equals((a + r_plus + 1) / (a + b + r_plus + r_minus + 2), "Gamma's recurrence")
    )


def with_marginal() -> Derivation:
    """M(a, b), the evidence of one set of counts."""
    evidence = log_marginal_likelihood.derivation.chains[-2].sides[-1]
    return Derivation().define(M(a, b), evidence, "The marginal likelihood of one pair of counts is")


@formula(*table(As, Bs, Us, Vs), *CLASSES, *PRIOR)
def naive_bayes_log_evidence() -> Derivation:
    """The log marginal likelihood of naive Bayes, with a flat prior on the class probability.

    Each of the 2d feature probabilities brings the normaliser of its prior.
    """
    classes = sp.beta(n_plus + 1, n_minus + 1)
    merged = (
        averaged(Factors(tosses(theta, *counts), prior(theta))) for counts in ((As[i], Bs[i]), (Us[i], Vs[i]))
    )
    features = sp.Product(Factors(normaliser(As[i], Bs[i]), normaliser(Us[i], Vs[i])), (i, 1, d))
    return (
        with_prior()
        .declare("unit", psi)
        .define(
            Z,
            Factors(
                sp.Integral(tosses(psi, n_plus, n_minus), (psi, 0, 1)),
                sp.Product(Factors(*merged), (i, 1, d)),
            ),
            "The count form factorises, so each probability is integrated out alone:",
        )
        .equals(Factors(normaliser() ** (-2 * d), classes, features), "Euler's integral")
        .take_logs()
    )


@formula(*table(a, b, u, v), *PRIOR)
def log_bayes_factor() -> Derivation:
    """The log Bayes factor for keeping a feature.

    With equal priors on the two models, keep the feature if this is positive. Keeping it takes two
    probabilities and dropping it one, so one normaliser of the prior is left over.
    """
    kept, dropped = Factors(normaliser(a, b), normaliser(u, v)), (normaliser(a + u, b + v), normaliser())
    return (
        with_marginal()
        .define(
            F,
            Factors(M(a, b), M(u, v), 1 / M(a + u, b + v)),
            "A feature that is dropped has its counts pooled:",
        )
        .equals(Factors(kept, *(1 / beta for beta in dropped)), "cancel")
        .take_logs()
    )
