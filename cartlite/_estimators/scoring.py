"""Let any scikit-learn scorer judge a fold's pruned trees."""

from inspect import signature
from typing import Any

import narwhals as nw
import numpy as np
from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing, indexable

from cartlite._estimators.plain import PlainCART
from cartlite._estimators.training import TrainingSet
from cartlite._pruning import PruningPath
from cartlite._selection import score_distinct_trees


class TreeByTreeScorer:
    """Calls a scorer on each distinct pruned tree, with test rows in the user's own form."""

    def __init__(self, scoring: Any, plain: PlainCART, data: TrainingSet, X: Any, y: Any) -> None:
        self._scorer, self._plain, self._data = get_scorer(scoring), plain, data
        self._X, self._y = indexable(*map(_collected, (X, y)))
        # A scorer from make_scorer accepts any weights, so ask the metric inside it.
        metric = getattr(self._scorer, "_score_func", self._scorer)
        self._is_weighted = "sample_weight" in signature(metric).parameters

    def __call__(self, path: PruningPath, alphas: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Return the score of the subtree at each alpha."""
        data, options = self._data, {}
        X, y = _take_rows(self._X, test), _take_rows(self._y, test)
        if data.sample_weight is not None and self._is_weighted:
            options["sample_weight"] = data.sample_weight[test]

        def score(alpha: float) -> float:
            model = self._plain._pruned(path, alpha, data.schema, data.classes)
            return self._scorer(model, X, y, **options)

        return score_distinct_trees(path, alphas, score)


def _collected(table: Any) -> Any:
    frame = nw.from_native(table, pass_through=True)
    return frame.collect().to_native() if isinstance(frame, nw.LazyFrame) else table


def _take_rows(table: Any, rows: np.ndarray) -> Any:
    if nw.dependencies.is_pyarrow_table(table) or nw.dependencies.is_pyarrow_chunked_array(table):
        return table.take(rows)  # scikit-learn 1.6 can't index these
    return _safe_indexing(table, rows)
