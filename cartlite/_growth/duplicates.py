"""Find rows that are equal in every column and target. One weighted row can stand for them all."""

import numpy as np

from cartlite._growth.draws import mix, uniform
from cartlite._segments import BLOCK, run_starts, slices

#: Weights make each row dearer, so merging pays only if it leaves at most this share of the rows.
_MOST_DISTINCT = 0.5
_LEAST_ROWS = 4096


def equal_rows(
    X: np.ndarray, y: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return `rows` with equal ones together, in their old order, and where each group starts.

    Return None if too few are equal.
    """
    if len(rows) < _LEAST_ROWS or _rough_count(X, y, rows) > _MOST_DISTINCT * len(rows):
        return None
    # The lowest bits of each hash make way for its position, so that a plain sort keeps the order.
    position_bits = np.uint64((1 << len(rows).bit_length()) - 1)
    keys = np.sort(_hashes(X, y, rows) & ~position_bits | np.arange(len(rows), dtype=np.uint64))
    starts = run_starts(keys & ~position_bits)
    if len(starts) > _MOST_DISTINCT * len(rows):
        return None
    rows = rows.take((keys & position_bits).view(np.int64))
    is_start = np.zeros(len(rows), bool)
    is_start[starts] = True
    for block in slices(len(rows) - 1, BLOCK // X.shape[1]):  # hashes can collide
        for bits in _bits(X, y, rows[block.start : block.stop + 1]):
            differing = (bits[1:] != bits[:-1]).ravel().nonzero()[0] // bits.shape[1]
            is_start[differing + block.start + 1] = True
    return rows, is_start.nonzero()[0]


def _rough_count(X: np.ndarray, y: np.ndarray, rows: np.ndarray) -> int:
    """Return, far sooner than hashing would, a number that the distinct rows reach at least."""
    factors = uniform(mix(np.zeros(1, np.uint64), np.arange(1, X.shape[1] + 1))).astype(X.dtype)
    sums = y[0].astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        for block in slices(len(X), BLOCK // X.shape[1]):
            part = np.einsum("ij,j->i", X[block], factors)
            if np.isnan(part).any():
                part = np.einsum("ij,j->i", np.fmax(X[block], -0.5), factors)
            sums[block] += part
    return len(run_starts(np.sort(sums.take(rows))))


def _bits(X: np.ndarray, y: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    cells = X.take(rows, 0) if X.flags.c_contiguous else X[rows]
    return [array.view(f"u{array.itemsize}") for array in (cells, y.take(rows, 1).T)]


def _hashes(X: np.ndarray, y: np.ndarray, rows: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(rows), np.uint64)
    factors = mix(np.zeros(1, np.uint64), np.arange(1, X.shape[1] + len(y) + 1))
    for block in slices(len(rows), BLOCK // 4 // X.shape[1]):
        cells, targets = _bits(X, y, rows[block])
        for bits, own in ((cells, factors[len(y) :]), (targets, factors[: len(y)])):
            # A product carries bits only upward, and a round number's are all at the top.
            hashes[block] += (bits ^ (bits >> 4 * bits.itemsize)) @ own
    return hashes
