"""The workbench's first tab: a k-anonymous release, the attack on it, and what it cost."""

import functools
import re
from dataclasses import replace
from typing import Any, cast

import ipywidgets as widgets

from privnb import table
from privnb._reporting._notices import collected_notices, count_of, list_names, percent, warn
from privnb._reporting._views import escape_html, side_by_side, table_html
from privnb.errors import InputError
from privnb.widgets._controls import NumberSlider, path_field, row, with_label
from privnb.widgets._files import SavedFiles, report_path, table_path
from privnb.widgets._panel import View
from privnb.widgets._variable import CallerName, keywords_code
from privnb.widgets._workbench._outgoing import Footprint, Outgoing
from privnb.widgets._workbench._parts import Tab
from privnb.widgets._workbench._roles import RolePicker
from privnb.widgets._workbench._rows._analysis import AnalysisForm, verdict
from privnb.widgets._workbench._rows._attack import Attacker
from privnb.widgets._workbench._rows._candidate import CandidateRelease
from privnb.widgets._workbench._rows._views import (
    ROWS_SHOWN,
    charts_html,
    cost_table,
    hardest_hit,
    release_headline,
)
from privnb.widgets._workbench._wording import TYPED

_METHODS = {
    "ranges and sets (Mondrian)": "mondrian",
    TYPED: "typed",
    "whole columns (lattice)": "lattice",
    "group means (MDAV)": "mdav",
    "blank single cells": "cells",
}
_USUAL_LARGEST_K = 50
_REMEMBERED = 8
# Notices that the status line gives in the screen's own words.
_COLUMNS_LEFT_OUT = re.compile(
    r"Dropped .*, which may identify people directly;|Left out .*, which others may know\."
    r"|`household=.*` would keep households",
    re.S,
)


class RowsTab(Tab):
    def __init__(
        self, picker: RolePicker, name: CallerName, headline: View, outgoing: Outgoing, k: int
    ) -> None:
        super().__init__()
        self.candidate: CandidateRelease | None = None
        self._reports, self._outgoing = SavedFiles(), outgoing
        outgoing.files += [self.files, self._reports]
        self._picker, self._name, self._headline = picker, name, headline
        self._cached_release = functools.lru_cache(_REMEMBERED)(self._make_release)
        self._attacker = functools.lru_cache(1)(self._make_attacker)
        self._details = View(layout={"max_height": "320px", "overflow": "auto"})
        compare = self._button("compare", "Compare", self._compare, "primary")
        self.analysis = AnalysisForm(compare, lambda: picker.changed())
        self.stale += [headline, self._details, self.analysis.output]
        rows = max(len(picker.df), 2)
        hint = "Each person looks the same as at least k - 1 others"
        k_slider = widgets.IntSlider(min=2, max=min(_USUAL_LARGEST_K, rows), tooltip=hint)
        secrets = NumberSlider(widgets.IntSlider(1, min=1, max=10), most=max(rows, 10))
        gap = NumberSlider(widgets.FloatSlider(1, min=0.01, max=1, step=0.01))
        share = NumberSlider(widgets.IntSlider(0, min=0, max=50), most=100)
        self.controls = {
            "method": with_label(widgets.Dropdown(options=_METHODS), "method", 260),
            "k": with_label(NumberSlider(k_slider, most=rows), "k", 260),
            "l": with_label(secrets, "l: secrets in each crowd", 400),
            "t": with_label(gap, "t: gap from the whole", 400),
            "suppress": with_label(share, "% of rows that may go", 400),
            "outcome": self.analysis.outcome,
        }
        self.controls["k"].value = k
        self._path = path_field("release.csv", "Save to", 200)
        self.fields = {"path": self._path}
        folded = row(*(self.controls[name] for name in ("l", "t", "suppress")))
        self.children = [
            row(self.controls["method"], self.controls["k"]),
            widgets.Accordion([folded], titles=["Protect secrets (l, t); leave out rare rows"]),
            self.output,
            outgoing.withdraw,
            row(
                self._path,
                self._button("save", "Save", self._save_rows, "primary"),
                self._button("save report", "Save report", self._save_report),
            ),
            row(
                self._button("rows", "Show rows", self._show_rows),
                self._button("lost rows", "Who lost rows?", self._show_lost_rows),
                self._button("methods", "Methods note", self._show_methods),
                self._button("analysis", "Will my analysis survive?", self._open_analysis),
            ),
            self.analysis,
            self._details,
        ]

    def _options(self) -> dict[str, Any]:
        """Read the options of ``anonymize``, and grey out the controls that have no effect."""
        method, l, t, suppress = (self.controls[n] for n in ("method", "l", "t", "suppress"))
        l.disabled = t.disabled = not self._picker.columns("sensitive")
        suppress.disabled = method.value != "lattice"
        options = self._picker.arguments()
        if method.value == "typed":
            options["output"] = "typed"
        elif method.value != "mondrian":
            options["method"] = method.value
        for name, control in (("l", l), ("t", t)):
            if not control.disabled and control.check() != 1:
                options[name] = control.value
        if not suppress.disabled and suppress.check():
            options["suppress"] = suppress.value / 100
        return options

    def _call(self, name: str) -> str:
        options, frame = self._options(), self._picker.person.table_code(name)
        if dropped := self._picker.dropped_by_hand():
            frame += f".drop(columns={dropped!r})"
        return f"{frame}.priv.anonymize({self.controls['k'].check()}{keywords_code(options)})"

    def code(self) -> str:
        name = str(self._name)
        code = f"release = {self._call(name)}"
        if self.candidate and (analysis := self.analysis.on_screen(self.candidate)) is not None:
            raw = self._picker.person.table_code(name)
            code += f"\n{self.candidate.compare_code(analysis, raw)}"
        return code

    def _make_attacker(self, _person: Any, *qi: Any) -> Attacker:
        return Attacker(self._picker.df, list(qi), self._picker.people())

    def _make_release(self, call: str) -> CandidateRelease:
        """Make the release and its view. The call spells out every setting, so keys the cache."""
        for saved in self._outgoing.saved():  # made again, it would be a second release
            if saved.call == call:
                return cast(CandidateRelease, saved)
        options = {"person": False, **self._options()}  # the picker has already sought the key
        raw = self._picker.person.table()
        dropped = self._picker.dropped_by_hand()
        frame = raw.drop(columns=dropped)
        with collected_notices():  # the release carries them
            release = table.anonymize(frame, self.controls["k"].value, **options)
        release = replace(release, _removed_before=tuple(dropped))
        attacker = self._attacker(self._picker.person.dropdown.value, *options["qi"])
        cost = table_html(cost_table(release), "The cost", header=False)
        attack = attacker.attack(release)
        html = charts_html(release) + side_by_side([attacker.html(release, attack), cost])
        return CandidateRelease(call, raw, release, attack, html)

    def update(self) -> str:
        self._details.show("")
        candidate = self._cached_release(self._call("df"))
        release = candidate.release
        self._headline.show(release_headline(release, self._picker))
        self.output.show(candidate.html)
        self.analysis.follow(candidate)
        self.candidate = candidate
        for notice in release.notices:
            if not _COLUMNS_LEFT_OUT.match(notice):
                warn(notice)
        fates = {
            "Released unchanged": [*release.after.sensitive, *release.after.unlisted],
            "Weight, averaged in each crowd": self._picker.columns("weight"),
            "Households, renumbered": self._picker.columns("household"),
            "Dropped": [name for name in self._picker.df if name not in list(release.data)],
        }
        said = [f"{fate}: {list_names(names, 6)}." for fate, names in fates.items() if names]
        if left_out := len(release.suppressed):
            said.append(f"Left out: {count_of(left_out, 'row')}; see 'Who lost rows?'.")
        return " ".join(said)

    def _on_screen(self) -> CandidateRelease:
        if self.candidate is None:
            self.update()  # which gives the reason again
        assert self.candidate is not None
        return self.candidate

    def _open_analysis(self) -> str:
        self._on_screen()
        self.analysis.layout.display = "none" if self.analysis.is_open else None
        said = self.update()
        hint = "Under the buttons, choose what the recipient will explain, and press 'Compare'."
        return hint if self.analysis.is_open else said

    def _compare(self) -> str:
        candidate = self._on_screen()
        comparison = candidate.compare(self.analysis.analysis())
        self.analysis.follow(candidate)
        return verdict(comparison)

    def _save_rows(self) -> str:
        """Save the rows, and rewrite a report that is beside the file already."""
        candidate, path = self._on_screen(), table_path(self._path.value)
        release, report = candidate.release, report_path(path)
        self.files.refuse_foreign(path)
        if self._reports.is_foreign(report):
            raise InputError(
                f"{str(report)!r} exists already and describes another release. Type a new name."
            )
        write = functools.partial(self.files.save, path, candidate, release.save)
        withdrawn = self._outgoing.save(path, candidate, Footprint.of_rows(release), write)
        unit = " by rows and not by people" if self._picker.person.ignored_key else ""
        said = f"Saved {count_of(len(release.data), 'row')}, {release.guarantee}{unit}, to {path}"
        if report.exists():
            report.unlink()  # better none than the old one, if the new one cannot be written
            self._reports.save(report, release, release.save)
            said += f", and their report to {report}"
        return f"{said}.{withdrawn} 'Sign off' makes a page for whoever approves it."

    def _save_report(self) -> str:
        """Save the report of the file that is named, which may not be the release on screen."""
        rows = table_path(self._path.value)
        if self.files.is_foreign(rows):
            raise InputError(
                f"{str(rows)!r} is not a file as this workbench saved it, so the report would not "
                "describe it. Type a new name, and press 'Save' first."
            )
        saved = self.files.content(rows)
        candidate = self._on_screen() if saved is None else saved
        release = candidate.release
        self._reports.save(report_path(rows), release, release.save)
        said = f"Saved the report to {report_path(rows)}."
        if candidate is not self.candidate:
            said += f" It is of {rows} as you saved it, {release.guarantee}, not of the screen."
        return f"{said} It describes the raw table too, so do not share it with the rows."

    def _show_rows(self) -> str:
        data = self._on_screen().release.data
        caption = f"{min(len(data), ROWS_SHOWN)} of the {count_of(len(data), 'released row')}"
        self._details.show(table_html(data.head(ROWS_SHOWN), caption))
        return "The first rows are shown under the buttons."

    def _show_lost_rows(self) -> str:
        release = self._on_screen().release
        self._details.show("")
        if not len(release.suppressed):
            return "Nobody lost rows: every row is released."
        if not len(hit := hardest_hit(release)):
            return f"Only groups of fewer than {release.k} rows lost any."
        hit = hit.assign(share=hit["share"].map(percent))
        self._details.show(table_html(hit, "The groups that lost the largest share"))
        return "The groups that lost most are shown under the buttons."

    def _show_methods(self) -> str:
        self._details.show(escape_html(self._on_screen().release.methods))
        return "A paragraph for a paper is shown under the buttons."
