"""Find each node's best split: score the cuts, apply the limits, and break ties by rule."""

import numpy as np

from cartlite._growth.criteria import Criterion
from cartlite._growth.cuts import Contenders, Cuts
from cartlite._growth.level import FULL_SCALE, Level, Weights
from cartlite._growth.monotonic import Monotonic
from cartlite._growth.settings import TIE, Settings
from cartlite._growth.splits import Splits
from cartlite._segments import run_starts, sizes_of

_NONE = np.iinfo(np.intp).max


class Search:
    """The search in the nodes of one level. Layouts hand it their cuts, a batch at a time."""

    def __init__(
        self,
        level: Level,
        weights: Weights,
        criterion: Criterion,
        settings: Settings,
        monotonic: Monotonic | None,
    ) -> None:
        self.level, self.weights, self.criterion = level, weights, criterion
        self.tolerance = TIE * criterion.risk
        self._min_rows, self._monotonic = settings.min_samples_leaf, monotonic
        self._min_units = None
        if settings.min_weight_fraction_leaf:
            least = settings.min_weight_fraction_leaf * level.sample.total_weight * (1 - TIE)
            self._min_units = least * (weights.total_units / weights.total)
        weighted = weights.units is not None
        self._margin_of_flags = int(FULL_SCALE) if weighted else len(level.sample.rows)
        self._margin_slack = int(TIE * FULL_SCALE) if weighted else 0

    def best(self, cuts: Cuts) -> Splits | None:
        """Return the best of these cuts for each node that has one."""
        return self.choose(cuts, self.score(cuts))

    def score(self, cuts: Cuts) -> np.ndarray:
        """Bar the cuts that break a limit, and return the gains."""
        if self._min_rows > 1:
            cuts.bar(np.minimum(cuts.n_head, cuts.n_rest) < self._min_rows)
        if self._min_units is not None:
            cuts.bar(np.minimum(*cuts.units()) < cuts.spread(self._min_units))
        if self._monotonic is not None:
            cuts.bar(self._monotonic.barred(cuts, self.criterion))
        cuts.bar(self.criterion.barred(cuts))
        return self.criterion.gains(cuts)

    def choose(self, cuts: Cuts, gain: np.ndarray) -> Splits | None:
        """Return, for each node, the cut that wins on these gains, which it overwrites."""
        barred = cuts.barred
        if barred is not None:
            _zero_where(gain, barred)
        best = cuts.node_maxima(gain)
        is_hit = gain >= (best - self.tolerance.take(cuts.nodes)).repeat(cuts.sizes)
        if barred is not None:
            np.greater(is_hit, barred, out=is_hit)
        hits = is_hit.ravel().nonzero()[0]
        if not len(hits):
            return None
        tied = cuts.contenders(hits)
        offers = _lowest_of_each_column(tied)
        node, margin = tied.node.take(offers), self._margins(tied, offers)
        won = self._widest(node, margin, cuts.nodes)
        winners = offers.take(won)
        hits, column = hits.take(winners), tied.column.take(winners)
        if tied.missing_left is None:
            missing_left = np.zeros(len(hits), bool)
        else:
            missing_left = tied.missing_left.take(winners)
        below, above = cuts.describe(hits, column)
        return Splits(
            node.take(won),
            column,
            gain.take(hits),
            margin.take(won),
            below,
            above,
            missing_left,
            cuts.drawn_thresholds(hits),
            cuts.seen_levels(hits),
        )

    def merge(self, found: list[Splits | None]) -> Splits | None:
        """Return the best of several batches' splits for each node, in order of node."""
        parts = [part for part in found if part is not None]
        if len(parts) <= 1:
            return parts[0] if parts else None
        splits = Splits.join(parts)
        node = splits.node
        if (node[1:] > node[:-1]).all():
            return splits
        order = (node * self.level.sample.X.shape[1] + splits.column).argsort(kind="stable")
        node, gain = node.take(order), splits.gain.take(order)
        starts = run_starts(node)
        floor = np.maximum.reduceat(gain, starts) - self.tolerance.take(node.take(starts))
        tied = order[gain >= floor.repeat(sizes_of(starts, len(node)))]
        won = self._widest(splits.node.take(tied), splits.margin.take(tied), node)
        return splits.take(tied.take(won))

    def _margins(self, tied: Contenders, offers: np.ndarray) -> np.ndarray:
        """Return the distance in rank across each cut; without a threshold, that of a 0/1 column."""
        if tied.low is None or tied.high is None:
            return np.full(len(offers), self._margin_of_flags)
        margin = (tied.high - tied.low).take(offers).astype(np.int64, copy=False)
        if tied.missing_left is not None:
            margin[tied.high.take(offers) == np.iinfo(tied.high.dtype).max] = self._margin_of_flags
        return margin

    def _widest(self, node: np.ndarray, margin: np.ndarray, ascending: np.ndarray) -> np.ndarray:
        """Return, node by node, the first entry whose margin is the widest of its node."""
        n_nodes, node = ascending[-1] - ascending[0] + 1, node - ascending[0]
        widest = np.zeros(n_nodes, np.int64)
        np.maximum.at(widest, node, margin)
        if self._margin_slack:
            widest -= self._margin_slack
        wide = (margin >= widest.take(node)).nonzero()[0]
        first = np.full(n_nodes, _NONE)
        np.minimum.at(first, node.take(wide), wide)
        return first[first != _NONE]


def _zero_where(gain: np.ndarray, mask: np.ndarray) -> None:
    if mask.size > 1 << 12 and np.count_nonzero(mask) * 12 > mask.size:
        gain *= ~mask  # a masked write would mispredict its branches
    else:
        np.copyto(gain, 0, where=mask)


def _lowest_of_each_column(tied: Contenders) -> np.ndarray:
    """Return each node's contender with the lowest threshold in each column, missing right first."""
    if tied.missing_left is None or tied.low is None:
        return run_starts(tied.node, tied.column)
    pair = tied.node * (tied.column.max() + 1) + tied.column
    order = pair.argsort(kind="stable")
    starts = run_starts(pair.take(order))
    low = tied.low.take(order)
    is_lowest = low == np.minimum.reduceat(low, starts).repeat(sizes_of(starts, len(low)))
    lowest = is_lowest.nonzero()[0]
    return order.take(lowest.take(lowest.searchsorted(starts)))
