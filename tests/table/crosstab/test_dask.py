"""Dask gives the table that pandas gives."""

import numpy as np
import pandas as pd
import pytest

from privnb.errors import InputError
from tests.support import require_module


@pytest.fixture
def partitioned():
    require_module("distributed")
    import dask
    import dask.dataframe as dd

    import privnb.dask  # noqa: F401

    with dask.config.set(scheduler="synchronous"):
        yield lambda rows: dd.from_pandas(rows, npartitions=3)


def visits():
    rng = np.random.default_rng(3)
    return pd.DataFrame(
        {
            "patient_id": [None, *rng.integers(0, 90, 149)],
            "ward": [*rng.choice(["a", "b", None], 148, p=[0.6, 0.3, 0.1]), "Planted", "Planted"],
            "size": pd.Categorical(rng.choice([*"SL"], 150), [*"SML"], ordered=True),
            "cost": rng.lognormal(3, 1, 150),
        }
    )


@pytest.mark.parametrize("options", [{}, {"values": "cost"}, {"values": "cost", "person": False}])
def test_partitions_do_not_change_the_table(partitioned, options):
    rows = visits()
    here, there = (f.priv.crosstab(["ward", "size"], **options) for f in (rows, partitioned(rows)))

    pd.testing.assert_frame_equal(here.data, there.data, check_exact=True)
    assert (here.person, here.footnotes) == (there.person, there.footnotes)
    assert here.hidden


def test_partitions_merge_the_same_thin_ends(partitioned):
    rows = visits().assign(age=[97, *[20, 30, 40, 50] * 37, 3])
    here, there = (
        each.priv.crosstab([["age"], ["size"]]).data for each in (rows, partitioned(rows))
    )

    pd.testing.assert_frame_equal(here, there, check_exact=True)
    assert ">= 50" in here["age"].tolist()


def test_empty_partitions_count_for_nothing(partitioned):
    rows = visits().assign(at=range(150))
    frame = partitioned(rows)

    late = frame[frame["at"] > 100].priv.crosstab("size", values="cost", person="patient_id")
    assert late.data.equals(
        rows[101:].priv.crosstab("size", values="cost", person="patient_id").data
    )
    with pytest.raises(InputError, match="empty"):
        frame[frame["at"] < 0].priv.crosstab("size", person=False)


def test_nested_columns_are_found_across_partitions(partitioned):
    rows = pd.DataFrame({"district": [0] * 2 + [1] * 9 + [2] * 9}).eval("region = district // 2")

    with pytest.raises(InputError, match="split people alike"):
        partitioned(rows).priv.crosstab([["district"], ["region"]], person=False)


def test_a_continuous_column_is_refused_on_the_workers(partitioned):
    with pytest.raises(InputError, match="Make bands"):
        partitioned(visits()).priv.crosstab("cost", person=False)
