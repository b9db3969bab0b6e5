"""The dossier as a report."""

import datetime
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from privnb._dossier._account import ColumnFate
from privnb._dossier._files import ListedFile
from privnb._dossier._outline import Outline
from privnb._dossier._page import body_html, page_html
from privnb._io._saving import digest_of, write_text
from privnb._reporting._charts import EXPOSED, NEUTRAL, PROTECTED
from privnb._reporting._notices import count_of
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 8


@dataclass(frozen=True, eq=False)
class Dossier(Report):
    """Results in plain words, for the person who must approve a release.

    ``save("dossier.html")`` writes the page. ``to_frame()`` has the sentences of its summary.

    Attributes
    ----------
    files
        Each file's ``name``, ``sha256`` and ``status`` when the dossier was made: ``"as saved"``,
        ``"changed"``, ``"missing"``, ``"added"`` to a saved folder, ``"exported"`` by
        ``to_csv``, or only ``"named"``.
    """

    purpose: str | None
    recipient: str | None
    date: datetime.date
    version: str
    files: tuple[ListedFile, ...]
    _outline: Outline
    _columns: tuple[ColumnFate, ...]

    def to_frame(self) -> pd.DataFrame:
        """The summary: each ``text``, what it is ``about``, and whether it is ``marked``."""
        rows = [("All", "Alerts", *line) for line in self._outline.alerts]
        for title, summary in self._outline.summaries.items():
            rows += [(title, topic, *line) for topic, lines in summary.items() for line in lines]
        return pd.DataFrame(rows, columns=["about", "topic", "text", "marked"])

    def _summary(self) -> Summary:
        marked = self.to_frame().query("marked")
        points = [f"{row.about}, {row.topic.lower()}: {row.text}" for row in marked.itertuples()]
        return Summary(
            "Dossier",
            f"{count_of(len(points), 'point')} for the signer to weigh, and "
            f"{count_of(len(self.files), 'file')} listed.",
            advice=['Write the page with `.save("dossier.html")`.'],
            notices=points[:_MOST_POINTS],
        )

    def _aggregates(self) -> Mapping[str, Any]:
        return {
            **{name: getattr(self, name) for name in ("purpose", "recipient", "date", "version")},
            "summary": self.to_frame(),
            "not_covered": self._outline.limits,
            "columns": [column._asdict() for column in self._columns],
            "files": [{"name": f.name, "sha256": f.sha256, "status": f.status} for f in self.files],
        }

    def _draw(self, ax: "Axes") -> None:
        counts: Counter[str] = Counter(column.fate for column in self._columns)
        for fate, colour in (("removed", NEUTRAL), ("altered", PROTECTED), ("unchanged", EXPOSED)):
            ax.bar_label(ax.barh(fate, counts[fate], color=colour), padding=3)
        ax.set(title="Columns, by what was done to them", xticks=[])

    def _repr_html_(self) -> str:
        made = f"Made on {self.date.isoformat()} with privnb {self.version}."
        asked = {"Who gets the data": self.recipient, "For what purpose": self.purpose}
        return body_html(self._outline, self.files, made, asked)

    def _write(self, target: Path) -> None:
        if target.is_file() and digest_of(target) in {file.sha256 for file in self.files}:
            raise InputError(f"The dossier lists {target.name!r}. Save it under another name.")
        if target.suffix.lower() in (".html", ".htm"):
            write_text(target, page_html(self._repr_html_()))
        else:
            super()._write(target)

    def _save_data(self, path: Path) -> None:
        raise InputError(
            f"A dossier cannot be saved as {path.name!r}. Use .html, which a browser prints or "
            "saves as PDF, or .json."
        )
