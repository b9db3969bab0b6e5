"""The accounts of a released table, and of a table of counts."""

from collections.abc import Collection, Hashable, Iterator

from privnb._data._roles import identifiers_among
from privnb._dossier._account import ColumnFate, Handover, Writers
from privnb._dossier._words import named, notes_from, people, tally, whose_rows
from privnb._reporting._notices import count_of, inflect, percent
from privnb._reporting._provenance import fingerprint, subjects_of, was_edited
from privnb.errors import InputError
from privnb.table import Crosstab, Release

SCANNED = "searched for e-mail addresses and phone, national and card numbers"
MEMBERSHIP = (
    "It does not hide that a person is in the data, from someone who has reason to think so."
)
SECOND_RELEASE = (
    "Another release about the same people, earlier or later, can be combined with this one to "
    "undo its protection."
)
_SLIGHT = 0.01
_JOINING = "Kept values of"
_ALIKE = "Whoever finds a person's group learns whatever its members have in common."


def refuse_edited(edited: bool) -> None:
    if edited:
        raise InputError(
            "This release's data was changed after its check, so a dossier cannot vouch for it. "
            "Make the change to the original data, and release that again."
        )


def identifier_risks(names: Collection[Hashable]) -> list[str]:
    return [f"Values of {named(names)} may identify people directly."] if names else []


def _treatment(release: Release) -> str:
    if release.method == "cells":
        return (
            "Some cells were blanked; the others are as recorded. In brackets: the share blanked."
        )
    if release.output == "typed" or release.method == "mdav":
        return (
            "Replaced by the average of the person's group, or by one member's value, so a row's "
            "value need not be its person's own. In brackets: the typical change."
        )
    return (
        "Made less exact where needed: ranges or sets in place of values, and rare values hidden. "
        "In brackets: the detail lost."
    )


def _fate(release: Release, name: Hashable) -> ColumnFate:
    roles, losses = release._roles, dict(release.loss_by_column.items())
    if name in release.dropped:
        why = "Removed, as others may know it, or it could link people's rows."
        if name in [*roles.identifiers, release.person]:
            why = "Removed, as it may identify people directly."
        return ColumnFate(str(name), "removed", why)
    if name == release.weights:
        return ColumnFate(str(name), "altered", "A survey weight, averaged within each group.")
    if name == release.household:
        return ColumnFate(str(name), "altered", "Renumbered. It still shows who lives together.")
    if losses.get(name):
        loss = float(losses[name])
        return ColumnFate(
            str(name), "altered", _treatment(release), "", percent(loss), loss < _SLIGHT
        )
    why = "Released unchanged. It was assumed that others do not know it."
    if name in roles.qi:
        why = "Released unchanged. It is part of the check, and needed no change to pass."
    elif name in roles.sensitive:
        why = "Sensitive, and released unchanged. It was assumed that others do not know it."
    elif name in roles.keep:
        why = "Released unchanged at the preparer's request, and exempt from the checks."
    return ColumnFate(str(name), "unchanged", why)


def _checks(release: Release) -> Iterator[str]:
    after, guarantee = release.after, release._guarantee
    if after.k > 1:
        yield (
            f"Whoever knows a person's {named(after.qi)} finds a group of at least "
            f"{people(after.k)} who look the same. In the original, "
            f"{release.before.uniques:,} were unique."
        )
    if (guarantee.l or 0) > 1:
        yield f"Each group has at least {guarantee.l} different values of {named(after.sensitive)}."
    if guarantee.t is not None:
        yield (
            f"In each group, the mix of values of {named(after.sensitive)} differs from the whole "
            f"table's by at most {guarantee.t:g}, on a scale from 0 to 1."
        )
    but = f", except in {named(release._roles.keep)}" if release._roles.keep else ""
    yield f"The cells were {SCANNED}{but}. None was found."


def _risks(release: Release) -> Iterator[str]:
    after, roles = release.after, release._roles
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


def _costs(release: Release) -> Iterator[str]:
    losses = release.loss_by_column
    if losses.any():
        worst = named([losses.index[losses.argmax()]])
        yield f"{worst} lost most: {percent(losses.max())}, where 100% would leave nothing of it."
    if len(hit := release._hardest_hit()):
        yield (
            f"Rows were not left out evenly: one category of {named(hit['column'][:1])} lost "
            f"{percent(hit['share'].iloc[0])} of its rows."
        )


def _release(release: Release) -> Handover:
    before, after, names = release.before, release.after, release._roles.released
    shape = ({*release.data.columns}, len(release.data))
    refuse_edited(was_edited(release.data) or shape != ({*names}, after.rows))
    columns = [_fate(release, name) for name in [*release.data.columns, *release.dropped]]
    rows = (
        "All rows" if after.rows == before.rows else f"{after.rows:,} of the {before.rows:,} rows"
    )
    said = ("Dropped", "Left out", "Counted people by", "The lattice", _JOINING)
    return Handover(
        "Table",
        f"A table of {count_of(before.rows, 'row')} about {people(before.people)}. "
        + whose_rows(before.person),
        f"{tally(columns)} {rows} are released, shuffled.",
        checks=[*_checks(release)],
        risks=[*_risks(release)],
        costs=[*_costs(release)],
        limits=[MEMBERSHIP, _ALIKE, SECOND_RELEASE],
        columns=columns,
        notes=notes_from((n for n in release.notices if "as quasi-identifiers" not in n), *said),
        parts={fingerprint(release): "", fingerprint(after): ""},
        sources=[*subjects_of(release), fingerprint(before)],
    )


def _crosstab(table: Crosstab) -> Handover:
    refuse_edited(was_edited(table.data))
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


WRITERS: Writers = {Release: _release, Crosstab: _crosstab}
