"""Python objects as positions among their distinct values, with as few calls on them as can be."""

from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np

from cartlite._columns.errors import CellTypeError
from cartlite._columns.levels import is_scalar

_SAMPLE = 256
_SLOT_BITS = 15
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # of 2**64: the multiplier of Fibonacci hashing


def has_repeats(array: np.ndarray) -> bool:
    """Return whether a sample shows that `without_repeats` is worth its cost."""
    if len(array) < _SAMPLE:
        return False
    sample = array[:: len(array) // _SAMPLE]
    return len(without_repeats(sample)[1]) < len(sample)


def without_repeats(array: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    """Return the position of each cell, or -1 for NaN, in a shorter list of objects, and the list.

    A column of text mostly points at the same few objects, and their addresses can be compared in
    bulk. Objects that are merely equal stay apart, as do a few whose addresses share a hash.
    """
    address, rows = _addresses(array), np.arange(len(array))
    slot = (address * _GOLDEN_RATIO >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
    row_in_slot = np.empty(2**_SLOT_BITS, np.intp)
    row_in_slot[slot] = rows
    twin = row_in_slot.take(slot)
    np.copyto(twin, rows, where=address.take(twin) != address)
    kept = (twin == rows).nonzero()[0]

    # A column can hold thousands of NaN objects. The answers stay objects, since NA's is no bool.
    objects = array.take(kept)
    is_present = _addresses(np.not_equal(objects, objects, dtype=object)) != id(True)
    position = np.empty_like(rows)
    position[kept] = is_present.cumsum() * is_present - 1
    return position.take(twin), objects.compress(is_present).tolist()


def factorize(cells: list[Any]) -> tuple[np.ndarray, list[Any]]:
    """Return the position of each cell among the distinct cells, and those."""
    code_of: dict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(code_of.__getitem__, cells), np.intp, len(cells))
    except (TypeError, ValueError):  # a writable memoryview raises the latter
        odd = next((cell for cell in cells if not is_scalar(type(cell))), None)
        if odd is None:
            return np.arange(len(cells)), cells  # single values, though not hashable
        raise CellTypeError(type(odd)) from None
    return codes, list(code_of)


def _addresses(array: np.ndarray) -> np.ndarray:
    """Return the `id` of each cell, which is what an array of objects stores."""
    return np.frombuffer(array.tobytes(), np.uintp)
