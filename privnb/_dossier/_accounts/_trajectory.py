"""The accounts of released location traces, and of audits and attacks on traces."""

import math

import pandas as pd

from privnb import trajectory
from privnb._dossier._account import ColumnFate, Fate, Finding, Handover, Writers
from privnb._dossier._accounts._masking import UNCHECKED
from privnb._dossier._accounts._table import EARLIER, MEMBERSHIP, SECOND_RELEASE
from privnb._dossier._words import notes_from, people, tally
from privnb._reporting._made import origin_of
from privnb._reporting._notices import count_of, percent
from privnb._reporting._provenance import fingerprint

_UNCHANGED: tuple[Fate, str] = ("unchanged", "Released unchanged.")
_BOXED = "Replaced by a range that holds a record of each member of the person's group."
# By method: what becomes of the times, and of the places.
_TREATMENTS = {
    "traces.kanon": (_BOXED, _BOXED),
    "traces.coarsen": ("Rounded down.", "Moved to the centre of a square of {metres:,.0f} m."),
    "traces.perturb": ("", "Moved at random, by {km:.3g} km on average."),
    "traces.rotate_ids": ("", ""),
}


def _traces(table: pd.DataFrame) -> Handover:
    origin = origin_of(table)
    figures, (user, time, *place) = origin.figures, origin.altered
    times, places = (text.format(**figures) for text in _TREATMENTS[origin.method])
    ids = "Replaced by meaningless codes"
    ids += ", a new one for each period." if origin.method == "traces.rotate_ids" else "."
    treatments = {user: "" if figures["keep_ids"] else ids, time: times} | dict.fromkeys(
        place, places
    )
    columns = [
        ColumnFate(str(name), *(("altered", text) if text else _UNCHANGED))
        for name, text in treatments.items()
    ]
    columns += [
        ColumnFate(str(n), "removed", "Removed.") for n in origin.columns if n not in treatments
    ]
    risks = ["The original ids are kept, so it says whose each trace is."] * figures["keep_ids"]
    check, costs, limits = "It was not checked that anybody is hidden.", [], [MEMBERSHIP]
    if figures.get("k", 1) > 1:
        check = f"Apart from its id, each trace is the same for at least {people(figures['k'])}."
        costs = [
            f"{figures['released']:,} of {people(figures['people'])} and "
            f"{percent(figures['kept'])} of the records are kept."
        ]
        limits.append("Whoever finds a person's group learns roughly where they went.")
    else:
        risks.append(UNCHECKED)
    return Handover(
        "Location traces",
        f"{count_of(origin.rows or 0, 'record')} of where {people(figures['people'])} were, and "
        f"when.{EARLIER * bool(origin.earlier)}",
        f"{tally(columns)} {count_of(len(table), 'row is', 'rows are')} released.",
        checks=[check],
        risks=risks,
        costs=costs,
        limits=[*limits, SECOND_RELEASE],
        columns=columns,
        parts={fingerprint(table): ""},
        sources=[origin.source()],
    )


def _audit(audit: trajectory.Audit) -> Finding:
    unique, everyone = int((audit.anonymity_set == 1).sum()), people(len(audit.anonymity_set))
    text = (
        f"{unique:,} of {everyone} can be singled out by {audit.points} of their times and places, "
        f"known to within {audit.grid}. {percent(audit.top_places_unique_share).capitalize()} are "
        "unique by their two most visited places, often home and work."
    )
    alarming = unique > 0 or audit.top_places_unique_share > 0
    data = f"Location traces of {everyone}."
    return Finding(
        "audit", "Audit of traces", text, alarming, data, notes=notes_from(audit.notices)
    )


def _distortion(utility: trajectory.Utility) -> str:
    text = f"{percent(utility.visits_distance).capitalize()} of the visits moved to another area."
    if not math.isnan(utility.median_error_km):
        text += (
            f" A typical record is now {'a range of' if utility.boxes else 'off by'} "
            f"{utility.median_error_km:,.1f} km and {utility.median_error_hours:,.1f} hours, and "
            f"{percent(utility.records_kept)} of the records are kept."
        )
    return text


def _utility(utility: trajectory.Utility) -> Finding:
    notes = notes_from(utility.notices)
    return Finding("cost", "Beside the original traces", _distortion(utility), notes=notes)


def _evaluation(evaluation: trajectory.Evaluation) -> Finding:
    summary = evaluation._summary()
    text = (
        f"{summary.headline.partition(':')[0]}: the strongest attack tried finds "
        f"{percent(evaluation.found_before)} of the known people before, and "
        f"{percent(evaluation.found_after)} after."
    )
    cost, notes = _distortion(evaluation.utility), notes_from(evaluation.notices, "A better attack")
    return Finding("attack", "Linking traces", text, summary.exposed, cost=cost, notes=notes)


def _comparison(comparison: trajectory.Comparison) -> Finding:
    found = comparison.found.max()
    text = (
        f"The strongest of {count_of(len(comparison.found), 'attack')} picks the right trace for "
        f"{percent(found)} of the known people."
    )
    return Finding(
        "attack", "Linking traces", text, found > 0, notes=notes_from(comparison.notices)
    )


def _links(links: trajectory.Links) -> Finding:
    figures = links.to_dict()
    led = figures["one_best_candidate"]
    text = (
        f"An attacker picks one trace for {led:,} of {people(figures['known_users'])}. How often "
        "that is the right one was not measured."
    )
    return Finding("attack", "Linking traces", text, led > 0, notes=notes_from(links.notices))


WRITERS: Writers = {
    **dict.fromkeys(_TREATMENTS, _traces),
    trajectory.Audit: _audit,
    trajectory.Utility: _utility,
    trajectory.Evaluation: _evaluation,
    trajectory.Comparison: _comparison,
    trajectory.Links: _links,
}
