"""A training set after validation, and the tree that a model grows on it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from cartlite._columns import Matrix, Schema
from cartlite._estimators.parameters import draw_seed, resolve
from cartlite._estimators.targets import (
    check_weights,
    encode_classes,
    encode_numbers,
    weigh_classes,
)
from cartlite._growth import grow
from cartlite._tree import Tree


@dataclass(frozen=True)
class TrainingSet:
    """Encoded columns, targets of shape (n_outputs, n_rows), and the seed of a fit.

    `classes` is None for regression.
    """

    schema: Schema
    X: Matrix
    y: np.ndarray
    classes: list[np.ndarray] | None
    sample_weight: np.ndarray | None
    seed: int

    @classmethod
    def check(cls, model: Any, X: Any, y: Any, sample_weight: Any, owner: str) -> "TrainingSet":
        """Validate and encode the arguments of `fit`."""
        schema, matrix = Schema.learn(X, model.categorical_features, owner)
        n_rows, classes = matrix.shape[0], None
        if isinstance(model, ClassifierMixin):
            y, classes = encode_classes(y, n_rows, owner)
        else:
            y = encode_numbers(y, n_rows, model.criterion, owner)
        weight = check_weights(sample_weight, n_rows)
        return cls(schema, matrix, y, classes, weight, draw_seed(model, schema.n_features))

    @property
    def n_classes(self) -> np.ndarray:
        """The classes of each output; ones for regression."""
        if self.classes is None:
            return np.ones(len(self.y), np.intp)
        return np.array([len(labels) for labels in self.classes], np.intp)

    def weights(self, model: Any) -> np.ndarray | None:
        """Return the weights that growth uses: those of the rows, times those of their classes."""
        if self.classes is None:
            return self.sample_weight
        return weigh_classes(model.class_weight, self.y, self.classes, self.sample_weight)

    def grow(self, model: Any, alpha: float = 0.0) -> Tree:
        """Grow a model's tree, or at least the part of it that pruning at `alpha` keeps."""
        weight, n_classes = self.weights(model), self.n_classes
        present = self.y if weight is None else self.y[:, weight > 0]
        if model.criterion == "poisson" and not present.any(axis=1).all():
            raise ValueError("Sum of y is not positive which is necessary for Poisson regression.")
        settings = resolve(model, self.schema, present.shape[1], n_classes, alpha, self.seed)
        return grow(self.X, self.y, n_classes, weight, settings)

    def grow_on(self, model: Any, rows: np.ndarray) -> Tree:
        """Grow a model's tree on some of the rows."""
        weight = None if self.sample_weight is None else self.sample_weight[rows]
        part = replace(self, X=self.X[rows], y=self.y.take(rows, 1), sample_weight=weight)
        return part.grow(model)
