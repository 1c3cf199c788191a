"""Steps that depend on the rest of their page."""

import pytest

from derive import Verdict, check_step, check_text

LETTERS = {"proved": "P", "confirmed": "P", "given": "G", "open": "O", "unread": "U", "refuted": "R"}


def verdicts(text, format="markdown"):
    report = check_text(text, format)
    assert not report.faults
    return "".join(LETTERS[step.verdict] for step in report.steps)


PAGES = {
    "a definition follows its use": (r"$$(a + b)^2 - s = 2ab$$ where $s = a^2 + b^2$.", "PG"),
    "a template": (r"Let $r_i = y_i - m$. So $$\sum_{k=1}^n r_k = \sum_{k=1}^n y_k - nm$$", "GP"),
    "a name is bound anew": (r"Let $f(x) = x^2$. Now let $f(x) = e^x$. Then $$f'(x) = 2x$$", "GGR"),
    "a slip is reported once": (r"$$(x+1)^2 = x^2 + 3x + 1 = x(x + 3) + 1$$", "RP"),
    "a slip proves nothing further on": (
        r"\[\mathrm{tr}(ABC) + 2 = \mathrm{tr}(BAC) + 2\] \[(x+1)^2 = x^2 + 2x + 1\]"
        r"\[\mathrm{tr}(ABC) + 3 = \mathrm{tr}(BAC) + 3\]",
        "RPO",
    ),
    "a value of what is unknown": (r"$$\left. V \right|_{z = -\log u} = u$$", "O"),
    "no function is applied to its own name": (
        r"With a density $p(x)$, $$p_j - p_j p_k = p_j(1 - p_k)$$",
        "P",
    ),
    "uncorrelated, to second order": (r"$X$ and $Y$ are uncorrelated, so $$E[XY] - E[X] E[Y] = 0$$", "P"),
    "differentials are no products": (r"Let $s = \sqrt{v}$. Then $$ds = \frac{dv}{\sqrt{v}}$$", "GO"),
    "the odd row out": (r"$$x (a+b)(a-b) = x (a^2 + ab)(a-b) b = x a^2 - x b^2$$", "RP"),
    "nothing justifies itself": (r"We get $$\sin(ab) + c = b^2 d$$ and thus $$\sin(ab) + c = b^2 d$$", "OO"),
    "a chain runs over displays": ("$$2(x + 1)$$\n\n$$= 2x + 2$$\n\n$$= 2x + 3$$", "PR"),
    "a chain with remarks": (
        r"$$\begin{aligned} 2(x+1) &= 2x+2 && \text{expand} \\ &= 2+2x \end{aligned}$$",
        "PP",
    ),
    "two cases make one rule": (
        r"We have $q = h$ if $t = 1$, and $q = 1 - h$ if $t = 0$. Hence $$q = h^t (1-h)^{1-t}$$",
        "GGGGP",
    ),
    "a case does not leak": (
        r"If $\lambda = 0$ nothing shrinks. In general $$(1 + \lambda)^2 = 1 + \lambda^2$$",
        "GO",
    ),
    "a term that is zero hides no wrong coefficient": (
        r"Let $m = \frac{1}{n} \sum_{i=1}^n x_i$. Then $$\sum_{i=1}^n ((x_i - m) + c)^2 "
        r"= \sum_{i=1}^n (x_i - m)^2 + \sum_{i=1}^n c (x_i - m) + n c^2 = \sum_{i=1}^n (x_i - m)^2 + n c^2$$",
        "GOP",
    ),
    "a sum over a tail is not the whole": (r"$$\sum_{k=0}^{x} P(X = k) = 1$$", "O"),
    "a constraint": (
        r"We know that $\sum_{k=1}^K w_k = 1$. So $$\sum_{k=1}^K w_k (x_k + c) = c + \sum_{k=1}^K w_k x_k$$",
        "GP",
    ),
    "a distribution": (r"Let $X \sim \mathrm{Beta}(a, b)$. Then $$E[X] = \frac{a}{a+b}$$", "GP"),
    "a conjugate update": (
        r"$$p(y | \theta) = \theta^y (1-\theta)^{n-y}$$ $$p(\theta) = \mathrm{Beta}(\theta; a, b)$$ "
        r"So $$p(\theta | y) \propto \theta^{y+a-1} (1-\theta)^{n-y+b-1}$$ "
        r"and $$p(\theta | y) = \mathrm{Beta}(\theta; a + y, b + n - y)$$",
        "GGPP",
    ),
    "a hidden dependence": (r"Let $m = wx$. Then $$\frac{\partial}{\partial w} (m^2 + w^2) = 2w$$", "GR"),
    "the chain rule for unknown functions": (
        r"$$\frac{\partial L}{\partial w} = \frac{\partial L}{\partial z} \frac{\partial z}{\partial w}$$",
        "P",
    ),
    "inequalities in a row": (r"$$e^{-z} < 1 \iff z > 0$$", "GP"),
    "an implication is no equivalence": (r"$$e^{-z} < 1 \iff z > -1$$", "GO"),
    "a square is not strictly positive": (r"Thus $$(a - b)^2 > 0$$", "O"),
    "a product with no factor": (r"$$L = \prod_{n=1}^N$$", "R"),
    "a sum over the wrong index": (r"$$L = \sum_{i=1}^n \log p_j$$", "R"),
    "a divergent integral": (r"$$\int_{-\infty}^\infty e^{x^2/2} dx = \sqrt{2\pi}$$", "R"),
    "a standard function upside down": (r"$$B(a, b) = \frac{\Gamma(a+b)}{\Gamma(a)\Gamma(b)}$$", "R"),
    "a density": (r"$$p(u) = \frac{b^a}{\Gamma(a)} u^{a-1} e^{-bu}$$ with $u > 0$.", "GG"),
    "a density one slip from mass 1": (r"$$p(u) = \frac{b^a}{\Gamma(a)} u^a e^{-bu}$$ with $u > 0$.", "RG"),
    "a normal density without its half": (r"$$p(x) = \frac{1}{\sqrt{2\pi}} e^{-x^2}$$", "R"),
    "a mass function one slip from mass 1": (r"$$p(k) = \frac{\lambda^k e^{\lambda}}{k!}$$", "R"),
    "a density with a constant of its own": (r"$$p(x) = \frac{1}{Z} e^{-x^2}$$", "G"),
    "a negative exponential": (r"Clearly $$e^{-ax} < 0$$", "R"),
    "matrices in the wrong order": (
        r"The data $X$ are in $\mathbb{R}^{n \times d}$, and $W \in \mathbb{R}^{d \times q}$. $$O = W X$$",
        "R",
    ),
    "matrices in the right order": (
        r"The data $X$ are in $\mathbb{R}^{n \times d}$, and $W \in \mathbb{R}^{d \times q}$. $$O = X W$$",
        "G",
    ),
    "a sum over the wrong variable": (r"$$H = -\sum_x p(y) \log p(y)$$", "R"),
    "a lost bracket costs one step": (r"$$(a + b)^2 = a (a + 2b + b^2 = a^2 + 2ab + b^2$$", "RP"),
    "a lost bracket that nothing places": (r"$$u + v = a (a + 2b$$", "U"),
    "a square has two roots": (r"$$x^2 + 1 = y^2 + 1 \implies x = y$$", "GO"),
    "a scale has one": (r"$$\sigma^2 + 1 = \tau^2 + 1 \implies \sigma = \tau$$", "GP"),
    "zero is a root too": (r"$$x^2 + x = 2x \iff x = 1$$", "GO"),
    "independence of others": (r"$X$ and $Y$ are independent, so $$E[XZ] - E[X] E[Z] = 0$$", "O"),
    "independence is not conditional": (
        r"$X$ and $Y$ are independent, so $$2 p(x, y | z) = 2 p(x | z) p(y | z)$$",
        "O",
    ),
    "separate laws": (r"Let $X \sim N(0, 1)$ and $Y \sim N(0, 1)$. So $$E[XY] + 1 = 1$$", "GGO"),
    "independent laws": (
        r"Let $X \sim N(0, 1)$ and $Y \sim N(0, 1)$ be independent. So $$E[XY] + 1 = 1$$",
        "GGP",
    ),
    "a set is no fraction": (r"For probabilities, $$P(A \cup B) = P(A) + P(B) - P(A \cap A)$$", "R"),
    "one entropy is not another": (r"$$H(X) = -\sum_x p(x) \log p(x)$$ Thus $$2 H(X) = 2 H(Y)$$", "PO"),
    "two models are not one": (
        r"$$K = \log \frac{p(y | m_1)}{p(y | m_2)}$$ Thus $$K = \log p(y | m_1) - \log p(y | m_1)$$",
        "GR",
    ),
    "a page's own meaning comes first": (
        r"Let $\psi(x) = x^3 + x$. Then $$\psi(x + 1) - \psi(x) = \frac{1}{x}$$",
        "GR",
    ),
    "implied sums": (r"In Einstein notation, $$a_{kj} x_j + b = a_{ki} x_i + b$$", "O"),
    "an unread side costs one step": (r"$$\frobnicate{x} = y$$ $$1 + 1 = 2$$", "UP"),
    "prose in another language": (
        r"Die Ableitung ist $$\frac{d}{dx} x^2 = 2x$$ und $$\frac{d}{dx} x^3 = 2x^2$$",
        "PR",
    ),
}


@pytest.mark.parametrize("name", PAGES)
def test_page(name):
    text, expected = PAGES[name]
    assert verdicts(text) == expected


THEOREM = r"""**Theorem.** Let $s = a + b$. Then $$s^2 - (a - b)^2 = %s$$

**Proof.** Expanding, $$s^2 - (a - b)^2 = (a + b)^2 - (a - b)^2 = %s$$"""


@pytest.mark.parametrize(
    "stated, reached, expected", [("4ab", "4ab", "GPPP"), ("2ab", "4ab", "GRPP"), ("2ab", "2ab", "GOPR")]
)
def test_a_theorem_is_judged_after_its_proof_and_is_no_premise_of_it(stated, reached, expected):
    assert verdicts(THEOREM % (stated, reached)) == expected


def test_a_refutation_comes_with_a_counterexample_and_a_repair():
    text = "Let $\\sigma(a) = 1/(1+e^{-a})$.\n$$\\sigma'(a) = \\sigma(a)\\,(1 + \\sigma(a))$$"
    (step,) = check_text(text).refuted
    assert (step.line, step.column) == (2, 14)
    assert list(step.counterexample.values) == ["a"]
    assert float(step.counterexample.left) < float(step.counterexample.right)
    assert (step.repair.edit.column, step.repair.edit.old, step.repair.edit.new) == (30, "+", "-")


def test_proved_means_symbolic_and_confirmed_means_sampled():
    assert check_step(r"\ln(x^2 e^y)", r"2 \ln x + y").verdict is Verdict.PROVED
    assert check_step(r"\sin^2 x + \cos^2 x", "1").verdict is Verdict.CONFIRMED


def test_a_step_lists_its_natural_domain():
    assert check_step(r"\sqrt{c} \sqrt{c}", "c").assumes == ("c > 0",)


def test_an_open_step_suggests_the_annotation_that_settles_it():
    note = r"$$\nabla_x (x^\top A x) = 2 A x$$"
    (step,) = check_text(note).steps
    assert (step.verdict, step.reason) == (Verdict.OPEN, "holds if A is symmetric")
    assert verdicts(f"<!-- {step.suggestion} -->\n{note}") == "P"


@pytest.mark.parametrize(
    "annotation, formula, expected",
    [
        ("assume x > 0", r"\sqrt{x^2} = x", "P"),
        ("declare x real", r"\sqrt{x^2} = x", "R"),
        ("assume a = 2b", r"a + b = 3b", "P"),
        ("declare X real n d", r"\operatorname{tr}(X (X^T X)^{-1} X^T) = d", "P"),
        ("declare t binary", r"t^3 + t = 2t", "P"),
        ("assume independent", r"E[XY] = E[X] E[Y]", "P"),
        ("given", r"1 + 1 = 3", "G"),
        ("skip", r"\frobnicate = 3", "G"),
        ("claim", r"s = s^2", "R"),
    ],
)
def test_annotations(annotation, formula, expected):
    assert verdicts(f"% derive: {annotation}\n\\[ {formula} \\]", "latex") == expected
    assert verdicts(f"<!-- derive: {annotation} -->\n$$ {formula} $$") == expected


def test_reset_forgets():
    assert verdicts("$s = 2x$\n<!-- derive: reset -->\n$$s + x = 3x$$") != "GP"


@pytest.mark.parametrize(
    "annotations, message",
    [
        (["asume x > 0"], "did you mean `assume`"),
        (["declare x postive"], "did you mean `positive`"),
        (["assume x > \\frobnicate"], "cannot be read"),
        (["assume x > 1", "assume x < 0"], "contradicts"),
        (["declare x positive", "assume x < 0"], "contradicts"),
        (["assume x = 1", "assume x = 2"], "contradicts"),
    ],
)
def test_a_bad_annotation_is_an_error_and_passes_nothing(annotations, message):
    report = check_text("".join(f"<!-- derive: {note} -->\n" for note in annotations) + "$$x + |x| = 0$$")
    assert message in report.faults[0].message
    assert report.status() == 2
    assert not report.steps[0].verdict.passed


@pytest.mark.parametrize(
    "text",
    [
        r"$$|a + b| = |a| + |b|$$",
        r"$$\sqrt{a^2 b^2} = ab$$",
        r"$$\min(x, 10) = x$$",
        r"$$\arcsin(\sin x) = x$$",
        r"$$\|A\|_2 = \sqrt{\operatorname{tr}(A^\top A)}$$",
        r"$$\sum_{i=1}^n \frac{1}{i} \le 3$$",
        r"$$\|\mathbf{x}\|_1 \le 3 \|\mathbf{x}\|_2$$",
        r"$$n! \le 3^n$$",
        r"Let $H$ be positive definite. $$(\mathbf{v} - H^{-1} g)^\top H (\mathbf{v} - H^{-1} g) > 0$$",
        r"$$A^{-1} B = B A^{-1}$$",
        r"For square matrices we have $$(A + B)(A - B) = A^2 - B^2$$",
        r"$X$ and $Y$ are uncorrelated, so $$E[X^2 Y^2] = E[X^2] E[Y^2]$$",
        r"$X$ and $Y$ are uncorrelated, so $$p(x, y) = p(x) p(y)$$",
        r"$X$ and $Y$ are conditionally independent given $Z$, so $$p(x, y) = p(x) p(y)$$",
    ],
)
def test_what_holds_only_in_a_special_case_does_not_pass(text):
    assert verdicts(text) in ("R", "O", "G")


@pytest.mark.parametrize("moment", ["E[X^6] = 9", r"E[|X|] = \frac{1}{\sqrt{3}}"])
def test_a_normal_variable_is_not_mistaken_for_its_three_points(moment):
    assert verdicts(rf"Let $X \sim N(0, 1)$. Then $${moment}$$")[-1] != "P"


def test_a_sum_over_no_outcomes_has_a_verdict():
    assert len(verdicts(r"$$\sum_{k=5}^{3} p(k) + p(k) = p(k)$$")) == 1


POSTERIOR = r"""Let $Z = B(c + 1, g + 1) \prod_{i=1}^d B(a_i + 1, b_i + %s)$.

<!-- derive: claim -->
$$\int \int \psi^c (1 - \psi)^g \prod_{i=1}^d \theta_i^{a_i} (1 - \theta_i)^{b_i} \, d\theta \, d\psi = Z$$"""


@pytest.mark.parametrize(("shift", "expected"), [("1", "GP"), ("2", "GR")])
def test_a_product_of_beta_kernels_is_integrated(shift, expected):
    assert verdicts(POSTERIOR % shift) == expected
