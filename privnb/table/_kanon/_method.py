"""What a method is given, and what it must say of itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from privnb.table._core._diversity import Overall
from privnb.table._core._guarantee import Guarantee
from privnb.table._core._keys import KeyCounts
from privnb.table._hierarchy._automatic import build_tree
from privnb.table._hierarchy._rare_values._holders import ValueHolders
from privnb.table._hierarchy._tree import Tree
from privnb.table._kanon._recoding import Recoding


@dataclass(frozen=True, eq=False)
class RecodingProblem:
    """Keys to put into classes. ``given_trees`` and ``holders`` are by quasi-identifier."""

    keys: KeyCounts
    guarantee: Guarantee
    overall: Sequence[Overall]
    given_trees: Sequence[Tree | None]
    holders: Sequence[ValueHolders]
    loss: str
    most_suppressed: int

    def trees(self) -> list[Tree]:
        """Each column's hierarchy: the user's, or else one that is built."""
        pairs = zip(self.given_trees, self.holders, strict=True)
        return [tree or build_tree(holders) for tree, holders in pairs]


class LocalSteps(NamedTuple):
    """The two halves of a method that labels each class by itself, as ``household=`` needs them.

    ``divide`` takes each key's part, and gives each key's class within its part. ``label`` takes
    each key's class, numbered from 0.
    """

    divide: Callable[[RecodingProblem, np.ndarray], np.ndarray]
    label: Callable[[RecodingProblem, np.ndarray], Recoding]


@dataclass(frozen=True)
class Method:
    """A value of ``method=``. Whatever ``recode`` returns is checked before it is released."""

    name: str
    recode: Callable[[RecodingProblem], Recoding]
    description: str  # completes "The table was made 5-anonymous by ..."
    suppresses: bool = False  # if it may not leave out rows, the whole table meets the guarantee
    no_hierarchies: str | None = None  # why it has no use for them
    no_dask: str | None = None  # why Dask cannot serve it
    in_blocks: bool = False  # whether a large Dask frame may be recoded block by block
    local: LocalSteps | None = None  # None if it recodes whole columns
    # If equal rows may be released differently: makes finer keys, which must not be merged again.
    split_keys: Callable[..., tuple[KeyCounts, np.ndarray]] | None = None
