"""Check and encode targets and weights."""

from collections.abc import Mapping
from numbers import Number
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

#: Beyond these sizes a target's impurity, or a sum of weights, is too large for a float.
_LARGEST_SQUARED, _LARGEST = 1e153, 1e307
_MISSING_TARGET = "Input y contains NaN or another missing value. Drop those rows, or fill them in."


def _as_outputs(y: Any, n_rows: int, owner: str) -> np.ndarray:
    """Return targets as an array of outputs by rows."""
    if y is None:
        raise ValueError(f"{owner} requires y to be passed, but the target y is None.")
    if sparse.issparse(y):
        raise TypeError(
            "Sparse data was passed for y, but dense data is required. Use y.toarray()."
        )
    if np.ma.is_masked(y):
        raise ValueError(_MISSING_TARGET)
    array = np.asarray(y)
    if array.dtype.kind in "US" and isinstance(y, list | tuple):
        cells = np.array(y, object)  # NumPy would turn a NaN among strings into "nan"
        array = array if set(map(type, cells.flat)) <= {str, bytes, np.str_} else cells
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported in y.")
    if array.ndim not in (1, 2) or (len(array) and not array.size):
        raise ValueError(f"y should have 1 or 2 dimensions, but it has shape {array.shape}.")
    if len(array) != n_rows:
        raise ValueError(
            f"Number of labels={len(array)} does not match number of samples={n_rows}."
        )
    return array.reshape(n_rows, -1).T


def _is_missing(value: Any) -> bool:
    equal = value == value  # pandas' NA answers neither yes nor no
    return value is None or not isinstance(equal, bool | np.bool_) or not equal


def encode_numbers(y: Any, n_rows: int, criterion: str, owner: str) -> np.ndarray:
    """Return regression targets as floats, of shape (n_outputs, n_rows)."""
    outputs = _as_outputs(y, n_rows, owner)
    if outputs.dtype.kind in "mM":
        raise ValueError("y holds dates or durations. Convert them to numbers, such as seconds.")
    if outputs.dtype == object and any(map(_is_missing, outputs.flat)):
        raise ValueError(_MISSING_TARGET)
    try:
        numbers = np.ascontiguousarray(outputs, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{owner} needs numbers in y: {error}.") from error
    least, most = numbers.min(), numbers.max()
    if np.isnan(least):
        raise ValueError(_MISSING_TARGET)
    limit = _LARGEST_SQUARED if criterion == "squared_error" else _LARGEST
    if max(-least, most) > limit:
        raise ValueError(
            f"Input y contains infinity or a value too large: the limit is ±{limit:g}."
        )
    if criterion == "poisson" and least < 0:
        raise ValueError(
            "Some value(s) of y are negative which is not allowed for Poisson regression."
        )
    return numbers


def encode_classes(y: Any, n_rows: int, owner: str) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return class codes of shape (n_outputs, n_rows), and the sorted classes of each output."""
    outputs: Any = _as_outputs(y, n_rows, owner)
    if len(outputs) > 1 and nw.dependencies.is_pandas_like_dataframe(y):
        outputs = [np.asarray(column) for _, column in y.items()]  # each keeps its own type
    elif len(outputs) > 1 and nw.dependencies.is_into_dataframe(y):
        outputs = [
            column.to_numpy() for column in nw.from_native(y, eager_only=True).iter_columns()
        ]
    classes, codes = zip(*map(_factorize, outputs), strict=True)
    return np.array(codes, np.min_scalar_type(max(map(len, classes)))), list(classes)


def _factorize(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if labels.dtype == object:
        classes, codes = _factorize_objects(labels.tolist())
    elif labels.dtype.kind in "biu" and labels.min() >= 0 and labels.max() < len(labels):
        numbers = labels.astype(np.intp, copy=False)  # counting is ten times quicker than sorting
        is_present = np.bincount(numbers) > 0
        classes, codes = (
            is_present.nonzero()[0].astype(labels.dtype),
            (is_present.cumsum() - 1)[numbers],
        )
    else:
        classes = np.unique(labels)
        codes = classes.searchsorted(labels)
    if classes.dtype.kind in "fmM" and np.isnan(classes).any():
        raise ValueError(_MISSING_TARGET)
    if classes.dtype.kind == "f" and np.isinf(classes).any():
        raise ValueError("Input y contains infinity.")
    if classes.dtype.kind == "f" and (classes != classes.round()).any():
        raise ValueError(
            "Unknown label type: continuous. A classifier expects discrete classes; for a target "
            "with continuous values, use a regressor."
        )
    return classes, codes


def _factorize_objects(labels: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Hash the labels, since sorting objects is slow."""
    try:
        distinct = set(labels)
        if any(map(_is_missing, distinct)):
            raise ValueError(_MISSING_TARGET)
        ordered = sorted(distinct)
    except TypeError as error:
        raise ValueError(
            f"Unknown label type: the labels in y can't be sorted ({error})."
        ) from error
    code_of = {label: code for code, label in enumerate(ordered)}
    codes = np.fromiter(map(code_of.__getitem__, labels), np.intp, len(labels))
    classes = np.fromiter(ordered, object)
    if all(isinstance(label, Number | np.bool_) for label in ordered):
        natural = np.array(ordered)
        classes = natural if natural.tolist() == ordered else classes
    return classes, codes


def common_dtype(classes: list[np.ndarray]) -> np.dtype:
    """Return a type that holds the labels of every output unchanged."""
    kinds = {labels.dtype.kind for labels in classes}
    if len(kinds) == 1 or kinds <= set("biuf"):
        dtype = np.result_type(*classes)
        if all(labels.astype(dtype).tolist() == labels.tolist() for labels in classes):
            return dtype
    return np.dtype(object)


def check_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """Return sample weights as floats, one for each row."""
    if sample_weight is None:
        return None
    try:
        weight = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}.") from error
    if weight.ndim == 0:
        weight = np.full(n_rows, weight)
    if weight.shape != (n_rows,):
        raise ValueError(f"sample_weight.shape == {weight.shape}, expected {(n_rows,)}.")
    return _usable(weight, "sample_weight")


def _usable(weight: np.ndarray, name: str) -> np.ndarray:
    least, most = weight.min(), weight.max()
    if least < 0:
        raise ValueError(f"Negative values in {name}: weights must be non-negative.")
    if not most <= _LARGEST / len(weight):
        raise ValueError(f"{name} contains NaN, infinity or values too large to add up.")
    if most == 0:
        raise ValueError(f"Every row has a weight of zero under {name}: one must be non-zero.")
    return weight


def weigh_classes(
    class_weight: Any, codes: np.ndarray, classes: list[np.ndarray], weight: np.ndarray | None
) -> np.ndarray | None:
    """Return the sample weights times the weight of each row's class in every output."""
    if class_weight is None:
        return weight
    schemes = class_weight if isinstance(class_weight, list) else [class_weight]
    if class_weight == "balanced":
        schemes *= len(codes)
    if len(schemes) != len(codes):
        raise ValueError(
            "For multi-output, class_weight should be 'balanced' or a list with a dict for each of "
            f"the {len(codes)} outputs, but it has {len(schemes)}."
        )
    combined = np.ones(codes.shape[1]) if weight is None else weight
    for scheme, code, labels in zip(schemes, codes, classes, strict=True):
        with np.errstate(over="ignore", invalid="ignore"):  # the result is checked
            if scheme == "balanced":
                totals = _class_totals(code, weight)
                share = combined / np.where(totals > 0, totals, np.inf).take(code)
                combined = share * (totals.sum() / np.count_nonzero(totals))
            elif scheme is not None:
                combined = combined * _listed_factors(scheme, labels).take(code)
    return _usable(combined, "class_weight")


def _class_totals(code: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    if weight is None:
        return np.bincount(code)
    order = weight.argsort()  # so that the sums don't depend on the order of the rows
    return np.bincount(code[order], weight[order])


def _listed_factors(scheme: Any, labels: np.ndarray) -> np.ndarray:
    if not isinstance(scheme, Mapping):
        raise ValueError(f"class_weight must list a dict for each output, but it holds {scheme!r}.")
    keys = list(labels) if labels.dtype.kind in "mM" else labels.tolist()
    unlisted = [label for label in keys if label not in scheme]
    if unlisted and len(keys) - len(unlisted) < len(scheme):
        raise ValueError(f"The classes, {unlisted}, are not in class_weight, which has other keys.")
    return np.array([scheme.get(label, 1) for label in keys], np.float64)
