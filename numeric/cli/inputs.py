"""From the options and the files that they name to arrays."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import Floats
from numeric.cli.output import tell
from numeric.tables import Layout, Table, read_table


class Series(NamedTuple):
    names: list[str]
    X: Floats
    times: Sequence[str] | None  # A first column of dates or other text, which names the rows.


class Examples(NamedTuple):
    names: list[str]
    target: str
    sets: dict[str, tuple[Floats, Any]]  # X and y, under "train" and perhaps "test".


def read(path: str, options: Namespace) -> Table:
    layout = Layout(options.delimiter, options.decimal, options.header)
    table = read_table(path, layout, options.encoding, options.variable)
    for note in table.notes:
        tell(f"{table.source}: {note}")
    return table


def chosen(table: Table, options: Namespace, but: Sequence[int] = ()) -> list[int]:
    wanted = [table.find(name) for name in options.columns] if options.columns else range(len(table.names))
    unwanted = [*but, *map(table.find, options.ignore)]
    columns = [j for j in wanted if j not in unwanted]
    if not columns:
        raise ValueError(f"{table.source}: no column of numbers is left to work on")
    return columns


def series(options: Namespace) -> Series:
    table = read(options.file, options)
    dated = len(table.names) > 1 and table.is_text(0)
    columns = chosen(table, options, but=[0] * dated)
    names, X = [table.names[j] for j in columns], table.numbers(columns)
    steps = np.diff(X[:, 0])
    if (
        not options.columns
        and len(columns) > 1
        and len(steps)
        and steps[0]
        and np.allclose(steps, steps[0], atol=0)
    ):
        tell(f"warning: column {names[0]} looks like a clock, yet counts as data; --ignore leaves it out")
    return Series(names, X, table.columns[0] if dated else None)


def examples(options: Namespace) -> Examples:
    table = read(options.file, options)
    target = table.find(options.target) if options.target else len(table.names) - 1
    columns = chosen(table, options, but=[target])
    sets = {"train": (table.numbers(columns), table.labels(target))}
    if options.test:
        test = read(options.test, options)
        same = test.names == table.names
        *test_columns, test_target = (j if same else test.find(table.names[j]) for j in [*columns, target])
        sets["test"] = test.numbers(test_columns), test.labels(test_target)
        for stranger in sorted(set(sets["test"][1].tolist()) - set(sets["train"][1].tolist()))[:1]:
            raise ValueError(f"{test.source} has the class {stranger!r}, which {table.source} lacks")
    return Examples([table.names[j] for j in columns], table.names[target], sets)
