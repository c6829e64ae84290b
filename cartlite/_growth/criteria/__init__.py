"""The criteria: each summarises the nodes of a level and scores their cuts."""

from cartlite._growth.criteria.base import TINY, Criterion, Summary
from cartlite._growth.criteria.targets import Targets

__all__ = ["TINY", "Criterion", "Summary", "Targets"]
