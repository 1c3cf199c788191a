"""Meanings that need no statement on the page."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from derive.deciding.memory import Entry
from derive.notation.chance import event
from derive.reading import rules, standard
from derive.reading.rules import Rule
from derive.terms import binding, tree
from derive.terms.printing import latex
from derive.terms.tree import BLANK, GIVEN, ONE, Term, family, fn, letter, sym


def conventions(term: Term) -> Iterator[Entry]:
    for call in term.find("call"):
        for order, rule in enumerate(
            _standard(call.args[0].with_args([sym("j")] * len(call.args[0].args)), len(call.args))
        ):
            yield Entry(rule, 0.8 + order / 2)
    yield from _means_by_definition(term)
    for call in term.find("call") if "prob" in term.ops or len(list(term.find("call"))) > 1 else ():
        if meaning := _information(call, term):
            yield Entry(_usual_rule(call, meaning), 0.8)
    for mean in term.find("under"):
        density = mean.args[2]
        for law in (
            standard.laws_named(density.args[0], len(density.args) - 2) if density.op == "call" else ()
        ):
            if whole := rules.against_law(law, mean.args[0], mean.args[1], density.args[2:]):
                yield Entry(Rule(mean, whole), 0.8)
    for symbol in term.find("sym"):
        if symbol.name.startswith(r"\bar{") and symbol.name.endswith("}") and not symbol.args:
            yield Entry(_mean(symbol), 1.3)


def _means_by_definition(term: Term) -> Iterator[Entry]:
    """E[g(X)] is the sum or integral of g(x) p(x), where the step has one over x."""
    for binder in term.find("sum", "integral") if "expect" in term.ops else ():
        body, x, *limits = binder.args
        if x.op != "sym" or x.args or (binder.op == "sum" and limits[1] is not BLANK):
            continue
        calls = (c for c in body.find("call") if c.args[1:] == (x,) and letter(c.args[0].name) == "f")
        densities = [c for c in calls if c.args[0].name != "f" or "prob" not in body.ops]
        densities += [factor for factor in body.args if body.op == "mul" and factor is _chance([x], "q")]
        weight = densities[0] if densities else _chance([x])
        for mean in term.find("expect"):
            if (variable := _only_variable(mean, x)) and not (weight.op == "call" and weight in mean.walk()):
                weighted = tree.mul(binding.replace(mean.args[0], variable, x), weight)
                yield Entry(_plain_rule(mean, binder.with_args((weighted, x, *limits))), 0.9)


def _chance(variables: Sequence[Term], name: str = "p") -> Term:
    return tree.prob(name, map(event, variables))


def _entropy(variables: Sequence[Term]) -> Term:
    points = [sym(variable.name.lower()) for variable in variables]
    total = tree.mul(_chance(points), fn("log", _chance(points)))
    for point in points:
        total = Term("sum", (total, point, BLANK, BLANK))
    return tree.neg(total)


def _information(call: Term, step: Term) -> Term | None:
    """Entropy, mutual information and divergence, in nats."""
    head, *parts = call.args
    name = letter(head.name.partition(GIVEN)[0])
    if name == "KL" or (name == "D" and "KL" in head.name):
        return _divergence(parts, step)
    if head.args or not all(part.op == "sym" and part.name in "XYZ" and not part.args for part in parts):
        return None
    if name == "H":
        given = parts[int(head.name.rpartition(GIVEN)[2]) :] if GIVEN in head.name else []
        return tree.sub(_entropy(parts), _entropy(given)) if given else _entropy(parts)
    is_mutual = name == "I" and len(set(parts)) == len(parts) == 2 and GIVEN not in head.name
    return tree.sub(tree.add(*(_entropy([part]) for part in parts)), _entropy(parts)) if is_mutual else None


def _divergence(parts: list[Term], step: Term) -> Term | None:
    known = (prob for prob in step.find("prob") if len(prob.args[0].args) == 1)
    model = next((part for part in (*parts, *known) if part.op == "prob"), None)
    if len(parts) != 2 or model is None or (x := model.args[0].args[0].args[0]).op != "sym":
        return None
    a, b = (
        _chance([x], part.name.lower())
        if part.name.lower() in ("p", "q") and part.op == "sym" and not part.args
        else part
        for part in parts
    )
    if not (a.op == b.op == "prob" and a.args[0] is b.args[0] and len(a.args[0].args) == 1):
        return None
    return Term("under", (fn("log", tree.div(a, b)), x, a))


@lru_cache(maxsize=256)
def _usual_rule(call: Term, meaning: Term) -> Rule:
    return Rule(call, meaning, None, f"{latex(call.args[0])} has its usual meaning", general=False)


def _only_variable(mean: Term, value: Term) -> Term | None:
    """The variable of which `value` is a value, if the mean is over that one alone."""
    body, *conditions = mean.args
    symbols = [s for s in body.find("sym") if s.name in body.free]
    variables = [s for s in symbols if family(s.name) == family(value.name) or tree.is_capital(s.name)]
    is_alone = len(variables) == 1 and not (conditions or variables[0].args or "expect" in body.ops)
    return variables[0] if is_alone and family(variables[0].name) == family(value.name) else None


@lru_cache(maxsize=256)
def _plain_rule(pattern: Term, body: Term) -> Rule:
    return Rule(pattern, body)


@lru_cache(maxsize=256)
def _standard(head: Term, count: int) -> tuple[Rule, ...]:
    return tuple(rules.standard_rules(Term("call", (head,) * count)))


@lru_cache(maxsize=256)
def _mean(symbol: Term) -> Rule:
    index = sym("i'")
    value = sym(symbol.name[5:-1], index)
    total, count = (Term("sum", (body, index, BLANK, BLANK)) for body in (value, ONE))
    return Rule(symbol, tree.div(total, count), None, f"{symbol.name} is the sample mean", fixed=True)
