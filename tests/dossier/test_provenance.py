"""Any edit after the check is noticed, and what is remembered for that keeps no data alive."""

import copy
import dataclasses
import gc
import pickle
import weakref

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import privnb
from privnb import InputError, dossier, table
from privnb._reporting._made import as_made, note_made, tables_made
from tests.dossier.results import KEY, KNOWN, hospital, release_of, said, staff, text_of

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def test_one_cell_of_a_large_table_is_enough():
    rows = note_made(pd.DataFrame({"pay": np.arange(500_001) + 2**60}))
    assert as_made(rows) is not None
    rows.iloc[250_001, 0] += 1
    assert as_made(rows) is None


@pytest.mark.parametrize(
    "cells",
    [
        pd.arrays.ArrowExtensionArray(pa.array([float("nan"), 1.0])),
        pd.arrays.ArrowExtensionArray(pa.array([[1], [2, 3]])),
        pd.Series([np.arange(2), {"a": 1}]),
        pd.Series([None, pd.NA], dtype=object),
        pd.arrays.SparseArray([np.nan, 1]),
    ],
)
def test_odd_cells_are_not_taken_for_an_edit(cells):
    assert as_made(note_made(pd.DataFrame({"odd": cells}))) is not None


def test_a_file_that_was_saved_during_an_edit_is_not_vouched_for(tmp_path):
    release, study = release_of(staff()), hospital().anonymize(3, KEY)
    for result, rows, name in [
        (release, release.data, "x.csv"),
        (study, study.tables["patients"], "x"),
    ]:
        rows["nickname"] = "zq"
        result.save(tmp_path / name)
        del rows["nickname"]
        assert "no file is vouched for" in said(dossier(result), "Files")


def test_data_that_was_swapped_or_edited_in_any_release_is_refused():
    df, study = staff(), hospital().anonymize(3, KEY)
    release, counts = release_of(df), df.priv.crosstab(["job", "age"])
    network = privnb.graph.anonymize(nx.cycle_graph(6), k=2)
    study.tables["patients"] = study.tables["patients"].assign(sex="zq")
    next(iter(counts.tables.values())).iloc[0, 0] = 1000
    network.graph.nodes[0]["name"] = "zq"
    swapped = dataclasses.replace(release, data=release.data.assign(age=df["age"]))
    for edited in (study, counts, network, swapped):
        with pytest.raises(InputError, match="changed after its check"):
            dossier(edited)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]
)
def test_a_copy_is_as_good_as_its_original_and_no_better(clone):
    release = release_of(staff())
    twin = clone(release)
    assert text_of(dossier(twin)) == text_of(dossier(release))
    twin.data.loc[7, "pay"] = 0
    for edited in (twin, clone(twin)):
        with pytest.raises(InputError, match="changed after its check"):
            dossier(edited)


@pytest.mark.parametrize(
    "make",
    [
        lambda df: df.priv.kanon(5, KNOWN),
        release_of,
        lambda df: df.priv.pram("job").priv.swap("pay"),
        lambda df: df.priv.laplace(1, "count", budget=privnb.Budget(1), name="all"),
        lambda df: df.priv.crosstab("job"),
        lambda df: table.linkage_attack(df, df, KNOWN),
    ],
)
def test_no_result_keeps_the_raw_table_and_nothing_outlives_a_result(make):
    df = staff()
    raw, before = weakref.ref(df), [*map(weakref.ref, tables_made())]
    result = make(df)
    del df
    gc.collect()
    assert raw() is None
    dossier(result)
    del result
    gc.collect()
    assert all(any(each is old() for old in before) for each in tables_made())
