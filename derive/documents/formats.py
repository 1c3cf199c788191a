"""Choose a reader by the kind of document."""

import json
from pathlib import Path

from derive.documents.latex import LatexReader
from derive.documents.markdown import read_markdown
from derive.documents.passages import Annotation, Document, Prose
from derive.documents.project import FORMATS, Project
from derive.limits import LimitError
from derive.notation.macros import Macros
from derive.notation.tokens import tokenize
from derive.source import Source, SourceError


def format_of(text: str, path: Path | None = None) -> str:
    """By the file's ending, or for text without one, by how it starts."""
    if path and path.suffix.lower() in FORMATS:
        return FORMATS[path.suffix.lower()]
    if text.lstrip().startswith("{") and '"cells"' in text:
        return "notebook"
    is_latex = any(mark in text for mark in (r"\documentclass", r"\begin{document}", r"\section", "% derive:"))
    return "latex" if is_latex else "markdown"


def read_document(text: str, name: str, format: str, project: Project, path: Path | None = None) -> Document:
    macros = Macros()
    reader = LatexReader(project, macros)
    try:
        for macro_file in project.macro_files:
            if not project.holds(macro_file):
                raise SourceError(f"the macro file {macro_file.name} lies outside the project")
            macros.learn(_macro_text(project, macro_file))
        macros.learn(project.macros)
        standing = [
            Annotation(Source("[tool.derive]", note), 0, macros.expand(tokenize(note)))
            for note in project.annotations
        ]
        if format == "latex":
            document = reader.read(Source(name, text), path)
        elif format in ("markdown", "notebook"):
            document = Document()
            for source in cells(text, name) if format == "notebook" else [Source(name, text)]:
                document.passages += [*read_markdown(source, macros), Prose("\n\n")]
        else:
            raise ValueError(f"unknown format {format!r}: use markdown, latex or notebook")
    except LimitError as error:
        raise SourceError(str(error)) from error
    document.passages[:0] = standing
    return document


def _macro_text(project: Project, path: Path) -> str:
    try:
        return project.read(path)
    except SourceError as error:
        raise SourceError(f"the macro file {path.name}: {error}") from error


def cells(text: str, name: str) -> list[Source]:
    """The Markdown cells of a notebook, numbered among all its cells."""
    try:
        found = [
            Source(name, "".join(cell["source"]).replace("\r\n", "\n"), number)
            for number, cell in enumerate(json.loads(text)["cells"], 1)
            if cell["cell_type"] == "markdown"
        ]
    except json.JSONDecodeError as error:
        raise SourceError(f"not a notebook: its JSON breaks at line {error.lineno} ({error.msg})") from error
    except (KeyError, TypeError, RecursionError) as error:
        raise SourceError("not a notebook of format 4: it has no list of cells with sources") from error
    return found
