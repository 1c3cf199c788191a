"""Apply the repairs that are beyond doubt: each is tried on a draft, and the page is checked again."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from derive.checking.many import Survey
from derive.checking.single import Job, run_guarded
from derive.saving import save
from derive.source import as_read, cause_of
from derive.splicing import is_clean, spliced
from derive.verdicts import Fault, Report, Step, Verdict

# No step may fall in this order. A proof and a confirmation are equally good.
STANDING = {
    Verdict.REFUTED: 0,
    Verdict.UNREAD: 1,
    Verdict.OPEN: 2,
    Verdict.GIVEN: 3,
    Verdict.CONFIRMED: 4,
    Verdict.PROVED: 4,
}


@dataclass(frozen=True)
class Draft:
    """A file's text as it is saved, line ends and all, and as it would be."""

    name: str
    before: str
    after: str


@dataclass
class Plan:
    drafts: dict[Path, Draft] = field(default_factory=dict)  # by resolved path
    mended: list[Step] = field(default_factory=list)
    declined: list[tuple[Step, str]] = field(default_factory=list)  # each with the reason


def plan_fixes(survey: Survey) -> Plan:
    """Nothing is written."""
    plan = Plan()
    for share in survey.shares:
        if any(step.repair for step in share.steps):
            _mend(share.job, share.report, {_real(step.file) for step in share.steps}, plan)
    return plan


def write_draft(draft: Draft) -> Fault | None:
    path = Path(draft.name)
    try:
        if path.read_bytes() != draft.before.encode():
            return Fault(draft.name, "changed while it was being checked, so it was not fixed")
        if not os.access(path, os.W_OK) or not path.stat().st_mode & 0o222:
            return Fault(draft.name, "is read-only, so it was not fixed")
        save(path, draft.after.encode())
    except OSError as error:
        return Fault(draft.name, f"was not fixed: {cause_of(error)}")
    return None


def _mend(job: Job, report: Report, files: set[Path], plan: Plan) -> None:
    """One repair at a time, from the top, since a repair may settle or move the steps after it."""
    declined = {}
    for number in range(len(report.steps)):
        step = report.steps[number]
        if not step.repair or _real(step.file) not in files:
            continue
        draft = _drafted(job, step, plan)
        if isinstance(draft, str):
            declined[number] = draft
            continue
        drafts = plan.drafts | {_real(step.file): draft}
        after = _checked_with(job, drafts)
        if _improves(report, after, number):
            report, plan.drafts = after, drafts
            plan.mended.append(step)
        else:
            declined[number] = "the page does not check better with it"
    plan.declined += [(report.steps[n], why) for n, why in declined.items() if report.steps[n].repair]


def _drafted(job: Job, step: Step, plan: Plan) -> Draft | str:
    """The step's file with its repair made, or why that is not to be done."""
    assert step.repair
    edit = step.repair.edit
    if edit is None or not is_clean(edit):
        return "it cannot be made as one small edit"
    if not step.repair.unique:
        return "another change would do as well"
    draft = plan.drafts.get(_real(step.file))
    if draft is None:
        is_own = step.file == job.name
        try:
            saved = job.text if is_own and job.path is None else _saved_text(Path(step.file))
        except OSError, UnicodeDecodeError:
            return "its file cannot be read again"
        if is_own and as_read(saved) != job.text:
            return "its file has changed"
        draft = Draft(step.file, saved, saved)
    after = spliced(draft.after, edit, step.cell)
    return "its file has changed" if after is None else replace(draft, after=after)


def _saved_text(path: Path) -> str:
    if not path.is_file():  # a pipe, which has been drained
        raise OSError
    return path.read_bytes().decode()


def _checked_with(job: Job, drafts: dict[Path, Draft]) -> Report:
    texts = {path: as_read(draft.after) for path, draft in drafts.items()}
    text = texts.get(_real(job.name), job.text)
    return run_guarded(replace(job, text=text, project=replace(job.project, drafts=texts))).report


def _improves(before: Report, after: Report, number: int) -> bool:
    if len(after.steps) != len(before.steps) or not set(after.faults) <= set(before.faults):
        return False
    holds = STANDING[after.steps[number].verdict] >= STANDING[Verdict.GIVEN]  # a mended definition is given
    return holds and all(
        STANDING[b.verdict] >= STANDING[a.verdict] for a, b in zip(before.steps, after.steps, strict=True)
    )


def _real(name: str) -> Path:
    return Path(os.path.realpath(name))
