"""Walks through subsets: each step moves one level into or out of the head, and is a cut."""

from abc import abstractmethod

import numpy as np

from cartlite._growth.class_weights import ClassWeights
from cartlite._growth.cuts import Contenders, Cuts, Sequences, Sides
from cartlite._growth.level import Channel
from cartlite._growth.search import Search
from cartlite._growth.splits import SeenLevels
from cartlite._growth.subsets.runs import Order, OrderedCuts, Runs
from cartlite._growth.ties import margin_of_flags
from cartlite._segments import key_runs, owners, ranges, running_sums, starts_of

#: Every subset is tried for up to this many levels in a node.
EXHAUSTIVE_LEVELS = 12

# A Gray code: step i toggles level _TOGGLED[i], and leaves the levels in the bits of _SUBSET[i].
_COUNTER = np.arange(1, 1 << (EXHAUSTIVE_LEVELS - 1))
_SUBSET = _COUNTER ^ (_COUNTER >> 1)
_TOGGLED = np.log2(_COUNTER & -_COUNTER).astype(np.intp)
_JOINS = 2 * ((_SUBSET >> _TOGGLED) & 1) - 1


class _Walk(Cuts):
    """Each segment takes `n_steps` steps, and each step moves the run `_moved` in or out."""

    _moved: np.ndarray
    _joins: np.ndarray | None = None

    def __init__(self, search: Search, runs: Runs, n_steps: np.ndarray) -> None:
        self._runs, self._segment = runs, owners(n_steps)
        super().__init__(search.level, search.weights, *key_runs(runs.node[self._segment]))
        first_steps = starts_of(n_steps)
        self._step = np.arange(len(self._segment)) - first_steps[self._segment]
        self._walk_starts, self.shape = first_steps[n_steps > 0], self._step.shape

    def n_rows(self) -> tuple[np.ndarray, np.ndarray]:
        head = self._along(self._runs.sizes)
        return head, self.spread(self.level.sizes) - head

    def _along(self, per_run: np.ndarray) -> np.ndarray:
        steps = per_run.take(self._moved, -1)
        if self._joins is not None:
            steps *= self._joins
        return running_sums(steps, self._walk_starts)

    @abstractmethod
    def _levels(self, hits: np.ndarray) -> SeenLevels:
        """Return the subsets after these steps. The head goes left."""

    def head_sums(self, channel: Channel) -> np.ndarray:
        return self._along(self._runs.sums(channel))

    def class_sums(self, classes: ClassWeights) -> np.ndarray:
        per_run = self._runs.class_sums(classes)
        return super().class_sums(classes) if per_run is None else self._along(per_run)

    def directions(self, of_column: np.ndarray) -> np.ndarray:
        return np.zeros(1)

    def contenders(self, hits: np.ndarray) -> Contenders:
        segment, margin = self._segment[hits], margin_of_flags(self.level.sample)
        return Contenders(
            self._runs.node[segment], self._runs.column[segment], np.full(len(hits), margin)
        )

    def describe(self, hits: np.ndarray, won: np.ndarray, column: np.ndarray) -> Sides:
        no_value = np.full(len(hits), np.nan)
        return Sides(no_value, no_value, levels=self._levels(hits))


class OrderedWalk(_Walk, OrderedCuts):
    """Levels join the head in an order."""

    def __init__(self, search: Search, order: Order) -> None:
        super().__init__(search, order.runs, order.runs.n_levels - 1)
        self._order, self._turn = order, order.runs.first[self._segment] + self._step
        self._moved = order.runs_in_turn[self._turn]

    def _levels(self, hits: np.ndarray) -> SeenLevels:
        return self._order.levels_up_to(self._turn[hits])

    def turns(self, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(len(cuts)), self._turn[cuts]

    def sequences(self) -> Sequences | None:
        runs, in_turn = self._runs, self._order.runs_in_turn
        positions = runs.positions(in_turn)
        if positions is None:
            return None
        ends, sizes = runs.sizes[in_turn].cumsum()[self._turn] - 1, self.level.sizes[runs.node]
        return Sequences(positions[None], starts_of(sizes), sizes, runs.node, ends, {})

    def keep_steps(self, step: np.ndarray) -> None:
        """Bar all but one step of each segment."""
        self.barred = self._step != step[self._segment]


class FullWalk(_Walk):
    """The head passes through every subset of all levels but the last."""

    def __init__(self, search: Search, runs: Runs) -> None:
        super().__init__(search, runs, (1 << (runs.n_levels - 1)) - 1)
        self._moved = runs.first[self._segment] + _TOGGLED[self._step]
        self._joins = _JOINS[self._step]

    def _levels(self, hits: np.ndarray) -> SeenLevels:
        runs, segment = self._runs, self._segment[hits]
        first, counts = runs.first[segment], runs.n_levels[segment]
        own = ranges(first, counts)
        in_head = _SUBSET[self._step[hits]].repeat(counts) >> (own - first.repeat(counts)) & 1
        return SeenLevels(counts, runs.code[own].astype(np.intp), in_head.astype(bool))
