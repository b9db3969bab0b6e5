"""A run on one table: the people who are new to the series, k-anonymous among themselves."""

import argparse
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
from privnb.lab._commands._release._job import Job, Prepared, if_possible, names_of
from privnb.lab._commands._release._newcomers import RowMarks
from privnb.lab._commands._shared import named_columns

_ROWS_OF_A_HISTORY = 1.2  # a person, on average; fewer are a register with some duplicates
_LABELS = (
    "`[30, 39]` is a range with both ends, `{a, b}` is one of those values, `681**` is a prefix, "
    "`(rare)` is a value that few people have, and `*` is anything."
)
_TYPED = (
    "A row has its group's mean, or one of its group's categories, which need not be the "
    "person's own. `(rare)` is a value that few people have."
)
_NOTE = """\
# About this table

`{file}` was made with privnb. At least {k} people share each row's values of {qi}.

{reading}

Each release of this series has only the people who were in no earlier one, as they were then.
Stack the releases to have everyone.{households}

Do not try to find anyone in it, do not link it to other data, and do not pass it on.
"""


def _with_person(table: pd.DataFrame, options: argparse.Namespace) -> tuple[pd.DataFrame, Any]:
    """The table, with a key of several columns joined into one, and the ``person=`` for it."""
    if options.no_person:
        return table, False
    if options.person is None:
        found = find_person(table)
        return table, False if found is None else found
    parts = check_columns(table, named_columns(names_of(table), options.person), "--person")
    if len(parts) == 1:
        return table, parts[0]
    first, *others = (pd.Series(person_ids(table[part]), table.index) for part in parts)
    name = "/".join(map(str, parts))
    return table.assign(**{name: first.str.cat(others, sep="/")}), name


def _count_people(table: pd.DataFrame, person: Any) -> int:
    if person is False:
        return len(table)
    return len(np.unique(with_blanks_apart(person_codes(table[person]))))


def has_histories(job: Job) -> bool:
    [table] = job.tables.values()
    return len(table) >= _ROWS_OF_A_HISTORY * _count_people(*_with_person(table, job.options))


def _numbers_rows(column: pd.Series) -> bool:
    """Whether it fills a range, in any order."""
    if column.dtype.kind not in "iuf" or not column.is_unique or column.hasnans:
        return False
    return bool(column.max() - column.min() == len(column) - 1)


def _guess_id(table: pd.DataFrame, identifiers: list[Hashable]) -> Hashable | None:
    """The identifier that most likely tells the same person next month."""

    def tells_apart(name: Hashable) -> bool:
        codes = person_codes(table[name])
        return len(np.unique(codes[codes != NOBODY])) >= 0.95 * len(table)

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
        "marked": [str(name) for name in table if name != id_column and name not in labels],
        "marks": [],
        "dropped": [],
        "weights": None,
    }


def _new_rows(
    table: pd.DataFrame, now: RowMarks, memory: dict[str, Any], job: Job, person: Any
) -> tuple[np.ndarray, int]:
    """As ``find_newcomers``, as far as the options say that the ids can be trusted."""
    options, before = job.options, RowMarks.from_texts(memory["marks"])
    if now.to_text() in memory["marks"]:
        return np.zeros(len(table), bool), 0
    stated = options.person is not None and str(person) == memory["id"]
    guessed = memory["id"] is not None and not stated
    numbers_rows = guessed and _numbers_rows(table[names_of(table)[memory["id"]]])
    if options.no_person or (options.all_new and numbers_rows):
        now, before = now.without_ids(), before.without_ids()
    if options.all_new:
        _newcomers.refuse_repeated_rows(now, before)
        returning = np.isin(now.ids, before.ids) & (now.ids != 0)
        return ~returning, int(returning.sum())
    if guessed:
        _newcomers.refuse_unsteady_ids(now, before, memory["id"], numbers_rows)
    return _newcomers.find_newcomers(now, before)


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
        job.k,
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
    return replace(release, dropped=[*release.dropped, *gone])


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
    table, person = _with_person(table, job.options)
    known, roles = names_of(table), privnb.table.roles(table)["role"]
    identifiers = list(roles.index[roles == "identifier"])
    memory = job.last.record.memory if job.last else _first_memory(table, person, identifiers)
    if memory["id"] not in (None, *known):
        raise InputError(
            f"The earlier releases told people apart by {memory['id']!r}, which this file lacks. "
            "Give that column its earlier name, and any --person as it was."
        )
    marked = [known.get(each, each) for each in memory["marked"]]
    marks = _newcomers.mark_rows(table, known.get(memory["id"]), marked, job.secret)
    notes, unwanted = [], []
    if job.last:
        new, repeated = _new_rows(table, marks, memory, job, person)
        if person is not False:  # who may not be whom the first release told apart
            people = with_blanks_apart(person_codes(table[person]))
            returning = new & np.isin(people, people[~new])
            new, repeated = new & ~returning, repeated + int(returning.sum())
        if repeated:
            notes.append(
                f"Left out {count_of(repeated, 'new or changed row')} of people who are in an "
                "earlier release, since a second would undo the first."
            )
        table, marks = table[new], marks[new]
        if (count := _count_people(table, person)) < job.k:
            few = f"Too few are new to hide among ({count}), so they wait for a file with more."
            return " ".join([few if count else "Nobody is new.", *notes])
        notes.insert(0, f"It has only the {count:,} people who are in no earlier release.")
        # A few newcomers cannot show which columns identify people.
        unwanted = [*identifiers, *(known[each] for each in memory["dropped"] if each in known)]
    release = _anonymize(table, job, person, unwanted, memory["weights"])
    release = replace(release, notices=(*notes, *release.notices))
    dropped = release.dropped if job.last is None else named_columns(known, job.options.drop) or []
    memory = memory | {
        "marks": [*memory["marks"], marks.to_text()],
        "dropped": sorted({*memory["dropped"], *map(str, dropped)}),
        "weights": None if release.weights is None else str(release.weights),
    }
    findings = _findings(table, release, person)
    return Prepared(release, partial(_save, release, name), findings, memory)
