"""The accounts of a released table, and of a table of counts."""

import re
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from privnb._data._roles import identifiers_among
from privnb._dossier._account import ColumnFate, Handover, Writers
from privnb._dossier._words import named, notes_from, people, tally, whose_rows
from privnb._reporting._made import origin_of
from privnb._reporting._notices import count_of, inflect, percent
from privnb._reporting._provenance import fingerprint, subjects_of
from privnb.errors import InputError
from privnb.table import Audit, Crosstab, Release

SCANNED = "searched for e-mail addresses and phone, national and card numbers"
MEMBERSHIP = (
    "It does not hide that a person is in the data, from someone who has reason to think so."
)
SECOND_RELEASE = (
    "Another release about the same people, earlier or later, can be combined with this one to "
    "undo its protection."
)
EARLIER = " It had been through another of privnb's methods, which is not described here."
_SLIGHT = 0.01
_JOINING = ("Kept values of", "Kept as it is,")
_SAID = re.compile("as quasi-identifiers|which others may know")
_ALIKE = "Whoever finds a person's group learns whatever its members have in common."


class _Recoded(NamedTuple):
    """A k-anonymous table. ``rows``, ``people`` and ``uniques`` are those of the original."""

    data: pd.DataFrame
    after: Audit
    dropped: Sequence[Hashable]
    rows: int
    uniques: int | None
    roles: Any
    guarantee: Any
    algorithm: str
    output: str
    losses: pd.Series
    people: int
    notices: Sequence[str]

    def changes(self) -> dict[Hashable, float]:
        """The loss in the rows that are released. ``losses`` counts the others as wholly lost."""
        kept = self.after.rows / self.rows
        return {name: round(1 - (1 - loss) / kept, 12) for name, loss in self.losses.items()}


def refuse_edited(edited: bool) -> None:
    if edited:
        raise InputError(
            "This release's data was changed after its check, so a dossier cannot vouch for it. "
            "Make the change to the original data, and release that again."
        )


def identifier_risks(names: Collection[Hashable]) -> list[str]:
    return [f"Values of {named(names)} may identify people directly."] if names else []


def _treatment(release: _Recoded) -> str:
    if release.algorithm == "cells":
        return (
            "Some cells were blanked; the others are as recorded. In brackets: the share blanked."
        )
    if release.output == "typed" or release.algorithm == "mdav":
        return (
            "Replaced by the average of the person's group, or by one member's value, so a row's "
            "value need not be its person's own. In brackets: the typical change."
        )
    return (
        "Made less exact where needed: ranges or sets in place of values, and rare values hidden. "
        "In brackets: the detail lost."
    )


def _why_removed(roles: Any, name: Hashable) -> str:
    if name in [*roles.identifiers, roles.person]:
        return "Removed, as it may identify people directly."
    return "Removed, as others may know it." if name in roles.withheld else "Removed."


def _fate(release: _Recoded, name: Hashable, loss: float) -> ColumnFate:
    roles = release.roles
    if name == roles.weights:
        return ColumnFate(str(name), "altered", "A survey weight, averaged within each group.")
    if name == roles.household:
        return ColumnFate(str(name), "altered", "Renumbered. It still shows who lives together.")
    if loss > 0:
        treatment = _treatment(release)
        return ColumnFate(str(name), "altered", treatment, "", percent(loss), loss < _SLIGHT)
    why = "Released unchanged. It was assumed that others do not know it."
    if name in roles.qi:
        why = "Released unchanged. It is part of the check, and needed no change to pass."
    elif name in roles.sensitive:
        why = "Sensitive, and released unchanged. It was assumed that others do not know it."
    elif name in roles.keep:
        why = "Released unchanged at the preparer's request, and exempt from the checks."
    return ColumnFate(str(name), "unchanged", why)


def _checks(release: _Recoded) -> Iterator[str]:
    after, guarantee, uniques = release.after, release.guarantee, release.uniques
    if after.k > 1:
        before = "" if uniques is None else f" In the original, {uniques:,} were unique."
        yield (
            f"Whoever knows a person's {named(after.qi)} finds a group of at least "
            f"{people(after.k)} who look the same.{before}"
        )
    if (guarantee.l or 0) > 1:
        yield f"Each group has at least {guarantee.l} different values of {named(after.sensitive)}."
    if guarantee.t is not None:
        yield (
            f"In each group, the mix of values of {named(after.sensitive)} differs from the whole "
            f"table's by at most {guarantee.t:g}, on a scale from 0 to 1."
        )
    but = f", except in {named(release.roles.keep)}" if release.roles.keep else ""
    yield f"The cells were {SCANNED}{but}. None was found."


def _risks(release: _Recoded) -> Iterator[str]:
    after, roles = release.after, release.roles
    everyone = f"of {people(after.people)}"
    yield from identifier_risks(
        identifiers_among(release.data, roles.keep) | roles.identifying_secrets
    )
    yield from notes_from(each for each in release.notices if each.startswith(_JOINING))
    if after.k == 1:
        yield f"Nobody was hidden: {after.uniques:,} {everyone} are unique on {named(after.qi)}."
    if after.uniques_with_unlisted > after.uniques:
        yield (
            f"{after.uniques_with_unlisted:,} {everyone} can be singled out by anyone who also "
            f"knows their {named(after.unlisted)}."
        )
    if after.unique_households:
        yield (
            f"{after.unique_households:,} of {after.households:,} households can be singled out "
            "by anyone who knows all their members."
        )
    if after.uniques_by_rows:
        yield f"{after.uniques_by_rows:,} {everyone} can be singled out by their number of rows."
    if after.homogeneous:
        yield (
            f"For {after.homogeneous:,} {everyone}, the whole group has the same value of "
            f"{named(after.sensitive).replace(' and ', ' or ')}, which is therefore revealed."
        )


def _recoded(release: _Recoded) -> Handover:
    after, changes, losses = release.after, release.changes(), release.losses
    columns = [_fate(release, name, changes.get(name, 0)) for name in release.data.columns]
    columns += [
        ColumnFate(str(name), "removed", _why_removed(release.roles, name))
        for name in release.dropped
    ]
    rows = "All" if after.rows == release.rows else f"{after.rows:,} of the {release.rows:,}"
    worst = named([losses.index[losses.argmax()]])
    cost = f"{worst} lost most: {percent(losses.max())}, where 100% would leave nothing of it."
    said = ("Dropped", "Counted people by", "The lattice", *_JOINING)
    return Handover(
        "Table",
        f"A table of {count_of(release.rows, 'row')} about {people(release.people)}. "
        + whose_rows(release.roles.person),
        f"{tally(columns)} {rows} rows are released, shuffled.",
        checks=[*_checks(release)],
        risks=[*_risks(release)],
        costs=[cost] if losses.any() else [],
        limits=[MEMBERSHIP, _ALIKE, SECOND_RELEASE],
        columns=columns,
        notes=notes_from((n for n in release.notices if not _SAID.search(n)), *said),
        parts={fingerprint(release.data): "", fingerprint(after): ""},
    )


def _release(release: Release) -> Handover:
    refuse_edited(release._was_edited())
    before = release.before
    account = _recoded(
        _Recoded(
            release.data,
            release.after,
            [*release.dropped, *release._removed_before],
            before.rows,
            before.uniques,
            release._roles,
            release._guarantee,
            release.method,
            release.output,
            release.loss_by_column,
            before.people,
            release.notices,
        )
    )
    uneven = [
        f"Rows were not left out evenly: one category of {named([hit.column])} lost "
        f"{percent(hit.share)} of its rows."
        for hit in release._hardest_hit().head(1).itertuples()
    ]
    sources = [*subjects_of(release), fingerprint(before)]
    return replace(account, costs=[*account.costs, *uneven], sources=sources)


def _kanon(table: pd.DataFrame) -> Handover:
    origin = origin_of(table)
    figures = dict(origin.figures)
    after = figures.pop("audit")(table)
    dropped = [name for name in origin.columns if name not in figures["roles"].released]
    account = _recoded(_Recoded(table, after, dropped, origin.rows or 0, None, **figures))
    data = account.data + EARLIER * bool(origin.earlier)
    return replace(account, data=data, sources=[origin.source()])


def _crosstab(table: Crosstab) -> Handover:
    refuse_edited(table._was_edited())
    tables, cells = count_of(len(table.groupings), "table"), count_of(len(table.data), "cell")
    label = "Labels the counts. Its rarest values are merged, if there are any."
    columns = [ColumnFate(str(name), "altered", label) for name in table.by]
    sums, risks = "", []
    if table.values is not None:
        sums = f", with sums of {named([table.values])}"
        columns.append(ColumnFate(str(table.values), "altered", "Given only as sums."))
    if count := len(table.homogeneous):
        risks.append(
            f"In {count_of(count, 'row or column', 'rows or columns')}, everyone falls in one "
            f"cell, which reveals their {named(table.homogeneous.iloc[:, -1].unique())}."
        )
    return Handover(
        "Counts",
        f"A table about people. {whose_rows(table.person)}",
        f"People were counted by {named(table.by)}{sums}, in {tables}. No person's row, and no "
        "other column, is released.",
        checks=[
            f"No count from 1 to {table.threshold - 1} is shown. privnb's own attack on the "
            "finished figures could not work one back from the totals."
        ],
        risks=risks,
        costs=[f"{table.hidden:,} of {cells} {inflect(table.hidden, 'is', 'are')} hidden."],
        limits=[
            "The figures shown are exact, and a 0 tells that nobody has those labels together.",
            "Other tables about the same people, made separately, can give hidden cells back.",
        ],
        columns=columns,
        notes=notes_from(table.notices, "Counted people by"),
        parts={fingerprint(table): ""},
        sources=subjects_of(table),
    )


WRITERS: Writers = {Release: _release, "kanon": _kanon, Crosstab: _crosstab}
