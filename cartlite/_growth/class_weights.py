"""The weight of each class in some sets of rows, from as few channels as will hold them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from cartlite._growth.level import Channel, Weights
from cartlite._segments import slices


class ClassWeights:
    """The classes of a level's rows. The first class has no channel: it is what the others leave.

    Exact units take a few bits for each class, so several classes share a channel.

    Attributes
    ----------
    label : ndarray of shape (n_positions,)
    units : Channel or None
    totals : ndarray of shape (n_classes, n_nodes)
        The weight of each class in each node, as int32 if that holds the square of any count.
    """

    def __init__(self, weights: Weights, label: np.ndarray, totals: np.ndarray) -> None:
        self.label, self.units, self.totals = label, weights.units, totals
        self._weights = weights
        if weights.share is None:
            self._bits = int(totals.max()).bit_length()
            self._row_bits = int(weights.total_units.max()).bit_length()
            self.totals = totals.astype(np.int32) if self._row_bits < 16 else totals

    @cached_property
    def _groups(self) -> list[tuple[slice, np.ndarray]]:
        """The classes of each channel, and how far each is shifted. The first leaves room."""
        n_classes = len(self.totals)
        stop = min(1 + (62 - self._row_bits) // self._bits, n_classes)
        others = slices(n_classes - stop, 63 // self._bits)
        groups = [slice(1, stop), *(slice(stop + s.start, stop + s.stop) for s in others)]
        return [
            (own, np.arange(0, (own.stop - own.start) * self._bits, self._bits)) for own in groups
        ]

    @cached_property
    def channels(self) -> list[Channel]:
        """The channels. If units are exact, the first is narrow."""
        if self.units is not None and self._weights.share is not None:
            codes = range(1, len(self.totals))
            return [Channel((self.label == k) * self.units.values, self.totals[k]) for k in codes]
        channels: list[Channel] = []
        label = self.label.astype(np.intp)
        for own, shifts in self._groups:
            of_class = np.zeros(len(self.totals), np.int64)
            of_class[own] = 1 << shifts
            totals = np.add.reduce(self.totals[own] << shifts[:, None])
            spare_bits = 0 if channels else self._row_bits
            values = self._weights.times(of_class.take(label, mode="wrap"))
            channels.append(Channel(values, totals, spare_bits))
        return channels

    def sums(self, add_up: Callable[[Channel], np.ndarray], units: np.ndarray) -> np.ndarray:
        """Return the weight of each class in some sets of rows, with classes along the first axis.

        `add_up` sums a channel over the sets, and `units` are their weights.
        """
        sums = [add_up(channel) for channel in self.channels]
        if self._weights.share is not None:
            return np.array([units - sum(sums), *sums])
        counts = np.empty((len(self.totals), *sums[0].shape), self.totals.dtype)
        flat = counts.reshape(len(counts), -1)
        for (own, shifts), packed in zip(self._groups, sums, strict=True):
            np.right_shift(packed.ravel(), shifts[:, None], out=flat[own], casting="unsafe")
        flat[1:] &= (1 << self._bits) - 1
        others = np.add.reduce(counts[1:], dtype=counts.dtype)
        np.subtract(units.astype(counts.dtype), others, out=counts[0])
        return counts
