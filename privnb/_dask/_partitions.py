"""What the areas need in order to accept a Dask frame, without importing Dask."""

import sys
from typing import Any


def is_partitioned(data: Any) -> bool:
    """Whether ``data`` is a Dask DataFrame or Series. If Dask is not loaded, it cannot be."""
    module = sys.modules.get("dask.dataframe")
    return module is not None and isinstance(data, module.DataFrame | module.Series)
