"""What the fuzzer feeds: each target takes any text, and raises only if the readers have a bug."""

from contextlib import suppress
from pathlib import Path

from derive.documents.formats import read_document
from derive.documents.passages import Formula
from derive.documents.project import Project
from derive.limits import LimitError
from derive.notation.chains import split_chains
from derive.notation.cursor import Reading
from derive.notation.lexicon import survey
from derive.notation.parser import parse
from derive.notation.tidy import tidy
from derive.notation.tokens import Stream, UnreadError, spell, tokenize
from derive.source import SourceError
from derive.terms.printing import latex


def tokenizer(text: str) -> None:
    tokens = tokenize(text)
    assert "".join(token.text for token in tokens) == text
    assert all(token.text and text[token.start : token.end] == token.text for token in tokens)
    stream = Stream(tokens)
    while stream:
        spell([*(stream.optional() or []), *stream.argument()])


def expander(text: str) -> None:
    project = Project(Path(__file__).parent)
    notebook = ["notebook"] if text.startswith("{") else []
    for format in ("latex", "markdown", *notebook):
        with suppress(SourceError):
            for passage in read_document(text, "<fuzz>", format, project).passages:
                if isinstance(passage, Formula):
                    size = len(passage.source.text)
                    assert 0 <= passage.start <= passage.end <= size
                    assert all(
                        token.text and 0 <= token.start <= token.end <= size for token in passage.tokens
                    )


def parser(text: str) -> None:
    try:
        tokens = tidy(tokenize(text))
    except LimitError:
        return
    lexicon = survey([tokens])
    for chain in split_chains(tokens):
        for side in filter(None, chain.sides):
            usual = Reading(lexicon, events=len(text) % 2 == 0)
            with suppress(UnreadError):
                latex(parse(side, usual))
            for doubt in list(usual.doubts)[:3]:
                with suppress(UnreadError):
                    latex(parse(side, Reading(lexicon, frozenset({doubt}), frozenset("xpPf"))))


TARGETS = {target.__name__: target for target in (tokenizer, expander, parser)}
