"""Threads for work that NumPy does with the interpreter lock released."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeAlias

from joblib import effective_n_jobs

#: Calls a function on every item, and returns the results in order.
Runner: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]

#: Under a cluster's backend, joblib counts the cores of other machines too.
_MOST_THREADS = max(os.cpu_count() or 1, 4)


class Cancellation:
    """Stops work that runs on threads which are not ours, such as joblib's, when a block ends."""

    def __init__(self) -> None:
        self.is_set, self._running, self._changed = False, 0, threading.Condition()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Cancellation, ()  # work in another process is stopped by its backend

    def __enter__(self) -> "Cancellation":
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self.is_set = True
            self._changed.wait_for(lambda: not self._running)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function, which `in_turn` will abandon once the block has ended."""
        with self._changed:
            self._running += 1
        outer, _local.cancellation = _local.cancellation, self
        try:
            return function(*arguments)
        finally:
            _local.cancellation = outer
            with self._changed:
                self._running -= 1
                self._changed.notify_all()


class _Local(threading.local):
    cancellation = Cancellation()


_local = _Local()


def in_turn(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """Run on the calling thread."""
    results = []
    for item in items:
        if _local.cancellation.is_set:
            raise CancelledError
        results.append(function(item))
    return results


@contextmanager
def threads(n_jobs: int | None) -> Iterator[Runner]:
    """Provide a runner on `n_jobs` threads, none of which outlives the block."""
    count = n_jobs if n_jobs is not None and n_jobs > 0 else effective_n_jobs(n_jobs)
    if count == 1:
        yield in_turn
        return
    pool = ThreadPoolExecutor(min(count, _MOST_THREADS), thread_name_prefix="cartlite")

    def run(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        return list(pool.map(function, items)) if len(items) > 1 else in_turn(function, items)

    try:
        yield run
    finally:
        pool.shutdown(cancel_futures=True)
