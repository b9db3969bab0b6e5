"""The account of each kind of result, and the refusal of anything that privnb cannot vouch for."""

import pandas as pd

from privnb._dask._partitions import is_partitioned
from privnb._dossier._account import Account, Writers
from privnb._dossier._accounts import (
    _dp,
    _graph,
    _masking,
    _models,
    _study,
    _table,
    _table_findings,
    _trajectory,
)
from privnb._reporting._made import as_made, has_origin, origin_of, was_made
from privnb.errors import InputError
from privnb.study import Study

# By a report's class, or by the method that made a DataFrame.
WRITERS: Writers = {
    kind: write
    for area in (_dp, _graph, _masking, _models, _study, _table, _table_findings, _trajectory)
    for kind, write in area.WRITERS.items()
}


def _account_of_table(table: pd.DataFrame) -> Account:
    if not has_origin(table):
        edited = was_made(table) and as_made(table) is None
        cause = "has been changed" if edited else "has no record of how it was made"
        raise InputError(
            f"This DataFrame {cause}, so a dossier cannot vouch for it. Pass what kanon, a noisy "
            "query or another method returned, unchanged and not a copy, and a release in place "
            "of its .data. Of any other table, pass what privnb measures: df.priv.audit()."
        )
    return WRITERS[origin_of(table).method](table)


def account_of(result: object) -> Account:
    if isinstance(result, pd.DataFrame):
        return _account_of_table(result)
    for kind in type(result).__mro__:
        if kind in WRITERS:
            return WRITERS[kind](result)
    fix = "Pass releases, audits, attacks, comparisons, budgets, or the path of a file to list."
    if isinstance(result, Study):
        fix = "Pass its release, study.anonymize(k, key), or its audit, study.audit()."
    elif isinstance(result, list | tuple):
        fix = "Pass its items one by one, as in privnb.dossier(*results)."
    elif type(result).__module__.startswith("networkx"):
        fix = "Pass a release, privnb.graph.anonymize(G, k), or an audit, privnb.graph.audit(G)."
    elif is_partitioned(result):
        raise InputError(
            "A dossier cannot describe a Dask frame. Pass its audit, as in "
            "privnb.dossier(released.priv.audit(qi)), and the path of each saved file."
        )
    raise InputError(f"A dossier cannot describe a {type(result).__name__}. {fix}")
