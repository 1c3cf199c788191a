"""What every kind of document is read into: prose, formulas and annotations, in order."""

from dataclasses import dataclass, field

from derive.limits import LimitError
from derive.notation.macros import Macros
from derive.notation.tokens import Token, UnreadError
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


NEVER_CLOSED = "the formula is never closed"
Passage = Prose | Formula | Annotation


@dataclass
class Document:
    passages: list[Passage] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)

    def annotate(self, source: Source, start: int, tokens: list[Token], macros: Macros) -> None:
        try:
            self.passages.append(Annotation(source, start, macros.expand(tokens)))
        except (LimitError, UnreadError) as error:
            self.fault(source, start, str(error))

    def fault(self, source: Source, offset: int, message: str) -> None:
        """Note a fault, unless it only repeats the last, as those past a limit do."""
        if not (self.faults and self.faults[-1].message.endswith(f": {message}")):
            cell = f"cell {source.cell}, " if source.cell else ""
            self.faults.append(Fault(source.name, f"{cell}line {source.position(offset)[0]}: {message}"))
