"""Users' tables as matrices of numbers, with the names, types and levels to read them back."""

from cartlite._columns.schema import Column, Matrix, Schema

__all__ = ["Column", "Matrix", "Schema"]
