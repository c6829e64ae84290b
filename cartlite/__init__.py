"""Exact CART decision trees in NumPy that drop into scikit-learn."""

from cartlite._estimators import CARTClassifier, CARTClassifierCV, CARTRegressor, CARTRegressorCV

__version__ = "0.1.0"

__all__ = [
    "CARTClassifier",
    "CARTClassifierCV",
    "CARTRegressor",
    "CARTRegressorCV",
]
