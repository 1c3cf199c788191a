"""Turn the paths that a user names into documents to check."""

import os
import sys
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from derive.checking.single import Job, file_job, internal_error, text_job
from derive.documents.project import FORMATS, Project, project_of
from derive.source import SourceError, cause_of, read_stream
from derive.verdicts import Fault

STANDARD_INPUT = "-"
PASSED_OVER = frozenset({"node_modules", "_build", "_site", "site-packages", "venv"})


def gather(paths: Iterable[str], seed: int = 0, force_exclude: bool = False) -> Iterator[Job | Fault]:
    """Each document, or why it cannot be used."""
    for name in names(paths, force_exclude):
        if isinstance(name, Fault):
            yield name
            continue
        try:
            yield text_job(_piped(), name=name, seed=seed) if name == STANDARD_INPUT else file_job(name, seed)
        except SourceError as error:
            yield Fault(name, str(error))
        except Exception as error:
            yield Fault(name, internal_error(error))


def names(paths: Iterable[str], force_exclude: bool = False) -> Iterator[str | Fault]:
    """The name of each document once, in a fixed order."""
    seen = set()
    for path in paths:
        found: list[str | Fault] = [path]
        if path != STANDARD_INPUT and os.path.isdir(path):
            found = list(_walk(path)) or [Fault(path, "holds no Markdown, LaTeX or notebook file to check")]
        elif force_exclude and _is_excluded(path, _project(os.path.dirname(path))):
            continue
        for name in found:
            identity = os.path.realpath(name) if isinstance(name, str) else name
            if identity not in seen:
                seen.add(identity)
                yield name


def _walk(top: str) -> Iterator[str | Fault]:
    errors: list[OSError] = []
    for folder, folders, files in os.walk(top, onerror=errors.append):
        project = _project(folder)
        folders[:] = [
            name
            for name in sorted(folders)
            if name[0] != "." and name not in PASSED_OVER and not _is_excluded(f"{folder}/{name}", project)
        ]
        for name in sorted(files):
            path = os.path.join(folder, name)
            is_document = name[0] != "." and Path(name).suffix.lower() in FORMATS
            is_special = os.path.exists(path) and not os.path.isfile(path)  # reading a pipe would never end
            if is_document and not is_special and not _is_excluded(path, project):
                yield path.removeprefix(os.curdir + os.sep) if top == os.curdir else path
    yield from (Fault(error.filename, cause_of(error)) for error in errors)


def _project(folder: str) -> Project:
    try:
        return project_of(Path(folder))
    except Exception:  # reported with each document that it spoils
        return Project(Path(folder))


def _is_excluded(name: str, project: Project) -> bool:
    if not project.exclude:
        return False
    path = Path(name).parent.resolve() / Path(name).name
    parts = path.relative_to(project.root).parts if path.is_relative_to(project.root) else ()
    return any(_matches(parts, Path(pattern.strip("/")).parts) for pattern in project.exclude if pattern)


def _matches(parts: tuple[str, ...], pattern: tuple[str, ...]) -> bool:
    """Whether a glob matches a path or a folder above it. `**` stands for any number of folders."""
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return _matches(parts, pattern[1:]) or _matches(parts[1:], pattern)
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])


def _piped() -> str:
    return read_stream(sys.stdin.buffer) if sys.stdin else ""
