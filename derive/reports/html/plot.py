"""Both sides of a step along one variable, as a small SVG."""

from collections.abc import Callable, Sequence
from math import isfinite

from derive.reports.html.markup import math, text
from derive.verdicts import Curve

LEFT, RIGHT, TOP, BOTTOM = 62, 352, 8, 138  # the frame, in a picture of 360 by 160


def plot(curve: Curve) -> str:
    points = [point for point in curve.points if all(map(isfinite, point))]
    if len(points) < 2:
        return ""
    xs, lefts, rights = zip(*points, strict=True)
    ys = lefts + rights
    across, up = _scale(xs, LEFT, RIGHT), _scale(ys, BOTTOM, TOP)
    parts = [f'<path class=axis d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}"/>']
    if min(ys) < 0 < max(ys):
        parts.append(f'<path class=zero d="M{LEFT} {up(0):.1f}H{RIGHT}"/>')
    for side, values in (("left", lefts), ("right", rights)):
        line = " ".join(f"{across(x):.1f},{up(y):.1f}" for x, y in zip(xs, values, strict=True))
        parts.append(f'<polyline class={side} points="{line}"/>')
    labels = [(LEFT - 5, up(y) + 4, "end", y) for y in (min(ys), max(ys))]
    labels += [(LEFT, BOTTOM + 16, "start", min(xs)), (RIGHT, BOTTOM + 16, "end", max(xs))]
    parts += [
        f'<text x="{x}" y="{y:.1f}" text-anchor="{at}">{value:.3g}</text>' for x, y, at, value in labels
    ]
    label = f"Both sides as {text(curve.variable)} varies"
    return (
        f'<figure><svg viewBox="0 0 360 160" role=img aria-label="{label}">'
        f"{''.join(parts)}</svg><figcaption><i class=left></i> left <i class=right></i> right, "
        f"as {math(curve.variable)} varies</figcaption></figure>"
    )


def _scale(values: Sequence[float], start: float, end: float) -> Callable[[float], float]:
    low, span = min(values), max(values) - min(values)
    return lambda value: start + (end - start) * ((value - low) / span if span else 0.5)
