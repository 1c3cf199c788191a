"""The result of a check, as plain data."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum


class Verdict(StrEnum):
    PROVED = "proved"
    CONFIRMED = "confirmed"
    GIVEN = "given"
    OPEN = "open"
    UNREAD = "unread"
    REFUTED = "refuted"

    @property
    def passed(self) -> bool:
        return self in (Verdict.PROVED, Verdict.CONFIRMED)


@dataclass(frozen=True)
class Edit:
    """Source text to replace. It runs from (line, column) up to, not including, (end_line, end_column)."""

    line: int
    column: int
    end_line: int
    end_column: int
    old: str
    new: str


@dataclass(frozen=True)
class Repair:
    """A small change under which a refuted step holds."""

    description: str
    edit: Edit | None = None  # None where the change has no single place in the source
    unique: bool = False  # no other change that was tried makes the step hold


@dataclass(frozen=True)
class Counterexample:
    """Values, in the author's symbols, at which the two sides are not related as claimed."""

    values: dict[str, str]
    left: str
    right: str


@dataclass(frozen=True)
class Curve:
    """Both sides as one variable moves, as (variable, left, right), with the other symbols held."""

    variable: str
    points: tuple[tuple[float, float, float], ...]


@dataclass(frozen=True)
class Step:
    """One relation sign and its verdict. Lines and columns count from 1, within the cell in a notebook."""

    file: str
    line: int
    column: int
    verdict: Verdict
    reason: str
    reading: str = ""  # the step as it was understood, in LaTeX
    cell: int | None = None
    excerpt: str = ""  # the source line that holds the sign
    assumes: tuple[str, ...] = ()
    premises: tuple[str, ...] = ()  # the page's statements that were used
    symbols: dict[str, str] = field(default_factory=dict)  # how each symbol was read
    example: Counterexample | None = None  # one instance of a step that passed
    counterexample: Counterexample | None = None
    curve: Curve | None = None
    repair: Repair | None = None
    suggestion: str = ""  # the annotation that would settle an open step
    known: bool = False  # a baseline lists it, so it fails no run

    def fails(self, strict: bool = False) -> bool:
        failing = (Verdict.REFUTED, Verdict.OPEN, Verdict.UNREAD) if strict else (Verdict.REFUTED,)
        return self.verdict in failing and not self.known

    @property
    def place(self) -> str:
        cell = f":cell {self.cell}" if self.cell else ""
        return f"{self.file}{cell}:{self.line}:{self.column}"

    def _repr_markdown_(self) -> str:
        from derive.reports.notebook import step_markdown  # Jupyter asks the value itself, so this looks up

        return step_markdown(self)


@dataclass(frozen=True)
class Fault:
    """Why a file, or a part of one, could not be used."""

    file: str
    message: str

    def __str__(self) -> str:
        return f"{self.file}: {self.message}"


@dataclass(frozen=True)
class Report:
    steps: tuple[Step, ...] = ()
    faults: tuple[Fault, ...] = ()

    @property
    def summary(self) -> dict[str, int]:
        counts = Counter(step.verdict for step in self.steps)
        return {"steps": len(self.steps)} | {verdict.value: counts[verdict] for verdict in Verdict}

    @property
    def refuted(self) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.verdict is Verdict.REFUTED)

    def status(self, strict: bool = False) -> int:
        """The exit status: 2 for a fault, 1 for a step that fails, else 0."""
        return 2 if self.faults else int(any(step.fails(strict) for step in self.steps))

    def _repr_markdown_(self) -> str:
        from derive.reports.notebook import report_markdown

        return report_markdown(self)
