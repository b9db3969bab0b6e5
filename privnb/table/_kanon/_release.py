"""The report of a release: the rows, the guarantee, and what it cost."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from privnb._io._saving import write_table
from privnb._reporting._charts import PROTECTED, Chart, short_labels
from privnb._reporting._notices import counted, inflect, listed, percent
from privnb._reporting._release import CheckedRelease
from privnb._reporting._views import Summary
from privnb.table._audit._crowds import draw_both_crowds
from privnb.table._audit._report import Audit
from privnb.table._audit._wording import named
from privnb.table._columns import Columns
from privnb.table._kanon._costs import Costs
from privnb.table._kanon._guarantee import PEOPLE
from privnb.table._request import Request

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LOSS_NAMES = {
    "gcp": "global certainty penalty",
    "loss": "mean share of each hierarchy that a label covers",
    "discernibility": "discernibility",
}
_METHODS = {
    "mondrian": "local recoding with a greedy variant of Mondrian (LeFevre et al. 2006)",
    "lattice": "full-domain generalisation",
    "mdav": "microaggregation with MDAV (Domingo-Ferrer and Torra 2005)",
}
_MOST_BARS = 10
_NOT_COVERED = (
    "The release does not hide who is in the table, and is not k-anonymous together with another "
    "release of the same people."
)


@dataclass(frozen=True, eq=False)
class Release(CheckedRelease[Audit]):
    """A table that passed its check, and what that cost.

    Share ``data``, or what ``save("release.csv")`` writes. The rest of this report describes the
    input, and is not covered by the guarantee.

    Attributes
    ----------
    data
        The released rows, shuffled.
    loss
        The information lost, in the ``measure`` that was asked for.
    levels, optimal
        For the lattice, each column's level and whether no other levels lose less; else None.
    variance_lost
        For MDAV, the percentage of the standardised columns' variance that is gone; else None.
    suppressed
        The input's index labels of the rows that were left out.
    before, after
        Audits of the input and of the release. ``after.t`` is measured from the input.
    dropped
        The columns that were left out: identifiers, and unlisted ones that others may know.
    """

    data: pd.DataFrame
    guarantee: str
    loss: float
    measure: str
    levels: dict[Hashable, int] | None
    optimal: bool | None
    variance_lost: float | None
    suppressed: pd.Index
    dropped: list[Hashable]
    _request: Request = field(repr=False)
    _costs: Costs = field(repr=False)
    _columns: Columns = field(repr=False)

    @property
    def person(self) -> Hashable | None:
        """The column or index level by which people were counted; None if each row is one."""
        return self.before.person

    @property
    def loss_by_column(self) -> pd.Series:
        """From 0, intact, to 1, gone. It is GCP's share where the measure is discernibility."""
        return self._costs.by_column

    @cached_property
    def distributions(self) -> dict[Hashable, pd.DataFrame]:
        """For each quasi-identifier and sensitive column, its shares ``before`` and ``after``.

        ``after`` spreads the rows of a label evenly over the input's values under it, as a reader
        of the release would have to. Numbers and dates are in bands.
        """
        return self._costs.distributions()

    @cached_property
    def lost_rows(self) -> pd.DataFrame:
        """The groups that suppression hit, hardest first.

        Each has its ``column``, its value or band (``group``), its ``rows`` in the input, how many
        were ``lost``, and that ``share``. Suppression falls on minorities: read this before you
        draw conclusions about them.
        """
        return self._costs.lost_rows(self.k)

    @property
    def methods(self) -> str:
        """A paragraph for a paper's methods section."""
        from privnb import __version__

        before, guarantee = self.before, self._request.guarantee
        how = ("optimal " if self.optimal else "") + _METHODS[self.method]
        people = f"{inflect(self.k, 'person', 'different people')} (by {before.person!r})"
        unit = inflect(self.k, "row", "rows") if before.person is None else people
        sentences = [
            f"The table of {counted(before.rows, 'row')} was made {self.guarantee} with privnb "
            f"{__version__}, by {how}.",
            f"Each combination of the released {listed(before.qi, 100)} is shared by at least "
            f"{self.k} {unit} (Sweeney 2002).",
        ]
        if guarantee.reads_values:
            papers = ["Machanavajjhala et al. 2007"] * (guarantee.l is not None)
            papers += ["Li et al. 2007"] * (guarantee.t is not None)
            sentences.append(
                f"The limits on sensitive values apply to {listed(before.sensitive, 100)} "
                f"({'; '.join(papers)})."
            )
        if identifiers := [name for name in self.dropped if name not in self._columns.withheld]:
            sentences.append(f"Identifiers ({listed(identifiers, 100)}) were removed.")
        if self._columns.withheld:
            sentences.append(
                f"{listed(self._columns.withheld, 100)}, which others may know, "
                f"{inflect(len(self._columns.withheld), 'was', 'were')} left out."
            )
        if unchanged := [*before.sensitive, *before.unlisted]:
            sentences.append(f"Values of {listed(unchanged, 100)} were not altered.")
        left_out = before.rows - self.after.rows
        sentences.append(
            f"Suppression removed {counted(left_out, 'row')} ({percent(left_out / before.rows)}), "
            "and the rest were shuffled."
            if left_out
            else "No row was suppressed, and the rows were shuffled."
        )
        figure = f"{self.loss:,}" if self.measure == "discernibility" else f"{self.loss:.4f}"
        sentences.append(f"Information loss ({_LOSS_NAMES[self.measure]}) was {figure}.")
        sentences.append(
            "The risk that remains of re-identification by the generalised columns is at most "
            f"{percent(self.after.prosecutor_risk)}."
        )
        return " ".join([*sentences, *self._remaining_risks(), _NOT_COVERED])

    def _published(self) -> pd.DataFrame:
        return self.data

    def _save_data(self, path: Path) -> None:
        write_table(self.data, path)

    def _by_column(self) -> pd.DataFrame:
        shifts = [
            float(
                (self.distributions[name]["before"] - self.distributions[name]["after"]).abs().sum()
            )
            / 2
            for name in self.before.qi
        ]
        table = self.loss_by_column.reset_index().assign(shift=shifts)
        return table if self.levels is None else table.assign(level=list(self.levels.values()))

    def _hardest_hit(self) -> pd.DataFrame:
        """Without the groups' names, which are values of the data."""
        large = self.lost_rows[self.lost_rows["rows"] >= self.k]
        return large.drop_duplicates("column").drop(columns="group").head(5)

    def _aggregates(self) -> Mapping[str, Any]:
        names = "guarantee loss measure levels optimal variance_lost person dropped methods"
        return {
            **super()._aggregates(),
            **{name: getattr(self, name) for name in names.split()},
            "rows": self.after.rows,
            "suppressed": self.before.rows - self.after.rows,
            "by_column": self._by_column(),
            "hardest_hit": self._hardest_hit(),
        }

    def _summary(self) -> Summary:
        before, after = self.before, self.after
        facts = {
            "Guarantee, checked": self.guarantee,
            "Method": self.method + (", optimal" if self.optimal else ""),
            "Rows released": f"{after.rows:,} of {before.rows:,}",
            f"Loss ({self.measure})": self.loss,
            "People who are unique": f"{before.uniques:,} before, {after.uniques:,} after",
            "Average risk": f"{percent(before.marketer_risk)} before, "
            f"{percent(after.marketer_risk)} after",
        }
        if self.variance_lost is not None:
            facts["Variance lost"] = percent(self.variance_lost / 100)
        by_column = self._by_column().round(3)
        tables = {
            "What each column lost, from 0 to 1": by_column.rename(
                columns={"shift": "shift in distribution"}
            ).rename(columns=str.capitalize)
        }
        advice = [
            'Save the rows with `.save("release.csv")`; `.methods` describes them for a paper.'
        ]
        if len(hit := self._hardest_hit()):
            tables["The group that lost most rows, by column"] = hit.assign(
                share=hit["share"].map(percent)
            ).rename(columns=str.capitalize)
            advice.append("Suppression falls unevenly: `.lost_rows` names the groups.")
        if after.uniques_with_unlisted > after.uniques:
            them = inflect(len(after.unlisted), "it", "them")
            advice.append(f"If others may know {listed(after.unlisted)}, add {them} to `qi=`.")
        if after.homogeneous:
            advice.append("`l=2` keeps a class from revealing a sensitive value.")
        risks = self._remaining_risks()
        exposed = True if after.k == 1 else None if risks else False
        notices = [*risks, *self.notices]
        return Summary("Release", self._headline(), exposed, facts, tables, advice, notices)

    def _headline(self) -> str:
        after, known = self.after, named(self.after.qi)
        if after.k == 1:
            stand = inflect(after.uniques, "stands", "stand")
            return f"k=1 hides nobody: {after.uniques:,} of {after.people:,} still {stand} alone."
        crowds = f"Each class has at least {after.k:,} people on {known}, but"
        if after.uniques_with_unlisted:
            return (
                f"{crowds} {after.uniques_with_unlisted:,} of {after.people:,} can still be "
                f"singled out with {named(after.unlisted)}."
            )
        if self._columns.telling:
            return f"{crowds} {named([*self._columns.telling])} may identify people directly."
        if after.uniques_by_rows:
            return f"{crowds} {after.uniques_by_rows:,} can be singled out by their number of rows."
        if after.homogeneous:
            return f"{crowds} a sensitive value is revealed for {after.homogeneous:,}."
        return (
            f"Everyone now hides among at least {after.k:,} people on {known}; "
            f"{self.before.uniques:,} stood alone before."
        )

    def _remaining_risks(self) -> list[str]:
        after, risks = self.after, []
        if after.uniques_with_unlisted > after.uniques:
            risks.append(
                f"{counted(after.uniques_with_unlisted, 'person is', 'people are')} still unique "
                f"to anyone who also knows {listed(after.unlisted, 100)}."
            )
        if self._columns.telling:
            risks.append(f"Values of {listed(self._columns.telling, 100)} may identify people.")
        if after.uniques_by_rows:
            risks.append(
                f"{counted(after.uniques_by_rows, 'person is', 'people are')} unique by their "
                f"number of rows, which {listed([after.person])} shows."
            )
        if after.homogeneous:
            risks.append(
                f"For {counted(after.homogeneous, *PEOPLE)}, everyone in their class has the same "
                "sensitive value, so it is revealed."
            )
        return risks

    def _draw(self, ax: "Axes") -> None:
        worst = self.loss_by_column.sort_values().tail(_MOST_BARS)
        bars = ax.barh(range(len(worst)), worst.to_numpy(), color=PROTECTED)
        ax.bar_label(bars, [percent(share) for share in worst], padding=2, fontsize=8)
        ax.set_yticks(range(len(worst)), short_labels(worst.index))
        ax.set(xlim=(0, 1.12), xticks=[], title="Detail lost, by column")
        ax.spines["bottom"].set_visible(False)

    def _draw_crowds(self, ax: "Axes") -> None:
        draw_both_crowds(ax, self.before.class_sizes, self.after.class_sizes, self.k)

    def _charts(self) -> Sequence[Chart]:
        return [
            Chart(self._draw_crowds, alt="Rows by the size of their class, before and after"),
            Chart(self._draw, alt="The share of detail that each column lost", size=(4.2, 2.6)),
        ]
