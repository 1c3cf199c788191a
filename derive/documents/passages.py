"""What every kind of document is read into: prose, formulas and annotations, in order."""

from dataclasses import dataclass, field

from derive.notation.tokens import Token
from derive.source import Source
from derive.verdicts import Fault


@dataclass(frozen=True)
class Prose:
    """Words between formulas. Structure is spelled as in Markdown: blank lines, `#` and `**Proof**`."""

    text: str


@dataclass(frozen=True)
class Formula:
    source: Source
    start: int  # with its delimiters
    end: int
    tokens: list[Token]  # with macros expanded
    display: bool
    trouble: str = ""  # why it cannot be read at all


@dataclass(frozen=True)
class Annotation:
    source: Source
    start: int
    tokens: list[Token]  # what follows "derive:"


Passage = Prose | Formula | Annotation


@dataclass
class Document:
    passages: list[Passage] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
