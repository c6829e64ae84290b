"""Columns as lists of entries of any length: sparse ones, and categories grouped by level."""
