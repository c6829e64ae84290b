"""Fitted trees as text, rules, pictures, SQL and files."""

from cartlite._export.dot import export_graphviz
from cartlite._export.files import load, save
from cartlite._export.plots import plot_pruning, plot_regions, plot_tree
from cartlite._export.rules import Rule, explain, export_rules
from cartlite._export.scikit_learn import to_sklearn
from cartlite._export.sql import export_sql
from cartlite._export.text import export_text

__all__ = [
    "Rule",
    "explain",
    "export_graphviz",
    "export_rules",
    "export_sql",
    "export_text",
    "load",
    "plot_pruning",
    "plot_regions",
    "plot_tree",
    "save",
    "to_sklearn",
]
