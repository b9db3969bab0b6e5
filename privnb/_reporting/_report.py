"""The base of every result: data first, with text, HTML, JSON and a plot as views of it."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._io._saving import PathLike, as_path, forget_saved, sparing_data, write_text
from privnb._reporting._charts import Chart, draw_on
from privnb._reporting._views import Summary, as_html, as_page, as_text
from privnb.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["Report"]


def _json_ready(value: Any) -> Any:
    if isinstance(value, Report):
        return value.to_dict()
    if isinstance(value, pd.DataFrame):
        return _json_ready(value.to_dict("records"))
    if isinstance(value, Mapping | pd.Series):
        return {str(key): _json_ready(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray | pd.Index):
        return [_json_ready(each) for each in value]
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if value is pd.NA or value is pd.NaT or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value if value is None or isinstance(value, bool | int | float) else str(value)


class Report(ABC):
    """A result that names columns and shows aggregates. Rows appear only when asked for.

    Subclasses are ``@dataclass(frozen=True, eq=False)``.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # A dataclass keeps a repr that its class already has. Its own would print rows.
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]

    @abstractmethod
    def _summary(self) -> Summary:
        """What the text and HTML views say."""

    @abstractmethod
    def _aggregates(self) -> Mapping[str, Any]:
        """What ``to_dict`` gives; numpy and pandas values are converted there."""

    @abstractmethod
    def _draw(self, ax: "Axes") -> None:
        """The main chart."""

    def _charts(self) -> Sequence[Chart]:
        """The charts of the HTML view."""
        return [Chart(self._draw, alt=f"Chart: {self._summary().headline}")]

    def _save_data(self, path: Path) -> None:
        """A release overrides this to write its rows."""
        raise InputError(f"This report cannot be saved as {path.name!r}. Use .html or .json.")

    def _was_edited(self) -> bool:
        """Whether the data that ``save`` writes differs from what was checked."""
        return False

    def to_dict(self) -> dict[str, Any]:
        """The report's aggregates, ready for ``json.dumps``."""
        return dict(_json_ready(self._aggregates()))

    def to_frame(self) -> pd.DataFrame:
        """The report's main figures as a table."""
        figures = {
            name: value
            for name, value in self.to_dict().items()
            if not isinstance(value, dict | list)
        }
        return pd.Series(figures, dtype=object).rename_axis("measure").to_frame("value")

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the report's main chart, on ``ax`` if given, and return the axes."""
        return draw_on(ax, self._draw)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the report as ``.html`` or ``.json``, whole or not at all.

        A release saved under a data file's extension writes the released data instead. An
        existing file is replaced only if privnb saved it and it has since been neither changed
        nor opened with ``read``, or with ``overwrite=True``.
        """
        target = as_path(path)
        with sparing_data(target, self, overwrite):
            self._write(target)
        if self._was_edited():  # no dossier may vouch for this file, even once the edit is undone
            forget_saved(self, target)

    def _write(self, target: Path) -> None:
        if target.suffix.lower() in (".html", ".htm"):
            write_text(target, as_page(self._summary().title, self._repr_html_()))
        elif target.suffix.lower() == ".json":
            write_text(target, json.dumps(self.to_dict(), indent=2, ensure_ascii=False) + "\n")
        else:
            self._save_data(target)

    def __repr__(self) -> str:
        return as_text(self._summary())

    def _repr_html_(self) -> str:
        return as_html(self._summary(), self._charts())
