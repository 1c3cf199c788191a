"""All that is known of one step, for a terminal."""

from collections.abc import Iterator

from derive.reports.terminal import Line, excerpt, heading
from derive.reports.wording import MEANINGS, assignments, harmless
from derive.verdicts import Step


def explanation(step: Step) -> Iterator[Line]:
    example = step.counterexample or step.example
    sections = {
        "verdict": [MEANINGS[step.verdict]],
        "read as": [step.reading] if step.reading else [],
        "symbols": [f"{symbol}: {kind}" for symbol, kind in step.symbols.items()],
        "premises": list(step.premises) or ["none"] * bool(example),
        "assuming": list(step.assumes),
        "at": assignments(example) if example else [],
        "left side": [example.left] if example else [],
        "right side": [example.right] if example else [],
        "repair": [step.repair.description] if step.repair else [],
        "annotate": [step.suggestion] if step.suggestion else [],
    }
    yield heading(step)
    yield from excerpt(step)
    for title, entries in sections.items():
        for number, entry in enumerate(entries):
            yield [(f"  {'' if number else title:<12}", "bold"), (harmless(entry), "")]
