"""The study explorer's screen, and what its controls and buttons do."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ipywidgets as widgets

from privnb._io._saving import as_path
from privnb._reporting._notices import count_of
from privnb._reporting._views import escape_html, headline_html, list_html, side_by_side
from privnb.errors import InputError
from privnb.study import Study, StudyRelease
from privnb.widgets._controls import NumberSlider, path_field, row, with_label
from privnb.widgets._dossier_panel import DossierPanel
from privnb.widgets._panel import Action, Panel, View
from privnb.widgets._study import _places, _wording
from privnb.widgets._study._analysis import Analysis, Looks
from privnb.widgets._study._corrections import Corrections
from privnb.widgets._study._maker import Maker
from privnb.widgets._study._secret import SecretKey
from privnb.widgets._study._tables import TablePicker
from privnb.widgets._workbench import _STICKY_STATUS

_MOST_LIVE_CELLS = 500_000  # in a larger study, changes wait for a button
_ORDERS = {"find out": None, "1 February": True, "January 2": False}
_FOLDS = ("Last month's release, and the secret key", "Will my analysis survive?", "Released rows")


class _Saved(NamedTuple):
    folder: Path
    key_digest: bytes
    study: Study
    release: StudyRelease
    analyses: list[Analysis]


class StudyExplorer(Panel):
    """The box that ``study.explore()`` returns.

    ``roles`` has a dropdown for each (table, column) that is unfolded, and ``whose`` one for each
    table. ``controls`` and ``buttons`` hold the others by name, and ``answers`` the buttons that
    would settle the refusal on screen.
    """

    def __init__(
        self, corrections: Corrections, study: Study | None, key: SecretKey, k: int, previous: str
    ) -> None:
        super().__init__("The privnb study explorer")
        self._corrections, self._key = corrections, key
        self._source = corrections.source.path
        self._maker = Maker(corrections, key, study)
        tables = [table for table in corrections.source.tables.values() if table is not None]
        self._is_large = sum(table.size for table in tables) > _MOST_LIVE_CELLS
        self._release: StudyRelease | None = None
        self._saved: list[_Saved] = []
        self._is_busy = self._is_outdated = self._is_of_others = False

        self.headline, self.output, self.notes = View(), View(), View()
        self.buttons: dict[str, widgets.Button] = {}
        self._picker = TablePicker(corrections, self._on_change)
        self.roles, self.whose = self._picker.dropdowns, self._picker.whose
        self._looks = Looks(self._button)
        self._dossier = DossierPanel(self._dossier_results, self._save_dossier)
        self.buttons["save dossier"] = self._dossier.button
        slider = widgets.IntSlider(min=2, max=50, tooltip="How many people share their traits")
        self.controls = {
            "k": with_label(NumberSlider(slider, most=1_000_000), "k", 280),
            "previous": with_label(widgets.Text(previous), "last release", 360),
            "key file": key.field,
            "dayfirst": with_label(widgets.Dropdown(options=_ORDERS), "01/02 is", 190),
        }
        self.controls["k"].value = k
        self.controls["previous"].placeholder = "the folder that it was saved to"
        for control in self.controls.values():
            control.observe(self._on_change, "value")
        self._path = path_field(str(_places.free_folder(self._source)), "Save to", 300)
        self.controls |= {"path": self._path, **self._looks.fields, **self._dossier.fields}
        self.controls["dossier path"].layout.width = "340px"
        self._dossier_name = self.controls["dossier path"].value  # until the user types another
        self._name_dossier(as_path(self._path.value))
        self._lay_out()
        self._act(self._update)

    def _lay_out(self) -> None:
        controls, self._answers = self.controls, row()
        update = self._button("update", "Update", "primary")
        update.layout.display = None if self._is_large else "none"
        right = [
            row(controls["k"], controls["dayfirst"], update),
            self.output,
            row(self._path, self._button("save", "Save", "primary")),
            self._dossier,
        ]
        self._key_view = View()
        key = row(controls["key file"], self._button("make key", "Make the key file"))
        series = widgets.VBox([controls["previous"], key, self._key_view])
        self._folds = widgets.Accordion([series, self._looks.analysis, self._looks.rows])
        self._folds.titles = _FOLDS
        self.status.layout.min_height = "40px"  # so that a message moves no button
        top = widgets.VBox([self.status, self._answers], layout={"margin": "0 0 6px"})
        top.add_class("privnb-status")
        style = widgets.HTML(_STICKY_STATUS, layout={"display": "none"})
        body = row(
            self._picker, widgets.VBox(right, layout={"flex": "1 1 480px", "min_width": "0"})
        )
        self.children = [style, self.headline, top, body, self._folds, self.notes, self._code_view]

    @property
    def answers(self) -> dict[str, widgets.Button]:
        return {button.description: button for button in self._answers.children}

    @property
    def release(self) -> StudyRelease | None:
        """The release on screen. One whose key is not kept is withheld, as none could follow it."""
        if self._release is not None and not self._key.is_kept:
            raise InputError(
                "The secret key is not kept anywhere yet. Press 'Save', or 'Make the key file' "
                f"under {_FOLDS[0]!r}."
            )
        return None if self._release is None else self._on_screen()

    @property
    def _settings(self) -> tuple[int, str]:
        return self.controls["k"].check(), self.controls["previous"].value.strip()

    def _write_code(self) -> str:
        return self._maker.code(*self._settings)

    def _reword(self, message: str) -> str:
        return _wording.in_screen_words(message)

    def _explain(self, error: BaseException) -> str:
        self._offer(getattr(error, "answers", ()))
        if cause := getattr(error, "cause", None):
            hint = " Or choose a column under 'whose rows'." * ("person=" in str(error))
            return f"{self._reword(cause)}{hint}"
        return super()._explain(error)

    def _show_outcome(self, said: str, notices: Sequence[str]) -> None:
        self.status.show(escape_html(said) + list_html("Notes", notices))

    def _button(self, name: str, label: str, style: str = "") -> widgets.Button:
        actions: dict[str, Action] = {
            "update": self._update,
            "save": self._save,
            "make key": self._make_key,
            "compare": self._compare,
            "rows": lambda: self._looks.show_rows(self._on_screen()),
        }
        button = widgets.Button(description=label, button_style=style, layout={"width": "auto"})
        button.on_click(lambda _: self._act(actions[name]))
        self.buttons[name] = button
        return button

    def _act(self, action: Action) -> None:
        if self._is_busy:  # an action has filled in one of the controls
            return
        self._is_busy = True
        try:
            self._offer(())
            self._run_callback(action)
        finally:
            self._is_busy = False

    def _offer(self, answers: Sequence[Mapping[str, Any]]) -> None:
        for button in self._answers.children:
            button.close()
        self._answers.children = [self._answer_button(answer) for answer in answers]

    def _answer_button(self, answer: Mapping[str, Any]) -> widgets.Button:
        label = answer.get("afresh") or _wording.answer_label(answer)
        button = widgets.Button(description=label, layout={"width": "auto"})
        button.on_click(lambda _: self._act(functools.partial(self._take, answer)))
        return button

    def _take(self, answer: Mapping[str, Any]) -> str:
        if "afresh" in answer:
            self._is_of_others = True
            return self._save()
        self._corrections.add(answer)
        for name in answer.keys() & {"k", "previous"}:
            self.controls[name].value = answer[name]
        self._outdate()
        return self._update()

    def _outdate(self) -> None:
        self._release, self._is_outdated = None, True
        self._looks.forget()
        self._show_code("")
        for view in (self.headline, self.output, self.notes):
            view.fade()

    def _on_change(self, _: Any = None) -> None:
        def follow() -> str:
            self._outdate()
            self._corrections.dayfirst = self.controls["dayfirst"].value
            self._key.follow_field()
            if self._is_large:
                return "This study is large, so make all your changes and then press 'Update'."
            return self._update()

        self._act(follow)

    def _update(self) -> str:
        self._release, self._is_outdated = None, False
        order = self.controls["dayfirst"]
        order.index = list(_ORDERS.values()).index(self._corrections.dayfirst)
        order.layout.display = "none" if order.value is None else None
        self._key.find(self.controls["previous"].value.strip())
        self._describe_key()
        study = release = None
        try:
            self._show_step("Step 1 of 2: finding how the tables join, and what each column is…")
            study = self._maker.study()
            self._show_step("Step 2 of 2: making the release, checking it and attacking it…")
            release = self._maker.release(*self._settings)
        except InputError as refusal:
            self._show_unreleased(study, refusal)
            raise
        finally:
            self._picker.show(study, release)
        overruled = self._picker.overruled("identifier", "text"), self._picker.overruled("trait")
        self.headline.show(_wording.headline(release, *overruled))
        self.output.show(side_by_side([self._diagram(study), _wording.figures_html(release)]))
        self._looks.offer(study, release)
        self._show_code(self._write_code())
        self._release = release
        notices = dict.fromkeys([*release.notices, *release.before.notices])
        self.notes.show(list_html("Notes", [self._reword(notice) for notice in notices]))
        return _wording.contents(release)

    def _show_step(self, step: str) -> None:
        if self._is_large:
            self.status.show(f'<b role="status">{step}</b>')

    @staticmethod
    def _diagram(study: Study) -> str:
        return str(study._diagram()._repr_html_())

    def _show_unreleased(self, study: Study | None, refusal: InputError) -> None:
        self.notes.show("")
        if study is None:
            self.headline.show(headline_html("These tables are not a study yet."))
            self.output.show("")
        else:
            summary = study.audit()._summary()
            self.headline.show(headline_html(summary.headline, summary.exposed))
            self.output.show(self._diagram(study))
        if any(words in str(refusal) for words in ("key", "previous")):
            self._folds.selected_index = 0

    def _describe_key(self) -> None:
        said = f"The secret key is in {self._key.whereabouts}."
        if not self._key.is_kept:
            said = f"The first save makes a secret key, in {self._key.whereabouts}."
        self.buttons["make key"].disabled = self._key.is_kept
        self._key_view.show(
            escape_html(f"{said} Next month needs it: back it up, and never share it.")
        )

    def _on_screen(self) -> StudyRelease:
        """The release of the settings on screen, with the key as it is now."""
        if self._is_outdated and self._is_large:
            raise InputError(
                "The settings have changed. Press 'Update', and read the result first."
            )
        if self._release is None or self._release is not self._maker.release(*self._settings):
            self._update()  # which gives the reason again, if there is none
        assert self._release is not None
        return self._release

    def _make_key(self) -> str:
        try:
            if not self._key.keep(continues=bool(self._settings[1])):
                return ""
        except InputError:
            self._folds.selected_index = 0  # where another file can be named
            raise
        self._describe_key()
        return (
            f"Made the secret key in {self._key.whereabouts}. Next month needs it: back it up, and "
            "never share it."
        )

    def _compare(self) -> str:
        release = self._on_screen()
        return self._looks.compare(self._maker.study(), release, self._maker.study_code())

    def _ask_about_earlier(self, folder: Path) -> None:
        """The library sees only those with the same key, and last month's may have been mislaid."""
        own = {
            each.folder.resolve() for each in self._saved if each.key_digest == self._key.digest()
        }
        earlier = [each for each in _places.releases_in(folder.parent) if each.resolve() not in own]
        if self._settings[1] or self._is_of_others:
            return
        if earlier:
            raise _wording.earlier_is_beside(earlier)
        if self._key.has_served and not self._saved:
            self._folds.selected_index = 0
            raise _wording.earlier_has_gone()

    def _save(self) -> str:
        release = self._on_screen()
        folder = _places.release_folder(self._path.value, self._source)
        self._ask_about_earlier(folder)
        made = self._make_key()
        release.save(folder)
        study, self._is_of_others = self._maker.study(), False
        self._saved.append(_Saved(folder, self._key.digest(), study, release, self._looks.asked))
        self._name_dossier(folder)
        tables = count_of(len(release.tables), "table")
        key = made or f"Next month needs the secret key in {self._key.whereabouts}."
        return f"Saved {tables} to {str(folder)!r}, which is the folder to share. {key}"

    def _name_dossier(self, folder: Path) -> None:
        field = self._dossier.fields["dossier path"]
        if field.value == self._dossier_name:
            field.value = self._dossier_name = f"{folder}-dossier.html"

    def _dossier_results(self) -> list[Any]:
        if not self._saved:
            raise InputError("Press 'Save' first, so that the dossier can list the saved files.")
        path = as_path(self._dossier.fields["dossier path"].value.strip())
        _places.refuse_within_release(path, "The dossier")
        *_, study, release, analyses = self._saved[-1]
        return [release, *(study.compare(release, *analysis) for analysis in analyses)]

    def _save_dossier(self, save: Action) -> None:
        def save_and_explain() -> str:
            said, saved = save() or "", self._saved[-1]
            if saved.release is not self._release:
                said += f" It is of {str(saved.folder)!r} as you saved it, not of the screen."
            return said

        self._act(save_and_explain)
