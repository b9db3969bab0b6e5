"""A run on linked tables, or on one table of histories: a study that continues the last."""

import hashlib
import shlex
from collections.abc import Hashable
from typing import Any

import pandas as pd

import privnb
from privnb._io._saving import as_path
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.lab._commands._release._job import Job, Prepared, if_possible
from privnb.lab._commands._release._series import RECORD
from privnb.lab._commands._shared import split_names

_Place = tuple[str, Hashable]
_NEXT_MONTH = "run the same command on the whole of the data, with the same ids and key."


def _places(tables: dict[str, pd.DataFrame], typed: list[str] | None, option: str) -> list[_Place]:
    """What each ``TABLE.COLUMN`` names. A bare column stands for it in every table."""
    known: dict[str, list[_Place]] = {}
    for table, frame in tables.items():
        for column in frame.columns:
            for spelling in (str(column), f"{table}.{column}"):
                known.setdefault(spelling, []).append((table, column))
    names = split_names(known, typed or ())
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"{option} names {list_names(unknown)}, which no table has. Write COLUMN or "
            f"TABLE.COLUMN; the tables are {list_names(tables, 20)}."
        )
    return [place for name in names for place in known[name]]


def _person(job: Job) -> dict[str, Any] | None:
    """As typed, or else as last time: a guess may come out otherwise on next month's data."""
    places = _places(job.tables, job.options.person, "--person")
    if job.last and not places:
        earlier = job.last.record.memory["person"]
        tables = job.tables.items()
        places = [(t, c) for t, frame in tables for c in frame if str(c) in earlier.get(t, ())]
    person: dict[str, Any] = {}
    for table, column in places:
        person.setdefault(table, []).append(column)
    return person | dict.fromkeys(job.options.nobody or (), False) or None


def _roles(job: Job) -> dict[str, dict[Hashable, str]]:
    given: dict[_Place, str] = {}
    for typed in job.options.role or ():
        name, _, role = typed.rpartition("=")
        if not name:
            raise InputError("--role takes TABLE.COLUMN=ROLE, as in --role visits.ward=code.")
        given |= dict.fromkeys(_places(job.tables, [name], "--role"), role)
    given |= dict.fromkeys(_places(job.tables, job.options.drop, "--drop"), "identifier")
    roles: dict[str, dict[Hashable, str]] = {}
    for (table, column), role in given.items():
        roles.setdefault(table, {})[column] = role
    return roles


def _digest(tables: dict[str, pd.DataFrame]) -> str:
    digest = hashlib.sha256()
    for name, table in sorted(tables.items()):
        digest.update(ascii([name, *table.columns]).encode())
        digest.update(pd.util.hash_pandas_object(table, index=False).sort_values().to_numpy())
    return digest.hexdigest()


def _attacks(job: Job, release: Any, whose: dict[str, Hashable]) -> list[Any]:
    """Look everyone up by their traits. The release has measured the attack by known events."""
    traits = release.columns[release.columns["treatment"] == "trait"]
    found = []
    for name, columns in traits.groupby("table", sort=False)["column"]:
        raw, released = job.tables[name], release.tables[name]
        on = [each for each in raw if str(each) in set(columns)]
        if on and len(released) and (person := whose.get(name)) in list(raw):
            known = raw.drop_duplicates([person])[on]
            found += if_possible(privnb.table.linkage_attack, released, known, on, person=person)
    return found


def _comparisons(study: Any, release: Any) -> list[Any]:
    return [each for name in release.tables for each in if_possible(study.compare, release, name)]


def _left_out(job: Job) -> list[str]:
    known = job.last.record.columns if job.last else []
    names = {str(name) for table in job.tables.values() for name in table}.difference(known)
    return [f"A series takes no new column: {list_names(sorted(names))}."] if names else []


def _refuse_one_table(job: Job, study: Any) -> None:
    """A codebook or an empty sheet beside one table must not turn it into histories."""
    about_people = [name for name, count in study.people.items() if count]
    if len(about_people) == 1 and not (job.last or job.options.histories or job.options.previous):
        [name] = about_people
        in_folder = as_path(job.options.input).is_dir()
        alone = "name its file" if in_folder else f"add --sheet {shlex.quote(name)}"
        raise InputError(
            f"Only {name!r} is about people. To release it blurred, {alone}. Or add --histories, "
            "which keeps each person's events under a token, and is not anonymous."
        )


def prepare_study(job: Job) -> Prepared | str:
    """The release, or the reason why there is nothing to release."""
    previous = job.options.previous and as_path(job.options.previous)
    if job.last:
        previous = job.last.folder / RECORD
    person = _person(job)
    study = privnb.Study(job.tables, person=person, roles=_roles(job))
    _refuse_one_table(job, study)
    redact = _places(job.tables, job.options.redact, "--redact")
    release = study.anonymize(job.options.k, job.secret, redact=redact, previous=previous)
    whose = {table: [column] for table, column in study.person.items()} | (person or {})
    memory = {
        "digest": _digest(release.tables),
        "person": {table: [*map(str, columns)] for table, columns in whose.items() if columns},
    }
    if job.last and memory["digest"] == job.last.record.memory["digest"]:
        waiting = release.turnover.waiting
        few = f" Too few are new to hide among ({waiting}), so they wait." if waiting else ""
        return " ".join([f"It would be the same release.{few}", *_left_out(job)])
    findings = [*_attacks(job, release, study.person), *_comparisons(study, release)]
    return Prepared(release, release.save, findings, memory, _NEXT_MONTH)
