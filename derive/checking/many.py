"""Check many documents, and join their reports into one that is the same however the work was shared."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, cached_property

from derive.checking.cache import Cache, States
from derive.checking.gathering import gather
from derive.checking.single import Checked, Job, run_guarded
from derive.verdicts import Fault, Report, Step

PathLike = str | os.PathLike[str]
Progress = Callable[[int, int], None]  # documents done, of how many


@dataclass(frozen=True)
class Share:
    job: Job
    report: Report
    steps: tuple[Step, ...]  # those of its report that no other document's report gives


@dataclass(frozen=True)
class Survey:
    """Documents, each with its own result."""

    entries: Sequence[Job | Fault]
    results: Sequence[Checked]

    @cached_property
    def checked(self) -> list[tuple[Job, Checked]]:
        pairs = zip(self.entries, self.results, strict=True)
        return [(job, result) for job, result in pairs if isinstance(job, Job)]

    @cached_property
    def shares(self) -> list[Share]:
        """A file that others bring in is reported as a part of the largest, as its readers meet it."""
        real = cache(os.path.realpath)
        found = [Share(job, result.report, result.report.steps) for job, result in self.checked]
        given = {real(share.job.name): share.job.name for share in found}
        owners: dict[str, Job] = {}
        for share in sorted(found, key=lambda share: (-len(share.steps), _is_alone(share))):
            for step in share.steps:
                owners.setdefault(real(step.file), share.job)

        def own(share: Share) -> Iterator[Step]:
            for step in share.steps:
                if owners[real(step.file)] is share.job:
                    name = given.get(real(step.file), step.file)
                    yield step if name == step.file else replace(step, file=name)

        return [replace(share, steps=tuple(own(share))) for share in found]

    @cached_property
    def report(self) -> Report:
        faults: dict[tuple[str, str], Fault] = {}
        for checked in self.results:
            for fault in checked.report.faults:
                faults.setdefault((os.path.realpath(fault.file), fault.message), fault)
        return Report(tuple(step for share in self.shares for step in share.steps), tuple(faults.values()))

    def is_current(self) -> bool:
        """Whether every file that the documents brought in, or looked for, is as it was."""
        states = States()
        return all(states.stand(job.project, result.consulted) for job, result in self.checked)


def _is_alone(share: Share) -> bool:
    return all(step.file == share.job.name for step in share.steps)


def check(
    paths: PathLike | Iterable[PathLike],
    *,
    seed: int = 0,
    jobs: int = 1,
    executor: Executor | None = None,
    cache: bool = False,
) -> Report:
    """Check files and folders, in `jobs` processes or on any `concurrent.futures` executor."""
    if jobs < 1:
        raise ValueError("jobs must be at least 1")
    names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    return survey(list(gather(names, seed)), jobs, executor, Cache() if cache else None).report


def survey(
    entries: Sequence[Job | Fault],
    jobs: int = 1,
    executor: Executor | None = None,
    cache: Cache | None = None,
    progress: Progress | None = None,
) -> Survey:
    results: dict[int, Checked] = {}
    pending: dict[int, Job] = {}
    for number, entry in enumerate(entries):
        if isinstance(entry, Fault):
            results[number] = Checked(Report(faults=(entry,)))
        elif cache and (kept := cache.load(entry)):
            results[number] = kept
        else:
            pending[number] = entry
    if pending:
        with closing(_run_all(pending, jobs, executor)) as running:
            for number, checked in running:
                results[number] = checked
                if cache:
                    cache.store(pending[number], checked)
                if progress:
                    progress(len(results), len(entries))
        if cache:
            cache.prune()
    return Survey(entries, [results[number] for number in range(len(entries))])


def _run_all(
    pending: Mapping[int, Job], jobs: int, executor: Executor | None
) -> Generator[tuple[int, Checked]]:
    if executor is None and min(jobs, len(pending)) == 1:
        return ((number, run_guarded(job)) for number, job in pending.items())
    from derive.checking import workers

    return workers.on_executor(pending, executor, jobs) if executor else workers.on_processes(pending, jobs)
