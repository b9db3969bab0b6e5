"""Whatever was published, as tables in long form."""

from typing import Any

import numpy as np

from privnb._checks import check_columns, check_frame
from privnb._reporting._report import Report
from privnb.table._attacks._crosstab._entries import COUNT, SUM, PrintedTable


def is_release(published: Any) -> bool:
    return isinstance(published, Report) and hasattr(published, "data") and hasattr(published, "by")


def read_tables(published: Any, by: Any) -> list[PrintedTable]:
    if is_release(published):
        published, by = published.data, list(published.by)
    check_frame(published)
    labels = {name: published[name].to_numpy(object) for name in check_columns(published, by, "by")}
    cells = {name: published[name].to_numpy(object) for name in (COUNT, SUM) if name in published}
    rows = np.arange(len(published)) + 1
    return [PrintedTable(labels, cells, np.column_stack([rows, 0 * rows]))]
