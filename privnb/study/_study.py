"""``privnb.Study``: linked tables, taken as one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from privnb._io._reading import read
from privnb.study._structure._find import find_schema


class Study:
    """Linked tables about people."""

    def __init__(self, tables: Any) -> None:
        if isinstance(tables, pd.DataFrame):
            tables = {"events": tables}
        elif not isinstance(tables, Mapping):
            files = sorted(Path(tables).glob("*.csv*"))
            tables = {file.name.split(".")[0]: read(file) for file in files}
        self._schema = find_schema(dict(tables))
