"""What standard names mean where a page does not say, written in LaTeX and read like a page."""

from dataclasses import dataclass
from functools import cache

from derive.notation.cursor import Reading
from derive.notation.lexicon import Lexicon
from derive.notation.parser import parse
from derive.notation.tidy import tidy
from derive.notation.tokens import tokenize
from derive.terms.binding import substitute
from derive.terms.tree import Term, letter


@cache
def read(latex: str) -> Term:
    return parse(tidy(tokenize(latex)), Reading(Lexicon(), bare=frozenset("abcuxnp")))


@dataclass(frozen=True)
class Function:
    names: str
    parameters: str
    body: str
    fixed: bool = False  # the name hardly ever means anything else, so a near miss is a slip


@dataclass(frozen=True)
class Law:
    """A distribution. Its variable is x, and its parameters are a, b and c with the domains listed."""

    names: str
    domains: str
    density: str
    support: str  # a domain's name, or the limits, as "low .. high" if discrete and "low -- high" if not
    mean: str = ""
    variance: str = ""
    form: str = ""  # what its last parameter is, where authors differ

    def given(self, text: str, arguments: tuple[Term, ...], x: Term | None = None) -> Term:
        return substitute(read(text), dict(zip("abc", arguments, strict=False)) | ({"x": x} if x else {}))


FUNCTIONS = (
    Function(r"\sigma sigmoid Sigmoid sigm expit logistic", "u", r"\frac{1}{1 + e^{-u}}", fixed=True),
    Function("B Beta", "a b", r"\frac{\Gamma(a) \Gamma(b)}{\Gamma(a + b)}", fixed=True),
    Function("B", "u", r"\frac{\prod_k \Gamma(u_k)}{\Gamma(\sum_k u_k)}"),
    Function("softmax Softmax", "u", r"\frac{e^{u}}{\sum_k e^{u_k}}", fixed=True),
    Function("softplus", "u", r"\ln(1 + e^{u})", fixed=True),
    Function("logit", "u", r"\ln \frac{u}{1 - u}", fixed=True),
    Function("logsumexp LSE lse", "u", r"\ln \sum_k e^{u_k}"),
    Function("ReLU relu", "u", r"\max(0, u)"),
    Function(r"\Phi", "u", r"\frac{1 + \erf(u / \sqrt{2})}{2}"),
    Function(r"\phi \varphi", "u", r"\frac{e^{-u^2 / 2}}{\sqrt{2 \pi}}"),
    Function(r"\psi", "u", r"\operatorname{digamma}(u)"),
    Function("Corr corr", "a b", r"\frac{\Cov(a, b)}{\sqrt{\Var(a) \Var(b)}}", fixed=True),
    Function("SD sd Std std", "u", r"\sqrt{\Var(u)}"),
)
REAL_LINE, HALF_LINE = r"-\infty -- \infty", r"0 -- \infty"
LAWS = (
    Law(
        "N Normal Norm Gaussian Gauss",
        "real positive",
        r"\operatorname{normalpdf}(x, a, b)",
        REAL_LINE,
        "a",
        "b",
    ),
    Law("Bern Ber Bernoulli", "unit", "a^x (1 - a)^{1 - x}", "0 .. 1", "a", "a (1 - a)"),
    Law(
        "Bin Binom Binomial", "size unit", r"\binom{a}{x} b^x (1 - b)^{a - x}", "0 .. a", "a b", "a b (1 - b)"
    ),
    Law("Poiss Pois Poi Po Poisson", "positive", r"\frac{a^x e^{-a}}{x!}", r"0 .. \infty", "a", "a"),
    Law("Geom Geo Geometric", "unit", "a (1 - a)^{x - 1}", r"1 .. \infty", "1 / a", r"\frac{1 - a}{a^2}"),
    Law(
        "Geom Geo Geometric", "unit", "a (1 - a)^x", r"0 .. \infty", r"\frac{1 - a}{a}", r"\frac{1 - a}{a^2}"
    ),
    Law(
        "U Unif Uniform",
        "real real",
        r"\frac{1}{b - a}",
        "a -- b",
        r"\frac{a + b}{2}",
        r"\frac{(b - a)^2}{12}",
    ),
    Law("Exp Expo Exponential", "positive", "a e^{-a x}", HALF_LINE, "1 / a", "1 / a^2", "rate"),
    Law("Exp Expo Exponential", "positive", r"\frac{e^{-x / a}}{a}", HALF_LINE, "a", "a^2", "scale"),
    Law(
        "Gam Gamma Ga",
        "positive positive",
        r"\frac{b^a}{\Gamma(a)} x^{a - 1} e^{-b x}",
        HALF_LINE,
        "a / b",
        "a / b^2",
        "rate",
    ),
    Law(
        "Gam Gamma Ga",
        "positive positive",
        r"\frac{x^{a - 1} e^{-x / b}}{\Gamma(a) b^a}",
        HALF_LINE,
        "a b",
        "a b^2",
        "scale",
    ),
    Law(
        "IG InvGamma Inv-Gamma",
        "positive positive",
        r"\frac{b^a}{\Gamma(a)} x^{-a - 1} e^{-b / x}",
        HALF_LINE,
    ),
    Law(
        "Bet Beta Be",
        "positive positive",
        r"\frac{\Gamma(a + b)}{\Gamma(a) \Gamma(b)} x^{a - 1} (1 - x)^{b - 1}",
        "0 -- 1",
        r"\frac{a}{a + b}",
        r"\frac{a b}{(a + b)^2 (a + b + 1)}",
    ),
    Law("Lap Laplace", "real positive", r"\frac{e^{-|x - a| / b}}{2 b}", REAL_LINE, "a", "2 b^2"),
    Law(r"\chi", "positive", r"\frac{x^{a/2 - 1} e^{-x / 2}}{2^{a/2} \Gamma(a / 2)}", HALF_LINE, "a", "2 a"),
    Law(
        "Dir Dirichlet",
        "positive",
        r"\frac{\Gamma(\sum_k a_k)}{\prod_k \Gamma(a_k)} \prod_k x_k^{a_k - 1}",
        "simplex",
    ),
    Law("Mult Multinomial", "size simplex", r"a! \prod_k \frac{b_k^{x_k}}{x_k!}", "count"),
    Law("Cat Categorical", "simplex", r"\prod_k a_k^{x_k}", "one-hot"),
    Law(
        "MN",
        "real spd spd",
        r"\frac{\exp(-\frac12 \tr(c^{-1} (x - a)^\top b^{-1} (x - a)))}"
        r"{\sqrt{(2 \pi)^{\dim(x)} \det(c)^{\sqrt{\dim(b)}} \det(b)^{\sqrt{\dim(c)}}}}",
        "real",
    ),
)


def functions_named(head: Term, count: int) -> list[Function]:
    name = letter(head.name)
    is_plain = "_" not in head.name and "^" not in head.name and "hat" not in head.name
    return [
        f for f in FUNCTIONS if is_plain and name in f.names.split() and len(f.parameters.split()) == count
    ]


def laws_named(head: Term, count: int) -> list[Law]:
    return [
        law for law in LAWS if letter(head.name) in law.names.split() and len(law.domains.split()) == count
    ]


def law_of(term: Term) -> tuple[list[Law], tuple[Term, ...]]:
    """The laws that the right side of `X ~ ...` may name, and their parameters."""
    term = term.args[0] if term.op == "pow" else term
    if term.op == "list" and len(term.args) == 2:  # X ~ (mean, variance)
        return [Law("", "real positive", "", "real", "a", "b")], term.args
    return (laws_named(term.args[0], len(term.args) - 1), term.args[1:]) if term.op == "call" else ([], ())
