"""Name a wrong function's likely slip: a near formula that it computes on every input that was tried."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, combinations, islice

import numpy as np

from derive.deciding.edits import Change, Vocabulary, changes
from derive.implementations.arguments import Argument, Array, Input, size_names
from derive.implementations.binding import Target, size_symbol
from derive.implementations.comparing import MATCH, fitted, norm
from derive.implementations.floats import Format
from derive.implementations.reference import Reference
from derive.terms import tree
from derive.terms.binding import replace as replace_part
from derive.terms.printing import latex
from derive.terms.tree import BLANK, ONE, Term, sym
from derive.worlds.evaluate import COMPARISONS

CANDIDATES = 600
FRACTIONS = {-1: "has the opposite sign", 0.5: "is half the formula", 2: "is twice the formula"}
FACTORS = {
    "takes logarithms to base 2, not natural ones": 1 / math.log(2),
    "takes logarithms to base 10, not natural ones": 1 / math.log(10),
    "takes natural logarithms, not those to base 2": math.log(2),
}
SIZE_FACTORS: dict[str, Callable[[int], float]] = {
    "is {0} times the formula: a sum in place of a mean": lambda n: n,
    "is the formula divided by {0}: a mean in place of a sum": lambda n: 1 / n,
    "divides by {0} where the formula divides by {0} - 1": lambda n: (n - 1) / n,
    "divides by {0} - 1 where the formula divides by {0}": lambda n: n / (n - 1) if n > 1 else math.nan,
}
TRANSFORMS: dict[str, Callable[[Array], Array]] = {
    "returns the transpose of the formula": np.transpose,
    "is the reciprocal of the formula": np.reciprocal,
    "is the square of the formula": np.square,
    "is the square root of the formula": np.sqrt,
    "is the logarithm of the formula": np.log,
    "is the exponential of the formula": np.exp,
    "is the absolute value of the formula": np.abs,
    "is 1 minus the formula": lambda value: 1 - value,
    "returns the sum of the formula's entries": np.sum,
    "returns the mean of the formula's entries": np.mean,
    "returns the entries in reverse order": np.flip,
}
MISUSES: dict[str, Callable[[Term], Term]] = {
    "square": lambda use: tree.power(use, tree.TWO),
    "square root": lambda use: tree.fn("sqrt", use),
    "negative": tree.neg,
    "inverse": lambda use: tree.power(use, tree.neg(ONE)),
}


@dataclass(frozen=True, eq=False)
class Sample:
    given: Input
    expected: Array
    returned: Array


def fits(samples: Sequence[Sample], guess: Callable[[Sample], Array | None], form: Format) -> bool:
    for sample in samples:
        guessed = guess(sample)
        value = None if guessed is None else fitted(sample.returned, np.asarray(guessed), sample.given)
        size = max(norm(sample.returned), norm(sample.expected))
        if value is None or not norm(value - guessed) <= size * form.eps**MATCH:
            return False
    return bool(samples)


def computes(target: Target, samples: Sequence[Sample], form: Format) -> bool:
    reference = Reference(target)
    return fits(samples, lambda sample: reference.value(sample.given), form)


def cause(target: Target, samples: Sequence[Sample], form: Format) -> str:
    if len(samples) < 3:
        return ""
    for words, transform in _transforms(target, samples):
        if fits(samples, transform, form):
            return words
    near = chain(_broadcasts(target), _misuses(target), _edits(target))
    for words, term in islice(near, CANDIDATES):
        if computes(replace(target, term=term), samples, form):
            return words
    return _resemblance(samples, form)


def _transforms(target: Target, samples: Sequence[Sample]) -> Iterator[tuple[str, Callable[[Sample], Array]]]:
    def times(factor: Callable[[Sample], float]) -> Callable[[Sample], Array]:
        return lambda sample: factor(sample) * sample.expected

    def constant(factor: float) -> Callable[[Sample], Array]:
        return times(lambda _: factor)

    def by_size(name: str, factor: Callable[[int], float]) -> Callable[[Sample], Array]:
        return times(lambda sample: factor(sample.given.sizes[name]))

    def whole(transform: Callable[[Array], Array]) -> Callable[[Sample], Array]:
        return lambda sample: transform(sample.expected)

    yield from ((words, constant(factor)) for factor, words in FRACTIONS.items())
    if not target.term.ops.isdisjoint({"log", "ln", "logbase"}):
        yield from ((words, constant(factor)) for words, factor in FACTORS.items())
    for name in size_names(target.arguments):
        yield from ((words.format(name), by_size(name, factor)) for words, factor in SIZE_FACTORS.items())
    yield from ((words, whole(transform)) for words, transform in TRANSFORMS.items())


def _resemblance(samples: Sequence[Sample], form: Format) -> str:
    """What can be said with no formula for the function."""
    if any(sample.returned.shape != sample.expected.shape for sample in samples):
        return ""
    first = max(samples, key=lambda sample: norm(sample.expected))
    at = np.abs(first.expected).argmax()
    returned, expected = first.returned.flat[at], first.expected.flat[at]
    ratio, gap = returned / expected, returned - expected
    errors = [
        norm(s.returned - s.expected) / max(norm(s.expected), norm(first.expected) / 10) for s in samples
    ]
    if max(errors) <= form.eps**MATCH:
        return ""
    if max(errors) < 1e-2 and np.median(errors) < 1e-3:
        digits = math.floor(-math.log10(max(errors)))
        return (
            f"is right to {digits} digits: look for an added epsilon, a rounded constant or an approximation"
        )
    if fits(samples, lambda sample: ratio * sample.expected, form):
        simple = Fraction(ratio).limit_denominator(24)
        return (
            f"is {simple if math.isclose(simple, ratio, rel_tol=1e-6) else f'{ratio:.6g}'} times the formula"
        )
    if fits(samples, lambda sample: sample.expected + gap, form):
        return f"is the formula {'plus' if gap > 0 else 'minus'} the constant {abs(gap):.6g}"
    return ""


def _broadcasts(target: Target) -> Iterator[tuple[str, Term]]:
    """A column against a row of the same length pairs every entry with every other."""
    for total in (part for part in target.term.find("sum") if part.args[3] is not BLANK):
        body, index, low, high = total.args
        other = sym(index.name + "'")
        for entry in (s for s in body.find("sym") if s.args == (index,)):
            paired = replace_part(body, entry, entry.with_args([other]))
            pairs = total.with_args((Term("sum", (paired, other, low, high)), index, low, high))
            size = latex(high)
            words = (
                f"broadcasts ({size}, 1) against ({size},), which pairs each {latex(entry)} with all terms"
            )
            if index.name in paired.free:
                yield from (
                    (words, replace_part(target.term, total, new)) for new in (tree.div(pairs, high), pairs)
                )


def _misuses(target: Target) -> Iterator[tuple[str, Term]]:
    """An argument that is taken for something else wherever it stands."""
    names = {argument: name for name, argument in target.owners.items()}

    def changed(term: Term, how: Mapping[Argument, Callable[[Term], Term]]) -> Term:
        owner = target.owners.get(term.name) if term.op == "sym" else None
        return how[owner](term) if owner and owner in how else term.map(lambda part: changed(part, how))

    def as_if(other: Argument) -> Callable[[Term], Term]:
        return lambda use: sym(names[other], *use.args)

    for a, b in combinations(names, 2):
        if a.dimensions == b.dimensions:
            yield f"exchanges `{a.name}` and `{b.name}`", changed(target.term, {a: as_if(b), b: as_if(a)})
    for argument in names:
        is_square = len(argument.dimensions) == 2 and len(set(argument.dimensions)) == 1
        for words, change in (({"transpose": _turned} if is_square else {}) | MISUSES).items():
            yield f"uses the {words} of {argument.name}", changed(target.term, {argument: change})


def _turned(use: Term) -> Term:
    if len(use.args) == 2:
        return use.with_args(use.args[::-1])
    return tree.entry(tree.transpose(use.with_args(())), *use.args)


def _edits(target: Target) -> Iterator[tuple[str, Term]]:
    symbols = list(target.term.find("sym"))
    indices = tuple(dict.fromkeys(i for s in symbols for i in s.args if i.op == "sym" and not i.args))
    offered = Vocabulary(
        symbols=tuple(s for s in symbols if s.name in target.owners),
        indices=indices,
        sizes=tuple(map(size_symbol, size_names(target.arguments))),
        has_arrays=any(argument.dimensions for argument in target.arguments),
    )
    # Where several changes give the same function, the shortest formula is the plainest account.
    found = sorted(changes(target.term, offered), key=lambda pair: pair[1].size)
    for change, term in found:
        yield _worded(change, *_parent(target.term, term, change.old)), term
    for condition in target.term.find("rel"):
        left, right = condition.args
        others = [tree.rel(sign, left, right) for sign in COMPARISONS if sign != condition.name]
        others += [condition.with_args((new, right)) for _, new in changes(left, offered)]
        others += [condition.with_args((left, new)) for _, new in changes(right, offered)]
        for other in others:
            words = f"tests {latex(other)} where the formula has {latex(condition)}"
            yield words, replace_part(target.term, condition, other)


def _parent(before: Term, after: Term, old: Term) -> tuple[Term, int]:
    """The smallest part that holds the change, and which of its arguments changed."""
    parent, place = before, -1
    while before is not old and (before.op, len(before.args)) == (after.op, len(after.args)):
        differing = [at for at, (a, b) in enumerate(zip(before.args, after.args, strict=True)) if a is not b]
        if len(differing) != 1:
            break
        parent, place = before, differing[0]
        before, after = before.args[place], after.args[place]
    return parent, place


def _unsigned(term: Term) -> Term:
    return term.args[0] if term.op == "neg" else term


def _worded(change: Change, parent: Term, place: int) -> str:
    old, new = change.old, change.new
    where = f", in {latex(parent)}" if old.size < 3 and place >= 0 and parent.size < 25 else ""
    if new is None:
        return f"leaves out the {change.kind} {latex(old)}{where}"
    if change.kind in ("size", "multiple"):
        scaled = _unsigned(new)
        first, second = scaled.args if len(scaled.args) == 2 else (None, None)
        if scaled.op == "div" and first is _unsigned(old) and second:
            return f"lacks a factor {latex(second)} in {latex(first)}"
        if scaled.op == "mul" and second is _unsigned(old) and first:
            return f"has an extra factor {latex(first)} on {latex(second)}"
    if parent.op in ("sum", "prod") and place > 1 and new in (tree.add(old, ONE), tree.sub(old, ONE)):
        is_first, is_later = place == 2, new is tree.add(old, ONE)
        deed = "skips the" if is_first == is_later else "goes one past the"
        part = "term of the sum" if parent.op == "sum" else "factor of the product"
        return f"{deed} {'first' if is_first else 'last'} {part} over {latex(parent.args[1])}"
    if new is tree.transpose(old):
        return f"uses the transpose of {latex(old)}"
    if old is tree.transpose(new):
        return f"does not transpose {latex(new)}"
    if change.kind == "sign":
        return f"has the opposite sign on {latex(_unsigned(old))}"
    return f"has {latex(new)} where the formula has {latex(old)}{where}"
