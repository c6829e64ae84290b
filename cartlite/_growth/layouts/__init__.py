"""Ways to hold columns so that every cut of a level can be scored in a few array calls."""

from cartlite._growth.layouts.base import Layout
from cartlite._growth.layouts.plan import lay_out

__all__ = ["Layout", "lay_out"]
