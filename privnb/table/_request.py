"""The arguments of an audit or a release, checked against column names before any row is read."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from privnb._checks import (
    check_column,
    check_count,
    check_option,
    check_positive,
    check_share,
)
from privnb.errors import InputError
from privnb.table._columns import Columns, Named, check_named
from privnb.table._kanon._guarantee import DIVERSITIES, Guarantee
from privnb.table._scales import DISTANCES

METHODS = ("mondrian", "lattice", "mdav")
LOSSES = ("gcp", "discernibility", "loss")


@dataclass(frozen=True)
class Request:
    named: Named
    guarantee: Guarantee
    method: str
    hierarchies: Mapping[Hashable, Any]
    suppress: float
    loss: str

    def labelled_here(self, columns: Columns) -> list[Hashable]:
        """The quasi-identifiers whose labels are not the user's own."""
        return [name for name in columns.qi if name not in self.hierarchies]


def _check_guarantee(
    k: Any, l: Any, t: Any, diversity: Any, c: Any, distance: Any, sensitive: Collection[Hashable]
) -> Guarantee:
    guarantee = Guarantee(
        check_count(k, "k"),
        None if l is None else check_count(l, "l"),
        check_option(diversity, "diversity", DIVERSITIES),
        None if c is None else check_positive(c, "c"),
        None if t is None else check_share(t, "t"),
        check_option(distance, "distance", DISTANCES),
    )
    if guarantee.reads_values and not sensitive:
        raise InputError("l and t protect a sensitive column. Name it with sensitive=.")
    if l is None and diversity != "distinct":
        raise InputError(f"diversity={diversity!r} says how l is measured. Give l as well: l=2.")
    if (c is None) == (diversity == "recursive"):
        raise InputError(
            "c and diversity='recursive' go together. Pass both, as in "
            "l=2, diversity='recursive', c=3, or neither."
        )
    return guarantee


def check_request(
    frame: Any,
    k: Any,
    qi: Any = None,
    *,
    sensitive: Any = None,
    keep: Any = None,
    person: Any = None,
    l: Any = None,
    t: Any = None,
    method: Any = "mondrian",
    hierarchies: Any = None,
    suppress: Any = 0.0,
    loss: Any = "gcp",
    diversity: Any = "distinct",
    c: Any = None,
    distance: Any = "auto",
) -> Request:
    """The arguments of ``anonymize``. ``frame`` needs only the names of its columns and index."""
    named = check_named(frame, qi, sensitive, person, keep)
    guarantee = _check_guarantee(k, l, t, diversity, c, distance, named.sensitive)
    method = check_option(method, "method", METHODS)
    if not isinstance(hierarchies, Mapping | None):
        raise InputError(
            "hierarchies must map each column to its hierarchy, as in hierarchies={'age': table}."
        )
    if hierarchies and method == "mdav":
        raise InputError(
            "method='mdav' releases means and has no use for hierarchies. Leave them out, or use "
            "method='mondrian' or 'lattice'."
        )
    return Request(
        named,
        guarantee,
        method,
        {check_column(frame, name, "hierarchies"): h for name, h in (hierarchies or {}).items()},
        check_share(suppress, "suppress"),
        check_option(loss, "loss", LOSSES),
    )
