"""Choose a reader by the kind of document."""

import json
from pathlib import Path

from derive import limits
from derive.documents.latex import LatexReader
from derive.documents.markdown import read_markdown
from derive.documents.passages import Document, Prose
from derive.documents.project import FORMATS, Project
from derive.limits import LimitError
from derive.notation.macros import Macros
from derive.notation.tokens import UnreadError, tokenize
from derive.source import Source, SourceError, with_newlines

LATEX_MARKS = (r"\documentclass", r"\begin{document}", r"\section", "% derive:")


def format_of(text: str, path: Path | None = None) -> str:
    """By the file's ending, or for text without one, by how it starts."""
    if path and path.suffix.lower() in FORMATS:
        return FORMATS[path.suffix.lower()]
    if text.lstrip().startswith("{") and '"cells"' in text:
        return "notebook"
    return "latex" if any(mark in text for mark in LATEX_MARKS) else "markdown"


def read_document(text: str, name: str, format: str, project: Project, path: Path | None = None) -> Document:
    if format not in FORMATS.values():
        raise ValueError(f"unknown format {format!r}: use markdown, latex or notebook")
    sources = cells(text, name) if format == "notebook" else [Source(name, text)]
    if sum(len(source.text) for source in sources) > limits.TEXT_CHARACTERS:
        raise SourceError(f"longer than the limit of {limits.TEXT_CHARACTERS:,} characters")
    document, macros = Document(), _project_macros(project)
    for note in project.annotations:
        document.annotate(Source("[tool.derive]", note), 0, tokenize(note), macros)
    if format == "latex":
        LatexReader(document, project, macros).read(sources[0], path)
    else:
        for source in sources:
            read_markdown(source, document, macros)
            document.passages.append(Prose("\n\n"))
    return document


def _project_macros(project: Project) -> Macros:
    macros = Macros()
    for path in project.macro_files:
        if not project.holds(path):
            raise SourceError(f"the macro file {path.name} lies outside the project")
        try:
            macros.learn(project.read(path))
        except (SourceError, LimitError, UnreadError) as error:
            raise SourceError(f"the macro file {path.name}: {error}") from error
    try:
        macros.learn(project.macros)
    except (LimitError, UnreadError) as error:
        raise SourceError(f"`macros` in [tool.derive]: {error}") from error
    return macros


def cells(text: str, name: str) -> list[Source]:
    """The Markdown cells of a notebook, numbered among all its cells."""
    try:
        found = [
            Source(name, with_newlines("".join(cell["source"])), number)
            for number, cell in enumerate(json.loads(text)["cells"], 1)
            if cell["cell_type"] == "markdown"
        ]
    except json.JSONDecodeError as error:
        raise SourceError(f"not a notebook: its JSON breaks at line {error.lineno} ({error.msg})") from error
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise SourceError("not a notebook of format 4: it has no list of cells with sources") from error
    return found
