"""Make a failing input as small and as plain as it will go.

Every pass keeps the input within its domains, and keeps it only if it fails in the same way. The work is
bounded by operations, so the witness is the same on every machine.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from derive.implementations.arguments import Argument, Array, Input
from derive.implementations.comparing import Comparison, Failure, norm
from derive.implementations.probes import significant

WORK = 60_000
ATTEMPTS = 120
FEW_CELLS = 12  # up to here, entries are simplified one by one


def shrunk(failure: Failure, comparison: Comparison) -> Failure:
    reference, prober = comparison.reference, comparison.prober
    limit, attempts = reference.spent + WORK, 0

    def failing(candidate: Input) -> Failure | None:
        nonlocal attempts
        if attempts >= ATTEMPTS or reference.spent > limit:
            return None
        given = prober.admitted(candidate)
        if given is None or _is_same(given, failure.probe.given) or not reference.allows(given):
            return None
        attempts += 1
        expected = reference.value(given)
        if expected is None or norm(expected) > prober.format.largest:
            return None
        found = comparison.failure(replace(failure.probe, given=given), expected)
        is_alike = found and (found.verdict, found.symptom) == (failure.verdict, failure.symptom)
        return found if is_alike and expected.any() >= failure.expected.any() else None

    def first(candidates: Iterator[Input]) -> Failure | None:
        return next(filter(None, map(failing, candidates)), None)

    # On arrays of length 1 a function may fail for reasons of its own.
    least = 2 if failure.complaint else prober.least
    while smaller := first(_shorter(failure.probe.given, prober.arguments, least)):
        failure = smaller
    for argument in (a for a in prober.arguments if a.name not in failure.probe.given.sizes):
        given = failure.probe.given
        plainer = _plainer(argument, given.values[argument.name])
        failure = first(given.replacing({argument.name: value}) for value in plainer) or failure
    return failure


def _is_same(a: Input, b: Input) -> bool:
    return all(np.array_equal(value, b.values[name]) for name, value in a.values.items())


def _shorter(given: Input, arguments: tuple[Argument, ...], least: int) -> Iterator[Input]:
    for name, size in given.sizes.items():
        lengths = (least, 2, size // 2, 3 * size // 4, *[size - 1] * (size <= FEW_CELLS))
        for length in sorted({length for length in lengths if least <= length < size}):
            for start in (0, size - length) if size <= FEW_CELLS else (0,):
                sizes = given.sizes | {name: length}
                cut = {a.name: _cut(a, given.values[a.name], name, start, sizes) for a in arguments}
                yield Input(sizes, {}).replacing(cut)


def _cut(argument: Argument, value: Array, name: str, start: int, sizes: dict[str, int]) -> Array:
    if argument.name in sizes:
        return sizes[argument.name]
    for axis, length in enumerate(argument.dimensions):
        if length.name == name:
            value = value.take(range(start, start + length.of(sizes)), axis)
    return argument.domain.make(value) if argument.kind == "simplex" and value.size else value


def _plainer(argument: Argument, value: Array) -> Iterator[Array]:
    """Values that are shorter to read, plainest first. Ones and zeros would hide which slip it is."""
    if argument.kind in ("size", "count"):
        yield from (np.minimum(value, most) for most in (2, 3) if most < value.max())
    if argument.domain.discrete:
        return
    if value.size > FEW_CELLS:
        level = significant(np.exp(np.log(np.abs(value[value != 0])).mean()) if value.any() else 0, 1)
        yield level * (np.eye(value.shape[-1]) if argument.domain.square else 1) * np.ones(value.shape)
    if argument.kind == "simplex":
        for digits in (1, 2, 3):
            plain = significant(value, digits)
            yield np.concatenate(
                [plain[..., :-1], np.round(1 - plain[..., :-1].sum(-1, keepdims=True), 15)], -1
            )
        return
    if norm(value) > 0.5:
        yield np.round(value) + 0.0  # and no negative zero
    yield from (significant(value, digits) for digits in (1, 2, 4, 8, 12))
