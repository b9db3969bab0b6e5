"""The report of an audit: its figures, with their views."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.table._audit._charts import draw_class_sizes
from privnb.table._audit._figures import AuditFigures
from privnb.table._audit._wording import summarize_audit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_AGGREGATES = (
    "rows people k classes uniques threshold below_k prosecutor_risk journalist_risk marketer_risk "
    "l entropy_l t homogeneous population population_uniques estimator uniques_with_unlisted "
    "uniques_by_rows qi sensitive person identifiers unlisted notices combinations weights "
    "weighted_people population_risk household households unique_households "
    "people_in_unique_households households_below_k most_population_uniques"
)


@dataclass(frozen=True, eq=False)
class Audit(AuditFigures, Report):
    """Who can be singled out in a table, and by which columns.

    Attributes
    ----------
    k, classes
        The people in the smallest equivalence class, and the number of classes.
    uniques, below_k
        How many people have a row in a class of one, and in one of fewer than ``threshold``.
    prosecutor_risk
        The highest chance of finding someone who is known to be in the table: ``1 / k``.
    marketer_risk
        The share of rows that an attacker who tries them all would match rightly, at most.
    weighted_people, population_risk
        Given ``weights``: how many people they stand for, and a range for the marketer risk among
        those, from the mean of ``individual_risk`` to the table's own.
    households, unique_households, people_in_unique_households, households_below_k
        Given ``household``: how many there are; how many have a make-up (their members'
        quasi-identifiers, taken together) that no other has; the people in those; and how many
        have one that fewer than ``threshold`` have.
    l, entropy_l, t, homogeneous
        The fewest different sensitive values in a class; how many equally common ones the least
        varied class is worth; a class's greatest distance from the whole input; and how many people
        are in a class with a single value. None without ``sensitive``.
    uniques_by_rows
        How many people have a set of rows that nobody else has. None if nothing joins their rows.
    class_sizes
        By the number of people in a class: how many such ``classes``, and their ``rows``.
    population_uniques, estimator, most_population_uniques
        Given ``population``, roughly how many are unique in it, by Pitman's or Zayatz's estimate;
        and the most that a random sample with so few uniques allows, with 97.5% confidence.
    person
        The column or index level by which people were counted; None if each row is one.
    unlisted
        The columns that are neither quasi-identifiers, sensitive nor identifiers.
    """

    def _aggregates(self) -> Mapping[str, Any]:
        return {
            **{name: getattr(self, name) for name in _AGGREGATES.split()},
            "causes": self.causes.reset_index(),
            "class_sizes": self.class_sizes.reset_index(),
        }

    def _summary(self) -> Summary:
        return summarize_audit(self)

    def _draw(self, ax: "Axes") -> None:
        draw_class_sizes(ax, self.class_sizes, self.threshold)
