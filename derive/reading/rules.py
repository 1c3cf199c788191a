"""Equations as rewrite rules. Applying one puts equals for equals, so any sequence of them is sound.

A definition may be put in under a derivative with respect to the symbol that it defines. The result is
then `nudged`: it has the definition's value, and still moves when that symbol is varied.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from derive.reading import standard
from derive.reading.page import Link
from derive.terms import tree
from derive.terms.binding import Bindings, fresh, indexed, is_part, match, replace, substitute
from derive.terms.tree import (
    BINDERS,
    BLANK,
    SUPERSCRIPT,
    TWO,
    Term,
    family,
    fn,
    is_bold,
    stem,
    sym,
    unindexed,
)

INDEX_LETTERS = frozenset("ijklt")
UNRULED = frozenset({"num", "const", "blank", "list", "event"})
QUANTITIES = frozenset({"sym", "call", "prob", "expect", "under", "derivative", "at", "given"})
Effect = tuple[tuple[Term, Term], ...]


def is_quantity(term: Term) -> bool:
    """Whether a term names something, so that an equation can say what it is."""
    return term.op in QUANTITIES or (term.op == "fn" and term.name in ("variance", "covariance"))


def is_name(term: Term) -> bool:
    """Whether an equation with this on its left may define it: f(x), but not f(x + h) or f'(x)."""
    is_plain_call = (
        term.op == "call" and not term.name and all(arg.op not in ("add", "mul", "neg") for arg in term.args)
    )
    return is_plain_call or term.op in ("sym", "prob")


def key(term: Term) -> str:
    """What a rule is filed under, and looked up by."""
    if term.op in ("sym", "call"):
        return family(term.name if term.op == "sym" else term.args[0].name)
    return f"#{term.op}{term.name if term.op in ('prob', 'fn') else ''}"


@lru_cache(maxsize=1 << 10)
def parts_by_key(term: Term) -> dict[str, list[Term]]:
    """The distinct parts of a term that a rule could be about, in reading order."""
    found: dict[str, list[Term]] = {}
    for part in dict.fromkeys(term.walk()):
        if part.op not in UNRULED:
            found.setdefault(key(part), []).append(part)
    return found


@dataclass(frozen=True, eq=False)
class Rule:
    pattern: Term
    body: Term
    origin: Link | None = None  # None for a standard meaning or a convention
    note: str = ""  # what using it assumes
    indices: frozenset[str] = frozenset()  # index letters that stand for any index
    general: bool = True  # whether plain arguments stand for any argument
    loose: bool = False  # whether it also reaches entries, wholes and drifting spellings
    splits: bool = False  # whether a joint probability is the product of its samples'
    law: standard.Law | None = None
    fixed: bool = False  # a standard meaning that authors hardly ever depart from
    tentative: bool = False  # a guess, which can confirm a step but not refute one

    @cached_property
    def is_random(self) -> bool:
        """Whether it says how a variable is distributed, which matters only within an expectation."""
        return bool(self.law) or any(name.endswith(tree.NOISES) for name in self.body.free)

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        """The operators of the parts that it may be about."""
        op = self.pattern.op
        return ("expect", "fn") if self.law else ("sym", "call") if op in ("sym", "call") else (op,)

    @cached_property
    def needs(self) -> tuple[frozenset[str], frozenset[str]]:
        """The families and the operators that a term must have, if the rule is to change it."""
        pattern = self.pattern
        if pattern.op in ("sym", "call") or self.law:
            return frozenset({key(pattern)}), frozenset()
        if pattern.op == "prob":
            return frozenset(), frozenset({"prob"})
        return frozenset(map(family, pattern.free - self.indices)), pattern.ops

    def effect(self, term: Term) -> Effect:
        """Each part of a term that the rule is about, with what it makes of that part."""
        families, ops = self.needs
        if not (families <= term.kin and ops <= term.ops):
            return ()
        parts = term.find(*self.kinds) if self.law else parts_by_key(term).get(key(self.pattern), ())
        return tuple([(part, new) for part in parts if (new := self.instance(part)) is not None])

    def apply(
        self, term: Term, bound: frozenset[str] = frozenset(), varied: frozenset[str] = frozenset()
    ) -> Term:
        families, ops = self.needs
        return self._rewritten(term, bound, varied) if families <= term.kin and ops <= term.ops else term

    @lru_cache(maxsize=1 << 12)  # noqa: B019 (one bound for all rules keeps a long page's memory flat)
    def _rewritten(self, term: Term, bound: frozenset[str], varied: frozenset[str]) -> Term:
        op, args = term.op, term.args
        may_match = op in self.kinds and not (op == "sym" and term.name in bound)
        if may_match and (new := self.instance(term)) is not None:
            return Term("nudged", (new, term)) if op == "sym" and family(term.name) in varied else new
        if op in BINDERS or op in ("at", "under"):
            inner = bound | {args[1].name} if not args[1].args else bound
            limits = (self.apply(arg, inner if op == "under" else bound, varied) for arg in args[2:])
            return term.with_args((self.apply(args[0], inner, varied), args[1], *limits))
        if op == "derivative" and args[1].op == "sym":
            return term.with_args((self.apply(args[0], bound, varied | {family(args[1].name)}), args[1]))
        if op == "nudged":
            return term.with_args((self.apply(args[0], bound, varied - {family(args[1].name)}), args[1]))
        if op == "call":
            return term.with_args((args[0], *(self.apply(arg, bound, varied) for arg in args[1:])))
        return term.with_args([self.apply(part, bound, varied) for part in args])

    @lru_cache(maxsize=1 << 12)  # noqa: B019
    def instance(self, term: Term) -> Term | None:
        pattern = self.pattern
        if self.law:
            return _expectation_by_density(self, term)
        if pattern.op == "prob":
            return _probability(self, term) if term.op == "prob" and term.name == pattern.name else None
        if pattern.op == "sym" and term.op == "sym":
            return _symbol(self, term)
        if pattern.op == "call" and term.op == "call":
            return _call(self, term)
        if self.loose and {pattern.op, term.op} == {"sym", "call"}:  # J and J(w) are one quantity
            name, call = (pattern, term) if pattern.op == "sym" else (term, pattern)
            same = (
                stem(name.name) == stem(call.args[0].name)
                and name.args == call.args[0].args
                and not call.name
            )
            plain = all(argument.op in ("sym", "set", "pow") for argument in call.args[1:])
            return self.body if same and plain else None
        found: Bindings = {}
        return substitute(self.body, found) if match(pattern, term, self.indices, found) else None


def _symbol(rule: Rule, term: Term) -> Term | None:
    pattern = rule.pattern
    extra = len(term.args) - len(pattern.args)
    names = [unindexed(symbol.name) for symbol in (pattern, term)]
    related = names[0] == names[1] or (extra > 0 and is_part(term.name, pattern.name))
    if not (rule.loose and related) and (extra or pattern.name != term.name):
        return None
    found: Bindings = {}
    if not all(match(p, t, rule.indices, found) for p, t in zip(pattern.args, term.args, strict=False)):
        return None
    body = substitute(rule.body, found)
    if extra >= 0:
        return indexed(body, term.args[len(pattern.args) :])
    missing = pattern.args[extra:]
    if len(missing) > 2 or not all(index.op == "sym" and index.name in rule.indices for index in missing):
        return None
    for index in reversed(missing):
        body = Term("table", (body, index, BLANK, BLANK))
    return body


def _is_parameter(term: Term, body: Term) -> bool:
    """In f(x) = ... the x stands for anything; in f(x_0) = 0 it is one particular point."""
    if term.op != "sym" or any(mark in term.name for mark in ("hat", "bar", "*")):
        return False
    return all(index.op == "sym" for index in term.args) and family(term.name) in body.kin


def _with_arguments(rule: Rule, pairs: list[tuple[Term, Term]], found: Bindings) -> Term | None:
    body = rule.body
    values: Bindings = {}
    variables: dict[str, str] = {}
    for parameter, argument in pairs:
        attempt = dict(found)
        if match(parameter, argument, rule.indices, attempt) or parameter.op == argument.op == "set":
            found = attempt
            continue
        if parameter.op == "pow" and parameter.args[1] is TWO:
            is_square = argument.op == "pow" and argument.args[1] is TWO
            parameter, argument = parameter.args[0], argument.args[0] if is_square else fn("sqrt", argument)
        if not rule.general or not _is_parameter(parameter, rule.body):
            return None
        if _is_named_only(parameter, rule.body):
            if argument.op != "sym" or argument.args or not tree.is_capital(argument.name):
                return None
            variables[parameter.name] = argument.name
        if parameter.args:
            if any(_is_entry_of(symbol, parameter) for symbol in body.find("sym")):
                return None
            hole = sym(f"u#{len(values)}")
            body, parameter = replace(body, parameter, hole), hole
        values[parameter.name] = argument
    # What is said for x > 0 is said of f(y) too, but of f(-2) or f(x - 1) only where they are in range.
    moved = {name for name, value in values.items() if value.op != "sym"}
    if ranges := [bound for bound in (rule.origin.ranges if rule.origin else ()) if bound.free & moved]:
        body = Term("cases", (body, Term("and", tuple(ranges))))
    return substitute(_relabelled(body, variables) if variables else body, found | values)


def _is_entry_of(symbol: Term, whole: Term) -> bool:
    return symbol is not whole and symbol.name == whole.name and symbol.args[: len(whole.args)] == whole.args


def _is_named_only(parameter: Term, body: Term) -> bool:
    """Whether a random variable enters through names: the X of H(X) through p(x), or through f_X."""
    name = parameter.name
    is_label = any(f"_{{{name}}}" in other for other in body.free)
    has_events = any(event.name == name.lower() for event in body.find("event"))
    return tree.is_capital(name) and len(name) == 1 and (is_label or (has_events and name not in body.free))


def _relabelled(term: Term, variables: dict[str, str]) -> Term:
    """The term about other random variables. Their values are named as they are, in lower case."""
    name = term.name
    for old, new in variables.items():
        if term.op in ("sym", "event") and term.name == old.lower():
            name = new.lower()
        elif term.op == "sym" and f"{{{old}}}" in term.name and not is_bold(term.name):
            name = term.name.replace(f"{{{old}}}", f"{{{new}}}")
    return Term(term.op, tuple(_relabelled(part, variables) for part in term.args), name)


def _call(rule: Rule, term: Term) -> Term | None:
    (head, *parameters), (called, *arguments) = rule.pattern.args, term.args
    found: Bindings = {}
    same = stem(head.name) == stem(called.name) and len(head.args) == len(called.args)
    if not same or not all(
        match(p, t, rule.indices, found) for p, t in zip(head.args, called.args, strict=True)
    ):
        return None
    if len(parameters) != len(arguments):
        shorter, longer = sorted((parameters, arguments), key=len)
        # J(w) and J(w, b) are one quantity, but H(X) and H(X, Y) are two.
        of_variables = all(len(part.name) == 1 and part.name.isupper() for part in longer)
        is_shortened = set(shorter) <= set(longer) and term.name == rule.pattern.name and not of_variables
        return rule.body if rule.loose and is_shortened else None
    primes = len(term.name) - len(rule.pattern.name)
    if primes == 0:
        return _with_arguments(rule, list(zip(parameters, arguments, strict=True)), found)
    point = tree.unnamed(head.name)
    slope = (
        _with_arguments(rule, [(parameters[0], point)], found) if len(arguments) == 1 and primes > 0 else None
    )
    return slope and tree.primed(slope, point, primes, arguments[0])


def _is_parameter_event(event: Term, body: Term) -> bool:
    """A condition that authors write or leave out as they please: a parameter, or the model."""
    value = event.args[0]
    is_usual = tree.letter(value.name or "x")[0] in "\\wW"  # Greek, or weights
    named = value.op == "sym" and not value.args and is_usual and family(value.name) in map(family, body.free)
    return (
        (event.name == "m" and not value.args)
        or named
        or (value.op == "pow" and _is_parameter_event(Term("event", value.args), body))
    )


def _is_sample(event: Term, rule: Rule) -> bool:
    """Whether this is one of several points. In a rule about a vector, y_i would be one of its entries."""
    value = event.args[0]
    is_of_vector = "transpose" in rule.body.ops or "X" in rule.body.free
    is_indexed = any(s.args and family(s.name) == family(value.name) for s in rule.body.find("sym"))
    is_point = value.name.endswith(SUPERSCRIPT) or is_bold(value.name) or (rule.splits and not is_of_vector)
    return bool(value.args) and is_point and not is_indexed


def _pair_events(
    patterns: list[Term], events: list[Term], rule: Rule, found: Bindings
) -> list[tuple[Term, Term]] | None:
    """Pair each pattern with an event about the same variable, which is then removed from `events`."""
    pairs = []
    for pattern in patterns:
        for event in events:
            attempt = dict(found)
            # What is said of p(y | x) is said of each sample.
            is_sample = rule.loose and len(pattern.args) == 1 and _is_sample(event, rule)
            alike = pattern.op == event.op and len(pattern.args) == len(event.args) - is_sample
            named = pattern.name == event.name or (not event.name and len(patterns) == 1)
            indices = zip(pattern.args[1:], event.args[1:], strict=False)
            if alike and named and all(match(p, e, rule.indices, attempt) for p, e in indices):
                found.update(attempt)
                pairs.append((pattern.args[0], event.args[0]))
                events.remove(event)
                break
        else:
            if not (rule.loose and pattern.op == "event" and _is_parameter_event(pattern, rule.body)):
                return None
    return pairs


def _probability(rule: Rule, term: Term) -> Term | None:
    """The rule's probability itself, or one that the product rule and Bayes' rule reach from it."""
    (targets, conditions), (asked, given) = (
        [list(part.args) for part in p.args] for p in (rule.pattern, term)
    )
    if rule.splits and (product := _product_of_samples(rule, targets, asked, term)):
        return product
    found: Bindings = {}
    left = asked + given
    first = _pair_events(targets, left, rule, found)
    taken = [event for event in asked + given if event not in left]
    second = _pair_events(conditions, left, rule, found)
    if not first or second is None:
        return None
    spare = [
        event
        for event in left
        if event.op == "event" and event not in asked and _is_parameter_event(event, rule.body)
    ]
    if left != (spare if rule.loose else []):
        return None
    body = _with_arguments(rule, first + second, found)
    if body is None:
        return None
    held = [event for event in asked + given if event not in taken and event not in left]
    common = [event for event in held if event in given] + left

    def chance(events: list[Term]) -> list[Term]:
        rest = tuple(event for event in events if event not in common)
        return [tree.prob(term.name, rest, common)] if rest else []

    above, below = tree.mul(body, *chance(held)), chance(given)
    if below and (below[0].args[0] is rule.pattern.args[0] and not conditions):
        return None
    return tree.div(above, below[0]) if below else above


def _product_of_samples(rule: Rule, targets: list[Term], asked: list[Term], term: Term) -> Term | None:
    if len(targets) != 1 or len(asked) != 1 or targets[0].op != "event" or len(targets[0].args) != 2:
        return None
    target, event, index = targets[0], asked[0], targets[0].args[1]
    if event.op == "each":
        single, *limits = event.args
    elif event.name == target.name and len(event.args) == 1 and index.op == "sym":
        single, limits = target, [index, BLANK, BLANK]
    else:
        return None
    one = _probability(
        Rule(rule.pattern, rule.body, indices=rule.indices, loose=True),
        term.with_args((Term("list", (single,)), term.args[1])),
    )
    return Term("prod", (one, *limits)) if one and "prob" not in one.ops - rule.body.ops else None


def _expectation_by_density(rule: Rule, term: Term) -> Term | None:
    """E[g(X)] as a sum or integral against the density of X. The rule's body lists the law's parameters."""
    law, variable, parameters = rule.law, rule.pattern, rule.body.args
    if term.op == "fn" and term.name == "variance" and term.args[0].op != "list":
        mean = Term("expect", term.args)
        return rule.apply(tree.sub(Term("expect", (tree.power(term.args[0], TWO),)), tree.power(mean, TWO)))
    if law is None or term.op != "expect" or term.args[1:]:
        return None
    body = (
        term.args[0].map(rule.apply)
        if "expect" in term.args[0].ops and term.args[0].op != "expect"
        else term.args[0]
    )
    found = [symbol for symbol in body.find("sym") if symbol.name == variable.name]
    others = [name for name in body.free if tree.is_capital(name) and name != variable.name]
    others += [name for name in body.free if name.endswith(tree.NOISES) and not rule.splits]
    if (
        len(found) != 1
        or others
        or len(found[0].args) != len(variable.args)
        or not found[0].free <= body.free
    ):
        return None
    x = sym(f"x#{variable.name}")
    return against_law(law, replace(body, found[0], x), x, parameters)


def against_law(law: standard.Law, body: Term, x: Term, parameters: tuple[Term, ...]) -> Term | None:
    discrete = ".." in law.support
    if not discrete and "--" not in law.support:
        return None
    low, high = (law.given(end, parameters) for end in law.support.split(".." if discrete else "--"))
    weighted = tree.mul(body, law.given(law.density, parameters, x))
    return Term("sum" if discrete else "integral", (weighted, x, low, high))


def standard_rules(call: Term) -> Iterator[Rule]:
    """The usual meanings of a named function or density."""
    head, count = call.args[0], len(call.args) - 1
    for function in standard.functions_named(head, count):
        pattern = (sym(head.name), *map(sym, function.parameters.split()))
        note = f"{head.name} has its usual meaning"
        body = standard.read(function.body)
        if head.args:  # softmax_k(z)
            index = fresh(sym("j"), body.free)
            yield Rule(
                Term("call", (sym(head.name, index), *pattern[1:])),
                tree.entry(body, index),
                None,
                note,
                frozenset({index.name}),
                fixed=function.fixed,
            )
        else:
            yield Rule(Term("call", pattern), body, None, note, fixed=function.fixed)
    for law in standard.laws_named(head, count - 1):
        pattern = (head, sym("x"), *map(sym, "abc"[: count - 1]))
        yield Rule(
            Term("call", pattern),
            standard.read(law.density),
            None,
            f"{head.name} is the usual density",
            fixed=True,
        )
