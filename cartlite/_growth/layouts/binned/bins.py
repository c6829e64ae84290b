"""The bins of some columns, in order of column and value, and the bins that each row falls in."""

import numpy as np

from cartlite._growth.layouts.binned.coding import Coded
from cartlite._growth.layouts.binned.flags import Flags
from cartlite._growth.layouts.binned.histogram import BinLists
from cartlite._growth.layouts.binned.slots import SINKS, sinks_in_turn
from cartlite._growth.layouts.ranks import missing_rank, rank_dtype
from cartlite._growth.layouts.root import Root
from cartlite._segments import BLOCK, owners, ranges, slices, starts_of

#: This sink also stands for the value 1 above the cut of any flag.
_ABOVE_FLAGS = 0


class Bins:
    """What each bin stands for. The first ones are the sinks.

    A flag has a bin for its ones alone, so a one-hot group costs as much as one column. That bin
    has the value below the flag's cut, which is 0.

    Attributes
    ----------
    column, values, ranks : ndarray of shape (n_bins,)
        The value of a level is its code, and its rank is that of missing values.
    flag_bits, is_gap, is_category : ndarray of shape (n_bins,), or None if there is no such bin
        `flag_bits` has all bits set for a flag, and none for the others.
    lists : BinLists
        The bins of the rows, and of the current level's nodes.
    """

    def __init__(self, root: Root, coded: list[Coded], flags: Flags) -> None:
        n_bins = np.zeros(root.X.shape[1], np.intp)
        n_bins[flags.columns] = 1
        for part in coded:
            n_bins[part.columns] = part.n_bins
        first = starts_of(n_bins) + SINKS
        self.column = np.concatenate((np.zeros(SINKS, np.intp), owners(n_bins)))
        n_all = len(self.column)
        self.values, self.ranks = np.zeros(n_all), np.zeros(n_all, rank_dtype(root.units))
        is_category, flag_bits = np.zeros(n_all, bool), np.zeros(n_all, np.int64)
        for part in coded:
            own = ranges(first[part.columns], part.n_bins)
            self.values[own], self.ranks[own] = part.values, part.ranks
            is_category[own] = part.are_levels
        flag_bits[first[flags.columns]] = -1
        is_gap, no_rank = self.values == np.inf, missing_rank(self.ranks.dtype)
        self.values[is_gap], self.ranks[is_gap | is_category] = np.nan, no_rank
        self.values[_ABOVE_FLAGS], self.ranks[_ABOVE_FLAGS] = 1, no_rank
        self.flag_bits, self.is_gap, self.is_category = (
            marks if marks.any() else None for marks in (flag_bits, is_gap, is_category)
        )
        dtype = np.dtype(np.int32) if n_all >> 16 else np.min_scalar_type(n_all)
        self.lists = BinLists(_labels(len(root.X), coded, flags, first.astype(dtype)), n_all)


def _labels(n_rows: int, coded: list[Coded], flags: Flags, first: np.ndarray) -> np.ndarray:
    """Return the bins of each row, given the `first` bin of each column."""
    n_coded = sum(len(part.columns) for part in coded)
    labels = sinks_in_turn(n_coded + flags.width, first.dtype)[None].repeat(n_rows, 0)
    for block in slices(n_rows, 8 * BLOCK // n_coded) if coded else ():
        of_parts = [part.bins[:, block] + first[part.columns, None] for part in coded]
        labels[block, :n_coded] = np.concatenate(of_parts).T
    flags.list_ones(first[flags.columns], labels[:, n_coded:])
    return labels
