"""What growth needs from a criterion, and the criterion that averages several outputs."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from cartlite._growth.cuts import Cuts
from cartlite._growth.level import Channel

TINY = 2.0**-900


class Summary(NamedTuple):
    """What the tree keeps of some nodes.

    `values` has an entry for each output: node indices, class indices and what to store there.
    """

    weight: np.ndarray
    impurity: np.ndarray
    values: list[tuple[Any, Any, np.ndarray]]

    def table(self, output: int, n_classes: int) -> np.ndarray:
        """Return the values of one output, as nodes by classes."""
        node, label, values = self.values[output]
        table = np.zeros((len(self.weight), n_classes))
        table[np.arange(len(table))[node], label] = values
        return table


class Criterion(ABC):
    """A criterion at the nodes of one level.

    Attributes
    ----------
    summary : Summary
        The nodes' weights, impurities and values.
    risk : ndarray of shape (n_nodes,)
        Weight times impurity. Each node has its own scale, which its gains share.
    """

    summary: Summary
    risk: np.ndarray

    @abstractmethod
    def gains(self, cuts: Cuts) -> np.ndarray:
        """Return the decrease of `risk` at each cut, never negative, in a new array."""

    def first_channel(self) -> Channel | None:
        """Return a channel that `gains` will ask for, which a layout can sum beforehand."""
        return None

    def n_classes_in(self, nodes: np.ndarray) -> np.ndarray:
        """Return how many classes `gains` may hold at once for each cut in these nodes."""
        return np.ones(len(nodes), np.intp)

    def barred(self, cuts: Cuts) -> np.ndarray | None:
        """Return the cuts that the criterion itself rules out."""
        return None

    def side_values(self, cuts: Cuts) -> tuple[np.ndarray, np.ndarray]:
        """Return the predictions of each head and rest: for two classes, the second one's share."""
        raise NotImplementedError


class MeanOfOutputs(Criterion):
    """The mean of one criterion for each output."""

    def __init__(self, outputs: list[Criterion]) -> None:
        self._outputs = outputs
        impurities = np.array([output.summary.impurity for output in outputs])
        total = impurities.sum(axis=0)
        values = [output.summary.values[0] for output in outputs]
        self.summary = Summary(outputs[0].summary.weight, total / len(outputs), values)
        self.risk = np.ones(len(total))
        risks = np.array([output.risk for output in outputs])
        self._factors = impurities / np.maximum(total, TINY) / np.maximum(risks, TINY)

    def gains(self, cuts: Cuts) -> np.ndarray:
        total: Any = 0
        for output, factor in zip(self._outputs, self._factors, strict=True):
            gain = output.gains(cuts)
            gain *= cuts.spread(factor)
            gain += total
            total = gain
        return total

    def n_classes_in(self, nodes: np.ndarray) -> np.ndarray:
        return np.maximum.reduce([output.n_classes_in(nodes) for output in self._outputs])

    def barred(self, cuts: Cuts) -> np.ndarray | None:
        masks = [mask for output in self._outputs if (mask := output.barred(cuts)) is not None]
        return np.logical_or.reduce(masks) if masks else None
