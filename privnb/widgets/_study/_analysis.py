"""Two looks at the release on screen. Both may show its values, so each waits for its button."""

from collections.abc import Callable
from dataclasses import replace

import ipywidgets as widgets

from privnb._reporting._notices import count_of
from privnb._reporting._views import as_html, code_html, table_html
from privnb.study import Study, StudyRelease
from privnb.widgets._controls import path_field, row, with_label
from privnb.widgets._panel import View

_ROWS_SHOWN = 10

Analysis = tuple[str, str | None]  # a table, and a formula


def _offer(dropdown: widgets.Dropdown, tables: list[str]) -> None:
    if (chosen := dropdown.value) not in tables:
        chosen = next(iter(tables), None)
    dropdown.options = tables
    dropdown.value = chosen


class Looks:
    """``asked`` holds the analyses that were run on a release with the present settings."""

    def __init__(self, button: Callable[[str, str], widgets.Button]) -> None:
        self.asked: list[Analysis] = []
        self._analysed = with_label(widgets.Dropdown(), "rows of", 220)
        self._formula = path_field("", "regression", 380)
        self._formula.placeholder = "optional, such as: cost ~ age + sex"
        self._shown = with_label(widgets.Dropdown(), "table", 220)
        self.fields = {"table": self._analysed, "formula": self._formula, "shown": self._shown}
        self._verdict, self._rows = View(), View(layout={"max_height": "320px", "overflow": "auto"})
        asking = row(self._analysed, self._formula, button("compare", "Compare"))
        self.analysis = widgets.VBox([asking, self._verdict])
        self.rows = widgets.VBox([row(self._shown, button("rows", "Show rows")), self._rows])

    def forget(self) -> None:
        self.asked = []  # a new list, as a saved release keeps the old one
        self._verdict.show("")
        self._rows.show("")

    def offer(self, study: Study, release: StudyRelease) -> None:
        _offer(self._analysed, [name for name in release.tables if name in study.people])
        _offer(self._shown, list(release.tables))

    def compare(self, study: Study, release: StudyRelease, study_code: str) -> str:
        self._verdict.show("")
        analysis = self._analysed.value, self._formula.value.strip() or None
        comparison = study.compare(release, *analysis)
        arguments = ", ".join(repr(each) for each in analysis if each is not None)
        code = code_html(f"{study_code}.compare(release, {arguments})")
        summary = replace(comparison._summary(), advice=())  # it names a single table's options
        report = as_html(summary, comparison._charts())
        self._verdict.show(f'{report}<div style="user-select:all">{code}</div>')
        if analysis not in self.asked:
            self.asked.append(analysis)
        return "The comparison is under its button, and will be in the dossier."

    def show_rows(self, release: StudyRelease) -> str:
        table = release.tables[self._shown.value]
        caption = f"{min(len(table), _ROWS_SHOWN)} of the {count_of(len(table), 'released row')}"
        self._rows.show(table_html(table.head(_ROWS_SHOWN), caption))
        return "The rows are now part of the notebook, so scrub it before you share it."
