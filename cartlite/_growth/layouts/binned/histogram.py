"""Sum a channel by node and bin, where each row of the table lists the bins that it falls in.

Rows list their bins by *labels*, which index their node's own list of bins. As nodes shrink, the
lists drop the bins that are empty and the rows are relabelled, so no node pays for many more bins
than it has rows. The first labels are sinks.

The first row of each node is its *anchor*. It carries minus the node's total on top of its own
value, so every column sums to 0 in every node. A column with a single value there drops out by
itself, and one running sum serves all the others.
"""

from typing import Any

import numpy as np

from cartlite._growth.layouts.binned.slots import SINKS, Slots, empty_sinks, sinks_in_turn
from cartlite._growth.level import ONE, Channel
from cartlite._growth.search import Search
from cartlite._segments import owners, prefix_sums, run_starts, sizes_between, sizes_of, starts_of


class BinLists:
    """The labels of the table's rows, and the lists of a level's nodes.

    Attributes
    ----------
    labels : ndarray of shape (n_rows, width)
        At the root, a label is the number of its bin.
    bins, first, lengths : ndarray
        Node ``i`` has the list ``bins[first[i]:][:lengths[i]]``. Its sinks may hold anything.
    """

    def __init__(self, labels: np.ndarray, n_bins: int) -> None:
        self.labels, self.bins = labels, np.arange(n_bins)
        self.first, self.lengths = np.zeros(1, np.intp), np.array([n_bins])
        self._shortened: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def shorten(self, histogram: "Histogram") -> None:
        """Keep only the cells of a histogram. Do this for all the nodes of a level, or for none."""
        histogram.relabel(self.labels)
        self._shortened[histogram.nodes.start] = histogram.bins, histogram.sizes

    def descend(self, parents: np.ndarray) -> None:
        """Give each node of the next level the list of its parent."""
        if self._shortened:
            parts = (self._shortened.pop(node) for node in sorted(self._shortened))
            self.bins, sizes = map(np.concatenate, zip(*parts, strict=True))
            self.first, self.lengths = starts_of(sizes) - SINKS, sizes + SINKS
        self.first, self.lengths = self.first[parents], self.lengths[parents]


class Histogram:
    """The *cells* of some neighbouring nodes: the bins that hold some of a node's rows, not all.

    Attributes
    ----------
    nodes, positions : slice
        The nodes, within their level.
    n_rows : ndarray of shape (n_nodes,)
        Their sizes.
    bounds, sizes : ndarray of shape (n_nodes + 1,) and (n_nodes,)
        The cells of each node.
    bins, tallies : ndarray of shape (n_cells,)
        Each cell's bin, and its rows in the form that `split` reads. Tallies can be added up, and
        are negative where the anchor is.
    counted : Channel or None
        The weights, if they are counts. The tallies then hold those in place of the rows.
    totals : ndarray
        What each node of the level counts to.
    tallied : Channel or None
        The channel whose sums are in the tallies too: the criterion's first, if narrow enough.
    derived : dict
        Room for what several users of the cells would each work out.
    """

    def __init__(self, lists: BinLists, search: Search, nodes: slice) -> None:
        level, channel = search.level, search.criterion.first_channel()
        self.nodes, width, self.n_rows = nodes, lists.labels.shape[1], level.sizes[nodes]
        first, stop = level.starts.item(nodes.start), level.ends.item(nodes.stop - 1)
        self.positions, self._anchors = slice(first, stop), level.starts[nodes] - first
        self._rows, self._sums = level.rows[first:stop], dict[Channel, np.ndarray]()
        self.derived: dict[Any, Any] = {}
        # The nodes' lists lie end to end, and each entry has its *slot* among them.
        bounds = prefix_sums(lists.lengths[nodes])
        sinks = bounds[:-1]
        slot = sinks.astype(np.int32).repeat(self.n_rows * width)
        slot += lists.labels.take(self._rows, 0, mode="wrap").ravel()
        self._slots = Slots(slot, width, bounds.item(-1))

        self.counted = search.weights.counts
        self.totals = level.sizes if self.counted is None else self.counted.sums()
        counts = self.totals[nodes]
        self.tallied = channel if channel is not None and channel.is_narrow(counts) else None
        tallies = self._slots.add_up(self._row_tallies(counts))
        empty_sinks(tallies, sinks)
        self._cells = tallies.astype(bool).nonzero()[0]
        self.tallies = tallies.take(self._cells, mode="wrap")
        self.bounds = self._cells.searchsorted(bounds)
        self.sizes = sizes_between(self.bounds)
        in_lists = (lists.first[nodes] - sinks).repeat(self.sizes)
        in_lists += self._cells
        self.bins = lists.bins.take(in_lists, mode="wrap")

    def _row_tallies(self, totals: np.ndarray) -> np.ndarray:
        counts = ONE if self.counted is None else self.counted.values[self.positions]
        if self.tallied is None:
            tallies = np.full(len(self._rows), counts, np.int32)
        else:  # the count goes in the upper bits
            one = np.array(1 << 63 - self.tallied.spare_bits)
            tallies, totals = self.tallied.values[self.positions] + counts * one, totals * one
            if self.tallied.totals is not None:
                totals += self.tallied.totals[self.nodes]
        tallies[self._anchors] -= totals
        return tallies

    def split(self, tallies: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Return the counts that tallies hold, and the sums of the `tallied` channel."""
        if self.tallied is None:
            return tallies.astype(np.int64), None
        bits = 63 - self.tallied.spare_bits
        counts = tallies + (1 << bits - 1)
        counts >>= bits
        sums = counts << bits
        return counts, np.subtract(tallies, sums, out=sums)

    def sums(self, channel: Channel) -> np.ndarray:
        """Sum a channel in each cell, less the node's total where the anchor is."""
        if channel not in self._sums:
            values = channel.values[self.positions]
            if channel.totals is not None:
                values = values.copy()
                values[self._anchors] -= channel.totals[self.nodes]
            self._sums[channel] = self._slots.add_up(values).take(self._cells, mode="wrap")
        return self._sums[channel]

    def sums_in_stretches(
        self, channel: Channel | None, starts: np.ndarray, bounds: np.ndarray
    ) -> np.ndarray:
        """Sum a channel, or count the rows, in a table of stretches between `bounds`.

        Each row has the start of a stretch that holds its node's sinks and cells, and no anchor.
        """
        slot, width = self._new_labels(np.dtype(np.int32)), self._slots.width
        slot += starts.repeat(width)
        ones = np.ones(len(starts), np.int32)
        values = ones if channel is None else channel.values[self.positions]
        table = Slots(slot, width, bounds.item(-1)).add_up(values)
        empty_sinks(table, bounds[:-1])
        return table

    def columns(self, column_of_bin: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the first cell, the number of cells and the node of each column of each node."""
        node = owners(self.sizes)
        first = run_starts(column_of_bin.take(self.bins, mode="wrap"), node)
        return first, sizes_of(first, len(node)), node[first] + self.nodes.start

    def keep(self, cells: np.ndarray) -> None:
        """Leave out all other cells, which must be those of whole columns of their nodes."""
        self._cells, self.bins = self._cells[cells], self.bins[cells]
        self.tallies = self.tallies[cells]
        self.bounds = cells.searchsorted(self.bounds)
        self.sizes = sizes_between(self.bounds)

    def relabel(self, labels: np.ndarray) -> None:
        """Rewrite the labels of these rows, for lists that hold the sinks and the cells alone."""
        whole_row = np.dtype((np.void, labels.shape[1] * labels.itemsize))  # which is copied sooner
        labels.view(whole_row).put(self._rows, self._new_labels(labels.dtype).view(whole_row))

    def _new_labels(self, dtype: np.dtype) -> np.ndarray:
        """Return the label of each entry in a list of the sinks and the cells alone."""
        of_slot = sinks_in_turn(self._slots.length, dtype)
        of_cells = np.arange(SINKS, SINKS + len(self._cells))
        of_cells -= self.bounds[:-1].repeat(self.sizes)
        of_slot[self._cells] = of_cells.astype(dtype)
        return self._slots.look_up(of_slot)
