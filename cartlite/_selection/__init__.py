"""Choose alpha by cross-validation: one tree per fold, a table of scores, and a rule."""

from cartlite._selection.candidates import candidate_alphas, score_distinct_trees, spread_over_sizes
from cartlite._selection.folds import make_folds
from cartlite._selection.losses import HeldOut, one_pass_scorer
from cartlite._selection.table import FoldScorer, choose, cross_validate
from cartlite._selection.tallies import tally_scorer

__all__ = [
    "FoldScorer",
    "HeldOut",
    "candidate_alphas",
    "choose",
    "cross_validate",
    "make_folds",
    "one_pass_scorer",
    "score_distinct_trees",
    "spread_over_sizes",
    "tally_scorer",
]
