"""Give each distinct value of a numeric column, and each level of a categorical one, a bin."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cartlite._growth.layouts.ranks import mid_ranks, sort_rows, sorted_runs
from cartlite._growth.layouts.root import Root
from cartlite._growth.subsets.runs import MISSING
from cartlite._segments import BLOCK, ranges, sizes_of, starts_of

#: Up to this many values, comparing a column with each of them is quicker than sorting its rows.
_MOST_COMPARED = 32
#: A glimpse can miss a long tail. That matters if it has many times the values, and not few.
_FAR_MORE, _FEW = 16, 1024


class Coded(NamedTuple):
    """Some columns as bins. Those of a numeric column ascend, with the missing values last.

    Attributes
    ----------
    columns, n_bins : ndarray of shape (n_columns,)
    values, ranks : ndarray of shape (n_bins.sum(),)
        Each bin's number, ``inf`` if it is missing, and its rank; or, if `are_levels`, its code.
    bins : ndarray of shape (n_columns, n_rows)
        The bin of each row of the table, counted within its column.
    """

    columns: np.ndarray
    n_bins: np.ndarray
    values: np.ndarray
    ranks: np.ndarray
    bins: np.ndarray
    are_levels: bool = False


def code_numbers(root: Root, columns: np.ndarray, expected: np.ndarray) -> list[Coded]:
    """Return, in parts, those of these columns that have not far more values than `expected`."""
    is_few = expected[columns] <= _MOST_COMPARED
    coded: list[Coded] = []
    for method, chosen in ((_by_comparing, columns[is_few]), (_by_sorting, columns[~is_few])):
        for parts in root.read(chosen, BLOCK):
            found = root.run(partial(_code, root, method, expected), parts)
            coded += [part for part in found if len(part.columns)]
    return coded


def _code(
    root: Root,
    method: Callable[..., Coded],
    expected: np.ndarray,
    part: tuple[np.ndarray, np.ndarray],
) -> Coded:
    coded = method(root, *part)
    is_kept = coded.n_bins <= np.maximum(_FAR_MORE * expected[coded.columns], _FEW)
    if is_kept.all():
        return coded
    own = is_kept.repeat(coded.n_bins)
    columns, n_bins, bins = coded.columns[is_kept], coded.n_bins[is_kept], coded.bins[is_kept]
    return Coded(columns, n_bins, coded.values[own], coded.ranks[own], bins)


def code_levels(root: Root, column: int, n_codes: int) -> Coded:
    """Return a categorical column that has this many codes, with the missing values first."""
    codes = np.arange(MISSING, n_codes)
    bins = (np.fmax(root.X[:, column], MISSING) - MISSING).astype(np.min_scalar_type(len(codes)))
    n_bins, ranks = np.array([len(codes)]), np.zeros_like(codes)
    return Coded(np.array([column]), n_bins, codes, ranks, bins[None], are_levels=True)


def _by_comparing(root: Root, columns: np.ndarray, x: np.ndarray) -> Coded:
    if root.has_missing:
        x = np.fmin(x, np.inf)
    n_bins, values, sizes = _distinct(np.sort(x))
    if n_bins.max() > 2 * _MOST_COMPARED:
        return _by_sorting(root, columns, x)
    first, last = starts_of(n_bins), n_bins.cumsum() - 1
    bins = np.zeros(x.shape, np.uint8)
    for nth_values in values[np.minimum(first + np.arange(n_bins.max() - 1)[:, None], last)]:
        bins += (x > nth_values[:, None]).view(np.uint8)
    return Coded(columns, n_bins, values, _ranks(root, n_bins, sizes, bins), bins)


def _by_sorting(root: Root, columns: np.ndarray, x: np.ndarray) -> Coded:
    order, ordered = sort_rows(x, root.has_missing)
    n_bins, values, sizes = _distinct(ordered)
    bins = np.empty(x.shape, np.min_scalar_type(n_bins.max()))
    order += np.arange(0, x.size, x.shape[1])[:, None]
    in_order = ranges(np.zeros_like(n_bins), n_bins).astype(bins.dtype).repeat(sizes)
    bins.reshape(-1)[order.ravel()] = in_order
    return Coded(columns, n_bins, values, _ranks(root, n_bins, sizes, bins), bins)


def _distinct(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return how many values each sorted row has, the values, and how often each occurs."""
    starts = sorted_runs(ordered)
    return (
        np.bincount(starts // ordered.shape[1]),
        ordered.take(starts),
        sizes_of(starts, ordered.size),
    )


def _ranks(root: Root, n_bins: np.ndarray, sizes: np.ndarray, bins: np.ndarray) -> np.ndarray:
    first, units = starts_of(n_bins), sizes
    if root.units is not None or len(root.rows) < bins.shape[1]:
        units = np.zeros_like(sizes)
        for start, of_row in zip(first, bins, strict=True):
            of_position = of_row.take(root.rows).astype(np.intp)
            np.add.at(units[start:], of_position, 1 if root.units is None else root.units)
    return mid_ranks(units, first)
