import pickle

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb import preference
from privnb.datasets import profiles
from tests.preference.tables import long
from tests.support import require_module

SETTINGS = profiles(60, seed=6).sample(frac=0.9, random_state=0).sort_index()
NAMED = SETTINGS.assign(user="SECRET" + SETTINGS["user"].astype(str))
WIDE = SETTINGS.pivot(index="user", columns="attribute", values="accessibility")


@pytest.fixture
def dd():
    require_module("dask")
    import dask.dataframe

    with dask.config.set({"dataframe.convert-string": False}):
        yield dask.dataframe


def cut(dd, table, *at):
    parts = [table.iloc[start:stop] for start, stop in zip([0, *at], [*at, None], strict=True)]
    return dd.from_map(lambda place: parts[place], range(len(parts)), meta=table.iloc[:0])


def assert_same(spread, whole):
    # Joining partitions infers a type for objects.
    typed = "equiv" if whole.scores.index.dtype != object else False
    for lazy, wanted in [(spread.scores, whole.scores), (spread.clusters, whole.clusters)]:
        pd.testing.assert_series_equal(
            lazy.compute(), wanted, check_exact=True, check_index_type=typed
        )
    assert spread.to_dict() == whole.to_dict()
    user = whole.scores.idxmax()
    pd.testing.assert_frame_equal(spread.advice(user), whole.advice(user))


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("table", "at"),
    [(SETTINGS, [0, 5, 5, 300]), (NAMED.sample(frac=1, random_state=1), [100, 400])],
    ids=["sorted, with empty partitions", "shuffled names"],
)
def test_a_cluster_gives_the_pandas_result_when_users_span_partitions(client, dd, table, at):
    assert_same(preference.score(cut(dd, table, *at)), preference.score(table))


@pytest.mark.cluster
def test_losing_a_worker_and_the_blocks_that_it_held_changes_nothing(client, dd):
    result = preference.score(dd.from_pandas(SETTINGS, npartitions=4))
    holdings = client.has_what()

    client.restart_workers([max(holdings, key=lambda worker: len(holdings[worker]))])

    assert_same(result, preference.score(SETTINGS))


@pytest.mark.cluster
def test_no_rows_reach_the_client(client, dd, monkeypatch):
    settings = profiles(2000, seed=1)
    settings["user"] = "SECRET" + settings["user"].astype(str)
    fetched, gather = [], client.gather
    monkeypatch.setattr(
        client, "gather", lambda *a, **k: fetched.append(gather(*a, **k)) or fetched[-1]
    )

    result = preference.score(dd.from_pandas(settings, npartitions=3))

    assert "SECRET" not in repr(result)
    # Dask's sort fetches the names at which it cuts, and each partition's first and last.
    assert 0 < pickle.dumps(fetched).count(b"SECRET") < 20
    assert len(pickle.dumps(fetched)) < 50_000


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
@pytest.mark.parametrize(
    ("table", "at"),
    [
        (SETTINGS, []),
        (SETTINGS.sort_values("attribute").drop(columns="preference"), range(30, 600, 65)),
        (NAMED.astype("category"), [7, 999]),
        (NAMED.astype({"user": object}), [7]),
        (SETTINGS.assign(user=2**62 - SETTINGS["user"]), [7, 300]),
        (SETTINGS.convert_dtypes(dtype_backend="pyarrow"), [7, 300]),
        (SETTINGS.assign(user=pd.to_datetime(SETTINGS["user"], unit="D", utc=True)), [7]),
        (SETTINGS.head(4), [1, 2, 3]),
        (WIDE[::-1], [0, 20]),
        (WIDE.reset_index(), [20]),
        (pd.DataFrame({"phone": [1, 1, 3, 4]}), [2]),  # the first partition alone looks like flags
    ],
)
def test_any_partitioning_gives_the_pandas_result(dd, table, at):
    assert_same(preference.score(cut(dd, table, *at)), preference.score(table))


def test_a_fitted_model_scores_a_dask_table_and_stays_lazy(dd):
    model = preference.fit(SETTINGS)
    newcomers = profiles(20, seed=7)

    result = model.score(dd.from_pandas(newcomers, npartitions=3))

    assert isinstance(result.scores, dd.Series)
    assert_same(result, model.score(newcomers))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (long((1, "phone", 1, 1, 1), (1, "phone", 2, 2, 2)), "two rows"),
        (long((1, "phone", 1, 1, 1), (2, "phone", 2, 9, 2)), "'accessibility'"),
        (long((1, "phone", 1, 1, 1), (np.nan, "phone", 2, 2, 2)), "blanks"),
        (long(("a", "phone", 1, 1, 1), (2, "phone", 2, 2, 2)), "astype"),
        (long(), "empty"),
    ],
)
def test_a_fault_in_any_partition_or_between_two_is_refused(dd, table, message):
    with pytest.raises(privnb.InputError, match=message):
        preference.score(cut(dd, table, 1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (preference.liu_terzi, "compute"),
        (preference.irt, "compute"),
        (preference.cmdpc, "compute"),
        (preference.explore, "compute"),
        (lambda table: preference.score(table["user"]), "to_frame"),
        (lambda table: preference.score(table.drop(columns="user")), "'user'"),
        (lambda table: preference.score(table, clusters=0), "clusters"),
    ],
)
def test_what_dask_cannot_serve_is_refused_before_any_work(dd, call, message):
    never = dd.from_map(lambda _: pytest.fail("a partition was read"), [0], meta=SETTINGS.iloc[:0])

    with pytest.raises(privnb.InputError, match=message):
        call(never)
