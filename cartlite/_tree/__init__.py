"""The fitted tree as flat arrays, and how rows travel through it."""

from cartlite._tree.tree import LEAF, UNDEFINED, Tree

__all__ = ["LEAF", "UNDEFINED", "Tree"]
