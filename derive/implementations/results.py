"""The result of a cross-check, as plain data."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Agreement(StrEnum):
    AGREES = "agrees"
    WRONG = "wrong"
    UNSTABLE = "unstable"
    INCONCLUSIVE = "inconclusive"


class Symptom(StrEnum):
    """What the function did on an input where it failed."""

    DIFFERS = "differs"
    NOT_FINITE = "not finite"
    RAISES = "raises"
    CHANGES_INPUT = "changes input"
    WRONG_SHAPE = "wrong shape"


class InconclusiveError(Exception):
    """The formula gives nothing to compare with. The message says why."""


@dataclass(frozen=True, eq=False)
class Witness:
    """The smallest input that was found on which the function fails."""

    inputs: dict[str, Any]  # NumPy values, in call order
    expected: Any  # the formula's value, rounded to float64
    returned: Any  # None if the function gave no array of real numbers
    code: str  # Python that repeats the call


@dataclass(frozen=True, eq=False, repr=False)
class Crosscheck:
    function: str
    verdict: Agreement
    reason: str
    reading: str = ""  # the formula as it was understood, with its definitions put in
    symptom: Symptom | None = None
    witness: Witness | None = None
    cause: str = ""  # a near formula that the function does compute
    digits_lost: float | None = None  # beyond those that the problem's own conditioning costs
    stable_form: str = ""
    remarks: tuple[str, ...] = ()  # what was seen but does not decide the verdict
    tried: dict[str, int] = field(default_factory=dict)  # how many ordinary and extreme inputs were compared

    def __bool__(self) -> bool:
        """Only agreement is true, so `assert crosscheck(...)` cannot pass by accident."""
        return self.verdict is Agreement.AGREES

    def __repr__(self) -> str:
        notes = [("formula", self.reading), ("likely cause", self.cause), ("stable form", self.stable_form)]
        notes += [("note", remark) for remark in self.remarks]
        lines = [f"{self.function} {self.verdict}: {self.reason}"]
        lines += [f"  {title}: {text}" for title, text in notes if text]
        if self.witness:
            lines += ["  to repeat it:", *(f"    {line}" for line in self.witness.code.splitlines())]
        return "\n".join(lines)
