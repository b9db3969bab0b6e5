"""A run on one table: the people who are new to the series, k-anonymous among themselves."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import privnb
from privnb._checks import check_columns
from privnb._data._column_names import reads_as_key
from privnb._data._people import NOBODY, person_codes, person_ids, with_blanks_apart
from privnb._data._person_key import find_person
from privnb._data._person_name import reads_as_person_key, reads_as_row_label
from privnb._io._saving import note_saved, write_text
from privnb._reporting._notices import count_of, list_names
from privnb.errors import InputError
from privnb.lab._commands._release import _newcomers
from privnb.lab._commands._release._job import Job, Prepared, if_possible
from privnb.lab._commands._release._newcomers import RowMarks
from privnb.lab._commands._shared import named_columns, names_of

_LABELS = (
    "`[30, 39]` is a range with both ends, `{a, b}` is one of those values, `681**` is a prefix, "
    "`(rare)` is a value that few people have, and `*` is anything."
)
_TYPED = (
    "A row has its group's mean, or one of its group's categories, which need not be the "
    "person's own. `(rare)` is a value that few people have."
)
_NEXT_MONTH = (
    "the same command releases only people who are new, and needs --skip-returning if others have "
    "new or changed rows"
)
_OR_HISTORIES = "; to share those too, delete this release unshared and use --histories."
_NOTE = """\
# About this table

`{file}` was made with privnb. At least {k} people share each row's values of {qi}.

{reading}

Each release of this series has only the people who were in no earlier one, as they were then.
Stack the releases to have everyone.{households}

Do not try to find anyone in it, do not link it to other data, and do not pass it on.
"""


def _guess_person(table: pd.DataFrame, memory: dict[str, Any]) -> Any:
    """As last time, since a guess may come out otherwise on next month's rows."""
    earlier = names_of(table).get(memory.get("id") or "")
    if earlier is not None and memory["id_is_person"]:
        return earlier
    if (found := find_person(table)) is not None:
        return found
    has_repeats = earlier is not None and _count_people(table, earlier) < table[earlier].count()
    return earlier if has_repeats else False


def _with_person(table: pd.DataFrame, job: Job) -> tuple[pd.DataFrame, Any]:
    """The table, with a key of several columns joined into one, and the ``person=`` for it."""
    options = job.options
    if options.no_person:
        return table, False
    if options.person is None:
        return table, _guess_person(table, job.last.record.memory if job.last else {})
    parts = check_columns(table, named_columns(names_of(table), options.person), "--person")
    if len(parts) == 1:
        return table, parts[0]
    first, *others = (pd.Series(person_ids(table[part]), table.index) for part in parts)
    name = "/".join(map(str, parts))
    return table.assign(**{name: first.str.cat(others, sep="/")}), name


def _count_people(table: pd.DataFrame, person: Any) -> int:
    if person is False:
        return len(table)
    codes = person_codes(table[person])
    return len(np.unique(codes[codes != NOBODY]))


def _numbers_rows(column: pd.Series) -> bool:
    """Whether it fills a range, in any order."""
    if column.dtype.kind not in "iuf" or not column.is_unique or column.hasnans:
        return False
    return bool(column.max() - column.min() == len(column) - 1)


def _guess_id(table: pd.DataFrame, identifiers: list[Hashable]) -> Hashable | None:
    """The identifier that most likely tells the same person next month."""

    def tells_apart(name: Hashable) -> bool:
        return _count_people(table, name) >= 0.95 * len(table)

    def doubt(name: Hashable) -> tuple[bool, ...]:
        return reads_as_row_label(name), not reads_as_person_key(name), not reads_as_key(name)

    return min(filter(tells_apart, identifiers), key=doubt, default=None)


def _first_memory(table: pd.DataFrame, person: Any, identifiers: list[Hashable]) -> dict[str, Any]:
    id_column = _guess_id(table, identifiers) if person is False else person
    labels = [
        name for name in identifiers if reads_as_row_label(name) or _numbers_rows(table[name])
    ]
    return {
        "id": None if id_column is None else str(id_column),
        "id_is_person": person is not False,
        "marked": [str(name) for name in table if name != id_column and name not in labels],
        "marks": [],
        "dropped": [],
        "weights": None,
    }


def _refuse_missing_columns(table: pd.DataFrame, memory: dict[str, Any], job: Job) -> None:
    """Without them, nobody would be recognised."""
    known, id_name = names_of(table), memory["id"]
    if id_name not in (None, *known):
        raise InputError(
            f"The earlier releases told people apart by {id_name!r}, which this file lacks. "
            "Give that column its earlier name, and any --person as it was."
        )
    missing = [name for name in memory["marked"] if name not in known]
    if missing and not (job.options.person and job.options.skip_returning):
        by_id = f" Or add person={id_name!r} --skip-returning, to go by the id alone."
        raise InputError(
            f"This file lacks {list_names(missing)}, so the rows that were released before cannot "
            f"be recognised. Give each column its earlier name.{by_id if id_name else ''}"
        )


def _new_rows(
    table: pd.DataFrame, now: RowMarks, before: RowMarks, job: Job, person: Any, id_name: str | None
) -> tuple[np.ndarray, int]:
    """As ``find_newcomers``, as far as the options say that the ids can be trusted."""
    options = job.options
    guessed = None if options.person is not None and str(person) == id_name else id_name
    numbers_rows = guessed is not None and _numbers_rows(table[names_of(table)[guessed]])
    if options.no_person or (options.all_new and numbers_rows):
        now, before = now.without_ids(), before.without_ids()
    if options.all_new:
        _newcomers.refuse_repeated_rows(now, before)
        new = ~np.isin(now.ids, before.ids) | (now.ids == 0)
        repeated = int((~new).sum())
    else:
        if guessed is not None:
            _newcomers.refuse_unsteady_ids(now, before, guessed, numbers_rows)
        new, repeated = _newcomers.find_newcomers(now, before)
    if person is False:
        return new, repeated
    people = with_blanks_apart(person_codes(table[person]))  # perhaps not by the first release's id
    returning = new & np.isin(people, people[~new])
    return new & ~returning, repeated + int(returning.sum())


def _what_is_left_out(now: RowMarks, before: RowMarks, repeated: int, job: Job) -> list[str]:
    """Say what the recipient will not learn. Rows are left out only on request."""
    rows = count_of(repeated, "new or changed row")
    if repeated and not job.options.skip_returning:
        raise InputError(
            f"This file has {rows} of people who were released before, and blurring them again "
            "would undo that release. To release only the new people, add --skip-returning. To "
            "follow people over time, which is not anonymous, start again with --histories "
            "--new-series -o FOLDER, for a recipient who has no release of this series."
        )
    notes = [f"The recipient does not get {rows} of people released before."] if repeated else []
    gone = len(np.setdiff1d(before.ids[before.ids != 0], now.ids))
    if gone and not (job.options.all_new or job.options.no_person):
        notes.append(f"Earlier releases still hold the people who have left the file ({gone:,}).")
    return notes


def _too_few(count: int, job: Job) -> str:
    if not count:
        return "Nobody is new."
    few = f"Too few are new to hide among ({count})"
    if job.options.all_new:  # next month's file would not have them
        raise InputError(f"{few}, so nothing was written. Add their rows to the next file.")
    return f"{few}. They are released with the next newcomers, if they are still in the file."


def _anonymize(
    table: pd.DataFrame, job: Job, person: Any, unwanted: list[Hashable], weights: str | None
) -> Any:
    """Release without ``unwanted``, unless an option asks for it, and without ``--drop``."""
    options, known = job.options, names_of(table)
    qi, sensitive, keep, drop = (
        named_columns(known, each)
        for each in (options.qi, options.sensitive, options.keep, options.drop)
    )
    weights = options.weights or (weights if weights in known else None)
    asked = [known.get(weights or ""), known.get(options.household), *(qi or ())]
    asked += [*(sensitive or ()), *(keep or ())]
    gone = [name for name in unwanted if name not in asked]
    gone += check_columns(table, drop, "--drop") if drop else []
    gone = [name for name in table if name in gone and (person is False or name != person)]
    release = privnb.table.anonymize(
        table.drop(columns=gone),
        job.options.k,
        qi,
        sensitive=sensitive,
        keep=keep,
        person=person,
        l=options.l,
        t=options.t,
        output="typed" if options.typed else "labels",
        weights=False if options.no_weights else known.get(weights or "", weights),
        household=known.get(options.household, options.household),
    )
    return replace(release, _removed_before=tuple(gone))


def _findings(table: pd.DataFrame, release: Any, person: Any) -> list[Any]:
    qi, sensitive = list(release.after.qi), release.after.sensitive
    return [
        privnb.table.linkage_attack(release, table, on=qi),
        *(privnb.table.homogeneity_attack(release, qi, name) for name in sensitive),
        *if_possible(privnb.table.compare, table, release, person=person),
    ]


def _save(release: Any, name: str, folder: Path) -> None:
    file = folder / f"{Path(name).name}.csv"
    folder.mkdir()
    release.save(file)
    note = _NOTE.format(
        file=file.name,
        k=release.k,
        qi=list_names(release.after.qi, 1000),
        reading=_TYPED if release.output == "typed" else _LABELS,
        households="" if release.household is None else " Households are numbered anew in each.",
    )
    write_text(folder / "README.md", note)
    for each in (file, folder / "README.md"):
        note_saved(release, each, folder)


def prepare_table(job: Job) -> Prepared | str:
    """The release, or the reason why there is nothing to release."""
    [(name, table)] = job.tables.items()
    table, person = _with_person(table, job)
    known, roles = names_of(table), privnb.table.roles(table)["role"]
    identifiers = list(roles.index[roles == "identifier"])
    memory = job.last.record.memory if job.last else _first_memory(table, person, identifiers)
    _refuse_missing_columns(table, memory, job)
    marked = [known[each] for each in memory["marked"] if each in known]
    marks = _newcomers.mark_rows(table, known.get(memory["id"]), marked, job.secret)
    notes, unwanted = [], []
    if job.last:
        if marks.sealed(job.secret) in memory["marks"]:
            return "Nobody is new."
        before = RowMarks.unsealed(memory["marks"], job.secret)
        new, repeated = _new_rows(table, marks, before, job, person, memory["id"])
        notes = _what_is_left_out(marks, before, repeated, job)
        table, marks = table[new], marks[new]
        if (count := _count_people(table, person)) < job.options.k:
            return " ".join([_too_few(count, job), *notes])
        notes.insert(0, f"It has only the {count:,} people who are in no earlier release.")
        # A few newcomers cannot show which columns identify people.
        unwanted = [*identifiers, *(known[each] for each in memory["dropped"] if each in known)]
        if job.options.qi:  # else a column that nobody has looked at would go out as it is
            unwanted += [known[each] for each in known if each not in memory["marked"]]
    release = _anonymize(table, job, person, unwanted, memory["weights"])
    seen = job.last.record.columns if job.last else known
    absent = [*release.dropped, *release._removed_before]
    if unseen := [name for name in absent if str(name) not in seen and name != person]:
        notes.append(f"Left out what earlier releases did not have: {list_names(unseen)}.")
    release = replace(release, notices=(*notes, *release.notices))
    dropped = absent if job.last is None else named_columns(known, job.options.drop) or []
    memory = memory | {
        "marks": [*memory["marks"], marks.sealed(job.secret)],
        "dropped": sorted({*memory["dropped"], *map(str, dropped)}),
        "weights": None if release.weights is None else str(release.weights),
    }
    findings = _findings(table, release, person)
    next_month = _NEXT_MONTH + ("." if release.person is None else _OR_HISTORIES)
    return Prepared(release, partial(_save, release, name), findings, memory, next_month)
