"""A report for continuous integration: as SARIF 2.1.0, and as GitHub's workflow commands."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from derive.reports.wording import MEANINGS, harmless, message, summary
from derive.splicing import is_clean, replacement, saved_position
from derive.verdicts import Report, Step, Verdict

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
RULES = (Verdict.REFUTED, Verdict.OPEN, Verdict.UNREAD)
Texts = Mapping[str, str]  # of the documents, by name


def as_sarif(report: Report, texts: Texts, version: str, strict: bool = False, verbose: bool = False) -> str:
    rules = [{"id": rule.value, "shortDescription": {"text": MEANINGS[rule]}} for rule in RULES]
    faults = [
        {"level": "error", "message": _text(harmless(fault.message)), "locations": [_location(fault.file)]}
        for fault in report.faults
    ]
    run = {
        "tool": {"driver": {"name": "derive", "version": version, "rules": rules}},
        "invocations": [{"executionSuccessful": not faults, "toolExecutionNotifications": faults}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(step, texts, strict) for step in _findings(report, strict, verbose)],
        "properties": {"summary": report.summary},
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def as_github(report: Report, texts: Texts, strict: bool = False, verbose: bool = False) -> str:
    lines = []
    for step in _findings(report, strict, verbose):
        line, column = _position(step, texts)
        level, title = "error" if step.fails(strict) else "notice", f"derive: {step.verdict}"
        # The log shows only the message, so that says where the step is too.
        text = f"{harmless(step.place)} {message(step)}"
        lines.append(_command(level, text, file=_in_checkout(step.file), line=line, col=column, title=title))
    for fault in report.faults:
        lines.append(_command("error", harmless(str(fault)), file=_in_checkout(fault.file), title="derive"))
    return "\n".join([*lines, summary(report), ""])


def _findings(report: Report, strict: bool, verbose: bool) -> Iterator[Step]:
    return (step for step in report.steps if step.fails(strict) or (verbose and step.verdict in RULES))


def _position(step: Step, texts: Texts) -> tuple[int, int]:
    """A CI service knows nothing of cells, so a step in a notebook is placed in its JSON."""
    if step.cell:
        return saved_position(texts[step.file], step.cell, step.line, step.column)
    return step.line, step.column


def _in_checkout(name: str) -> str:
    checkout = Path(os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or os.curdir))
    path = Path(os.path.realpath(name))
    return (path.relative_to(checkout) if path.is_relative_to(checkout) else path).as_posix()


def _command(level: str, text: str, **properties: object) -> str:
    def escaped(value: str, special: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in special else c for c in value)

    listed = ",".join(f"{key}={escaped(harmless(str(value)), '%:,')}" for key, value in properties.items())
    return f"::{level} {listed}::" + escaped(text, "%\n")


def _result(step: Step, texts: Texts, strict: bool) -> dict[str, Any]:
    line, column = _position(step, texts)
    result: dict[str, Any] = {
        "ruleId": step.verdict.value,
        "level": "error" if step.fails(strict) else "note",
        "message": _text(f"cell {step.cell}, line {step.line}: " * bool(step.cell) + message(step)),
        "locations": [_location(step.file, region=_region(line, column, line, column + 1))],
    }
    if step.known:
        result["suppressions"] = [{"kind": "external", "justification": "listed in the baseline"}]
    repair = step.repair
    edit = repair.edit if repair and repair.unique and not step.cell else None
    if repair and edit and is_clean(edit) and edit.line == step.line:
        change = {
            "deletedRegion": _region(edit.line, edit.column, edit.end_line, edit.end_column),
            "insertedContent": {"text": replacement(edit, step.excerpt)},
        }
        changes = [{"artifactLocation": _artifact(step.file), "replacements": [change]}]
        result["fixes"] = [{"description": _text(harmless(repair.description)), "artifactChanges": changes}]
    return result


def _text(text: str) -> dict[str, str]:
    """In a SARIF message `{0}` is a placeholder and `[a](b)` a link, and LaTeX is full of both."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _artifact(name: str) -> dict[str, str]:
    path = _in_checkout(name)
    return {"uri": Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))}


def _location(name: str, **more: object) -> dict[str, Any]:
    return {"physicalLocation": {"artifactLocation": _artifact(name), **more}}


def _region(*bounds: int) -> dict[str, int]:
    return dict(zip(("startLine", "startColumn", "endLine", "endColumn"), bounds, strict=True))
