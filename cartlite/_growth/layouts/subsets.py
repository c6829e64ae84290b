"""Search the subsets of a category's levels. Missing counts as one more level.

A walk moves one level at a time into or out of the head, and each step is a cut. Walking the levels
in order of their mean target meets the best subset for one numeric output or two classes.
Otherwise a few levels are walked through every subset, and many in several promising orders.
"""

from abc import ABC, abstractmethod

import numpy as np

from cartlite._growth.criteria import Targets
from cartlite._growth.cuts import Contenders, Cuts, Sequences
from cartlite._growth.draws import Draws, mix, uniform
from cartlite._growth.search import Search
from cartlite._growth.splits import SeenLevels, Splits
from cartlite._segments import BLOCK, batches, ranges, running_sums, starts_of

#: Every subset is tried for up to this many levels in a node.
EXHAUSTIVE_LEVELS = 12
_KEY_BITS = 36

# A Gray code: step i toggles level _TOGGLED[i], and leaves the levels in the bits of _SUBSET[i].
_COUNTER = np.arange(1, 1 << (EXHAUSTIVE_LEVELS - 1))
_SUBSET = _COUNTER ^ (_COUNTER >> 1)
_TOGGLED = np.log2(_COUNTER & -_COUNTER).astype(np.intp)
_JOINS = 2 * ((_SUBSET >> _TOGGLED) & 1) - 1


class Runs(ABC):
    """The rows of each level in each segment, which is a pair of a node and a column.

    Attributes
    ----------
    node, column, first, counts : ndarray of shape (n_segments,)
        Segments come in order of node and column, and each has `counts` runs from `first` on.
    sizes, code : ndarray of shape (n_runs,)
        Each run's number of rows, and its level: ascending, with -1 for missing.
    """

    node: np.ndarray
    column: np.ndarray
    first: np.ndarray
    counts: np.ndarray
    sizes: np.ndarray
    code: np.ndarray

    @abstractmethod
    def take(self, segments: np.ndarray) -> "Runs":
        """Return the runs of some segments."""

    @abstractmethod
    def sums(self, channel: np.ndarray) -> np.ndarray:
        """Sum a channel over each run."""

    @abstractmethod
    def class_sums(self, label: np.ndarray, n_classes: int, units: np.ndarray | None) -> np.ndarray:
        """Return the weight of each class in each run."""

    def positions(self, order: np.ndarray) -> np.ndarray | None:
        """Return the positions of these runs' rows, if the layout has them grouped."""
        return None


def best_subsets(search: Search, runs: Runs, targets: Targets) -> Splits | None:
    """Return the best subset split that these runs offer each node."""
    varies = runs.counts > 1
    if not varies.any():
        return None
    found: list[Splits | None] = []
    exhaust = varies & (runs.counts <= EXHAUSTIVE_LEVELS) & targets.additive
    if targets.one_order_is_exact:
        (cuts,) = _walks_by_mean(search, runs, targets)
        gain = search.score(cuts)
        exhaust &= cuts.missed_their_best(gain, search.tolerance)
        found.append(search.choose(cuts, gain))
    elif len(many := (varies & ~exhaust).nonzero()[0]):
        found += map(search.best, _walks_by_mean(search, runs.take(many), targets))
    few = exhaust.nonzero()[0]
    if len(few):
        cost = (targets.n_classes.max() << runs.counts.take(few)).cumsum()
        for batch in batches(cost, 2 * BLOCK):
            found.append(search.best(_FullWalk(search, runs.take(few[batch]))))
    return search.merge(found)


def _walks_by_mean(search: Search, runs: Runs, targets: Targets) -> "list[_OrderedWalk]":
    if "keys" not in search.shared:
        search.shared["keys"] = targets.ordering_keys(
            search.level, search.weights, search.criterion
        )
    weight = runs.sizes if search.weights.share is None else runs.sums(search.weights.share)
    return [
        _OrderedWalk(search, runs, runs.sums(key) / weight / bound[runs.node].repeat(runs.counts))
        for key, bound in search.shared["keys"]
    ]


def random_subsets(search: Search, runs: Runs, draws: Draws) -> Splits | None:
    """Return each node's best of one random subset for each column."""
    if runs.counts.max() < 2:
        return None
    hashes = draws.for_cuts(runs.node, runs.column)
    nth = ranges(np.zeros_like(runs.counts), runs.counts)
    cuts = _OrderedWalk(search, runs, uniform(mix(hashes.repeat(runs.counts), nth)))
    cuts.keep_steps((uniform(hashes) * (runs.counts - 1)).astype(np.intp))
    splits = search.best(cuts)
    return splits and splits._replace(random_threshold=splits.below)


class _Walk(Cuts):
    """Each segment takes `n_steps` steps, and each step moves the run `_moved` in or out."""

    _moved: np.ndarray
    _joins: np.ndarray | None = None

    def __init__(self, search: Search, runs: Runs, n_steps: np.ndarray) -> None:
        super().__init__(search.level, search.weights)
        self._runs, self._segment = runs, np.arange(len(n_steps)).repeat(n_steps)
        first_steps = starts_of(n_steps)
        self._step = np.arange(len(self._segment)) - first_steps.take(self._segment)
        self._walk_starts = first_steps[n_steps > 0]
        self.list_nodes(runs.node.take(self._segment))

    def _count_rows(self) -> None:
        self.n_head = self._along(self._runs.sizes)
        self.n_rest = self.spread(self.level.sizes) - self.n_head

    def _along(self, per_run: np.ndarray) -> np.ndarray:
        steps = per_run.take(self._moved, -1)
        if self._joins is not None:
            steps *= self._joins
        return running_sums(steps, self._walk_starts)

    @abstractmethod
    def _in_head(self, run: np.ndarray, nth: np.ndarray, step: np.ndarray) -> np.ndarray:
        """Tell whether each run, the `nth` of its segment, is in the head after a step."""

    def head_sums(self, channel: np.ndarray, totals: np.ndarray | None = None) -> np.ndarray:
        return self._along(self._runs.sums(channel))

    def class_sums(self, label: np.ndarray, totals: np.ndarray) -> np.ndarray:
        return self._along(self._runs.class_sums(label, len(totals), self.weights.units))

    def directions(self, of_column: np.ndarray) -> np.ndarray:
        return np.zeros(1)

    def contenders(self, hits: np.ndarray) -> Contenders:
        segment = self._segment.take(hits)
        return Contenders(self._runs.node[segment], self._runs.column[segment], None, None)

    def describe(self, hits: np.ndarray, column: np.ndarray) -> np.ndarray:
        return np.full((2, len(hits)), np.nan)

    def seen_levels(self, hits: np.ndarray) -> SeenLevels:
        runs, segment = self._runs, self._segment.take(hits)
        first, counts = runs.first.take(segment), runs.counts.take(segment)
        run = ranges(first, counts)
        left = self._in_head(run, run - first.repeat(counts), self._step.take(hits).repeat(counts))
        return SeenLevels(counts, runs.code.take(run).astype(np.intp), left)


class _OrderedWalk(_Walk):
    """Levels join the head in ascending order of a key that lies within ±1."""

    def __init__(self, search: Search, runs: Runs, key: np.ndarray) -> None:
        super().__init__(search, runs, runs.counts - 1)
        # Rounding makes keys that are equal but for their last digits keep the levels' own order.
        rounded = np.rint(key * 2.0 ** (_KEY_BITS - 2)).astype(np.int64)
        rounded += (np.arange(len(runs.counts)) << _KEY_BITS).repeat(runs.counts)
        self._order = rounded.argsort(kind="stable")
        self._turn = runs.first.take(self._segment) + self._step
        self._moved = self._order.take(self._turn)
        self._count_rows()

    def _in_head(self, run: np.ndarray, nth: np.ndarray, step: np.ndarray) -> np.ndarray:
        turn = np.empty_like(self._order)
        turn[self._order] = np.arange(len(turn))
        return turn.take(run) - (run - nth) <= step

    def sequences(self) -> Sequences | None:
        runs, positions = self._runs, self._runs.positions(self._order)
        if positions is None:
            return None
        ends = runs.sizes.take(self._order).cumsum().take(self._turn) - 1
        sizes = self.level.sizes.take(runs.node)
        return Sequences(positions[None], starts_of(sizes), sizes, runs.node, ends, {})

    def missed_their_best(self, gain: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
        """Tell in which segments a limit bars a cut that would win, so that another subset may."""
        missed = np.zeros(len(self._runs.counts), bool)
        if self.barred is not None:
            best = self.node_maxima(gain * ~self.barred) - tolerance.take(self.nodes)
            missed[self._segment[self.barred & (gain >= best.repeat(self.sizes))]] = True
        return missed & (self._runs.counts > 2)

    def keep_steps(self, step: np.ndarray) -> None:
        """Bar all but one step of each segment."""
        self.barred = self._step != step.take(self._segment)


class _FullWalk(_Walk):
    """The head passes through every subset of all levels but the last."""

    def __init__(self, search: Search, runs: Runs) -> None:
        super().__init__(search, runs, (1 << (runs.counts - 1)) - 1)
        self._moved = runs.first.take(self._segment) + _TOGGLED.take(self._step)
        self._joins = _JOINS.take(self._step)
        self._count_rows()

    def _in_head(self, run: np.ndarray, nth: np.ndarray, step: np.ndarray) -> np.ndarray:
        return (_SUBSET.take(step) >> nth) & 1 == 1
