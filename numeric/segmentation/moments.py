"""The count, mean and scatter of any run of rows.

Moments are only ever merged, never subtracted, so an offset or a jump far above the noise costs no
digits. They are packed in one row: the count, d means, and the lower triangle of the scatter by rows.
"""

from typing import NamedTuple

import numpy as np

from numeric.arrays import Floats
from numeric.jit import inner, kernel


class Tree(NamedTuple):
    """Node k joins nodes 2k and 2k + 1. The second half of the nodes are blocks of `leaf` rows."""

    rows: Floats
    leaf: int
    nodes: Floats
    gap: Floats  # Scratch for the difference of two means.


def moment_tree(rows: Floats) -> Tree:
    n, d = rows.shape
    leaf = 6 + d // 2  # Blocks grow with d, so that the tree stays a few times the size of the data.
    tree = Tree(rows, leaf, np.zeros((2 * (n // leaf), 1 + d + d * (d + 1) // 2)), np.empty(d))
    _fill(tree)
    return tree


@inner
def _shift(into: Floats, count: float, gap: Floats) -> None:
    """Account for `count` more rows whose mean lies `gap` away (Chan's update)."""
    share = count / (into[0] + count)
    weight = into[0] * share
    into[0] += count
    cell = np.uintp(1 + len(gap))  # Unsigned indices spare the test for counting from the end.
    for i in range(len(gap)):
        into[1 + i] += share * gap[i]
        factor = weight * gap[i]
        for j in range(np.uintp(i + 1)):
            into[cell + j] += factor * gap[j]
        cell += np.uintp(i + 1)


@inner
def _add_rows(rows: Floats, start: int, stop: int, into: Floats, gap: Floats) -> None:
    for row in range(start, stop):
        for i in range(len(gap)):
            gap[i] = rows[row, i] - into[1 + i]
        _shift(into, 1.0, gap)


@inner
def _add_node(node: Floats, into: Floats, gap: Floats) -> None:
    for i in range(len(gap)):
        gap[i] = node[1 + i] - into[1 + i]
    for cell in range(np.uintp(1 + len(gap)), np.uintp(len(node))):
        into[cell] += node[cell]
    _shift(into, node[0], gap)


@kernel
def _fill(tree: Tree) -> None:
    rows, leaf, nodes, gap = tree
    blocks = len(nodes) // 2
    for block in range(blocks):
        _add_rows(rows, block * leaf, (block + 1) * leaf, nodes[blocks + block], gap)
    for node in range(2 * blocks - 1, 1, -1):
        _add_node(nodes[node], nodes[node // 2], gap)


@inner
def absorb(tree: Tree, start: int, stop: int, into: Floats) -> None:
    """Add rows[start:stop] to the moments `into`, in logarithmic time."""
    rows, leaf, nodes, gap = tree
    low, high = -(-start // leaf), stop // leaf
    if low >= high:
        _add_rows(rows, start, stop, into, gap)
        return
    _add_rows(rows, start, low * leaf, into, gap)
    _add_rows(rows, high * leaf, stop, into, gap)
    low, high = low + len(nodes) // 2, high + len(nodes) // 2
    while low < high:
        if low % 2:
            _add_node(nodes[low], into, gap)
        if high % 2:
            _add_node(nodes[high - 1], into, gap)
        low, high = (low + 1) // 2, high // 2
