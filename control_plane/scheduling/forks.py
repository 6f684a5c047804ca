"""A long list of jobs for a command, spread over the processors.

The processes are forked, so they need not import or compile anything again.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

from control_plane.domain.errors import Unavailable

Job = TypeVar("Job")
T = TypeVar("T")

_MOST_PROCESSES = 4
_work: Callable[[Any], Any]


def spread(work: Callable[[Job], T], jobs: Iterable[Job]) -> Iterator[tuple[Job, T]]:
    """Each job with its result, in order. Only a few are taken ahead of the one awaited."""
    waiting = iter(jobs)
    first = list(islice(waiting, _processors()))
    if len(first) < 2:
        yield from ((job, work(job)) for job in chain(first, waiting))
        return
    pool = ProcessPoolExecutor(len(first), multiprocessing.get_context("fork"), _start, (work,))
    try:
        begun: deque[tuple[Job, Future[T]]] = deque()
        for job in chain(first, waiting):
            begun.append((job, pool.submit(_do, job)))
            if len(begun) > 2 * len(first):
                oldest, result = begun.popleft()
                yield oldest, result.result()
        yield from ((job, result.result()) for job, result in begun)
    except BrokenExecutor:
        raise Unavailable("One of this command's processes died. Is memory short?") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _processors() -> int:
    """To fork is safe only on Linux, and only in a process with one thread."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_PROCESSES)


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(job: Any) -> Any:
    return _work(job)
