"""A list of the steps that fail today, so that a run fails only on new ones.

A step is known by its file, its verdict and what it says, and never by its line. Each entry excuses one
step, so a second copy of a known slip is new.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from derive.saving import save
from derive.source import SourceError, cause_of, read_text
from derive.verdicts import Report, Step

VERSION = 1


class Entry(NamedTuple):
    file: str  # from the baseline's own folder, so that it serves in any checkout and from any directory
    verdict: str
    step: str


def wording(step: Step) -> str:
    """What a step says, whatever its spacing. One that was not read has only its source line."""
    return step.reading or re.sub(r"\s+", "", step.excerpt)


def read_baseline(path: Path) -> list[Entry]:
    try:
        record = json.loads(read_text(path))
        if record["version"] != VERSION:
            raise SourceError(
                f"a baseline of format {record['version']}, and this derive reads format {VERSION}"
            )
        entries = [Entry(**entry) for entry in record["steps"]]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise SourceError("not a baseline file") from error
    if not all(isinstance(part, str) for entry in entries for part in entry):
        raise SourceError("not a baseline file")
    return entries


def excused(report: Report, entries: Iterable[Entry], path: Path) -> Report:
    """The report with the steps that the baseline lists marked as known."""
    left = Counter(entries)
    steps = []
    for step in report.steps:
        is_known = step.fails(strict=True) and left[entry := _entry(step, path)] > 0
        if is_known:
            left[entry] -= 1
        steps.append(replace(step, known=True) if is_known else step)
    return replace(report, steps=tuple(steps))


def updated(
    report: Report, names: Iterable[str], entries: Iterable[Entry], path: Path, strict: bool
) -> list[Entry]:
    """Today's failing steps, and the old entries of files that still exist and were not checked."""
    judged = {_relative(name, path) for name in {step.file for step in report.steps}}
    judged |= {_relative(name, path) for name in set(names) - {fault.file for fault in report.faults}}
    kept = [old for old in entries if old.file not in judged and os.path.exists(path.parent / old.file)]
    return sorted([*kept, *(_entry(step, path) for step in report.steps if step.fails(strict))])


def write_baseline(path: Path, entries: Iterable[Entry]) -> None:
    record = {"version": VERSION, "steps": [entry._asdict() for entry in entries]}
    try:
        save(path, json.dumps(record, indent=2).encode() + b"\n")
    except OSError as error:
        raise SourceError(cause_of(error)) from error


def _entry(step: Step, path: Path) -> Entry:
    return Entry(_relative(step.file, path), step.verdict.value, wording(step))


def _relative(name: str, path: Path) -> str:
    return Path(os.path.relpath(os.path.realpath(name), os.path.realpath(path.parent))).as_posix()
