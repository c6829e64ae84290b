"""The four estimators: scikit-learn's API and its checks. The algorithms live below."""

from cartlite._estimators.base import BaseCART
from cartlite._estimators.cross_validated import CARTClassifierCV, CARTRegressorCV
from cartlite._estimators.plain import CARTClassifier, CARTRegressor

__all__ = ["BaseCART", "CARTClassifier", "CARTClassifierCV", "CARTRegressor", "CARTRegressorCV"]
