"""An audit in words: its headline, its figures and what to do next."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from privnb._reporting._notices import count_of, inflect, list_names, percent
from privnb._reporting._views import Summary
from privnb.table._audit._figures import AuditFigures
from privnb.table._core._guarantee import PEOPLE
from privnb.table._core._sampling_weights import is_named_as_weight

BLANK_IDS = "Rows with a blank id hide nobody, and each counts as a person among the exposed."
BLANK_HOUSEHOLDS = (
    "People with a blank household id are counted in no household, and their household risk is "
    "their own."
)
NORMALISED = (
    "The weights look normalised, so they do not say how large the population is, and the risks "
    "are the table's own. Give its size with `population=`."
)
RESCALED = "The weights were scaled to add up to `population=`."
MODELLED = (
    "Someone unique here may be unique in the population too, whatever their weight. So use "
    "`.individual_risk` to rank the rows, and `.record_risk` to judge how safe they are."
)
_CAUSES_SHOWN = 10


def name_columns(columns: Sequence[Hashable]) -> str:
    return list_names(columns) if len(columns) <= 4 else f"{len(columns)} columns"


def _of_everyone(report: AuditFigures, people: int) -> str:
    return f"{people:,} of {count_of(report.people, *PEOPLE)} ({percent(people / report.people)})"


def _headline(report: AuditFigures) -> str:
    known = name_columns(report.qi)
    members = report.people_in_unique_households or 0
    if members > report.uniques:
        alone = f"; {report.uniques:,} can be singled out individually" if report.uniques else ""
        return (
            f"{_of_everyone(report, members)} {inflect(members, 'lives', 'live')} in a household "
            f"that can be singled out by its make-up on {known}{alone}."
        )
    if report.uniques:
        return f"{_of_everyone(report, report.uniques)} can be singled out by {known}."
    if report.uniques_by_rows:
        return (
            f"No row is unique on {known}, but {_of_everyone(report, report.uniques_by_rows)} "
            f"{inflect(report.uniques_by_rows, 'has', 'have')} a set of rows that nobody else has, "
            f"and {list_names([report.person])} joins them."
        )
    if report.below_k:
        return (
            f"Nobody is unique on {known}, but {_of_everyone(report, report.below_k)} hide among "
            f"fewer than {report.threshold}."
        )
    if report.households_below_k:
        return (
            f"No household is unique on {known}, but {report.households_below_k:,} of "
            f"{report.households:,} hide among fewer than {report.threshold} of the same make-up."
        )
    if report.uniques_with_unlisted:
        return (
            f"Nobody is unique on {known}, but "
            f"{_of_everyone(report, report.uniques_with_unlisted)} "
            f"{inflect(report.uniques_with_unlisted, 'is', 'are')} to anyone who also knows "
            f"{name_columns(report.unlisted)}."
        )
    if report.identifiers:
        return (
            f"Nobody is unique on {known}, but {name_columns(report.identifiers)} may identify "
            "people directly."
        )
    return f"Everyone hides among at least {report.k:,} people who look the same on {known}."


def _population_facts(report: AuditFigures) -> dict[str, Any]:
    """An estimate may be far too low, so each comes after the bound that the sample gives."""
    facts: dict[str, Any] = {"People that the weights stand for": report.weighted_people}
    if report.population_risk is not None:
        low, high = map(percent, report.population_risk)
        facts["Average risk, in the population"] = (
            high if low == high else f"at worst {high}, at best about {low}"
        )
    if report.population_uniques is not None:
        most, estimate = (
            f"{n:,.0f}" for n in (report.most_population_uniques, report.population_uniques)
        )
        facts["Unique in the population"] = (
            most
            if most == estimate
            else f"at worst {most}; estimate {estimate} ({report.estimator})"
        )
    return facts


def _facts(report: AuditFigures) -> dict[str, Any]:
    facts = {
        "People in the smallest class (k)": report.k,
        "Classes of look-alike rows": report.classes,
        "People who are unique": report.uniques,
        "People unique by their set of rows": report.uniques_by_rows,
        f"People in a class under {report.threshold}": report.below_k,
        "Households": report.households,
        "Households unique by their make-up": report.unique_households,
        "People in those households": report.people_in_unique_households,
        f"Households among fewer than {report.threshold} alike": report.households_below_k,
        "Highest risk, if known to be in the table": percent(report.prosecutor_risk),
        "Average risk": percent(report.marketer_risk),
        **_population_facts(report),
        "Fewest sensitive values in a class (l)": report.l,
        "Furthest class from the whole (t)": report.t,
        "People whose class reveals their value": report.homogeneous,
        "Unique with the unlisted columns": report.uniques_with_unlisted
        if report.unlisted
        else None,
    }
    return {name: value for name, value in facts.items() if value is not None}


def _advice(report: AuditFigures) -> list[str]:
    advice = []
    if report.uniques and len(report.causes) > 1:
        worst, left = report.causes.index[0], report.causes["uniques_without"].iloc[0]
        if left < report.uniques:
            advice.append(
                f"{list_names([worst])} gives most away: without it, {left:,} would be unique."
            )
    # Left unlisted, a sampling weight is averaged. As a quasi-identifier it would become ranges.
    qi = [name for name in report.qi if not is_named_as_weight(name)] or report.qi
    arguments = [f"{min(max(report.threshold, 2), report.people)}", f"qi={qi!r}"]
    if report.sensitive:
        arguments.append(f"sensitive={report.sensitive!r}")
    if report.uniques_by_rows is not None:  # or the frame has no such column to name
        arguments.append(f"person={report.person!r}")
    if report.weights is not None:
        arguments.append(f"weights={report.weights!r}")
    if report.homogeneous and report._can_diversify:
        arguments.append("l=2")
    if report.below_k or report.uniques_by_rows or "l=2" in arguments:
        advice.append(f"Make a release: `df.priv.{report._releases_by}({', '.join(arguments)})`")
    if report.unique_households or report.households_below_k:
        advice.append(
            f"Add `household={report.household!r}` to a release only if the recipient needs "
            "households: their id shows their make-up, even if renumbered."
        )
    unlisted = [name for name in report.unlisted if name != report.weights]
    if report.uniques_with_unlisted > report.uniques and unlisted:
        advice.append(f"If others may know {list_names(unlisted)}, add that to `qi=`.")
    if not report.sensitive:
        advice.append("Name what must stay secret with `sensitive=`, to see if classes leak it.")
    return advice


def summarize_audit(report: AuditFigures) -> Summary:
    tables = {}
    if report.uniques and len(report.causes) > 1:
        headings = ["Column", "Values", "Unique on it alone", "Unique without it"]
        caption = "What each column gives away"
        if len(report.causes) > _CAUSES_SHOWN:
            caption = f"The {_CAUSES_SHOWN} columns that give most away; .causes has all"
        worst = report.causes.head(_CAUSES_SHOWN)
        tables[caption] = worst.reset_index().set_axis(headings, axis=1)
        tables["The smallest combinations that single people out"] = pd.DataFrame(
            {
                "Columns": [" + ".join(map(str, c)) for c in report.combinations["columns"]],
                "Unique": report.combinations["uniques"],
            }
        )
    found = report.uniques or report.below_k or report.homogeneous or report.uniques_by_rows
    found = found or report.unique_households or report.households_below_k
    doubtful = report.uniques_with_unlisted or report.identifiers
    exposed = True if found else None if doubtful else False
    return Summary(
        "Audit", _headline(report), exposed, _facts(report), tables, _advice(report), report.notices
    )
