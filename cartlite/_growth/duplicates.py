"""Find rows that no split can part. One weighted row can stand for them all."""

from typing import NamedTuple

import numpy as np

from cartlite._growth.draws import mix, uniform
from cartlite._growth.settings import Settings
from cartlite._segments import BLOCK, run_starts, sizes_of, slices

#: In levels of growth: what merging costs, and what laying out the columns does.
_MERGING, _LAYING_OUT = 3.5, 3
#: A merged row costs this many plain ones, and the average row passes at most so many levels.
_MERGED_ROW, _MOST_LEVELS = 1.2, 20
_LEAST_ROWS = 4096
#: If about this many rows already repeat so often, all of them are worth hashing.
_GLIMPSE, _MOST_DISTINCT_IN_GLIMPSE = 512, 0.9


def most_distinct(settings: Settings) -> float:
    """Return the share of the rows that merging may leave, if it is to pay."""
    depth = min(settings.max_depth or _MOST_LEVELS, _MOST_LEVELS)
    if settings.max_leaf_nodes:
        depth = min(depth, settings.max_leaf_nodes.bit_length() + 2)
    return (1 - _MERGING / (depth + _LAYING_OUT)) / _MERGED_ROW


def may_pool(settings: Settings, n_outputs: int) -> bool:
    """Tell whether growth needs only the mean and the spread of targets that stay together."""
    is_variance = settings.criterion == "squared_error" and n_outputs == 1
    return is_variance and settings.monotonic_cst is None


class Pools(NamedTuple):
    """The targets of merged rows, ascending within each pool, and their whole weights if any."""

    y: np.ndarray
    counts: np.ndarray | None
    starts: np.ndarray

    def keys(self) -> np.ndarray:
        """Return each pool's least target, and a tag that is its own if it has others too."""
        least, most = self.y[self.starts], self.y[np.append(self.starts[1:], len(self.y)) - 1]
        return np.array([least, (self.starts + 1) * (least < most)])

    def moments(self, exponent: int) -> tuple[np.ndarray, np.ndarray]:
        """Return how far each pool's mean exceeds its least target, and its squares about the mean.

        The targets are first multiplied by 2 to this power.
        """
        sizes, counts = sizes_of(self.starts, len(self.y)), self.counts
        residual = np.ldexp(self.y, exponent)
        residual -= residual[self.starts].repeat(sizes)
        weight, totals = (
            (1, sizes) if counts is None else (counts, np.add.reduceat(counts, self.starts))
        )
        excess = np.add.reduceat(residual * weight, self.starts) / totals
        residual -= excess.repeat(sizes)
        return excess, np.add.reduceat(residual * residual * weight, self.starts)


def may_repeat(X: np.ndarray, y: np.ndarray, rows: np.ndarray, most: float, gaps: bool) -> bool:
    """Tell, far sooner than hashing would, whether these rows may have only `most` distinct ones.

    Only a look at all of them says no, so that their order can't change what is merged.
    """
    if len(rows) < _LEAST_ROWS:
        return False
    some = rows[:: len(rows) // _GLIMPSE]
    if _distinct(_projections(X[some], y[:, some], gaps)) < _MOST_DISTINCT_IN_GLIMPSE * len(some):
        return True
    return _distinct(_projections(X, y, gaps).take(rows)) <= most


def _distinct(numbers: np.ndarray) -> int:
    return len(run_starts(np.sort(numbers)))


def _projections(X: np.ndarray, y: np.ndarray, gaps: bool) -> np.ndarray:
    """Return a number for each row, which equal rows share."""
    factors = uniform(mix(np.zeros(1, np.uint64), np.arange(1, X.shape[1] + 1))).astype(X.dtype)
    sums = y[:1].sum(axis=0, dtype=np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        for block in slices(len(X), BLOCK // X.shape[1]):
            cells = np.fmax(X[block], -0.5) if gaps else X[block]
            sums[block] += np.einsum("ij,j->i", cells, factors)
    return sums


def equal_rows(
    X: np.ndarray, y: np.ndarray, rows: np.ndarray, most: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return `rows` with equal ones together, in their old order, and where each group starts.

    Return None for more than `most` groups. `y` holds the outputs to compare, which may be none.
    """
    # The lowest bits of each hash make way for its position, so that a plain sort keeps the order.
    position_bits = np.uint64((1 << len(rows).bit_length()) - 1)
    hashes = _hashes(X, y).take(rows)
    keys = np.sort(hashes & ~position_bits | np.arange(len(rows), dtype=np.uint64))
    order = (keys & position_bits).view(np.int64)
    hashes = hashes.take(order)
    if (hashes[1:] < hashes[:-1]).any():  # some differ only in the bits that made way
        mend = hashes.argsort(kind="stable")
        order, hashes = order.take(mend), hashes.take(mend)
    starts = run_starts(hashes)
    if len(starts) > most:
        return None
    rows = rows.take(order)
    is_start = np.zeros(len(rows), bool)
    is_start[starts] = True
    for block in slices(len(rows) - 1, BLOCK // X.shape[1]):  # hashes can collide
        own = rows[block.start : block.stop + 1]
        for bits in _bits(X.take(own, 0) if X.flags.c_contiguous else X[own], y.take(own, 1)):
            differing = (bits[1:] != bits[:-1]).ravel().nonzero()[0] // bits.shape[1]
            is_start[differing + block.start + 1] = True
    return rows, is_start.nonzero()[0]


def _bits(X: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    return [array.view(f"u{array.itemsize}") for array in (X, y.T) if array.size]


def _hashes(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(X), np.uint64)
    factors = mix(np.zeros(1, np.uint64), np.arange(1, X.shape[1] + len(y) + 1))
    of_parts = factors[len(y) :], factors[: len(y)]
    for block in slices(len(X), BLOCK // 4 // X.shape[1]):
        for bits, own in zip(_bits(X[block], y[:, block]), of_parts, strict=False):
            # A product carries bits only upward, and a round number's are all at the top.
            hashes[block] += (bits ^ (bits >> 4 * bits.itemsize)) @ own
    return hashes
