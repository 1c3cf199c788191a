"""Reports kept in the user's cache folder, under a digest of all that decides them.

An entry is a checksum and then JSON. Whatever is wrong with one, it is a miss, and whatever stops one
being written is ignored: the cache changes the time that a check takes, and nothing else.
"""

import json
import os
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from derive.checking.single import Checked, Job
from derive.documents.project import Project
from derive.saving import save
from derive.verdicts import Counterexample, Curve, Edit, Fault, Repair, Report, Step, Verdict

KEPT_SECONDS = 30 * 24 * 3600  # since an entry was last used
LIBRARIES = ("flint", "markdown_it")  # the engine's; each states its version in its `__init__`


def cache_folder() -> Path:
    """Raises `OSError` for a user who has no home, as in some containers."""
    if chosen := os.environ.get("DERIVE_CACHE_DIR"):
        return Path(chosen)
    from platformdirs import user_cache_path

    with suppress(RuntimeError):  # older releases of platformdirs leave the `~` as it is
        if (folder := user_cache_path("derive", appauthor=False)).is_absolute():
            return folder
    raise FileNotFoundError("there is no home directory")


@cache
def engine_version() -> str:
    """A digest of our source, so that no change to it can meet an old verdict."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    files += [Path(spec.origin) for spec in map(find_spec, LIBRARIES) if spec and spec.origin]
    digest = sha256(sys.version.encode())
    for file in files:
        digest.update(file.read_bytes() + b"\0")
    return digest.hexdigest()


@dataclass
class States:
    """The state of each path, taken once: the chapters of a book share their root and their macros."""

    taken: dict[tuple[Path, Path], str] = field(default_factory=dict)

    def stand(self, project: Project, consulted: dict[Path, str]) -> bool:
        for path in consulted:
            if (project.root, path) not in self.taken:
                self.taken[project.root, path] = project.state(path)
        return all(self.taken[project.root, path] == state for path, state in consulted.items())


@dataclass
class Cache:
    """The cache during one run."""

    states: States = field(default_factory=States)

    @cached_property
    def folder(self) -> Path:
        return cache_folder() / "reports"

    def load(self, job: Job) -> Checked | None:
        try:
            entry = self._entry(job)
            checksum, _, body = entry.read_bytes().partition(b"\n")
            if checksum != _checksum(entry, body):
                return None
            record = json.loads(body)
            consulted = {Path(name): state for name, state in record["consulted"].items()}
            if not self.states.stand(job.project, consulted):
                return None
            report = Report(tuple(map(_step, record["steps"])), tuple(Fault(**f) for f in record["faults"]))
        except OSError, ValueError, LookupError, TypeError:
            return None
        with suppress(OSError):
            os.utime(entry)
        return Checked(report, consulted)

    def store(self, job: Job, checked: Checked) -> None:
        report = checked.report
        if report.faults and not report.steps:  # it was not checked, and the cause may pass
            return
        if not States().stand(job.project, checked.consulted):  # a file changed under the check
            return
        record = vars(report) | {"consulted": {str(path): state for path, state in checked.consulted.items()}}
        body = json.dumps(record, default=vars, separators=(",", ":")).encode()
        with suppress(OSError):
            entry = self._entry(job)
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            save(entry, _checksum(entry, body) + b"\n" + body, durable=False)

    def prune(self) -> None:
        with suppress(OSError):
            for entry in self.folder.glob("*.report"):
                with suppress(OSError):  # another run may have removed it
                    if entry.stat().st_mtime < time.time() - KEPT_SECONDS:
                        entry.unlink()

    def _entry(self, job: Job) -> Path:
        place = job.path and os.path.realpath(job.path)
        return self.folder / f"{sha256(ascii((engine_version(), place, job)).encode()).hexdigest()}.report"


def _checksum(entry: Path, body: bytes) -> bytes:
    return sha256(entry.name.encode() + body).hexdigest().encode()


def _step(record: dict[str, Any]) -> Step:
    record["verdict"] = Verdict(record["verdict"])
    for name in ("assumes", "premises"):
        record[name] = tuple(record[name])
    for name in ("example", "counterexample"):
        record[name] = record[name] and Counterexample(**record[name])
    if curve := record["curve"]:
        record["curve"] = Curve(**curve | {"points": tuple(map(tuple, curve["points"]))})
    if repair := record["repair"]:
        record["repair"] = Repair(**repair | {"edit": repair["edit"] and Edit(**repair["edit"])})
    return Step(**record)
