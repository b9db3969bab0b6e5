import pytest

from tests.support import require_module


@pytest.fixture(autouse=True)
def _one_thread():
    require_module("distributed")
    import dask

    import privnb.dask  # noqa: F401

    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def cramped(monkeypatch):
    """Limits so low that a few thousand rows are too many for one task."""
    from privnb.table._dask import _blocks, _counting, _kanon
    from privnb.table._dask import _verify as _check

    monkeypatch.setattr(_counting, "MOST_KEYS", 500)
    monkeypatch.setattr(_blocks, "_FEWEST_BLOCK_ROWS", 400)
    monkeypatch.setattr(_blocks, "_SAMPLE_ROWS", 800)
    monkeypatch.setattr(_check, "_MOST_GROUPS", 200)
    monkeypatch.setattr(_kanon, "_CELLS_PER_PARTITION", 5000)
