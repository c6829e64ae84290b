"""What a model remembers about the columns of its training table."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from cartlite._columns.column import NUMBER, Column
from cartlite._columns.record import read_column, write_column

Matrix: TypeAlias = np.ndarray | sparse.csr_array


@dataclass(frozen=True)
class Schema:
    """The columns of a training table.

    Attributes
    ----------
    n_features : int
        Number of columns.
    names : tuple of str or None
        The column names, if they were all strings: scikit-learn's ``feature_names_in_``.
    typed : dict of int to Column
        The columns that are not plain numbers, by position.
    labels : tuple of str or None
        The text of column names that were neither strings nor just 0, 1, 2 and so on.
    """

    n_features: int
    names: tuple[str, ...] | None = None
    typed: dict[int, Column] = field(default_factory=dict)
    labels: tuple[str, ...] | None = None

    @classmethod
    def learn(cls, X: Any, categorical_features: Any, owner: str) -> tuple["Schema", Matrix]:
        """Return the schema of a training table, and the table as numbers."""
        X = check_array(X, accept_sparse="csr", ensure_all_finite="allow-nan", estimator=owner)
        return cls(X.shape[1]), sparse.csr_array(X) if sparse.issparse(X) else X

    def blocks(self, X: Any, owner: str) -> Iterator[Matrix]:
        """Yield a table to predict on as numbers, in consecutive blocks of rows."""
        X = check_array(X, accept_sparse="csr", ensure_all_finite=False, estimator=owner)
        yield sparse.csr_array(X) if sparse.issparse(X) else X

    def encode(self, X: Any, owner: str) -> Matrix:
        """Return a whole table to predict on as numbers."""
        return next(self.blocks(X, owner))

    def column(self, position: int) -> Column:
        """Return the type of a column."""
        return self.typed.get(position, NUMBER)

    def name(self, position: int) -> str:
        """Return the name of a column, or ``feature_3`` and the like if the table had none."""
        names = self.names or self.labels
        return names[position] if names else f"feature_{position}"

    @cached_property
    def categorical(self) -> np.ndarray:
        """The ascending positions of the columns that split on subsets."""
        positions = [at for at, column in self.typed.items() if column.kind == "category"]
        return np.array(sorted(positions), np.intp)

    def to_record(self) -> dict[str, Any]:
        """Return the schema as JSON values. Stored models hold this, so the format is permanent.

        The record has ``n_features``; ``names`` and ``labels``, each a list of strings or null;
        and ``columns``, which lists by ascending position those that are not plain numbers. Each
        of these has ``position``, ``kind`` and the fields of `Column` that its kind uses:

        ================== ==========================================
        boolean, date      none
        integer            ``origin``
        category, ordered  ``levels``
        time, duration     ``origin``, ``nanoseconds``
        datetime           ``origin``, ``nanoseconds``, ``zoned``
        ================== ==========================================

        ``origin`` is a whole number written as a string, since many JSON readers round large
        numbers. A level is a string, a boolean, a number within ±2**53, or else an object with one
        key and a string: ``{"integer": "9007199254740993"}``, ``{"float": "-inf"}``,
        ``{"bytes": "00ff"}``, ``{"date": "2024-02-29"}``, ``{"time": "09:30:00"}``,
        ``{"datetime": "2024-02-29T09:30:00"}`` (ending in ``+00:00`` if zoned) or
        ``{"duration": "1500000"}`` (microseconds).
        """
        return {
            "n_features": self.n_features,
            "names": list(self.names) if self.names else None,
            "labels": list(self.labels) if self.labels else None,
            "columns": [
                {"position": position} | write_column(self.typed[position])
                for position in sorted(self.typed)
            ],
        }

    @classmethod
    def from_record(cls, record: Any) -> "Schema":
        """Return the schema that `to_record` described, or raise ValueError."""
        try:
            names, labels = (tuple(map(str, record[key] or ())) for key in ("names", "labels"))
            typed = {entry["position"]: read_column(entry) for entry in record["columns"]}
            schema = cls(record["n_features"], names or None, typed, labels or None)
            if type(schema.n_features) is not int or not 0 < schema.n_features < 2**63:
                raise ValueError("n_features is not a positive whole number")
            if not all(type(at) is int and 0 <= at < schema.n_features for at in typed):
                raise ValueError("a column's position is out of range")
            if {len(set(names)), len(names), len(labels), len(names + labels)} - {
                0,
                schema.n_features,
            }:
                raise ValueError("there is not one name for each column")
            # A schema has one record, so this catches every stray key and misspelt value.
            if schema.to_record() != record:
                raise ValueError("it has unknown, missing or malformed fields")
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            reason = error if type(error) is ValueError else repr(error)
            raise ValueError(
                f"The stored description of the columns is invalid: {reason}."
            ) from error
        return schema
