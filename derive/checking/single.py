"""Check one document, or one step."""

import os
import traceback
from collections.abc import Iterable
from contextlib import chdir, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import RLock

from derive.documents.project import Project, project_of
from derive.source import SourceError, as_read, read_text
from derive.verdicts import Fault, Report, Step

# The engine's precision belongs to the whole process, so threads take turns.
ENGINE = RLock()


@dataclass(frozen=True)
class Job:
    """A document, and everything that another process needs to check it."""

    name: str
    text: str
    project: Project
    path: Path | None = None
    format: str | None = None
    seed: int = 0
    directory: str = field(default_factory=os.getcwd)  # what `path` is relative to


@dataclass(frozen=True)
class Checked:
    report: Report
    consulted: dict[Path, str] = field(default_factory=dict)  # the state of each other path that it rests on


def text_job(
    text: str, format: str | None = None, *, name: str = "<text>", seed: int = 0, path: Path | None = None
) -> Job:
    return Job(name, as_read(text), project_of(path.parent if path else Path.cwd()), path, format, seed)


def file_job(name: str, seed: int = 0) -> Job:
    return text_job(read_text(Path(name)), name=name, seed=seed, path=Path(name))


def failure(name: str, cause: object) -> Report:
    return Report(faults=(Fault(name, str(cause)),))


def run(job: Job) -> Checked:
    from derive.deciding.judge import judge
    from derive.documents.formats import format_of, read_document

    project = replace(job.project, consulted={})
    format = job.format or format_of(job.text, job.path)
    with ENGINE, nullcontext() if job.directory == os.getcwd() else chdir(job.directory):
        try:
            report = judge(read_document(job.text, job.name, format, project, job.path), job.seed)
        except SourceError as error:
            report = failure(job.name, error)
    return Checked(report, project.consulted)


def run_guarded(job: Job) -> Checked:
    """Like `run`, but a bug of ours costs one file, and is never taken for a verdict."""
    try:
        return run(job)
    except Exception as error:
        return Checked(failure(job.name, internal_error(error)))


def internal_error(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}: {error}"
    return f"internal error, so it was not checked ({cause})"


def check_text(
    text: str, format: str | None = None, *, name: str = "<text>", seed: int = 0, path: Path | None = None
) -> Report:
    """Check a document held in a string. `path` says where it would lie, for its macros and settings."""
    try:
        return run(text_job(text, format, name=name, seed=seed, path=path)).report
    except SourceError as error:
        return failure(name, error)


def check_file(name: str, seed: int = 0) -> Report:
    try:
        return run(file_job(name, seed)).report
    except SourceError as error:
        return failure(name, error)


def check_step(
    left: str, right: str, assume: str | Iterable[str] = (), *, relation: str = "=", seed: int = 0
) -> Step:
    """Judge one step, written in LaTeX. Each assumption is what would follow `derive: assume`."""
    assumptions = [assume] if isinstance(assume, str) else list(assume)
    notes = [note if note.startswith("declare ") else f"assume {note}" for note in assumptions]
    comments = [f"% derive: {' '.join(note.split())}" for note in [*notes, "claim"]]
    text = "\n".join([*comments, rf"\[ {left}", relation, rf"{right} \]"])
    report = check_text(text, "latex", name="<step>", seed=seed)
    if report.faults:
        raise ValueError(report.faults[0].message.partition(": ")[2] or report.faults[0].message)
    if len(report.steps) != 1:
        raise ValueError(f"expected one relation between the two sides, and found {len(report.steps)}")
    return report.steps[0]
