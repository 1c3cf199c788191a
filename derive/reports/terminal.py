"""A report in the manner of a compiler's."""

import re
from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from derive.verdicts import Counterexample, Report, Step, Verdict

STYLES = {
    Verdict.PROVED: "green",
    Verdict.CONFIRMED: "green",
    Verdict.GIVEN: "blue",
    Verdict.OPEN: "yellow",
    Verdict.UNREAD: "magenta",
    Verdict.REFUTED: "bold red",
}
EXCERPT_WIDTH = 110
# Control characters, and the marks that reorder text, are shown and never obeyed.
COMMANDS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    return COMMANDS.sub(lambda match: " " if match[0] in "\t\n" else "\ufffd", text)


def describe(example: Counterexample) -> str:
    values = ", ".join(f"{name}{' is' if value[:2] == 'a ' else ' ='} {value}" for name, value in example.values.items())
    sides = f"the left side is {example.left} and the right side {example.right}"
    return f"at {values} {sides}" if values else sides


def summary(report: Report) -> str:
    counts = report.summary
    return f"{counts['steps']} step{'s' * (counts['steps'] != 1)}: " + ", ".join(f"{counts[v]} {v}" for v in Verdict)


def _excerpt(step: Step) -> Iterator[Text]:
    edit = step.repair.edit if step.repair else None
    column = edit.column if edit and edit.line == step.line else step.column
    start = max(column - 1 - EXCERPT_WIDTH * 2 // 3, 0) if len(step.excerpt) > EXCERPT_WIDTH else 0
    line = harmless(step.excerpt)
    before, after = "..." * bool(start) + line[start : column - 1], line[column - 1 : start + EXCERPT_WIDTH]
    yield Text.assemble((f"{step.line:>5} | ", "dim"), before + after + "..." * (len(line) > start + EXCERPT_WIDTH))
    advice = harmless(step.repair.description) if step.repair else ""
    yield Text.assemble(("      | ", "dim"), " " * cell_len(before), (f"^ {advice}".rstrip(), STYLES[step.verdict]))


def lines(step: Step) -> Iterator[Text]:
    yield Text.assemble((harmless(step.place), "bold"), " ", (step.verdict.value, STYLES[step.verdict]), f": {harmless(step.reason)}")
    if step.verdict is Verdict.GIVEN:
        return
    if not step.verdict.passed:
        yield from _excerpt(step)
    notes = [describe(step.counterexample)] if step.counterexample else []
    notes += [f"read as {step.reading}"] if step.reading else []
    notes += [f"using {premise}" for premise in step.premises]
    notes += [f"assuming {', '.join(step.assumes)}"] if step.assumes else []
    notes += [f"to settle it, annotate `{step.suggestion}`"] if step.suggestion else []
    yield from (Text(f"   {harmless(note)}") for note in notes)


def show(report: Report, console: Console, strict: bool = False, verbose: bool = False) -> None:
    shown = set(Verdict) if verbose else {Verdict.REFUTED, Verdict.OPEN, Verdict.UNREAD} if strict else {Verdict.REFUTED}
    for step in report.steps:
        if step.verdict in shown:
            console.print(Text("\n").join(lines(step)), soft_wrap=True)
    hidden = sum(step.verdict in (Verdict.OPEN, Verdict.UNREAD) and step.verdict not in shown for step in report.steps)
    hint = " (--verbose shows the open and unread ones)" if hidden else ""
    console.print(Text.assemble((summary(report), "bold"), hint), soft_wrap=True)
