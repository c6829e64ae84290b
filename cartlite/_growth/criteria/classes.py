"""Gini and entropy for any number of classes, from a term summed over the class weights.

A row changes the term of its own class alone. So along a lane, one stable sort by class and two
running sums give both sides' terms at every cut, with no array of rows by classes.
"""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from cartlite._growth.class_weights import ClassWeights
from cartlite._growth.criteria.base import Criterion, Summary
from cartlite._growth.cuts import Cuts, Parts, Sequences
from cartlite._growth.level import FULL_SCALE, Channel, Level, Weights
from cartlite._segments import owners, run_starts, running_sums, sizes_of, starts_of

#: With more classes than this, it pays for each node to number only those that it has.
_MOST_WITH_COMMON_CODES = 5


class _ClassTerms(Criterion):
    """A criterion of class weights. A group is the rows of one class in one node."""

    def __init__(self, level: Level, weights: Weights, label: np.ndarray, n_classes: int) -> None:
        self._weights, self._label, self._n_classes = weights, label, n_classes
        n_nodes, node = len(level.sizes), owners(level.sizes)
        order: Any = slice(None)  # a single output comes sorted within each node
        self._is_only_output = len(level.sample.y) == 1
        if not self._is_only_output:
            order = label.argsort(kind="stable")
        self._grouped, node, label = order, node[order], label[order]
        starts = run_starts(label, node)
        self._group_sizes = self._group_units = sizes_of(starts, len(label))
        self._node, self._class = node, label = node[starts], label[starts].astype(np.intp)
        if weights.units is not None:
            self._group_units = np.add.reduceat(weights.units.values[order], starts)
        # Unlike 1 - share, the other classes' own weight keeps its digits when it is small.
        if weights.share is None:
            total = weights.total_units[node]
            share, others = self._group_units / total, (total - self._group_units) / total
        else:
            share = np.add.reduceat(weights.share[order], starts)
            share /= np.bincount(node, share)[node]
            is_minor = share <= 0.75
            others = np.where(is_minor, 1 - share, np.bincount(node, share * is_minor)[node])
        self._terms = np.zeros(n_nodes, np.int64)
        np.add.at(self._terms, node, self._term(self._group_units))
        impurity = np.bincount(node, share * self._surprise(share, others))
        self.summary = Summary(weights.total, impurity, [(node, label, share)])
        self.risk = impurity * weights.total_units * self._unit_of_risk()

    @abstractmethod
    def _surprise(self, share: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the impurity of a row whose class has this share, and all others that."""

    @abstractmethod
    def _term(self, units: np.ndarray) -> np.ndarray:
        """Return, as whole numbers, the terms of these class weights."""

    @abstractmethod
    def _purity(self, terms: np.ndarray, units: np.ndarray) -> np.ndarray:
        """Return minus the risk of a side, up to a part that no split changes."""

    @abstractmethod
    def _unit_of_risk(self) -> float:
        """Return the purity lost by one unit of weight at an impurity of 1."""

    def gains(self, cuts: Cuts) -> np.ndarray:
        if self._n_classes == 1:  # a constant output among several
            return np.zeros(cuts.shape)
        if self._n_classes > 2 and (sequences := cuts.sequences()):
            terms = self._terms_along(sequences)
        elif self._classes.are_many and (parts := cuts.parts(self._classes)):
            terms = self._terms_of_parts(parts, cuts.spread(self._terms))
        else:
            terms = self._terms_of_sums(cuts)
        gain, rest = map(self._purity, terms, cuts.units())
        gain += rest
        gain -= cuts.spread(self._node_purity)
        return np.maximum(gain, 0, out=gain).astype(np.float64, copy=False)

    def first_channel(self) -> Channel | None:
        if self._n_classes == 1 or self._classes.are_many:
            return None
        return self._classes.channels[0]

    def side_values(self, cuts: Cuts) -> tuple[np.ndarray, np.ndarray]:
        second = cuts.class_sums(self._classes)[1]
        head, rest = cuts.units()
        return second / head, (cuts.spread(self._classes.totals[1]) - second) / rest

    def n_classes_in(self, nodes: np.ndarray) -> np.ndarray:
        n_used = self._classes.n_used
        return np.full(len(nodes), self._n_classes) if n_used is None else n_used[nodes]

    @cached_property
    def _node_purity(self) -> np.ndarray:
        return self._purity(self._terms, self._weights.total_units)

    @cached_property
    def _classes(self) -> ClassWeights:
        label, of_group, n_nodes = self._label, self._class, len(self._terms)
        n_classes, n_used = self._n_classes, None
        if n_classes > _MOST_WITH_COMMON_CODES and self._is_only_output:
            n_used = np.bincount(self._node)
            of_group = np.arange(len(self._node)) - starts_of(n_used)[self._node]
            label, n_classes = of_group.repeat(self._group_sizes), max(n_used.max(), 2)
        table = np.zeros((n_classes, n_nodes), np.int64)
        table.reshape(-1)[of_group * n_nodes + self._node] = self._group_units
        return ClassWeights(self._weights, label, table, n_used)

    @cached_property
    def _own_group_units(self) -> np.ndarray:
        """For each position, the weight of its class in its node."""
        units = np.empty(len(self._label), np.int64)
        units[self._grouped] = self._group_units.repeat(self._group_sizes)
        return units

    def _terms_of_sums(self, cuts: Cuts) -> list[np.ndarray]:
        """Return the summed terms of each head and of each rest, from every class's weights."""
        head = cuts.class_sums(self._classes)
        totals = cuts.spread(self._classes.totals[: len(head)])
        rest = (totals if head.ndim == 2 else totals[:, None]) - head
        return [np.add.reduce(term, dtype=term.dtype) for term in map(self._term, (head, rest))]

    def _terms_of_parts(self, parts: Parts, whole: np.ndarray) -> list[np.ndarray]:
        """Return the same from the steps of parts, given the terms of each cut's node."""
        (before, units, totals), term = parts.weights, self._term
        after = before + units
        steps = term(after) - term(before), term(totals - after) - term(totals - before)
        first, second = map(parts.add_up, steps)
        second += whole
        swap = (second - first) * parts.head_is_second
        return [first + swap, second - swap]

    def _terms_along(self, sequences: Sequences) -> list[np.ndarray]:
        """Return the same from the steps of single rows."""
        positions, units, shared = sequences.positions, self._weights.units, sequences.shared
        labels = self._label.take(positions, mode="wrap")
        order = labels.argsort(kind="stable")
        # Sorted by class, every lane has its groups in the same places; unweighted, its steps too.
        if (self, "groups") not in shared:
            first = order[0]
            segment = owners(sequences.sizes).take(first)
            starts = run_starts(labels[0].take(first), segment)
            groups = starts, self._own_group_units.take(positions[0].take(first))
            if units is None:
                shared[self, "steps"] = self._steps(np.ones(len(first), np.int64), *groups)
            shared[self, "groups"] = groups
        order += np.arange(0, order.size, order.shape[1])[:, None]
        if units is None:
            steps = shared[self, "steps"]
        else:
            steps = self._steps(units.values.take(positions.take(order)), *shared[self, "groups"])
        whole = self._terms.take(sequences.node)
        if self._weights.share is None and whole.max() < 1 << 31:  # both sides fit in one word
            both = _running_terms(sequences, order, steps[0] + (steps[1] << 32), whole << 32)
            return [both & (1 << 32) - 1, np.right_shift(both, 32, out=both)]
        sides = zip(steps, (0, whole), strict=True)
        return [_running_terms(sequences, order, *side) for side in sides]

    def _steps(
        self, units: np.ndarray, starts: np.ndarray, group_units: np.ndarray
    ) -> list[np.ndarray]:
        """Return how each side's terms change as these rows, group by group, join the head."""
        joined = running_sums(units, starts)
        whole = self._term(group_units.take(starts))
        steps = []
        for term, before in ((self._term(joined), 0), (self._term(group_units - joined), whole)):
            step = np.empty_like(term)
            np.subtract(term[..., 1:], term[..., :-1], out=step[..., 1:])
            step[..., starts] = term[..., starts] - before
            steps.append(step)
        return steps


def _running_terms(
    sequences: Sequences, order: np.ndarray, steps: np.ndarray, initial: Any
) -> np.ndarray:
    """Put steps back from their `order` by class, and add them up to each cut of each segment."""
    sums = np.empty(order.shape, np.int64)
    sums.reshape(-1)[order.ravel()] = np.broadcast_to(steps, order.shape).ravel()
    np.add.accumulate(sums, 1, out=sums)
    earlier = np.append(0, sums[0].take(sequences.starts[1:] - 1))  # the same in every lane
    sums += (initial - earlier).repeat(sequences.sizes)
    return sequences.at_cuts(sums)


class Gini(_ClassTerms):
    """``1 - Σp²``. A side of weight w with class weights c has the risk ``w - Σc² / w``."""

    def _surprise(self, share: np.ndarray, others: np.ndarray) -> np.ndarray:
        return others

    def _term(self, units: np.ndarray) -> np.ndarray:
        if self._weights.share is None:
            return units * units
        return np.square(units * FULL_SCALE**-0.5).astype(np.int64)

    def _purity(self, terms: np.ndarray, units: np.ndarray) -> np.ndarray:
        return terms * (1 / units) if units.ndim < terms.ndim else terms / units

    def _unit_of_risk(self) -> float:
        return 1.0 if self._weights.share is None else 1 / FULL_SCALE


class EntropyTable:
    """``c · log2(c)`` for every count up to `total`, times `scale` and as whole numbers."""

    def __init__(self, total: int) -> None:
        counts = np.arange(total + 1.0)
        terms = counts * np.log2(np.maximum(counts, 1))
        self.scale = float(FULL_SCALE / (terms[-1] + 1))
        self.terms = (terms * self.scale).astype(np.int64)


class Entropy(_ClassTerms):
    """``-Σp·log2(p)``. A side has the risk ``w·log2(w) - Σc·log2(c)``."""

    #: Keeps the terms of a million classes within int64.
    _WEIGHTED_SCALE = 1 / 16

    def __init__(
        self, level: Level, weights: Weights, label: np.ndarray, n_classes: int, table: EntropyTable
    ) -> None:
        self._table = table
        super().__init__(level, weights, label, n_classes)

    def _surprise(self, share: np.ndarray, others: np.ndarray) -> np.ndarray:
        return np.log1p(others / share) / np.log(2)

    def _term(self, units: np.ndarray) -> np.ndarray:
        if self._weights.share is None:
            return self._table.terms.take(units, mode="wrap")
        share = np.maximum(units, 1) / FULL_SCALE
        return (np.log2(share, out=share) * units * self._WEIGHTED_SCALE).astype(np.int64)

    def _purity(self, terms: np.ndarray, units: np.ndarray) -> np.ndarray:
        return terms - self._term(units)

    def _unit_of_risk(self) -> float:
        return self._table.scale if self._weights.share is None else self._WEIGHTED_SCALE
