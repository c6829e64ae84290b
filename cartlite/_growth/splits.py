"""The split chosen for each of some nodes."""

from typing import NamedTuple

import numpy as np

from cartlite._segments import owners, ranges, starts_of


class SeenLevels(NamedTuple):
    """The levels of subset splits: how many each split saw, and their codes (-1 for missing)."""

    sizes: np.ndarray
    code: np.ndarray
    goes_left: np.ndarray


class Splits(NamedTuple):
    """One split an entry. `below` and `above` are the values next to a threshold.

    The threshold is their midpoint, unless there is a `random_threshold`. `above` is NaN where
    missing values alone go right, and both are for subsets. No `missing_left` means all False.
    """

    node: np.ndarray
    column: np.ndarray
    gain: np.ndarray
    margin: np.ndarray
    below: np.ndarray
    above: np.ndarray
    missing_left: np.ndarray | None
    random_threshold: np.ndarray | None
    levels: SeenLevels | None

    def take(self, indices: np.ndarray) -> "Splits":
        """Return the splits at these indices."""
        levels = self.levels
        if levels is not None:
            count = levels.sizes.take(indices)
            entries = ranges(starts_of(levels.sizes).take(indices), count)
            levels = SeenLevels(count, levels.code.take(entries), levels.goes_left.take(entries))
        arrays = [None if array is None else array.take(indices) for array in self[:-1]]
        return Splits._make([*arrays, levels])

    def sends_missing_left(self) -> np.ndarray:
        """Return `missing_left` as an array."""
        return np.zeros(len(self.node), bool) if self.missing_left is None else self.missing_left

    def with_missing_apart(self) -> "Splits":
        """Return the splits with the side of the missing level moved to `missing_left`."""
        if self.levels is None:
            return self
        sizes, code, goes_left = self.levels
        is_gap = code < 0
        if not is_gap.any():
            return self
        owner = owners(sizes)[is_gap]
        missing_left, sizes = self.sends_missing_left().copy(), sizes.copy()
        missing_left[owner] = goes_left[is_gap]
        sizes[owner] -= 1
        levels = SeenLevels(sizes, code[~is_gap], goes_left[~is_gap])
        return self._replace(missing_left=missing_left, levels=levels)

    @staticmethod
    def join(parts: list["Splits"]) -> "Splits":
        """Return all the splits of several parts, in order."""
        levels = None
        if any(part.levels is not None for part in parts):
            none = np.zeros(0, np.intp), np.zeros(0, bool)
            tables = [part.levels or SeenLevels(np.zeros_like(part.node), *none) for part in parts]
            levels = SeenLevels._make(map(np.concatenate, zip(*tables, strict=True)))
        fields = list(zip(*(part[:-1] for part in parts), strict=True))
        if any(part.missing_left is not None for part in parts):
            fields[-2] = tuple(part.sends_missing_left() for part in parts)
        arrays = [None if field[0] is None else np.concatenate(field) for field in fields]
        return Splits._make([*arrays, levels])
