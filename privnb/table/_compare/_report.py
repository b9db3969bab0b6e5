"""The report of a comparison: its figures, its verdict and their views."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._reporting._charts import EXPOSED, INK, NEUTRAL, PROTECTED, Chart, short_labels
from privnb._reporting._notices import count_of, inflect, list_names
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.table._compare._estimates import BLANK, Z

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DRAWN = 14
_MOST_LISTED = 6
_WIDEST = 12  # standard errors; a point beyond is drawn at the edge


def _furthest(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """The rows that changed, then the others, by how many standard errors they moved."""
    flagged = table["changed"] if "changed" in table else table["change"] != ""
    moved = ((table["released"] - table["raw"]).abs() / table["se"]).astype(float).fillna(0)
    return table.iloc[np.lexsort([-moved.round(6), ~flagged.astype(bool)])[:most]]


@dataclass(frozen=True, eq=False)
class AnalysisComparison(Report):
    """The same analysis on the raw table and on a release.

    It describes the raw table, without naming a rare value, and no guarantee covers it.

    Attributes
    ----------
    coefficients
        By term: ``raw``, ``released``, the raw ``se``, the ``overlap`` of the two 95% intervals
        from 0 to 1, ``released_se``, and the ``change`` in words. None without a formula.
    model, rows_fitted
        ``"linear"`` or ``"logistic"``, and the rows in the ``"raw"`` and the ``"released"`` fit.
    auc, accuracy
        Of classifiers of ``target`` that learnt from the ``"raw"`` and the ``"released"`` table.
        ``accuracy`` also has that of the best ``"guess"``.
    auc_fell
        Whether it fell by over 0.02 and beyond chance; None if only a holdout could tell.
    estimates
        By column and value, the mean or share: ``raw``, ``released``, ``se`` and ``changed``.
    correlations
        For each pair of columns, ``first`` and ``second``: ``raw``, ``released`` and ``changed``.
    labelled
        The columns that the release gives as ranges or sets, to which no model is fitted.
    lost
        The raw columns that the release lacks, identifiers aside.
    """

    coefficients: pd.DataFrame | None
    model: str | None
    rows_fitted: Mapping[str, int]
    target: Hashable | None
    auc: Mapping[str, float]
    accuracy: Mapping[str, float]
    auc_fell: bool | None
    estimates: pd.DataFrame
    correlations: pd.DataFrame
    labelled: tuple[Hashable, ...]
    lost: tuple[Hashable, ...]
    weights: Hashable | None
    household: Hashable | None
    person: Hashable | None
    notices: tuple[str, ...]

    @property
    def changed(self) -> bool | None:
        """Whether a conclusion changed, or None if that could not be told.

        The conclusions are those of the formula and the target or, with neither, of the estimates
        and correlations.
        """
        if self._changes():
            return True
        return None if self.auc_fell is None or self._blocked else False

    @property
    def _is_bare(self) -> bool:
        return self.coefficients is None and not self.auc

    @property
    def _blocked(self) -> bool:
        """Whether labels kept the analysis from being run on the release."""
        unfitted = self.rows_fitted.get("released") == 0 or np.isnan(self.auc.get("released", 0))
        return bool(self.labelled) and (self._is_bare or bool(unfitted))

    def _moved(self) -> dict[str, tuple[int, int]]:
        """How many of the descriptive figures moved, and of how many."""
        estimates = self.estimates[self.estimates.index.get_level_values("value") != BLANK]
        tables = {"means and shares": estimates, "correlations": self.correlations}
        return {name: (int(each["changed"].sum()), len(each)) for name, each in tables.items()}

    def _descriptive_changes(self) -> str:
        moved = [f"{n:,} of {of:,} {name}" for name, (n, of) in self._moved().items() if n]
        return f"{' and '.join(moved)} moved beyond the margin of error" if moved else ""

    def _changes(self) -> list[str]:
        if self._is_bare:
            return [] if self._blocked else [*filter(None, [self._descriptive_changes()])]
        changes = []
        if self.coefficients is not None and not (
            self.labelled and not self.rows_fitted["released"]
        ):
            worst = _furthest(self.coefficients, len(self.coefficients))
            worst = worst[worst["change"] != ""]
            if self.coefficients["released"].isna().all():
                changes.append("the regression cannot be fitted to the release")
            elif len(worst):
                more = len(worst) - 1
                change = worst["change"].iloc[0]
                others = (
                    f"{count_of(more, 'more coefficient')} {inflect(more, 'differs', 'differ')}"
                )
                changes.append(f"{worst.index[0]} {change}" + f", and {others}" * bool(more))
        if self.auc_fell and not np.isnan(self.auc["released"]):
            without = f", in a release without {list_names(self.lost, 3)}" if self.lost else ""
            changes.append("the AUC falls from {raw:.2f} to {released:.2f}".format(**self.auc))
            changes[-1] += without
        return changes

    def _headline(self) -> str:
        if changes := self._changes():
            return f"A conclusion changed: {'; '.join(changes)}."
        if self._blocked:
            verdict = (
                "Only rough estimates can be made" if self._is_bare else "No model can be fitted"
            )
            return (
                f"{verdict}: the release has sets or overlapping ranges in "
                f'{list_names(self.labelled, 3)}. Make it with `output="typed"`.'
            )
        if self.auc_fell is None:
            return (
                "A conclusion may have changed: the AUC is {raw:.2f} raw and roughly "
                "{released:.2f} released, but only a holdout can tell."
            ).format(**self.auc)
        if self._is_bare:
            gone = f", but the release lacks {list_names(self.lost, 3)}" if self.lost else ""
            return f"No conclusion changed among the means, shares and correlations{gone}."
        held = ["the regression"] * (self.model is not None) + ["the classifier"] * bool(self.auc)
        elsewhere = self._descriptive_changes()
        return (
            f"No conclusion changed in {' or '.join(held)}{f', but {elsewhere}' * bool(elsewhere)}."
        )

    def _facts(self) -> dict[str, str]:
        facts = {}
        if self.coefficients is not None:
            terms = self.coefficients
            rows = "{raw:,} raw and {released:,} released rows".format(**self.rows_fitted)
            facts[f"{self.model} regression".capitalize()] = rows
            if (overlap := self.coefficients["overlap"].dropna()).size:
                moved = (terms["released"] - terms["raw"]).abs().div(terms["se"]).max()
                facts["Overlap of 95% intervals"] = (
                    f"{overlap.mean():.0%} on average, {overlap.min():.0%} at least"
                )
                facts["Largest move of a coefficient"] = f"{moved:,.1f} standard errors"
        if self.auc:
            areas = (f"{area:.3f} {side}" for side, area in self.auc.items() if not np.isnan(area))
            facts[f"AUC for {self.target}"] = f"{', '.join(areas)} (0.5 by guessing)"
        for name, (moved, of) in self._moved().items():
            if of:
                facts[f"{name} that moved".capitalize()] = f"{moved:,} of {of:,}"
        if self.weights is not None:
            facts["Weighted by"] = str(self.weights)
        return facts

    def _tables(self) -> dict[str, pd.DataFrame]:
        tables = {}
        if self.coefficients is not None:
            table = self.coefficients.drop(columns="released_se").round({"overlap": 2})
            tables["Coefficients"] = table.reset_index()
        estimates = _furthest(self.estimates, _MOST_LISTED).drop(columns="changed")
        tables["The means and shares that moved most"] = estimates.reset_index()
        pairs = self.correlations.sort_values("changed", ascending=False, kind="stable")
        pairs = pairs[:_MOST_LISTED].drop(columns="changed").round(2)
        tables["The correlations that moved most"] = pairs
        headings = {"se": "Standard error", "first": "Column", "second": "With"}
        return {
            caption: table.rename(columns=lambda name: headings.get(name, name.capitalize()))
            for caption, table in tables.items()
            if len(table)
        }

    def _summary(self) -> Summary:
        advice, notices = [], list(self.notices)
        if self.labelled:
            notices.append(
                f"The release's estimates for {list_names(self.labelled)} are rough: a range is "
                "read as its middle, and a set is spread evenly over its members."
            )
            advice.append('For a release that can be analysed, use `anonymize(k, output="typed")`.')
            advice.append("If you merged categories or cut codes, do the same to the raw table.")
        elif self.changed:
            advice.append(
                "Change less in the columns that the analysis needs, or tell the recipient which "
                "results not to trust."
            )
        if self._is_bare:
            advice.append(
                'Try the recipient\'s own analysis: give `compare` a formula, such as "y ~ a + b".'
            )
        notices.append("This report describes the raw table. No guarantee covers it.")
        return Summary(
            "The release beside the raw table",
            self._headline(),
            exposed=self.changed,
            facts=self._facts(),
            tables=self._tables(),
            advice=advice,
            notices=notices,
        )

    def _aggregates(self) -> Mapping[str, Any]:
        names = "changed model rows_fitted target auc accuracy auc_fell labelled lost"
        names += " weights household person"
        return {
            **{name: getattr(self, name) for name in names.split()},
            "coefficients": None if self.coefficients is None else self.coefficients.reset_index(),
            "estimates": self.estimates.reset_index(),
            "correlations": self.correlations,
            "notices": self.notices,
        }

    def to_frame(self) -> pd.DataFrame:
        """The coefficients or, without a formula, the estimates."""
        return (self.estimates if self.coefficients is None else self.coefficients).copy()

    def _drawn(self) -> pd.DataFrame:
        table = self.to_frame()
        if self.coefficients is None:
            table = table.set_axis([f"{name}: {value}" for name, value in table.index])
        return _furthest(table[table["se"] > 0], _MOST_DRAWN)[::-1]

    def _draw(self, ax: "Axes") -> None:
        """Terms have their own units, so each is drawn in its raw standard errors."""
        table = self._drawn()
        places = np.arange(len(table))
        moved = ((table["released"] - table["raw"]) / table["se"]).to_numpy(float)
        reach = (
            Z * (table["released_se"] / table["se"]).to_numpy(float) if self.model else 0 * moved
        )
        flagged = (table["change"] != "" if self.model else table["changed"]).to_numpy(bool)
        edge = min(1.1 * np.nanmax([3, *(np.abs(moved) + reach)]), _WIDEST)
        ax.axvspan(-Z, Z, color=NEUTRAL, alpha=0.2, lw=0, label="raw 95% interval")
        ax.axvline(0, color=INK, lw=0.8)
        for rows, colour, marker, label in (
            (~flagged, PROTECTED, "o", "released"),
            (flagged, EXPOSED, "D", "released, changed"),
        ):
            if (rows := rows & ~np.isnan(moved)).any():
                at = np.clip(moved[rows], -edge, edge)
                widths = np.where(at == moved[rows], reach[rows], 0)
                ax.errorbar(at, places[rows], xerr=widths, fmt=marker, c=colour, ms=4, label=label)
        for place, far in enumerate(moved):
            if not abs(far) <= edge:
                text = "no estimate" if np.isnan(far) else f"{far:+,.0f}"
                at = 0.94 * np.clip(np.nan_to_num(far, nan=2.3), -edge, edge)
                ax.text(at, place, text, va="center", ha="right" if far > 0 else "left", size=8)
        ax.set_yticks(places, short_labels(table.index))
        ax.set(xlim=(-1.05 * edge, 1.05 * edge), ylim=(-0.7, len(table) - 0.3))
        ax.set(xlabel="Distance from the raw figure, in standard errors")
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, fontsize=8, columnspacing=1)

    def _charts(self) -> list[Chart]:
        drawn = self._drawn()
        if drawn["released"].isna().all():
            return []
        what = "coefficient" if self.model else "mean and share"
        return [Chart(self._draw, f"How far each {what} moved", (5.6, 1.1 + 0.2 * len(drawn)))]
