"""The check of the calls that have no Dask path."""

from typing import Any

from privnb._dask._partitions import is_partitioned
from privnb._reporting._release import unwrap_release
from privnb.errors import InputError


def in_memory(data: Any, what: str) -> Any:
    """Return ``data``, or its table if it is a release. Refuse Dask in the name of ``what``."""
    if is_partitioned(data):
        raise InputError(
            f"{what} does not run on Dask. Pass some of the users as a pandas table, from "
            ".compute(), or use privnb.preference.score, which does."
        )
    return unwrap_release(data)
