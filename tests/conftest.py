from contextlib import closing

import pytest

from tests.support import require_module


@pytest.fixture(scope="session")
def _cluster():
    require_module("distributed")
    import dask
    from distributed import LocalCluster

    # Tests kill workers, and by default one that is absent 15 s later is dropped for good.
    with (
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster,
    ):
        yield cluster


@pytest.fixture
def client(_cluster):
    """Two worker processes on loopback, which are Dask's default scheduler during the test."""
    import dask
    from distributed import Client

    before = dask.config.get("scheduler", None)
    # A client that a test closes inside `with Client()` would stay Dask's scheduler for good.
    with closing(Client(_cluster)) as connected:
        connected.wait_for_workers(2, timeout=60)
        yield connected
    assert dask.config.get("scheduler", None) == before
