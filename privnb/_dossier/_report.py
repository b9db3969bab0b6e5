"""The dossier as a report."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from privnb._dossier._account import Account
from privnb._dossier._files import ListedFile
from privnb._reporting._report import Report
from privnb._reporting._views import Summary, escape_html, list_html, table_html

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BLANK = "_" * 40


@dataclass(frozen=True, eq=False)
class Dossier(Report):
    """Results in plain words, for the person who must approve a release.

    Attributes
    ----------
    files
        Each saved file's ``name``, ``sha256`` and ``status``.
    """

    purpose: str | None
    recipient: str | None
    date: datetime.date
    version: str
    files: tuple[ListedFile, ...]
    _accounts: tuple[Account, ...]

    def _summary(self) -> Summary:
        return Summary("Dossier", self._accounts[0].finding, self._accounts[0].exposed)

    def _aggregates(self) -> Mapping[str, Any]:
        names = ("purpose", "recipient", "date", "version")
        files = [each._asdict() for each in self.files]
        return {**{name: getattr(self, name) for name in names}, "files": files}

    def _draw(self, ax: "Axes") -> None:
        fates = pd.Series([c.exposure for each in self._accounts for c in each.columns])
        ax.barh(fates.value_counts().index, fates.value_counts())

    def _repr_html_(self) -> str:
        released = {f for a in self._accounts if a.role == "release" for f in a.fingerprints}
        parts = [f"<h1>Dossier</h1><p>{self.date}, privnb {self.version}</p>"]
        for label, text in (("Recipient", self.recipient), ("Purpose", self.purpose)):
            parts.append(f"<p>{label}: {escape_html(text or _BLANK)}</p>")
        for each in self._accounts:
            ours = (released - {None}) & {*each.fingerprints}
            title = each.title + ("" if ours else " (not shown to be about a release here)")
            texts = [each.finding, each.data, each.done, *each.checks, *each.limits, *each.notes]
            parts.append(list_html(title, [*filter(None, texts)]))
            if each.columns:
                parts.append(table_html(pd.DataFrame(each.columns)))
        files = [f"{each.name}: {each.sha256} ({each.status})" for each in self.files]
        parts.append(list_html("Files", files or ["Nothing was saved."]))
        return "".join([*parts, f"<p>Signed: {_BLANK}</p>"])
