"""Columns as bins, for values that repeat: the layout, its bins, their sums and their cuts."""
