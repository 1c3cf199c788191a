"""A report as Markdown with math in dollars, which Jupyter and editors typeset."""

import re

from derive.reports.mathml import mathml
from derive.reports.wording import MARKS, describe, harmless, summary
from derive.verdicts import Report, Step, Verdict

MOST_SHOWN = 50  # steps in one output


def report_markdown(report: Report) -> str:
    """Refuted steps come first, in full. The others are a line each, with the doubtful before the rest."""
    steps = sorted(report.steps, key=lambda step: (not step.fails(), not step.fails(strict=True)))
    parts = [f"**{summary(report)}**", *(f"**Not checked:** {_words(str(fault))}" for fault in report.faults)]
    parts += [step_markdown(step, brief=not step.fails()) for step in steps[:MOST_SHOWN]]
    if len(steps) > MOST_SHOWN:
        parts.append(f"{len(steps) - MOST_SHOWN} more are in `.steps`.")
    return "\n\n".join(parts)


def step_markdown(step: Step, brief: bool = False) -> str:
    heading = f"{MARKS[step.verdict]} **{step.verdict}** {_code(step.place)}"
    statement = _math(step.reading) if step.reading else _code(step.excerpt.strip())
    if brief:
        return f"{heading} {statement}" + f": {_words(step.reason)}" * step.fails(strict=True)
    example = step.counterexample or step.example
    notes = [f"read as {statement}" if step.verdict is not Verdict.UNREAD else statement]
    notes += [_words(step.repair.description)] if step.repair else []
    notes += [describe(example, _math, _words)] if example else []
    for place, _, premise in (premise.partition(": ") for premise in step.premises):
        notes.append(f"using {_words(place)}: {_math(premise)}")
    notes += [f"assuming {_words(', '.join(step.assumes))}"] if step.assumes else []
    if step.symbols:
        notes.append("; ".join(f"{_math(s)}: {_words(kind)}" for s, kind in step.symbols.items()))
    notes += [f"to settle it, annotate {_code(step.suggestion)}"] if step.suggestion else []
    return f"{heading} {_words(step.reason)}\n" + "".join(f"\n- {note}" for note in notes)


def _math(latex: str) -> str:
    """Only plain mathematics reaches the reader's typesetter, which would obey `\\href` and `\\def`."""
    latex = harmless(latex).replace("<", r"\lt ").replace(">", r"\gt ").strip()
    is_plain = not re.search(r"[$`%]|\]\(|\\(def|let|\w*command)", latex) and mathml(latex, lenient=False)
    return f"${latex}$" if is_plain else _code(latex)


def _code(text: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * ("`" in text or not text)
    return f"{ticks}{padding}{harmless(text)}{padding}{ticks}"


def _words(text: str) -> str:
    """Text that stays text, but for the source that a message quotes in backticks."""
    parts = re.split(r"`([^`]+)`", harmless(text))
    return "".join(
        _code(p) if at % 2 else re.sub(r"[\\`*_\[\]<>$&|~!]", r"\\\g<0>", p) for at, p in enumerate(parts)
    )
