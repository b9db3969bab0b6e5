"""Real worker processes, one of which dies in mid-job."""

import os
import pickle

import pytest

from tests.table.dask.frames import QI, counts, cut, table

pytestmark = [pytest.mark.cluster, pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")]


@pytest.fixture
def on_workers(client):
    import dask

    with dask.config.set(scheduler="distributed"):
        yield


def dying_once(lazy, fuse):
    """The worker that reads a later partition while `fuse` exists removes it and dies."""

    def read(part):
        if part.index[0] > 0:
            try:
                fuse.unlink()
            except FileNotFoundError:
                return part
            os._exit(1)
        return part

    return lazy.map_partitions(read, meta=lazy._meta)


def test_a_workers_death_changes_neither_audit_nor_release(on_workers, cramped, tmp_path):
    df, fuse = table(1500), tmp_path / "fuse"
    lazy = dying_once(cut(df, 500, 1000), fuse)
    fuse.touch()
    report = lazy.priv.audit(QI, person="who")
    assert not fuse.exists()
    assert report.class_sizes.equals(df.priv.audit(QI, person="who").class_sizes)

    release = lazy.priv.kanon(5, QI)
    fuse.touch()
    survived = release.compute()
    assert not fuse.exists()
    assert counts(survived) == counts(df.priv.kanon(5, QI))
    assert survived.equals(release.compute())


def test_no_row_of_a_nearly_unique_table_reaches_the_client(on_workers, cramped, monkeypatch):
    from privnb._dask._cluster import Pieces

    received, collect = [], Pieces.collect
    monkeypatch.setattr(
        Pieces, "collect", lambda self: received.append(collect(self)) or received[-1]
    )
    df = table(3000, fine=True)
    df["job"] = "SECRET " + df["job"]
    lazy = cut(df, 1000, 2000)
    assert lazy.priv.audit(QI).uniques == df.priv.audit(QI).uniques
    release = lazy.priv.kanon(5, QI, person="who", sensitive="illness")
    assert b"SECRET" not in pickle.dumps(received)
    assert 0 < len(pickle.dumps(received)) < len(pickle.dumps(df)) / 4
    assert release.compute().groupby(QI, dropna=False).size().min() >= 5
