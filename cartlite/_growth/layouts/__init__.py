"""Ways to hold columns so that every cut of a level can be scored in a few array calls."""

from cartlite._growth.layouts.base import Layout
from cartlite._growth.layouts.binned.columns import BinnedColumns
from cartlite._growth.layouts.listed.entries import Entries
from cartlite._growth.layouts.plan import lay_out

__all__ = ["BinnedColumns", "Entries", "Layout", "lay_out"]
