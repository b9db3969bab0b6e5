"""From the input and the series so far to the next release, its dossier and its record."""

import argparse
import json
import re
from contextlib import nullcontext, suppress
from pathlib import Path

import privnb
from privnb._io._reading._folders import Tables, read_named, read_tables, table_name
from privnb._io._saving import as_path
from privnb._reporting._notices import collected_notices, list_names
from privnb.errors import InputError
from privnb.lab._commands._release import _options, _series
from privnb.lab._commands._release._job import Job, Prepared
from privnb.lab._commands._release._secret_key import SecretKey, earlier_key, first_key, given_key
from privnb.lab._commands._release._series import DOSSIER, MANIFEST, SHARED, Record, Run, quoted
from privnb.lab._commands._release._study import prepare_study
from privnb.lab._commands._release._table import prepare_table
from privnb.lab._commands._shared import (
    PASSED,
    Commands,
    add_command,
    no_progress_in_logs,
    reading_arguments,
    tell,
)
from privnb.lab._commands._wording import in_options

_FILES = re.compile(r"(?i)\.([ct]sv|txt|xlsx?|ods|parquet|feather|sav|dta|html|pdf|jsonl?|zip|gz)")


def add_parser(commands: Commands) -> None:
    parser = add_command(
        commands,
        "release",
        "Write a k-anonymous release and its dossier. Run again, it builds on the last.",
        usage="privnb release FILE_OR_FOLDER [-o FOLDER] [options]",
    )
    _options.add_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    _options.refuse_contradictions(options)
    source = as_path(options.input).resolve()
    series = _series_folder(options)
    _series.refuse_overlap(source, series)
    last = _series.last_run(series)
    given = given_key(options.key_file, is_first=not (last or options.previous))
    _options.fill_in(options, last.record.options if last else {})
    key = earlier_key(given, last) if last else None
    tables = _read(options, last)
    if not (last or options.new_series or options.previous):
        _series.refuse_forgotten_series(source, series, _column_names(tables))
    with nullcontext(key) if key else first_key(given, source, series, options.previous) as key:
        _release(Job(options, tables, last, key.secret), _series.next_folder(series, last), key)
    return PASSED


def _series_folder(options: argparse.Namespace) -> Path:
    if options.output is None:
        # Not resolved, for a link such as latest.csv, which leads somewhere else each month.
        source = as_path(options.input).absolute()
        if source.name in ("", ".."):
            source = source.resolve()
        name = source.name if source.is_dir() else table_name(source)
        return (source.parent / f"{name}-releases").resolve()
    series = as_path(options.output).resolve()
    if _FILES.fullmatch(series.suffix):
        raise InputError(
            "-o names the folder that gets each release and its dossier, not a file. Use "
            f"-o {quoted(Path(options.output).with_suffix(''))}."
        )
    return series


def _column_names(tables: Tables) -> list[str]:
    return list(dict.fromkeys(str(name) for table in tables.values() for name in table.columns))


def _read(options: argparse.Namespace, last: Run | None) -> Tables:
    source, how = as_path(options.input), reading_arguments(options)
    notices: list[str] = []
    with no_progress_in_logs():
        if options.sheet is None:
            tables = read_tables(source, notices, **how)
        else:
            tables = {options.sheet: read_named(source, options.sheet, notices, **how)}
    for notice in notices:
        tell(f"note: {notice}")
    if all(table.empty for table in tables.values()):
        raise InputError(f"There is no table with any rows in {quoted(source)}. Check the export.")
    names = last.record.tables if last else []
    if options.previous and not last:
        with suppress(OSError, ValueError, KeyError, TypeError):  # the study says what is wrong
            names = json.loads((as_path(options.previous) / MANIFEST).read_bytes())["tables"]
    if len(names) == len(tables) == 1:  # the file may be named for its month
        return dict(zip(names, tables.values(), strict=True))
    return tables


def _wants_histories(job: Job) -> bool:
    """Whether to release a study. A series stays what it was, since the two undo each other."""
    options, several = job.options, len(job.tables) > 1
    for_table = _options.first_typed(options, _options.FOR_TABLES)
    for_study = _options.first_typed(options, _options.FOR_STUDIES)
    if job.last:
        was = job.last.record.histories
        if other := for_table if was else for_study or several:
            kind = "has histories" if was else "is one blurred table"
            fix = "Name that table alone" if other is True else f"Leave out {other}"
            raise InputError(f"This series {kind}, and another kind would undo it. {fix}.")
        return was
    if for_table and several:
        raise InputError(
            f"{for_table} is for one table, and the input has {list_names(job.tables)}. Name "
            "one file, or one sheet with --sheet; or correct linked tables with --role."
        )
    if for_table and for_study:
        raise InputError(f"{for_table} cannot go with {for_study}. Leave out one of them.")
    if for_study and not (several or options.histories or options.previous):
        raise InputError(
            f"{for_study} is for linked tables. Leave it out; or add --histories, which keeps each "
            "person's events under a token, and is not anonymous."
        )
    return several or for_study is not None


def _has_other_options(job: Job) -> bool:
    """Whether something is asked that the last release did not give."""
    if job.last is None:
        return False
    now, before = _options.shaping_options(job.options), job.last.record.options
    moot = ("person", "no_person") if job.options.skip_returning else ()  # they only say who is new
    return any(each != before.get(name) for name, each in now.items() if name not in moot)


def _prepare(job: Job) -> tuple[bool, Prepared | str]:
    changed = _has_other_options(job)
    try:
        histories = _wants_histories(job)
        prepared = prepare_study(job) if histories else prepare_table(job)
        if changed and isinstance(prepared, str):
            raise InputError(f"{prepared} Other options cannot change what is already released.")
    except InputError as error:
        if job.last and changed:
            again = f"If {quoted(job.last.folder)} was never shared, delete it and run this again."
            raise InputError(f"{error} {again}") from None
        raise
    return histories, prepared


def _release(job: Job, folder: Path, key: SecretKey) -> None:
    options = job.options
    with no_progress_in_logs(), collected_notices() as notices:
        histories, prepared = _prepare(job)
        if isinstance(prepared, str):
            print(f"Nothing was written to {quoted(folder.parent)}. {in_options(prepared)}")
            return
        record = Record(
            histories=histories,
            tables=list(job.tables),
            columns=_column_names(job.tables),
            options=_options.shaping_options(options),
            key_check=key.check,
            key_file=key.file,
            memory=prepared.memory,
        )
        with _series.new_run(folder, record) as draft:
            prepared.save(draft / SHARED)
            results = (prepared.release, *prepared.findings)
            dossier = privnb.dossier(*results, purpose=options.purpose, recipient=options.recipient)
            dossier.save(draft / DOSSIER)
    said = " ".join(notices)
    for notice in [*notices, *(each for each in prepared.release.notices if each not in said)]:
        tell(f"note: {notice}")
    print(prepared.release._summary().headline)
    print(f"To read and sign: {quoted(folder / DOSSIER)}")
    print(f"To hand over:     {quoted(folder / SHARED)}")
    print(f"Keep the rest of {quoted(folder.parent)} where it is: the next run builds on it.")
    if job.last is None:
        print(f"Next month: {prepared.next_month}")
