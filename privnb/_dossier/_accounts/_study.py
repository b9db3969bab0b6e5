"""The accounts of a study's audit and release."""

from collections.abc import Iterator

from privnb._data._column_names import reads_as_direct_identifier
from privnb._dossier._account import ColumnFate, Fate, Finding, Handover, Writers
from privnb._dossier._accounts._table import MEMBERSHIP, SCANNED, refuse_edited
from privnb._dossier._words import named, notes_from, people, tally
from privnb._reporting._notices import count_of
from privnb._reporting._provenance import fingerprint, subjects_of
from privnb.study import StudyAudit, StudyRelease

_FATES: dict[str, tuple[Fate, str]] = {
    "token": ("altered", "Replaced by meaningless codes, which still join."),
    "trait": ("altered", "A trait: made less exact where needed, so that a group shares it."),
    "date": ("altered", "Moved by up to a year, alike for all of a person's dates."),
    "code": ("unchanged", "Released unchanged, but rare values are hidden."),
    "measure": ("unchanged", "Released unchanged, but blank where it would mark a few people."),
    "redacted": ("altered", "Free text, with names and the like taken out where they were found."),
    "detail": ("unchanged", "Released unchanged, but hidden in rows that few people lead to."),
    "empty": ("unchanged", "Blank, as in the original."),
    "dropped": ("removed", "Removed."),
}
_UNCHANGED_TRAIT: tuple[Fate, str] = ("unchanged", "A trait, which needed no change to pass.")
_HISTORIES = (
    "A person's history is not anonymous. More events, a rare one, an amount or the time between "
    "two can single out more people. The recipient should agree not to try."
)
_LIMITS = ("An event at a birth", "Whoever", "With this release")


def _by_events(audit: StudyAudit) -> str:
    return (
        f"Someone who also knows {audit.knows:,} of a person's events can single out "
        f"{audit._roughly(audit.by_events)} of {people(audit.people)}"
    )


def _audit(audit: StudyAudit) -> Finding:
    text = (
        f"{audit.by_traits:,} of {people(audit.people)} can be singled out by their traits "
        f"({named(audit.traits) or 'none were found'})."
    )
    if audit.events and audit.knows:
        text += f" {_by_events(audit)}"
        dated = audit.by_dated_events > audit.by_events
        text += f", or {audit._roughly(audit.by_dated_events)} with the dates." if dated else "."
    if direct := [*audit.identifiers, *audit.texts]:
        text += f" {named(direct)} may identify people directly."
    return Finding(
        "audit",
        "Audit of linked tables",
        text,
        bool(audit.by_traits or audit.by_dated_events or direct),
        f"Linked tables about {people(audit.people)}.",
        notes=[_HISTORIES, *notes_from(audit.notices)],
    )


def _risks(release: StudyRelease) -> Iterator[str]:
    after, columns = release.after, release.columns
    if after.by_traits:
        yield f"{after.by_traits:,} of {people(after.people)} can be singled out by their traits."
    if after.by_events > after.by_traits:
        yield f"{_by_events(after)}."
    unchanged = columns["column"][columns["treatment"].isin(["code", "measure"])]
    if direct := [*filter(reads_as_direct_identifier, unchanged)]:
        yield f"Going by their names, {named(direct)} may identify people directly."
    if texts := [*columns["column"][columns["treatment"] == "redacted"]]:
        yield f"The free text in {named(texts)} may still name people, unless someone has read it."


def _costs(release: StudyRelease) -> Iterator[str]:
    if (left_out := release.before.people - release.people) > 0:
        yield f"{left_out:,} of {people(release.before.people)} are left out."
    if hidden := int(release.columns["hidden"].sum()):
        yield f"{count_of(hidden, 'cell')} had to be hidden."
    if (release.columns["treatment"] == "date").any():
        yield "The time between a person's events is kept. Seasons and calendar dates are not."


def _release(release: StudyRelease) -> Handover:
    before, after, tables = release.before, release.after, release.tables
    refuse_edited(release._was_edited())
    columns = []
    for table, column, kind, hidden in release.columns.itertuples(index=False):
        fate = _UNCHANGED_TRAIT if (table, column) in release._unchanged_traits else _FATES[kind]
        detail = f"{count_of(hidden, 'cell')} hidden" * (hidden > 0)
        columns.append(ColumnFate(column, *fate, table, detail))
    checks = [f"The tables still join on their tokens, and their cells were {SCANNED}."]
    if release.k > 1 and after.traits:
        checks.insert(
            0,
            f"Whoever knows a person's traits ({named(after.traits, 6)}) finds a group of at least "
            f"{people(release.k)}. In the original, {before.by_traits:,} were unique.",
        )
    rows = count_of(sum(map(len, tables.values())), "row")
    done = f"{tally(columns)} {rows} about {people(release.people)} are released."
    if release.number > 1:
        done += (
            f" This is release {release.number}: {release.turnover.returning:,} of these people "
            "were released before, under the same codes."
        )
    names = release.columns["table"].unique()
    return Handover(
        "Linked tables",
        f"{count_of(len(names), 'table')} about {people(before.people)}: {named(names, 10)}.",
        done,
        checks=checks,
        risks=[*_risks(release)],
        costs=[*_costs(release)],
        limits=[
            _HISTORIES,
            MEMBERSHIP,
            "Whoever holds the secret key and the original ids can tell whose each code is.",
            "A release of these people that does not continue this one can undo its protection.",
            *notes_from(each for each in release.notices if each.startswith(_LIMITS)),
        ],
        columns=columns,
        notes=notes_from(release.notices, "Histories", "Redacted", "Generalised as", *_LIMITS),
        parts={fingerprint(after): "", **{fingerprint(t): name for name, t in tables.items()}},
        sources=[*subjects_of(release), fingerprint(before)],
    )


WRITERS: Writers = {StudyAudit: _audit, StudyRelease: _release}
