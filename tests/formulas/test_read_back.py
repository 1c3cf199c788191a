"""What the library prints, the checker reads back and verifies."""

import pytest
import sympy as sp

from derive import Derivation, check_text, formulas
from derive.formulas.documents import standalone
from derive.symbolic.nodes import Dot, SquaredNorm, vector

N, d, n = sp.symbols("N d n", integer=True, positive=True)
x, mu = sp.symbols("x mu", real=True)
v = sp.Symbol("v", positive=True)
w, u, t = vector("w", d), vector("u", d), sp.IndexedBase("t", (N,), real=True)


def failures(report):
    failed = (step for step in report.steps if step.verdict in ("open", "unread", "refuted"))
    return [f"{step.reading}: {step.reason}" for step in failed]


@pytest.mark.parametrize("name", formulas.catalogue())
def test_every_derivation_is_verified(name):
    formula = formulas.lookup(name)
    report = formula.check()
    claims = sum(link.relation != ":=" for chain in formula.derivation.chains for link in chain.links)
    assert not failures(report) and not report.faults
    derived = [step for step in report.steps if "the slope is zero at the optimum" not in step.assumes]
    assert sum(step.verdict.passed for step in derived) == claims > 0


@pytest.mark.parametrize("markup", ["latex", "markdown"])
def test_the_whole_document_reads_back(markup):
    report = check_text(standalone(formulas.catalogue().values(), markup), format=markup)
    assert not failures(report) and not report.faults
    assert sum(step.verdict.passed for step in report.steps) >= 100


COMPUTED = {
    "a scalar expansion": lambda: Derivation(sp.log(1 + sp.exp(x))).expand_to_second_order(x, 0),
    "a vector expansion": lambda: Derivation(sp.exp(Dot(w, u))).expand_to_second_order(w, vector("a", d)),
    "a solved gradient": lambda: Derivation(SquaredNorm(w - u) + v * SquaredNorm(w)).gradient(w).solve(w),
    "Laplace": lambda: formulas.laplace(
        sp.Sum(-((t[n] - mu) ** 2) / (2 * v) - sp.log(v) / 2, (n, 1, N)), [mu, v]
    ),
}


@pytest.mark.parametrize("name", COMPUTED)
def test_computed_steps_are_verified(name):
    report = COMPUTED[name]().check()
    assert not failures(report)
    assert any(step.verdict.passed for step in report.steps)


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        (
            "segment_covariance",
            r"\hat{\boldsymbol{\Sigma}} &:= \frac{1}{n}",
            r"\hat{\boldsymbol{\Sigma}} &:= \frac{2}{n}",
        ),
        ("segment_max_log_likelihood", r"\log(2 \pi) + d)", r"\log(2 \pi) + 1)"),
        ("segmentation_log_likelihood", "t_{k + 1} - 1} 1", "t_{k + 1}} 1"),
        ("log_bayes_factor", r"- \log B(r^+ + 1, r^- + 1)", ""),
        ("logistic_gradient", "(h_n - t_n)", "(t_n - h_n)"),
        ("coin_bic_gap", r"2 \pi q", r"\pi q"),
        ("decision_rule", r"\mathbf{x} > 0]", r"\mathbf{x} < 0]"),
    ],
)
def test_a_broken_twin_does_not_pass(name, right, wrong):
    text = formulas.lookup(name).latex()
    assert right in text
    assert failures(check_text(text.replace(right, wrong), format="latex"))
