"""A report as JSON, for programs."""

import json
from dataclasses import asdict
from typing import Any

from derive.verdicts import Report, Step

VERSION = 1


def step_record(step: Step) -> dict[str, Any]:
    record = asdict(step)
    if step.cell is None:
        del record["cell"]
    if not step.known:
        del record["known"]
    for name in ("counterexample", "repair"):
        record[name] = record[name] or {}
    return {name: value for name, value in record.items() if name not in ("excerpt", "curve", "example")}


def as_json(report: Report) -> str:
    steps, faults = [step_record(step) for step in report.steps], [asdict(fault) for fault in report.faults]
    return (
        json.dumps({"version": VERSION, "summary": report.summary, "steps": steps, "faults": faults}) + "\n"
    )
