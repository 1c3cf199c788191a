"""Radial basis learners: a height times exp(−β‖x − centre‖²), centred on a training row."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from numeric import formulas
from numeric.arrays import Floats
from numeric.boosting.losses import LONGEST_STEP, RIDGE, derivatives
from numeric.jit import kernel


class Bump(NamedTuple):
    centre: Floats
    beta: float
    height: float

    @property
    def vote(self) -> float:
        return abs(self.height)

    def times(self, factor: float) -> Bump:
        return self._replace(height=factor * self.height)

    def __call__(self, X: Floats) -> Floats:
        response: Floats = self.height * radial_gram(self.centre[None], X, self.beta)[0]
        return response


class Basis(NamedTuple):
    centres: Floats
    beta: float
    gram: Floats  # By centre, then by training row.


def radial_gram(centres: Floats, X: Floats, beta: float) -> Floats:
    gram = np.empty((len(centres), len(X)))
    _respond(centres, X, beta, gram)
    return gram


@kernel
def _respond(centres: Floats, X: Floats, beta: float, gram: Floats) -> None:
    for c in range(len(centres)):
        for i in range(len(X)):
            squared_distance = 0.0
            for j in range(X.shape[1]):
                squared_distance += (X[i, j] - centres[c, j]) ** 2
            gram[c, i] = formulas.radial_basis(squared_distance, beta)


def radial_basis(X: Floats, beta: float, most: int) -> Basis:
    """Centres on every row, or on `most` of them drawn with a fixed seed, as rows may come in any order."""
    centres = X[np.sort(np.random.default_rng(0).permutation(len(X))[:most])]
    return Basis(centres, beta, radial_gram(centres, X, beta))


def steepest_bump(basis: Basis, signed_weights: Floats) -> Bump:
    """The bump of height ±1 that agrees most with weight × label."""
    edges = basis.gram @ signed_weights
    best = np.abs(edges).argmax()
    return Bump(basis.centres[best], basis.beta, 1.0 if edges[best] > 0 else -1.0)


def newton_bumps(basis: Basis, signs: Floats, exponential: bool, rate: float, rounds: int) -> Iterator[Bump]:
    """Each bump minimises the second-order expansion of the loss around the bumps before it."""
    margins, (gradient, curvature) = np.zeros(len(signs)), np.empty((2, len(basis.centres)))
    for _ in range(rounds):
        weights, curvatures = derivatives(margins, exponential)
        _differentiate(basis.gram, -signs * weights, curvatures, gradient, curvature)
        best = np.argmax(formulas.newton_gain(gradient, curvature, RIDGE))
        step = formulas.newton_leaf_value(gradient[best], curvature[best], RIDGE)
        height = rate * float(np.clip(step, -LONGEST_STEP, LONGEST_STEP))
        margins += signs * height * basis.gram[best]
        yield Bump(basis.centres[best], basis.beta, height)


@kernel
def _differentiate(gram: Floats, slopes: Floats, curvatures: Floats, first: Floats, second: Floats) -> None:
    """The loss's two derivatives in each bump's height. One pass needs no second matrix for the squares."""
    for c in range(len(gram)):
        g = h = 0.0
        for i in range(len(slopes)):
            g += gram[c, i] * slopes[i]
            h += gram[c, i] * gram[c, i] * curvatures[i]
        first[c], second[c] = g, h
