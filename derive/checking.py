"""Check text, files and folders."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from pathlib import Path

from derive.deciding.judge import judge
from derive.documents.formats import FORMATS, format_of, read_document
from derive.documents.project import project_of
from derive.source import SourceError, read_text
from derive.verdicts import Fault, Report, Step, Verdict

PathLike = str | os.PathLike[str]
PASSED_OVER = frozenset({"node_modules", "_build", "_site", "site-packages", "venv"})


def check_text(text: str, format: str | None = None, *, name: str = "<text>", seed: int = 0, path: Path | None = None) -> Report:
    """Check a document held in a string. `path` says where it would lie, for its macros and settings."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    try:
        project = project_of(path.parent if path else Path.cwd())
        return judge(read_document(text, name, format or format_of(text, path), project, path), seed)
    except SourceError as error:
        return Report(faults=(Fault(name, str(error)),))


def check_step(left: str, right: str, assume: str | Iterable[str] = (), *, relation: str = "=", seed: int = 0) -> Step:
    """Judge one step, written in LaTeX. Each assumption is what would follow `derive: assume`."""
    assumptions = [assume] if isinstance(assume, str) else list(assume)
    notes = [note if note.startswith("declare ") else f"assume {note}" for note in assumptions]
    lines = [*(f"% derive: {' '.join(note.split())}" for note in [*notes, "claim"]), rf"\[ {left}", relation, rf"{right} \]"]
    report = check_text("\n".join(lines), "latex", name="<step>", seed=seed)
    if report.faults:
        raise ValueError(report.faults[0].message.partition(": ")[2] or report.faults[0].message)
    if len(report.steps) != 1:
        raise ValueError(f"expected one relation between the two sides, and found {len(report.steps)}")
    return report.steps[0]


def check_file(name: str, seed: int = 0) -> Report:
    try:
        return check_text(read_text(Path(name)), name=name, seed=seed, path=Path(name))
    except SourceError as error:
        return Report(faults=(Fault(name, str(error)),))


def documents(paths: Iterable[PathLike]) -> Iterator[str]:
    for path in map(os.fspath, paths):
        if not os.path.isdir(path):
            yield path
            continue
        for folder, folders, files in os.walk(path):
            folders[:] = sorted(f for f in folders if not f.startswith(".") and f not in PASSED_OVER)
            yield from (os.path.join(folder, f) for f in sorted(files) if Path(f).suffix.lower() in FORMATS)


def check(paths: PathLike | Iterable[PathLike], *, seed: int = 0) -> Report:
    names = list(documents([paths] if isinstance(paths, str | os.PathLike) else paths))
    reports = [check_file(name, seed) for name in names]
    return Report(tuple(s for r in reports for s in r.steps), tuple(f for r in reports for f in r.faults))
