"""What `derive check` does: report once, show or make repairs, or keep watch."""

import os
import sys
import time
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from derive import baseline
from derive.checking.cache import Cache
from derive.checking.gathering import gather, names
from derive.checking.many import Survey, survey
from derive.cli.output import complain, publish
from derive.cli.progress import progress_bar
from derive.fixing import plan_fixes, write_draft
from derive.reports import terminal
from derive.reports.diff import diff_lines
from derive.reports.wording import counted
from derive.source import SourceError
from derive.verdicts import Fault, Report

POLL_SECONDS = 0.25


def run_check(options: Namespace) -> int:
    mode = watch if options.watch else fix if options.fix else diff if options.diff else once
    try:
        known(options)  # a bad baseline is reported before any work is done
        return mode(options)
    except SourceError as error:
        complain(Fault(str(options.baseline), str(error)))
        return 2


def once(options: Namespace) -> int:
    found = surveyed(options)
    if options.update_baseline:
        checked = [share.job.name for share in found.shares]
        entries = baseline.updated(found.report, checked, known(options), options.baseline, options.strict)
        baseline.write_baseline(options.baseline, entries)
        complain(f"{options.baseline} now lists {counted(len(entries), 'step')}")
    return publish(excused(found.report, options), found, options)


def diff(options: Namespace) -> int:
    found = surveyed(options)
    plan = plan_fixes(found)
    for draft in plan.drafts.values():
        terminal.write(diff_lines(draft.name, draft.before, draft.after), sys.stdout)
    sys.stdout.flush()
    for step, why in plan.declined:
        complain(f"{step.place} would be left ({step.repair and step.repair.description}): {why}")
    report = excused(found.report, options)
    complain(*report.faults, f"--fix would make {counted(len(plan.mended), 'repair')}")
    terminal.write([terminal.summary_line(report, all_shown=True)], sys.stderr)
    return report.status(options.strict)


def fix(options: Namespace) -> int:
    found = surveyed(options)
    plan = plan_fixes(found)
    faults = [fault for fault in map(write_draft, plan.drafts.values()) if fault]
    for step in plan.mended:
        if step.repair and step.repair.edit and step.file not in {fault.file for fault in faults}:
            complain(f"{step.place} fixed: `{step.repair.edit.old}` is now `{step.repair.edit.new}`")
    complain(*(f"{step.place} was not fixed: {why}" for step, why in plan.declined))
    found = surveyed(options) if plan.drafts else found
    report = replace(found.report, faults=(*found.report.faults, *faults))
    return publish(excused(report, options), found, options)


def watch(options: Namespace) -> int:
    """Polling the few files that matter also works on network drives, where change events do not."""
    while True:
        before = stamps(options)
        found = surveyed(options)
        if sys.stdout.isatty():
            sys.stdout.write("\x1b[H\x1b[2J")
        publish(excused(found.report, options), found, options)
        complain("watching for changes; Ctrl-C ends it")
        while stamps(options) == before and found.is_current():
            time.sleep(POLL_SECONDS)


def stamps(options: Namespace) -> dict[str | Fault, object]:
    """Each document with what shows a change to it, or to its settings."""
    found: dict[str | Fault, object] = dict.fromkeys(names(options.paths, options.force_exclude))
    files = [name for name in found if isinstance(name, str)]
    folders = {folder for name in files for folder in Path(name).absolute().parents}
    settings = [str(folder / "pyproject.toml") for folder in folders]
    for name in [*files, *settings, str(options.baseline or "")]:
        with suppress(OSError):
            status = os.stat(name)
            found[name] = (status.st_mtime_ns, status.st_size, status.st_ino, status.st_mode)
    return found


def surveyed(options: Namespace) -> Survey:
    entries = list(gather(options.paths, options.seed, options.force_exclude))
    with progress_bar() as progress:
        return survey(entries, options.jobs, cache=None if options.no_cache else Cache(), progress=progress)


def known(options: Namespace) -> list[baseline.Entry]:
    if not options.baseline or (options.update_baseline and not os.path.exists(options.baseline)):
        return []
    return baseline.read_baseline(options.baseline)


def excused(report: Report, options: Namespace) -> Report:
    return baseline.excused(report, known(options), options.baseline) if options.baseline else report
