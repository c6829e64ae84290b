"""Search the subsets of a category's levels. Missing counts as one more level.

Taking the levels in order of their mean target meets the best subset for one numeric output or two
classes. Otherwise a few levels are walked through every subset, and many in several orders.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from cartlite._growth.criteria import Targets
from cartlite._growth.cuts import Cuts
from cartlite._growth.draws import Draws, mix, uniform
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._growth.subsets.keys import OrderingKeys
from cartlite._growth.subsets.runs import Order, OrderedCuts, Runs
from cartlite._growth.subsets.walks import EXHAUSTIVE_LEVELS, FullWalk, OrderedWalk
from cartlite._segments import BLOCK, batches, ranges, slices

#: What a step of a walk holds, counted in classes, and how many a batch of walks may hold.
_STEP, _WALKED = 8, 4 * BLOCK


def best_subsets(search: Search, runs: Runs, targets: Targets) -> Splits | None:
    """Return each node's best subset, for targets that no single order is sure to serve."""
    varies = runs.n_levels > 1
    is_few = varies & (runs.n_levels <= EXHAUSTIVE_LEVELS) & targets.additive
    found = list(map(search.best, _full_walks(search, runs, is_few)))
    if len(many := (varies & ~is_few).nonzero()[0]):
        found += map(search.best, _walks_in_every_order(search, runs.take(many), targets))
    return search.merge(found)


def best_by_mean(
    search: Search, runs: Runs, targets: Targets, cuts_along: Callable[[Order], OrderedCuts]
) -> Splits | None:
    """Return the best of the cuts along the order by mean, which may hold other cuts as well.

    Where a limit bars a subset that would win, another one may, so then every subset is tried.
    """
    order = Order(runs, _keys(search, targets).means(runs)[0])
    cuts = cuts_along(order)
    gain = search.score(cuts)
    if cuts.barred is None:
        return search.choose(cuts, gain)
    best = cuts.node_maxima(gain * ~cuts.barred) - search.tolerance[cuts.nodes]
    _, turns = cuts.turns((cuts.barred & (gain >= best.repeat(cuts.sizes))).nonzero()[0])
    missed = np.zeros(len(runs.n_levels), bool)
    missed[order.segment[turns]] = True
    missed &= (runs.n_levels > 2) & (runs.n_levels <= EXHAUSTIVE_LEVELS)
    found = [
        search.choose(cuts, gain),
        *map(search.best, _full_walks(search, runs, missed)),
    ]
    return search.merge(found)


def random_subsets(search: Search, runs: Runs, draws: Draws) -> Splits | None:
    """Return each node's best of one random subset for each column."""
    hashes = draws.for_cuts(runs.node, runs.column)
    nth = ranges(np.zeros_like(runs.n_levels), runs.n_levels)
    cuts = OrderedWalk(search, Order(runs, uniform(mix(hashes.repeat(runs.n_levels), nth))))
    cuts.keep_steps((uniform(hashes) * (runs.n_levels - 1)).astype(np.intp))
    splits = search.best(cuts)
    return splits and splits._replace(random_threshold=splits.below)


def _keys(search: Search, targets: Targets) -> OrderingKeys:
    if search.ordering_keys is None:
        search.ordering_keys = OrderingKeys(search.level, search.weights, search.criterion, targets)
    return search.ordering_keys


def _full_walks(search: Search, runs: Runs, chosen: np.ndarray) -> Iterator[Cuts]:
    segments = chosen.nonzero()[0]
    for batch in _batches(search, runs.node[segments], 1 << runs.n_levels[segments] - 1):
        yield FullWalk(search, runs.take(segments[batch]))


def _walks_in_every_order(search: Search, runs: Runs, targets: Targets) -> Iterator[Cuts]:
    """Walk a copy of each segment in each order."""
    means = _keys(search, targets).means(runs)
    segments = np.arange(len(runs.n_levels)).repeat(len(means))
    keys = np.tile(np.arange(len(means)), len(runs.n_levels))
    node, lengths = runs.node[segments], runs.n_levels[segments]
    if (n_rows := runs.grouped_rows()) is None:
        groups = _batches(search, node, lengths)
    else:
        groups = batches(n_rows[segments].cumsum(), BLOCK)
    for batch in groups:
        segment, key = segments[batch], keys[batch]
        own = ranges(key * means.shape[1] + runs.first[segment], runs.n_levels[segment])
        yield OrderedWalk(search, Order(runs.take(segment), means.take(own)))


def _batches(search: Search, node: np.ndarray, n_steps: np.ndarray) -> Sequence[slice | np.ndarray]:
    """Group walks, whose every step holds as many classes as any node of its batch has."""
    widths = search.criterion.n_classes_in(node) + _STEP
    if not len(node) or widths.max() * n_steps.sum() <= _WALKED:
        return slices(len(node), len(node))
    bits, groups = np.frexp(widths)[1], []
    for like in np.unique(bits).tolist():
        own = (bits == like).nonzero()[0]
        groups += [own[batch] for batch in batches(n_steps[own].cumsum(), 2 * _WALKED >> like)]
    return groups
