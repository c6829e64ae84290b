"""Categorical columns, which split on a subset of their levels. Missing counts as one more level.

A walk moves one level at a time into or out of the head, and each step is a cut. Walking the levels
in order of their mean target meets the best subset for one numeric output or two classes.
Otherwise a few levels are walked through every subset, and many in several promising orders.
"""

import numpy as np

from cartlite._growth.criteria import Targets
from cartlite._growth.cuts import Contenders, Cuts, Sequences
from cartlite._growth.draws import Draws, mix, uniform
from cartlite._growth.layouts.entries import Entries, Segments
from cartlite._growth.search import Search
from cartlite._growth.splits import SeenLevels, Splits
from cartlite._segments import BLOCK, batches, ranges, running_sums, sizes_of, starts_of

#: Every subset is tried for up to this many levels in a node.
EXHAUSTIVE_LEVELS = 12
_MISSING = -1
_KEY_BITS = 36

# A Gray code: step i toggles level _TOGGLED[i], and leaves the levels in the bits of _SUBSET[i].
_COUNTER = np.arange(1, 1 << (EXHAUSTIVE_LEVELS - 1))
_SUBSET = _COUNTER ^ (_COUNTER >> 1)
_TOGGLED = np.log2(_COUNTER & -_COUNTER).astype(np.intp)
_JOINS = 2 * ((_SUBSET >> _TOGGLED) & 1) - 1


class CategoryColumns(Entries):
    """The rows of each node grouped by level, in a lane for each column. Ranks are level codes."""

    def __init__(
        self, columns: np.ndarray, values: np.ndarray, targets: Targets, draws: Draws | None
    ) -> None:
        self._targets = targets
        codes = np.fmax(values, _MISSING)
        codes = codes.astype(np.min_scalar_type(-2 - int(codes.max())))
        order = codes.argsort(kind="stable")
        lanes = np.arange(len(columns), dtype=np.min_scalar_type(len(columns)))
        ranks = np.take_along_axis(codes, order, 1).ravel()
        super().__init__(columns, lanes.repeat(order.shape[1]), order.ravel(), ranks, None, draws)

    def _best(self, search: Search, segments: Segments) -> Splits | None:
        runs, targets = _Runs(segments), self._targets
        if runs.counts.max() < 2:
            return None
        if self._draws is not None and self._draws.random_cuts:
            return search.best(_random_walk(search, runs, self._draws))
        found: list[Splits | None] = []
        exhaust = (runs.counts >= 2) & (runs.counts <= EXHAUSTIVE_LEVELS) & targets.additive
        if targets.one_order_is_exact:
            (key,) = targets.ordering_keys(search.level, search.criterion)
            cuts = _OrderedWalk(search, runs, runs.means(search, key))
            gain = search.score(cuts)
            exhaust &= cuts.missed_their_best(gain, search.tolerance)
            found.append(search.choose(cuts, gain))
        elif len(many := (~exhaust & (runs.counts >= 2)).nonzero()[0]):
            ordered = _Runs(segments.take(many))
            for key in targets.ordering_keys(search.level, search.criterion):
                found.append(search.best(_OrderedWalk(search, ordered, ordered.means(search, key))))
        few = exhaust.nonzero()[0]
        cost = (targets.n_classes.max() << runs.counts.take(few)).cumsum()
        for batch in batches(cost, 4 * BLOCK):
            found.append(search.best(_FullWalk(search, _Runs(segments.take(few[batch])))))
        return search.merge(found)


class _Runs:
    """A run for each level in each segment; segment `s` has `counts[s]` from `first[s]` on."""

    def __init__(self, segments: Segments) -> None:
        self.segments, self.positions = segments, segments.positions.astype(np.intp)
        ends = segments.run_ends().nonzero()[0] + 1
        self.starts = np.append(0, ends[:-1])
        self.sizes = ends - self.starts
        self.first = self.starts.searchsorted(segments.starts)
        self.counts = sizes_of(self.first, len(ends))

    def sums(self, channel: np.ndarray) -> np.ndarray:
        return np.add.reduceat(channel.take(self.positions, mode="wrap"), self.starts)

    def means(self, search: Search, key: np.ndarray) -> np.ndarray:
        """Return each run's mean of a key, scaled to lie within ±1 in every node."""
        level, share, key = search.level, search.weights.share, key.astype(np.float64, copy=False)
        largest = np.maximum.reduceat(abs(key), level.starts)
        largest[largest == 0] = 1
        means = (
            self.sums(key) / self.sizes
            if share is None
            else self.sums(key * share) / self.sums(share)
        )
        return means / largest.take(self.segments.node).repeat(self.counts)


class _Walk(Cuts):
    """Each segment takes `n_steps` steps, and each step moves the run `_moved` in or out."""

    _moved: np.ndarray
    _joins: np.ndarray | int = 1

    def __init__(self, search: Search, runs: _Runs, n_steps: np.ndarray) -> None:
        super().__init__(search.level, search.weights)
        self._runs, self._segment = runs, np.arange(len(n_steps)).repeat(n_steps)
        first_steps = starts_of(n_steps)
        self._step = np.arange(len(self._segment)) - first_steps.take(self._segment)
        self._walk_starts = first_steps[n_steps > 0]
        self.list_nodes(runs.segments.node.take(self._segment))
        self.is_random = False

    def _count_rows(self) -> None:
        self.n_head = self._along(self._runs.sizes)
        self.n_rest = self.spread(self.level.sizes) - self.n_head

    def _along(self, per_run: np.ndarray) -> np.ndarray:
        return running_sums(per_run.take(self._moved, -1) * self._joins, self._walk_starts)

    def _in_head(self, run: np.ndarray, nth: np.ndarray, step: np.ndarray) -> np.ndarray:
        """Tell whether each run, the `nth` of its segment, is in the head after a step."""
        raise NotImplementedError

    def head_sums(self, channel: np.ndarray, totals: np.ndarray | None = None) -> np.ndarray:
        return self._along(self._runs.sums(channel))

    def class_sums(self, label: np.ndarray, totals: np.ndarray) -> np.ndarray:
        runs, units = self._runs, self.weights.units
        table = np.zeros((len(totals), len(runs.sizes)), np.int64)
        cells = np.multiply(label.take(runs.positions), len(runs.sizes), dtype=np.intp)
        cells += np.arange(len(runs.sizes)).repeat(runs.sizes)
        np.add.at(table.reshape(-1), cells, 1 if units is None else units.take(runs.positions))
        return self._along(table)

    def directions(self, of_column: np.ndarray) -> np.ndarray:
        return np.zeros(1)

    def contenders(self, hits: np.ndarray) -> Contenders:
        segments, segment = self._runs.segments, self._segment.take(hits)
        return Contenders(segments.node.take(segment), segments.column.take(segment), None, None)

    def describe(self, hits: np.ndarray, column: np.ndarray) -> np.ndarray:
        return np.full((2, len(hits)), np.nan)

    def drawn_thresholds(self, hits: np.ndarray) -> np.ndarray | None:
        return np.full(len(hits), np.nan) if self.is_random else None

    def seen_levels(self, hits: np.ndarray) -> SeenLevels:
        runs, segment = self._runs, self._segment.take(hits)
        first, counts = runs.first.take(segment), runs.counts.take(segment)
        run = ranges(first, counts)
        left = self._in_head(run, run - first.repeat(counts), self._step.take(hits).repeat(counts))
        code = runs.segments.ranks.take(runs.starts.take(run)).astype(np.intp)
        return SeenLevels(counts, code, left)


class _OrderedWalk(_Walk):
    """Levels join the head in ascending order of a key that lies within ±1."""

    def __init__(self, search: Search, runs: _Runs, key: np.ndarray) -> None:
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

    def sequences(self) -> Sequences:
        runs, segments = self._runs, self._runs.segments
        sizes = runs.sizes.take(self._order)
        positions = runs.positions.take(ranges(runs.starts.take(self._order), sizes))
        ends = sizes.cumsum().take(self._turn) - 1
        return Sequences(positions[None], segments.starts, segments.sizes, segments.node, ends, {})

    def missed_their_best(self, gain: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
        """Tell in which segments a limit bars the best cut, so that another subset may win."""
        missed = np.zeros(len(self._runs.counts), bool)
        if self.barred is not None:
            best = self.node_maxima(gain * ~self.barred) - tolerance.take(self.nodes)
            missed[self._segment[self.barred & (gain >= best.repeat(self.sizes))]] = True
        return missed & (self._runs.counts > 2)

    def keep_steps(self, step: np.ndarray) -> None:
        """Bar all but one step of each segment."""
        self.barred, self.is_random = self._step != step.take(self._segment), True


def _random_walk(search: Search, runs: _Runs, draws: Draws) -> _OrderedWalk:
    """Return one random subset for each segment."""
    segments = runs.segments
    hashes = draws.for_cuts(segments.node, segments.column)
    nth = ranges(np.zeros_like(runs.counts), runs.counts)
    cuts = _OrderedWalk(search, runs, uniform(mix(hashes.repeat(runs.counts), nth)))
    cuts.keep_steps((uniform(hashes) * (runs.counts - 1)).astype(np.intp))
    return cuts


class _FullWalk(_Walk):
    """The head passes through every subset of all levels but the last."""

    def __init__(self, search: Search, runs: _Runs) -> None:
        super().__init__(search, runs, (1 << (runs.counts - 1)) - 1)
        self._moved = runs.first.take(self._segment) + _TOGGLED.take(self._step)
        self._joins = _JOINS.take(self._step)
        self._count_rows()

    def _in_head(self, run: np.ndarray, nth: np.ndarray, step: np.ndarray) -> np.ndarray:
        return (_SUBSET.take(step) >> nth) & 1 == 1
