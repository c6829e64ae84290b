"""Array tricks for segments: consecutive stretches of one array, given by starts or by sizes."""

import numpy as np

#: Cells that one batch of array calls handles, so that its temporaries stay in cache.
BLOCK = 1 << 17


def run_starts(*keys: np.ndarray) -> np.ndarray:
    """Return the positions at which a run of equal keys begins."""
    changes = np.empty(len(keys[0]), bool)
    changes[:1] = True
    np.not_equal(keys[0][1:], keys[0][:-1], out=changes[1:])
    for key in keys[1:]:
        changes[1:] |= key[1:] != key[:-1]
    return changes.nonzero()[0]


def sizes_of(starts: np.ndarray, length: int) -> np.ndarray:
    """Return the sizes of the segments that tile an array of this length."""
    sizes = np.empty_like(starts)
    np.subtract(starts[1:], starts[:-1], out=sizes[:-1])
    sizes[-1:] = length - starts[-1:]
    return sizes


def starts_of(sizes: np.ndarray) -> np.ndarray:
    """Return the starts of segments laid end to end."""
    return np.add.accumulate(sizes) - sizes


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return ``arange(start, start + size)`` for every segment, concatenated."""
    positions = (starts - starts_of(sizes)).repeat(sizes)
    positions += np.arange(len(positions))
    return positions


def prefix_sums(values: np.ndarray) -> np.ndarray:
    """Return int64 sums with ``sums[j] - sums[i] == values[i:j].sum()``, even if they wrap."""
    sums = np.empty(len(values) + 1, np.int64)
    sums[0] = 0
    np.add.accumulate(values, out=sums[1:])
    return sums


def running_sums(
    values: np.ndarray, starts: np.ndarray, totals: np.ndarray | None = None
) -> np.ndarray:
    """Turn int64 values, in place, into sums that restart at each segment of the last axis.

    Pass the segments' `totals` if they are known.
    """
    if totals is None:
        totals = np.add.reduceat(values, starts, axis=-1)
    if len(starts) > 1:
        values[..., starts[1:]] -= totals[..., :-1]
    return np.add.accumulate(values, -1, out=values)


def slices(length: int, step: int) -> list[slice]:
    """Cut ``range(length)`` into slices of `step`, but of at least one."""
    step = max(step, 1)
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def batches(ends: np.ndarray, budget: int) -> list[slice]:
    """Group neighbouring segments, given by cumulative cost, into batches within the budget.

    A segment that exceeds the budget is a batch of its own.
    """
    groups, first, spent = [], 0, 0
    while first < len(ends):
        stop = max(int(ends.searchsorted(spent + budget, "right")), first + 1)
        groups.append(slice(first, stop))
        first, spent = stop, int(ends[stop - 1])
    return groups
