"""Exact CART decision trees in NumPy that drop into scikit-learn."""

__version__ = "0.1.0"
