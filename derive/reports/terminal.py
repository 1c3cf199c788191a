"""A report in the manner of a compiler's."""

import os
from collections.abc import Iterable, Iterator
from typing import TextIO

from derive.reports.wording import harmless, notes, summary
from derive.verdicts import Report, Step, Verdict

Line = list[tuple[str, str]]  # pieces of text, each with its style
STYLES = {
    Verdict.PROVED: "green",
    Verdict.CONFIRMED: "green",
    Verdict.GIVEN: "blue",
    Verdict.OPEN: "yellow",
    Verdict.UNREAD: "magenta",
    Verdict.REFUTED: "bold red",
}
EXCERPT_WIDTH = 110


def write(lines: Iterable[Line], stream: TextIO) -> None:
    """In colour on a terminal. A pipe gets plain text, without the time that loading rich takes."""
    if not stream.isatty() and not os.environ.get("FORCE_COLOR"):
        stream.writelines("".join(text for text, _ in line) + "\n" for line in lines)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(file=stream)
    for line in lines:
        # On a closed pipe rich would exit with status 1, which means a refuted step, so it only styles.
        with console.capture() as styled:
            console.print(Text.assemble(*line), soft_wrap=True)
        stream.write(styled.get())


def heading(step: Step) -> Line:
    verdict = (f" {step.verdict}", STYLES[step.verdict])
    return [(harmless(step.place), "bold"), verdict, (f": {harmless(step.reason)}", "")]


def excerpt(step: Step) -> Iterator[Line]:
    edit = step.repair.edit if step.repair else None
    column = edit.column if edit and edit.line == step.line else step.column
    start = max(column - 1 - EXCERPT_WIDTH * 2 // 3, 0) if len(step.excerpt) > EXCERPT_WIDTH else 0
    line = harmless(step.excerpt)
    before, after = "..." * bool(start) + line[start : column - 1], line[column - 1 : start + EXCERPT_WIDTH]
    yield [(f"{step.line:>5} | ", "dim"), (before + after + "..." * (len(line) > start + EXCERPT_WIDTH), "")]
    advice = harmless(step.repair.description) if step.repair else ""
    if edit and edit.line != step.line:
        advice = f"{advice.removesuffix(' here')} at line {edit.line}, column {edit.column}"
    yield [("      | ", "dim"), (" " * _width(before) + f"^ {advice}".rstrip(), STYLES[step.verdict])]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def step_lines(step: Step) -> Iterator[Line]:
    yield heading(step)
    if step.verdict is not Verdict.GIVEN:
        yield from () if step.verdict.passed else excerpt(step)
        yield from ([(f"   {harmless(note)}", "")] for note in notes(step))


def report_lines(report: Report, strict: bool = False, verbose: bool = False) -> Iterator[Line]:
    for step in report.steps:
        if verbose or step.fails(strict):
            yield from step_lines(step)
    yield summary_line(report, strict or verbose)


def summary_line(report: Report, all_shown: bool) -> Line:
    known = sum(step.known for step in report.steps)
    hints = [f"{known} in the baseline"] * bool(known)
    if not all_shown and report.summary[Verdict.OPEN] + report.summary[Verdict.UNREAD]:
        hints.append("--verbose shows the open and unread ones")
    return [(summary(report), "bold"), (f" ({'; '.join(hints)})" if hints else "", "")]
