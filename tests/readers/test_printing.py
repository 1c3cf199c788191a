"""A printed term reads back as the same term."""

from random import Random

import pytest

from derive.notation.chance import event
from derive.notation.vocabulary import FUNCTIONS
from derive.terms import tree
from derive.terms.printing import latex
from derive.terms.tree import BLANK, ONE, SUPERSCRIPT, Term, fn, num, rel, sym

INDEX, J, N, X, Y = map(sym, "ijnxy")
U, V, A = (sym(rf"\mathbf{{{letter}}}") for letter in "uvA")
LEAVES = [
    *(num(digits) for digits in ("0", "1", "2", "10", "0.5", "100")),
    *(X, Y, N, U, A, sym("a"), sym(r"\theta"), sym(r"\hat{\mu}"), sym("x^{*}"), sym(r"\theta_{\text{ML}}")),
    *(
        sym("x", INDEX),
        sym("a", INDEX, J),
        sym("x", num(12 * 10)),
        sym("x", tree.add(INDEX, ONE)),
        sym("x" + SUPERSCRIPT, INDEX, J),
    ),
    *(
        tree.PI,
        tree.EULER,
        tree.INFINITY,
        tree.CONSTANT,
        fn("identity", BLANK),
        fn("identity", N),
        fn("ones", N),
    ),
]
UNARY = [
    *sorted(set(FUNCTIONS.values()) - {"normal"}),
    "sqrt",
    "floor",
    "ceil",
    "factorial",
    "Gamma",
    "variance",
]
BINARY = ["binom", "inner", "hadamard", "kronecker", "logbase", "covariance", "max", "min"]


def condition(random, part):
    return rel(random.choice(["=", "<", r"\le", r"\ge", r"\ne"]), part(), part())


def probability(random, _):
    given = random.sample([Y, sym(r"\theta"), rel("=", sym("z"), ONE)], random.randrange(3))
    return Term("prob", (Term("list", (event(X),)), Term("list", tuple(map(event, given)))), "p")


def grid(random, part):
    rows = [Term("row", (part(), part())) for _ in range(2)]
    return random.choice([rows[0], Term("column", tuple(rows)), Term("column", (part(), part()))])


# One row for each operator: how to build it, given a source of smaller terms.
OPERATORS = {
    "add": lambda r, t: tree.add(*(t() for _ in range(r.randint(2, 3)))),
    "mul": lambda r, t: tree.mul(*(t() for _ in range(r.randint(2, 3)))),
    "sub": lambda r, t: tree.sub(t(), t()),
    "neg": lambda r, t: tree.neg(t()),
    "div": lambda r, t: tree.div(t(), t()),
    "pow": lambda r, t: tree.power(t(), t()),
    "transpose": lambda r, t: tree.transpose(t()),
    "dot": lambda r, t: Term("dot", (U, V)),
    "bars": lambda r, t: Term("bars", (t(),)),
    "norm": lambda r, t: Term("norm", (t(), r.choice([BLANK, ONE, tree.INFINITY]))),
    "unary": lambda r, t: fn(r.choice(UNARY), t()),
    "binary": lambda r, t: fn(r.choice(BINARY), t(), t()),
    "percent": lambda r, t: fn("percent", t()),
    "call": lambda r, t: Term(
        "call", (sym("f"), *(t() for _ in range(r.randint(1, 2)))), "'" * r.randrange(3)
    ),
    "entry": lambda r, t: tree.entry(tree.mul(A, t()), INDEX, J),
    "matrix": grid,
    "cases": lambda r, t: Term("cases", (t(), condition(r, t), t(), BLANK)),
    "indicator": lambda r, t: Term("indicator", (condition(r, t),)),
    "logic": lambda r, t: Term(
        "indicator", (Term(r.choice(["and", "or"]), (condition(r, t), condition(r, t))),)
    ),
    "order": lambda r, t: Term("order", (t(),), r.choice(["", "little"])),
    "prob": probability,
    "expect": lambda r, t: Term("expect", (t(), *r.choice([(), (Y,)]))),
    "given": lambda r, t: Term("given", (fn("variance", t()), Y)),
    "series": lambda r, t: Term(
        r.choice(["sum", "prod"]), (t(), INDEX, *r.choice([(t(), t()), (BLANK, BLANK)]))
    ),
    "extreme": lambda r, t: Term(r.choice(["max", "min", "argmax", "argmin"]), (t(), X, BLANK, BLANK)),
    "integral": lambda r, t: Term(
        "integral", (t(), X, *r.choice([(t(), t()), (BLANK, BLANK), (sym("S"), BLANK)]))
    ),
    "limit": lambda r, t: Term("limit", (t(), X, t(), BLANK), r.choice(["", "", "+", "-"])),
    "derivative": lambda r, t: Term("derivative", (t(), Y), r.choice(["", "nabla"])),
    "run": lambda r, t: Term(
        r.choice(["set", "row", "column"]), (Term("each", (sym("x", INDEX), INDEX, ONE, N)),)
    ),
    "set": lambda r, t: Term("indicator", (rel(r"\in", t(), Term("set", (t(), t()))),)),
    "interval": lambda r, t: Term(
        "indicator", (rel(r"\in", t(), Term("list", (t(), t()), r.choice(["[]", "(]", "()"]))),)
    ),
    "multinomial": lambda r, t: fn("multinomial", t(), t(), t()),
    "under": lambda r, t: Term("under", (t(), X, probability(r, t))),
    "at": lambda r, t: Term("at", (t(), X, t())),
}


def generate(random, depth, operator=None):
    if depth == 0 or (not operator and random.random() < 0.25):
        return random.choice(LEAVES)
    build = OPERATORS[operator or random.choice([*OPERATORS, *["add", "mul", "pow"] * 4])]
    return build(random, lambda: generate(random, depth - 1))


@pytest.mark.parametrize("operator", OPERATORS)
def test_a_printed_term_reads_back(read, operator):
    random = Random(operator)
    for depth in (1, 2, 3) * 40:
        term = generate(random, depth, operator)
        assert read(latex(term), page="f(x)") is term, latex(term)
