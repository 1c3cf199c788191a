"""Draw panels, one above another, into a file."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from numeric.cli.panels import Panel

_MOST_IN_LEGEND = 8


def draw(panels: Sequence[Panel], path: Path) -> None:
    with rc_context({"text.parse_math": False, "agg.path.chunksize": 10_000}):  # A $ in a name is a $.
        figure = Figure(figsize=(10, 1 + 2.6 * len(panels)), layout="constrained")
        column = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
        for axes, panel in zip(column, panels, strict=True):
            for name, values in panel.curves.items():
                axes.plot(panel.x, values, label=name.replace("_", " "), linewidth=1)
            axes.vlines(
                panel.marks, 0, 1, "black", "dashed", linewidth=0.8, transform=axes.get_xaxis_transform()
            )
            axes.set(xlabel=panel.across, ylabel=panel.up)
            if panel.logarithmic:
                axes.set_xscale("log")
                axes.xaxis.set_major_formatter("{x:,.0f}")
                axes.xaxis.set_minor_formatter("")
            axes.grid(alpha=0.3)
            axes.label_outer()
            if len(panel.curves) <= _MOST_IN_LEGEND:
                axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        figure.savefig(path, dpi=120)
