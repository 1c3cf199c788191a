"""Run jobs in other processes, so that a worker that dies costs only its own file.

A `ProcessPoolExecutor` fails every waiting job when one worker dies, and cannot stop a running one at
Ctrl-C. So each worker here has a pipe of its own, and holds one job at a time.
"""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import Executor, as_completed
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait
from threading import Thread

from derive.checking.single import ENGINE, Checked, Job, failure, run_guarded

# A forked worker starts at once, and does not run the caller's script again. macOS cannot fork safely.
if sys.platform == "linux":
    from multiprocessing.context import ForkProcess as Worker
else:
    from multiprocessing.context import SpawnProcess as Worker


def on_processes(jobs: Mapping[int, Job], count: int) -> Generator[tuple[int, Checked]]:
    """Each job's number and result, as it ends. No worker outlives the iterator."""
    import_module("derive.deciding.judge")  # a forked worker then starts with the engine loaded
    waiting = deque(sorted(jobs, key=lambda number: -len(jobs[number].text)))
    workers: dict[Connection, Worker] = {}
    idle: list[Connection] = []
    busy: dict[Connection, int] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                pipe = idle.pop() if idle else _hire(workers)
                busy[pipe] = waiting.popleft()
                with suppress(OSError):  # a dead worker is noticed when its answer is read
                    pipe.send(jobs[busy[pipe]])
            ready = wait(list(busy))
            for pipe in [pipe for pipe in busy if pipe in ready]:
                number = busy.pop(pipe)
                try:
                    checked = pipe.recv()
                    idle.append(pipe)
                except EOFError, OSError:
                    checked = Checked(failure(jobs[number].name, _dismiss(pipe, workers.pop(pipe))))
                yield number, checked
    finally:
        for pipe, worker in workers.items():
            worker.kill()
            _dismiss(pipe, worker)


def on_executor(jobs: Mapping[int, Job], executor: Executor, count: int) -> Generator[tuple[int, Checked]]:
    """The same on any executor. It may lose many jobs with one worker, so those are tried again here."""
    futures = {}
    lost = dict(jobs)
    try:
        for number, job in jobs.items():
            try:
                futures[executor.submit(run_guarded, job)] = number
            except RuntimeError:  # broken or shut down
                if not futures:
                    raise
                break
        for future in as_completed(futures):
            if not future.cancelled() and future.exception() is None:
                del lost[futures[future]]
                yield futures[future], future.result()
    finally:
        for future in futures:
            future.cancel()
    if lost:
        yield from on_processes(lost, count)


def _hire(workers: dict[Connection, Worker]) -> Connection:
    ours, theirs = multiprocessing.Pipe()
    worker = Worker(target=_serve, args=(theirs,), daemon=True)
    with ENGINE, _ctrl_c_held():  # a fork must not copy the engine in the middle of another thread's check
        worker.start()
        workers[ours] = worker
    theirs.close()
    return ours


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Until a worker has begun to ignore Ctrl-C, that would make it print a traceback."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _dismiss(pipe: Connection, worker: Worker) -> str:
    worker.join()
    pipe.close()
    code = worker.exitcode or 0
    cause = f"signal {-code}" if code < 0 else f"exit status {code}"
    return f"the worker that was checking it died ({cause}), so it was not checked"


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(run_guarded(pipe.recv()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
