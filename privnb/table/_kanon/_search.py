"""From a table of cells and a request to a recoding, by the method asked for. Reads no rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
import pandas as pd

from privnb._data._codes import Domain, group
from privnb._data._roles import DATE_TEXT
from privnb._reporting._notices import listed
from privnb.errors import InputError
from privnb.table._audit._report import Rows, measure
from privnb.table._cells import Cells
from privnb.table._columns import Columns
from privnb.table._diversity import Overall, overall_of
from privnb.table._hierarchy._automatic import built_tree
from privnb.table._hierarchy._given import fitted_tree
from privnb.table._hierarchy._rare_values._holders import Holders
from privnb.table._hierarchy._tree import Tree
from privnb.table._kanon._costs import Costs
from privnb.table._kanon._guarantee import Guarantee
from privnb.table._kanon._methods._lattice import lattice
from privnb.table._kanon._methods._mdav import mdav
from privnb.table._kanon._methods._mondrian import mondrian
from privnb.table._kanon._methods._peeling import peel
from privnb.table._kanon._recoding import Recoding, free_scheme, label_classes
from privnb.table._kanon._release import Release
from privnb.table._request import Request

UNPROVEN = (
    "The lattice was too large to search in full. The release is valid, but other levels may lose "
    "less. Use fewer columns or levels, or `method='mondrian'`, which is faster and usually better."
)


def _most_suppressed(request: Request, rows: int) -> int:
    """In decimal, as 0.29 * 100 is below 29 in floats. At least one row must be released."""
    return min(math.floor(Fraction(repr(request.suppress)) * rows), rows - 1)


def _given_trees(cells: Cells, request: Request) -> list[Tree | None]:
    names = [domain.name for _, domain in cells.qi]
    if stray := [name for name in request.hierarchies if name not in names]:
        raise InputError(
            f"hierarchies has {listed(stray)}, but only quasi-identifiers are generalised. Add "
            "such a column to qi=, or leave its hierarchy out."
        )
    return [
        fitted_tree(domain, request.hierarchies[domain.name])
        if domain.name in request.hierarchies
        else None
        for _, domain in cells.qi
    ]


def _completed(trees: Sequence[Tree | None], holders: Sequence[Holders]) -> list[Tree]:
    return [tree or built_tree(each) for tree, each in zip(trees, holders, strict=True)]


def _local_recoding(
    cells: Cells,
    guarantee: Guarantee,
    overall: Sequence[Overall],
    trees: Sequence[Tree | None],
    holders: Sequence[Holders],
    loss: str,
) -> Recoding:
    """Mondrian; where peeling classes off first tends to lose less, the better of the two."""
    starts: list[np.ndarray | None] = [None]
    if any(trees) or loss == "discernibility":
        starts.append(peel(cells, guarantee, overall, _completed(trees, holders), loss))
    schemes = [tree or free_scheme(each) for tree, each in zip(trees, holders, strict=True)]

    def recode(parts: np.ndarray | None) -> Recoding:
        classes, count = mondrian(cells, guarantee, overall, schemes, loss, parts)
        while True:
            recoding = label_classes(cells, classes, count, schemes, loss)
            if cells.person is None or not cells.sensitive:
                return recoding
            # Classes with the same labels are one, which may fail by person though each passed.
            classes, count = recoding.as_read()
            failing = guarantee.judge(cells, classes, count, overall)[1]
            if count == 1 or not failing.any():
                return recoding
            failing[1] |= failing[0]
            classes, count = group([np.cumsum(~failing | (np.arange(count) == 0))[classes]])

    recodings = map(recode, starts)
    if len(starts) == 1:
        return next(recodings)
    return min(recodings, key=lambda recoding: Costs(cells, recoding, loss).loss)


def _search(
    cells: Cells, request: Request, overall: Sequence[Overall], holders: Sequence[Holders]
) -> Recoding:
    guarantee = request.guarantee
    trees = _given_trees(cells, request)
    guarantee.refuse_too_few(cells)
    ceiling = _most_suppressed(request, int(cells.rows.sum()))
    if request.method != "lattice" or not ceiling:
        guarantee.refuse_skewed(cells)
    needed, into = cells, None
    if cells.sensitive and not guarantee.reads_values:
        (needed, into), overall = replace(cells, sensitive=()).merged(), ()

    if request.method == "mondrian":
        recoding = _local_recoding(needed, guarantee, overall, trees, holders, request.loss)
    elif request.method == "lattice":
        complete = _completed(trees, holders)
        recoding = lattice(needed, guarantee, overall, complete, request.loss, ceiling)
    else:
        recoding = mdav(needed, guarantee, overall, request.loss)

    if into is not None:
        recoding = replace(recoding, class_of_cell=recoding.class_of_cell[into])
    return recoding


def _is_dates_as_text(domain: Domain) -> bool:
    some = [] if domain.is_ranged else domain.values[:20].tolist()
    return len(some) > 2 and all(isinstance(v, str) and DATE_TEXT.fullmatch(v) for v in some)


@dataclass(frozen=True, eq=False)
class Plan:
    """A release in all but its rows. ``overall`` is each sensitive column's distribution."""

    cells: Cells
    columns: Columns
    request: Request
    overall: Sequence[Overall]
    recoding: Recoding

    @cached_property
    def costs(self) -> Costs:
        return Costs(self.cells, self.recoding, self.request.loss)

    @property
    def notices(self) -> list[str]:
        notices = [*self.columns.notices, *self.columns.left_out_notices]
        free = (
            domain for _, domain in self.cells.qi if domain.name not in self.request.hierarchies
        )
        if texts := [domain.name for domain in free if _is_dates_as_text(domain)]:
            notices.append(
                f"Dates in {listed(texts)} are text, so they were generalised as categories. For "
                "ranges, convert them with `pd.to_datetime`, or load them with `privnb.read`."
            )
        return notices + [UNPROVEN] * (self.recoding.optimal is False)

    def report(
        self, data: pd.DataFrame, suppressed: pd.Index, before: Rows, after: Rows
    ) -> Release:
        """``data`` must have passed its check. ``after`` goes with ``costs.released``."""
        columns, recoding, guarantee = self.columns, self.recoding, self.request.guarantee
        levels = recoding.levels
        cleaned = replace(columns, identifiers=[])
        released = self.costs.released[0]
        return Release(
            data=data,
            k=guarantee.k,
            method=self.request.method,
            guarantee=str(guarantee),
            loss=self.costs.loss,
            measure=self.request.loss,
            levels=None if levels is None else dict(zip(columns.qi, levels, strict=True)),
            optimal=recoding.optimal,
            variance_lost=recoding.variance_lost,
            suppressed=suppressed,
            before=measure(self.cells, columns, self.overall, before, guarantee.k),
            after=replace(
                measure(released, cleaned, self.overall, after, guarantee.k),
                _keyed=columns.joins_rows,
            ),
            dropped=[name for name in self.request.named.every if name not in columns.released],
            notices=tuple(self.notices),
            _request=self.request,
            _costs=self.costs,
            _columns=columns,
        )


def plan(
    cells: Cells,
    columns: Columns,
    request: Request,
    overall: Sequence[Overall] | None = None,
    holders: Sequence[Holders] | None = None,
) -> Plan:
    """Decide which cells form each class and how it is labelled, or raise ``Infeasible``.

    Give ``overall`` and ``holders`` if the cells are only a part of the input.
    """
    overall = overall or overall_of(cells, request.guarantee.distance)
    holders = holders or [Holders(cells, column, request.guarantee.k) for column in cells.qi]
    recoding = _search(cells, request, overall, holders)
    if cells.person is not None:
        kept = recoding.class_of_cell >= 0
        columns.refuse_fingerprints(cells.person[kept], recoding.class_of_cell[kept])
    return Plan(cells, columns, request, overall, recoding)
