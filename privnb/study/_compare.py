"""``Study.compare``: one analysis on a study's table, and on the same table of its release."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from privnb import table as single
from privnb._reporting._notices import list_names
from privnb._reporting._provenance import about
from privnb.errors import InputError
from privnb.study._labels import as_values
from privnb.study._release._report import StudyRelease
from privnb.study._structure._person import check_table_name
from privnb.study._structure._schema import Place, Schema


def _compared(schema: Schema, formula: Any) -> set[Place]:
    """Events' dates are moved on purpose, so they count only if the formula names them."""
    return {
        place
        for place, role in schema.roles.items()
        if role in ("trait", "code", "measure")
        or (role == "date" and str(place[1]) in str(formula))
    }


def _with_traits(
    tables: Mapping[str, pd.DataFrame],
    people: Mapping[str, np.ndarray | None],
    names: Sequence[str],
    schema: Schema,
    compared: set[Place],
    key: Hashable,
) -> pd.DataFrame:
    """The first table's rows that have a person, each beside that person's row of the second."""

    def by_person(name: str) -> pd.DataFrame:
        kept = [each for each in tables[name] if (name, each) in compared]
        return tables[name][kept].set_axis(pd.Index(np.asarray(people[name])))

    rows = by_person(names[0])
    rows = rows[rows.index >= 0]
    for name in names[1:]:
        traits = by_person(name)
        own = {*schema.tables[names[0]]}
        traits = traits.loc[~traits.index.duplicated(), [c for c in traits if c not in own]]
        rows = pd.concat([rows, traits.reindex(rows.index)], axis=1)
    return rows.reset_index(names=[key])


@about("df", "released")
def _attribute(
    comparison: "single.AnalysisComparison", df: Any, released: pd.DataFrame
) -> "single.AnalysisComparison":
    """Have a dossier file it under the release's table, and not under the join that was made."""
    return comparison


def compare(
    study: Any, release: StudyRelease, table: str, formula: str | None = None
) -> "single.AnalysisComparison":
    """Say whether an analysis of one table reaches the same conclusions in the release.

    Each row is first joined to its person's row, so a formula may name columns of both. Standard
    errors are clustered by person. A trait's range counts as its middle, and a set as one of its
    members. Moved dates are left out unless the formula names them. The rest is as in
    ``df.priv.compare``.

    Parameters
    ----------
    release
        A release of this study.
    table
        The table whose rows are analysed.
    formula
        A regression to fit to both. Means, shares and correlations are always compared.

    Returns
    -------
    AnalysisComparison

    Examples
    --------
    >>> import privnb
    >>> study = privnb.Study(privnb.datasets.hospital(100))
    >>> release = study.anonymize(5, key="an example, not a real key")
    >>> len(study.compare(release, "visits", "cost ~ sex").coefficients)
    2
    """
    schema: Schema = study._schema
    if not isinstance(release, StudyRelease):
        raise InputError("release must be what study.anonymize(k, key) returned.")
    check_table_name(schema.tables, table, "table")
    if schema.people[table] is None or release._people.get(table) is None:
        raise InputError(f"The release has no people's rows in {table!r}. Choose another table.")
    names = [table]
    if schema.person_table != table and schema.person_table in release.tables:
        names.append(str(schema.person_table))
    key = "person"
    while any(key in schema.tables[name] for name in names):
        key += "_"
    compared = _compared(schema, formula or "")
    raw = _with_traits(schema.tables, schema.people, names, schema, compared, key)
    released = _with_traits(release.tables, release._people, names, schema, compared, key)
    if raw.shape[1] == 1:
        raise InputError(
            f"{table!r} has no trait, code or number to compare. Choose another table."
        )
    read = {}
    for name in released:
        is_trait = any(schema.roles.get((each, name)) == "trait" for each in names)
        if is_trait and (values := as_values(released[name], released[key])) is not None:
            released[name] = read[name] = values
    comparison = single.compare(raw, released, formula, person=key)
    notices = [each for each in comparison.notices if not each.endswith(f"compared: {key!r}.")]
    if read:
        said = (
            f"In {list_names(read)}, a range was read as its middle, a set as one of its members "
            "at random, and a prefix as blank, as a recipient might read them."
        )
        notices.insert(0, said)
    comparison = replace(comparison, notices=tuple(notices))
    return _attribute(comparison, study, release.tables[table])
