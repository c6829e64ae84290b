"""Threads for work that NumPy does with the interpreter lock released."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeAlias

from joblib import effective_n_jobs

#: Calls a function on every item, and returns the results in order.
Runner: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]

#: Under a cluster's backend, joblib counts the cores of other machines too.
_MOST_THREADS = max(os.cpu_count() or 1, 4)


def in_turn(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """Run on the calling thread."""
    return [function(item) for item in items]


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
