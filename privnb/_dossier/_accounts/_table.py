"""The accounts of a table's audit and release."""

from collections.abc import Callable
from typing import Any

from privnb._dossier._account import Account, ColumnFate
from privnb._dossier._words import named, people, without_code
from privnb._reporting._provenance import fingerprint
from privnb.table import Audit, Release


def _audit(audit: Audit) -> Account:
    finding = f"{audit.uniques:,} of {people(audit.people)} are unique on {named(audit.qi)}."
    return Account("audit", "Audit", finding, audit.uniques > 0)


def _release(release: Release) -> Account:
    before, after = release.before, release.after
    columns = [ColumnFate(str(name), "removed", "Removed.") for name in release.dropped]
    for name in release.data.columns:
        altered = name in [*after.qi, release.weights, release.household]
        columns.append(
            ColumnFate(str(name), "altered", "Made less exact.")
            if altered
            else ColumnFate(str(name), "unchanged", "Released unchanged.")
        )
    return Account(
        "release",
        "Table",
        release._summary().headline,
        release._summary().exposed,
        data=f"A table of {before.rows:,} rows about {people(before.people)}.",
        done=f"{after.rows:,} rows are released, in a random order.",
        columns=columns,
        checks=[f"At least {people(after.k)} share each combination of {named(after.qi)}."],
        limits=["The release does not hide who is in the table."],
        notes=without_code(release._summary().notices),
        fingerprints=[fingerprint(release)],
    )


WRITERS: dict[type, Callable[[Any], Account]] = {Audit: _audit, Release: _release}
