"""What a model remembers about the columns of its training table."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

Matrix: TypeAlias = np.ndarray | sparse.csr_array
Kind = Literal["number", "boolean", "category", "ordered", "date", "datetime", "time", "duration"]


@dataclass(frozen=True)
class Column:
    """The type of one column. Cells of category and ordered columns are positions in `levels`."""

    kind: Kind = "number"
    levels: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Schema:
    """The columns of a table. `typed` holds, by position, those that are not plain numbers."""

    n_features: int
    names: tuple[str, ...] | None = None
    typed: dict[int, Column] = field(default_factory=dict)

    @classmethod
    def learn(cls, X: Any, categorical_features: Any, owner: str) -> tuple["Schema", Matrix]:
        """Return the schema of a training table, and the table as numbers."""
        X = check_array(X, accept_sparse="csr", ensure_all_finite="allow-nan", estimator=owner)
        return cls(X.shape[1]), sparse.csr_array(X) if sparse.issparse(X) else X

    def blocks(self, X: Any, owner: str) -> Iterator[Matrix]:
        """Yield a table to predict on as numbers, in consecutive blocks of rows."""
        X = check_array(X, accept_sparse="csr", ensure_all_finite=False, estimator=owner)
        yield sparse.csr_array(X) if sparse.issparse(X) else X

    def column(self, position: int) -> Column:
        """Return the type of a column."""
        return self.typed.get(position, Column())
