"""Spreads work over processes, and gives the results back in order."""

import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from clinrex.errors import RunError

Item = TypeVar("Item")
Result = TypeVar("Result")

ALONE_SECONDS = 1.0
"""Unless told how many workers to use, work this long alone: about what another takes to warm up."""

MOST_WORKERS = 60
"""Windows cannot wait on many more processes than this."""

_QUEUED = 3  # Items handed to each child, so that it is not idle while this process does one of its own.
_AHEAD = 32  # Results held back while an earlier one is awaited, as it is while the children start.

_work: Callable[[Any], Any]


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int | None
) -> Generator[Result, None, None]:
    """`map(work, items)` on that many processes, or with None on every core if there is much to do.

    This process is one of the workers. It takes an item whenever the others have enough, so
    nothing waits for them to start, and the more it has to read and write, the less it takes.
    """
    began = time.monotonic()
    pending: deque[Future[Result]] = deque()
    pool, children = None, 0
    with ExitStack() as stack:
        for item, to_come in _with_those_to_come(items, 0 if workers == 1 else _QUEUED):
            if workers is None and time.monotonic() - began > ALONE_SECONDS:
                from joblib import cpu_count  # It knows of a container's quota.

                workers = min(cpu_count(), MOST_WORKERS)
            if pool is None and to_come > 1 and workers and workers > 1:
                children = workers - 1
                pool = stack.enter_context(_children(work, children))
            # Towards the end the children get fewer, so that all finish together.
            if pool and sum(not each.done() for each in pending) < to_come * children:
                pending.append(pool.submit(_run, item))
            else:
                pending.append(Future())
                pending[-1].set_result(work(item))
            while pending and (pending[0].done() or len(pending) > _AHEAD + _QUEUED * children):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _with_those_to_come(items: Iterable[Item], most: int) -> Iterator[tuple[Item, int]]:
    """Each item, and how many come after it, counting no further than `most`."""
    ahead: deque[Item] = deque()
    for item in items:
        ahead.append(item)
        if len(ahead) > most:
            yield ahead.popleft(), most
    while ahead:
        yield ahead.popleft(), len(ahead)


@contextmanager
def _children(work: Callable[[Any], Any], count: int) -> Iterator[Executor]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # Sent as bytes, or this process would wait while each child imports what it needs to unpickle the rest.
    pool = ProcessPoolExecutor(count, get_context("spawn"), _start, (pickle.dumps(work),))
    try:
        yield pool
    except BrokenExecutor:
        raise RunError("a worker process died, perhaps for lack of memory. Use fewer --workers.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(pickled: bytes) -> None:
    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    threading.Thread(target=_die_with_parent, daemon=True).start()
    _work = pickle.loads(pickled)


def _die_with_parent() -> None:
    """A killed parent cannot stop its children, who would wait for work for ever, holding notes."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run(item: Any) -> Any:
    return _work(item)
