"""The accounts of a study's audit and release."""

from collections.abc import Callable
from typing import Any

from privnb._dossier._account import Account, ColumnFate, Exposure
from privnb._dossier._words import people, without_code
from privnb._reporting._provenance import fingerprint
from privnb.study import StudyRelease

_FATES: dict[str, tuple[Exposure, str]] = {
    "token": ("altered", "Replaced by a meaningless code, so that the tables still join."),
    "trait": ("altered", "Made less exact where needed, so that people share their traits."),
    "date": ("altered", "Moved by up to a year, by the same amount for all of one person's dates."),
    "code": ("unchanged", "As recorded, except that values that few people have are hidden."),
    "measure": ("unchanged", "As recorded, except where a number would mark a few people."),
    "redacted": ("altered", "Free text. Names and the like were taken out where they were found."),
    "detail": ("unchanged", "As recorded, except in rows that few people lead to."),
    "empty": ("unchanged", "Blank, as it was in the original."),
    "dropped": ("removed", "Removed."),
}


def _release(release: StudyRelease) -> Account:
    return Account(
        "release",
        "Linked tables",
        release._headline(),
        release._summary().exposed,
        data=f"Linked tables about {people(release.before.people)}.",
        done=f"{len(release.tables)} tables about {people(release.people)} are released.",
        columns=[
            ColumnFate(str(column), *_FATES[treatment], str(table))
            for table, column, treatment, _ in release.columns.itertuples(index=False)
        ],
        checks=[f"At least {people(release.k)} share each combination of traits."],
        limits=without_code(release.notices),
        fingerprints=[*map(fingerprint, release.tables.values())],
    )


WRITERS: dict[type, Callable[[Any], Account]] = {StudyRelease: _release}
