"""The words that every kind of report shares."""

import re
from collections.abc import Callable, Iterator

from derive.verdicts import Counterexample, Report, Step, Verdict

Markup = Callable[[str], str]

MEANINGS = {
    Verdict.PROVED: "Shown symbolically for all values and sizes, and it agrees numerically too.",
    Verdict.CONFIRMED: "It agrees at high precision in several random instances.",
    Verdict.GIVEN: "A definition or premise: it adds a fact, and there is nothing to check.",
    Verdict.OPEN: "It was read, but it does not follow from what is known.",
    Verdict.UNREAD: "The notation was not understood.",
    Verdict.REFUTED: "The step is wrong.",
}
# Each verdict has a shape of its own, for readers who do not see its colour.
MARKS = {
    Verdict.PROVED: "∎",
    Verdict.CONFIRMED: "✓",
    Verdict.GIVEN: "○",
    Verdict.OPEN: "?",
    Verdict.UNREAD: "…",
    Verdict.REFUTED: "✗",
}
# What a terminal or a CI runner would obey: control characters, the marks that reorder text, and the
# openings of `##[error]`, `##vso[...]` and `::error::`.
COMMANDS = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
    r"|#(?=#(?:vso)?\[[\w.-]+[ \]])|^(\s*):(?=:[\w-]+(?: .*)?::)"
)


def defused(line: str) -> str:
    """A line with each command shown as one replacement character, so that columns stay."""
    return COMMANDS.sub(lambda match: (match[1] or "") + "\ufffd", line)


def harmless(text: str) -> str:
    """Any text as one defused line."""
    return defused(text.replace("\t", " ").replace("\n", " "))


def assignments(example: Counterexample, math: Markup = str, words: Markup = str) -> list[str]:
    """A value may be a description, such as "a random smooth function", and no number."""
    return [
        f"{math(name)} {'is' if value.startswith('a ') else '='} {words(value)}"
        for name, value in example.values.items()
    ]


def describe(example: Counterexample, math: Markup = str, words: Markup = str) -> str:
    values = ", ".join(assignments(example, math, words))
    sides = f"the left side is {words(example.left)} and the right side {words(example.right)}"
    return f"at {values} {sides}" if values else sides


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def summary(report: Report) -> str:
    counts = report.summary
    return f"{counted(counts['steps'], 'step')}: " + ", ".join(f"{counts[v]} {v}" for v in Verdict)


def notes(step: Step) -> Iterator[str]:
    """What is said of a step after its reason."""
    if step.counterexample:
        yield describe(step.counterexample)
    if step.reading:
        yield f"read as {step.reading}"
    yield from (f"using {premise}" for premise in step.premises)
    if step.assumes:
        yield f"assuming {', '.join(step.assumes)}"
    if step.suggestion:
        yield f"to settle it, annotate `{step.suggestion}`"


def message(step: Step) -> str:
    """A step's finding where its source is already on view: in an editor, or on a pull request."""
    repair = [step.repair.description] if step.repair else []
    return "\n".join(map(harmless, [f"{step.verdict}: {step.reason}", *repair, *notes(step)]))
