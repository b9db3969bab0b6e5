import os
import pickle

import pandas as pd
import pytest

import privnb
from privnb import trajectory
from privnb.trajectory import link
from privnb.trajectory._linkage import _link
from privnb.trajectory._traces import _records
from tests.support import require_module
from tests.trajectory.samples import METHODS, frame, quiet

RELEASE = privnb.datasets.city(60, 4, seed=1).sample(frac=1, random_state=0)
KNOWN = trajectory.simulate(RELEASE, 2, users=12, delay="1h", displacement=300, seed=1)
PAIRS = {user: user for user in KNOWN["user"][:6]}


@pytest.fixture
def dask():
    require_module("dask")
    import dask.dataframe

    with dask.config.set({"dataframe.shuffle.method": "tasks", "scheduler": "synchronous"}):
        yield dask


def partitioned(table, cuts=(0, 0, 100, 101)):
    """Rows are shuffled, so users span partitions; one partition is empty and one has one row."""
    import dask.dataframe

    parts = [table.iloc[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]
    return dask.dataframe.from_delayed(list(map(dask.delayed, parts)), meta=table.iloc[:0])


def assert_same(spread, whole):
    pd.testing.assert_frame_equal(spread.candidates, whole.candidates, check_exact=True)
    assert spread._guesses.hit_precision(None, 3) == whole._guesses.hit_precision(None, 3)
    assert spread.to_dict() == whole.to_dict()


@pytest.mark.parametrize(
    ("method", "options"),
    [
        *((each, {}) for each in METHODS),
        ("gm-b", {"pairs": PAIRS, "order": 1}),
        ("auto", {"pairs": PAIRS}),
    ],
)
def test_the_result_is_exactly_the_pandas_one(dask, method, options):
    options = {"top": 3, "seed": 1, **options}

    spread = link(KNOWN, partitioned(RELEASE), method, **options)

    assert_same(spread, link(KNOWN, RELEASE, method, **options))


def test_a_shortlist_does_not_depend_on_many_small_partitions(dask, monkeypatch):
    monkeypatch.setattr(_link, "_EXACT_USERS", 10)
    monkeypatch.setattr(_link, "_SHORTLIST", 12)

    spread = link(KNOWN, partitioned(RELEASE, range(0, 550, 50)), "gm", seed=1)

    assert_same(spread, link(KNOWN, RELEASE, "gm", seed=1))


@quiet
@pytest.mark.parametrize("kind", ["str", "category", "Int64"])
def test_ids_names_and_notices_survive_the_shuffle(dask, kind):
    table = frame([(1, 0, 0, 0), (2, 1, None, 3), (2, 5, 4, 3), (1, 9, 5, 5), (3, 2, None, 1)])
    table = table.astype({"user": kind, "time": str}).set_axis(["id", 1, "lon", "lat"], axis=1)
    names = {"user": "id", "time": 1, "lat": "lon", "lon": "lat", "seed": 1}

    spread = link(table, partitioned(table, (0, 1, 2, 3, 4)), **names)

    whole = link(table, table, **names)
    pd.testing.assert_frame_equal(spread.candidates, whole.candidates)
    assert spread.notices == whole.notices


@quiet
def test_columns_are_guessed_as_in_pandas(dask):
    release = RELEASE.set_axis(["uid", "datetime", "lat", "lng"], axis=1)

    spread = link(KNOWN, partitioned(release), "me", top=3, seed=1)

    assert_same(spread, link(KNOWN, release, "me", top=3, seed=1))


def test_a_guessed_column_that_numbers_the_rows_is_refused(dask):
    release = RELEASE.drop(columns="user").assign(uid=range(len(RELEASE)))

    with pytest.raises(privnb.InputError, match="never repeats"):
        link(KNOWN, partitioned(release), "me")


def _must_not_run(partition):
    raise AssertionError("a partition was computed")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda lazy: link(lazy, RELEASE), r"known cannot.*\.compute\(\)"),
        (lambda lazy: link(KNOWN, lazy, "best"), "Choose from"),
        (lambda lazy: link(KNOWN, lazy, pairs=lazy), "pandas DataFrame"),
        (lambda lazy: link(KNOWN, lazy[["user", "time"]]), "no such column"),
        (lambda lazy: link(KNOWN, lazy["user"]), "not a Dask Series"),
        (lambda lazy: trajectory.audit(lazy), r"\.compute\(\)"),
        (lambda lazy: trajectory.kanon(lazy, 2), r"\.compute\(\)"),
        (lambda lazy: trajectory.evaluate(RELEASE, lazy), r"\.compute\(\)"),
    ],
)
def test_what_dask_cannot_serve_is_refused_before_any_work(dask, call, message):
    lazy = partitioned(RELEASE).map_partitions(_must_not_run, meta=RELEASE.iloc[:0])

    with pytest.raises(privnb.InputError, match=message):
        call(lazy)


@pytest.mark.cluster
def test_rows_stay_on_the_workers_and_the_result_outlives_them(client, monkeypatch):
    wholes = [link(KNOWN, RELEASE, method, top=3, seed=1) for method in ("me", "auto")]
    arrived = []
    gather = client.gather
    monkeypatch.setattr(
        client, "gather", lambda *a, **k: arrived.append(gather(*a, **k)) or arrived[-1]
    )

    spread = [link(KNOWN, partitioned(RELEASE), method, top=3, seed=1) for method in ("me", "auto")]
    client.close()

    for one, whole in zip(spread, wholes, strict=True):
        assert_same(one, whole)
    received = pickle.dumps(arrived)
    assert arrived and _records.Records.__name__.encode() not in received
    assert not any(lat.tobytes() in received for lat in RELEASE["lat"].to_numpy())


@pytest.mark.cluster
def test_a_bad_partition_gives_the_same_error_as_pandas(client):
    with pytest.raises(privnb.InputError, match=r"'lat' of release.*swapped"):
        link(KNOWN, partitioned(RELEASE.assign(lat=100.0)), "me")


@pytest.mark.cluster
def test_a_worker_that_dies_in_mid_job_changes_nothing(client, monkeypatch, tmp_path):
    from privnb.trajectory._traces._dask import DaskShards

    marker, reduce = tmp_path / "died", DaskShards.reduce

    def die_once(value):
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return value
        os._exit(1)

    monkeypatch.setattr(DaskShards, "reduce", lambda self, merge: reduce(self.map(die_once), merge))

    spread = link(KNOWN, partitioned(RELEASE), "pois", seed=1)

    assert marker.exists()
    assert_same(spread, link(KNOWN, RELEASE, "pois", seed=1))


@quiet
def test_spellings_of_a_user_in_different_partitions_are_one_person(dask):
    ids = [
        f"{user}" if at > 100 else f" {user} ".upper() for at, user in enumerate(RELEASE["user"])
    ]
    release = RELEASE.assign(user=ids)

    spread = link(KNOWN, partitioned(release), "gm", top=3, seed=1)

    assert spread.to_dict()["released_users"] == 60
    assert_same(spread, link(KNOWN, release, "gm", top=3, seed=1))
