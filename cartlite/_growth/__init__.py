"""Grow a tree a level at a time.

Words used throughout:

level
    The open nodes at one depth. Their rows lie node after node in one array, and a row's place in
    it is its *position*. Only where categories are the subject is a level one of their values.
lane
    One column in one order. A sorted column with gaps has two, with them last and with them first.
bin, cell
    One distinct value of a column, and the rows of one node that have it. `layouts/binned` has
    more words of its own.
part
    The rows of one class in a cell.
run
    A cell of a categorical column, in whichever layout.
cut
    A candidate split. It parts a node into a *head* (in a lane, the rows up to the cut) and the
    *rest*. Gains don't depend on which of them goes left.
channel
    One int64 for each position. A layout sums channels over heads, and a criterion turns the sums
    into gains. Whole numbers add up quickly, exactly and in any order.
units
    Weights as whole numbers. They are exact if all are equal, or if they are *counts*: small whole
    numbers, or the copies of merged rows. Other weights are *shares* of their node, scaled so that
    it has about 2**61.
pool
    A merged row whose copies differ in their target.
rank
    Twice a value's weighted mid-rank in its column. Ranks order the values and measure margins.
"""

from cartlite._growth.grow import grow
from cartlite._growth.settings import Settings

__all__ = ["Settings", "grow"]
