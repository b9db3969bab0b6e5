"""``Study.anonymize``: plan, write, check and measure a release."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._checks import check_count
from privnb._data._tokens import check_key
from privnb._io._saving import as_path
from privnb._reporting._made import note_made
from privnb._reporting._notices import warn
from privnb._reporting._provenance import about
from privnb.errors import InputError
from privnb.study._audit._audit import audit_schema
from privnb.study._questions import question
from privnb.study._release._check import ReleaseCheck
from privnb.study._release._cohorts import form_cohorts
from privnb.study._release._columns._outcomes import outcome_notices
from privnb.study._release._columns._traits import gather_traits
from privnb.study._release._dates._clues import DateClues, days_of_birth, find_clues
from privnb.study._release._keyed import offsets_of, tokens_of
from privnb.study._release._planning._plan import make_plan
from privnb.study._release._planning._redact import check_redact
from privnb.study._release._report import StudyRelease
from privnb.study._release._stored._folder import read_sealed
from privnb.study._release._stored._lineage import name_release, trace_lineage
from privnb.study._release._stored._memory import Memory, name_of, open_memory, seal_memory
from privnb.study._release._stored._neighbours import check_previous
from privnb.study._release._stored._recipient import write_dictionary
from privnb.study._release._tables import TableWriter
from privnb.study._release._treatment import PERSON, RELEASED_ROLES, Plan, places_of
from privnb.study._release._wording import (
    join_notices,
    limit_notices,
    loss_notices,
    treatment_notices,
)
from privnb.study._structure._schema import Place, Schema


def _recall(previous: Any, k: int, secret: bytes) -> Memory | None:
    if previous is None:
        return None
    if not isinstance(previous, StudyRelease | str | os.PathLike):
        raise InputError(
            "previous must be the last release, or the folder that it was saved to, not a "
            f"{type(previous).__name__}."
        )
    sealed = (
        previous._sealed if isinstance(previous, StudyRelease) else read_sealed(as_path(previous))
    )
    memory = open_memory(sealed, secret)
    if memory.k < k:
        raise question(
            f"The previous release has k={memory.k}, and its people keep their classes, so this "
            f"one cannot have k={k}.",
            f"Use k={memory.k}.",
            {"k": memory.k},
        )
    return memory


def _released_schema(
    writer: TableWriter, tables: dict[str, pd.DataFrame], tokens: pa.Array
) -> Schema:
    """The release as a study. People go by token, so the saved folder's audit draws the same."""
    schema, plan = writer.schema, writer.plan
    order = pc.sort_indices(tokens).to_numpy()
    order = order[writer.cohorts.shown[order]]
    recode = np.full(len(tokens), -1)
    recode[order] = np.arange(len(order))
    people = {
        name: None if (p := schema.people[name]) is None else recode[p[writer.rows[name]]]
        for name in tables
    }
    return replace(
        schema,
        tables=tables,
        people=people,
        person_ids=schema.person_ids[order],
        person_entity=PERSON,
        entities={place: plan[place].namespace for place in places_of(plan, "token")},
        roles={p: RELEASED_ROLES[each.kind] for p, each in plan.items() if each.kind != "dropped"},
        notices=(),
        is_release=True,
    )


def _whose(schema: Schema, tables: dict[str, pd.DataFrame]) -> dict[str, str | bool]:
    own = {name: str(column) for name, column in schema.person_columns.items() if name in tables}
    return {**own, **{name: False for name in tables if schema.people[name] is None}}


def _count_continued(
    memory: Memory | None, tokens: pa.Array, clues: DateClues, shown: np.ndarray
) -> int:
    """How many people of the last release have a later event now."""
    if memory is None:
        return 0
    was = pc.index_in(tokens, pa.array(memory.tokens[: len(memory.latest)], tokens.type))
    before = np.append(memory.latest, np.inf)[was.fill_null(-1).to_numpy()]
    return int((shown & (clues.latest > before)).sum())


def _column_figures(plan: Plan, hidden: dict[Place, int]) -> pd.DataFrame:
    rows = [(*name_of(place), each.kind, hidden.get(place, 0)) for place, each in plan.items()]
    return pd.DataFrame(rows, columns=["table", "column", "treatment", "hidden"])


@about("study")
def anonymize(
    study: Any, k: int, key: str | bytes, *, redact: Any = None, previous: Any = None
) -> StudyRelease:
    """Release the tables so that they still join, and everyone shares their traits with k people.

    Identifiers and free text are dropped, and ids become tokens. Each person's dates move by
    their own whole number of weeks, and codes that fewer than ``k`` people have are pooled.
    Separate code checks the result. Histories are not made anonymous: the report measures how
    many people a few known events still single out.

    Parameters
    ----------
    k
        The fewest people who share their traits, or a code that is shown. With ``previous``, it
        may be lower than last time, so that classes can lose people without being withheld.
    key
        The secret key: text or bytes, 16 or more and random. Keep it for the next release, and
        never share it. privnb does not store or show it.
    redact
        Columns of free text to release redacted: a name, ``"table.column"``, a list of those, or
        a mapping from table to columns. Redaction guarantees nothing.
    previous
        The last release, or the folder that it was saved to. Returning people keep their token,
        offset and labels. Without it, two releases of the same people undo each other.

    Returns
    -------
    StudyRelease

    Examples
    --------
    >>> import privnb
    >>> study = privnb.Study(privnb.datasets.hospital(100))
    >>> release = anonymize(study, 5, key="an example, not a real key")
    >>> list(release.tables["patients"])
    ['patient_id', 'birth_date', 'sex', 'postal_code']
    """
    schema: Schema = study._schema
    k, secret = check_count(k, "k"), check_key(key)
    memory = _recall(previous, k, secret)
    plan, links, times = make_plan(schema, k, check_redact(schema, redact), memory)

    ids = pa.array(schema.person_ids, pa.large_string())
    tokens, offsets = tokens_of(ids, PERSON, secret), offsets_of(ids, secret)
    traits = gather_traits(schema, plan, offsets)
    cohorts = form_cohorts(schema, plan, traits, tokens, k, memory)
    releases = (*cohorts.memory.releases, name_release(cohorts.memory, secret))
    born = next(iter(days_of_birth(schema, plan)), np.full(len(ids), np.nan))
    lineage = trace_lineage(releases, schema.person_ids[cohorts.shown], born[cohorts.shown], secret)
    if isinstance(previous, str | os.PathLike):
        check_previous(as_path(previous), lineage)
    writer = TableWriter(cohorts.strike_rows(schema), plan, links, times, cohorts, offsets, k)
    tables = writer.write(tokens, secret)
    ReleaseCheck(writer.schema, plan, tables, writer.rows, cohorts.last_seen, k).run()

    clues = find_clues(schema, plan, offsets, cohorts.shown)
    losses = loss_notices(schema, plan, cohorts, writer.hidden, k)
    limits = limit_notices(clues, _count_continued(memory, tokens, clues, cohorts.shown))
    treated = treatment_notices(plan, cohorts, traits.conflicts, writer.hidden)
    treated += join_notices(schema, plan, tables)
    if memory is None:
        treated += outcome_notices(schema, plan)
    elif k < memory.k:
        treated.append(
            f"With this release, the earlier ones hide people among {k}, not {memory.k}."
        )
    remembered = replace(
        cohorts.memory,
        treatments={name_of(place): treatment for place, treatment in plan.items()},
        latest=clues.latest[cohorts.shown].tolist(),
        releases=releases,
    )
    released = _released_schema(writer, tables, tokens)
    release = StudyRelease(
        k=k,
        method="study",
        before=audit_schema(schema),
        after=audit_schema(released),
        notices=(*losses, *treated, *limits),
        tables={name: note_made(table) for name, table in tables.items()},
        columns=_column_figures(plan, writer.hidden),
        dictionary=write_dictionary(plan, tables),
        number=cohorts.memory.number,
        turnover=cohorts.turnover,
        _sealed=seal_memory(remembered, secret),
        _lineage=lineage,
        _person=_whose(schema, tables),
        _people=released.people,
        _unchanged_traits=frozenset(map(name_of, writer.as_they_were)),
    )
    warn(*losses)
    return release
