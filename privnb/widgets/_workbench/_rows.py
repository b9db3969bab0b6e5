"""The workbench's first tab: a k-anonymous release, the attack on it, and what it cost."""

import functools
from dataclasses import replace
from typing import Any

import ipywidgets as widgets
import pandas as pd

from privnb import table
from privnb._notices import collected_notices, counted, listed, warn
from privnb._saving import as_path
from privnb._views import escaped, side_by_side, table_html
from privnb.errors import InputError
from privnb.widgets._panel import View
from privnb.widgets._workbench._parts import Tab, row, sized, written
from privnb.widgets._workbench._roles import RolePicker

_METHODS = {
    "ranges and sets (Mondrian)": "mondrian",
    "whole columns (lattice)": "lattice",
    "group means (MDAV)": "mdav",
}
_CHART_SIZES = [(4.2, 2.2), (2.9, 2.2)]
_LARGEST_K = 50
_PEOPLE_ATTACKED = 500
_ROWS_SHOWN = 10
_REMEMBERED = 8


def _success(attack: table.LinkageAttack) -> list[str]:
    matched = attack.candidates[attack.candidates > 0]
    return [f"{attack.singled_out:,}", f"{(1 / matched).sum() / len(attack.candidates):.1%}"]


def _attack_table(
    release: table.Release, before: table.LinkageAttack, after: table.LinkageAttack
) -> pd.DataFrame:
    lines = zip(
        ["Found by a join", "Chance that a guess is right"],
        _success(before),
        _success(after),
        strict=True,
    )
    figures = {
        "homogeneous": "Everyone whose secret is revealed" if release.before.sensitive else "",
        "uniques_with_unlisted": "Everyone unique, with the 'as is' columns"
        if release.before.unlisted
        else "",
    }
    more = [
        (label, f"{getattr(release.before, name):,}", f"{getattr(release.after, name):,}")
        for name, label in figures.items()
        if label
    ]
    return pd.DataFrame([*lines, *more], columns=["", "Before", "After"])


def _cost_table(release: table.Release) -> pd.DataFrame:
    lines = [
        ("Detail lost, on average", f"{release.loss:.1%}"),
        ("Rows left out", f"{len(release.suppressed):,} of {release.before.rows:,}"),
    ]
    # The group's name is a value of the data, so it waits behind a button.
    for group in _hardest_hit(release).head(1).itertuples():
        lines.append((f"One group by {group.column} lost", f"{group.share:.0%} of its rows"))
    return pd.DataFrame(lines)


def _hardest_hit(release: table.Release) -> pd.DataFrame:
    return release.lost_rows[release.lost_rows["rows"] >= release.k].head(_ROWS_SHOWN)


class RowsTab(Tab):
    def __init__(self, picker: RolePicker, k: int) -> None:
        super().__init__()
        self.release: table.Release | None = None
        self._picker = picker
        self._known = picker.df.sample(min(len(picker.df), _PEOPLE_ATTACKED), random_state=0)
        self._made = functools.lru_cache(_REMEMBERED)(self._make)
        self._attack_on_input = functools.lru_cache(1)(self._attack_input)
        self._details = View(layout={"max_height": "260px", "overflow": "auto"})
        largest = max(min(max(k, _LARGEST_K), len(picker.df)), 2)
        hint = "Each person looks the same as at least k - 1 others"
        self.controls = {
            "method": sized(widgets.Dropdown(options=_METHODS), "method", 270),
            "k": sized(widgets.IntSlider(k, min=2, max=largest, tooltip=hint), "k", 330),
            "l": sized(widgets.IntSlider(1, min=1, max=10), "l: secrets in each crowd", 330),
            "t": sized(
                widgets.FloatSlider(1, min=0.05, max=1, step=0.05), "t: gap from the whole", 330
            ),
            "suppress": sized(widgets.IntSlider(5, min=0, max=50), "% of rows that may go", 330),
        }
        self._path = sized(widgets.Text("release.csv"), "Save to", 220)
        self._path.continuous_update = True  # or a click on Save could overtake the new name
        folded = row(*(self.controls[name] for name in ("l", "t", "suppress")))
        self.children = [
            row(self.controls["method"], self.controls["k"]),
            widgets.Accordion([folded], titles=["Protect secrets (l, t); leave out rare rows"]),
            self.output,
            row(
                self._path,
                self._button("save", "Save", self._save_rows, "primary"),
                self._button("save report", "Save report", self._save_report),
                self._button("rows", "Show rows", self._show_rows),
                self._button("lost rows", "Who lost rows?", self._show_lost_rows),
                self._button("methods", "Methods note", self._show_methods),
            ),
            self._details,
        ]
        self.fields = {"path": self._path}

    def _options(self) -> dict[str, Any]:
        """Also greys out the controls that these settings leave without effect."""
        method, l, t, suppress = (self.controls[n] for n in ("method", "l", "t", "suppress"))
        l.disabled = t.disabled = not self._picker.columns("sensitive")
        suppress.disabled = method.value != "lattice"
        options = self._picker.arguments()
        for name, control, value, off in (
            ("method", method, method.value, "mondrian"),
            ("l", l, l.value, 1),
            ("t", t, round(t.value, 2), 1),
            ("suppress", suppress, suppress.value / 100, 0),
        ):
            if not control.disabled and value != off:
                options[name] = value
        return options

    def code(self) -> str:
        dropped = self._picker.dropped_by_hand()
        frame = f"df.drop(columns={dropped!r})" if dropped else "df"
        k = self.controls["k"].value
        return f"release = {frame}.priv.anonymize({k}{written(self._options())})"

    def _attack_input(self, person: Any, *qi: Any) -> table.LinkageAttack:
        return table.linkage_attack(
            self._picker.df, self._known, list(qi), person=person, means=False
        )

    def _make(self, _code: str) -> tuple[table.Release, str]:
        """The line of code spells out every setting, which makes it the key of the cache."""
        options = {"person": False, **self._options()}  # the picker has already sought the key
        frame = self._picker.df.drop(columns=self._picker.dropped_by_hand())
        with collected_notices():  # the release carries them
            release = table.anonymize(frame, self.controls["k"].value, **options)
        before = self._attack_on_input(options["person"], *options["qi"])
        by_row = False if options["person"] is False else None
        after = table.linkage_attack(release.data, self._known, options["qi"], person=by_row)
        charts = zip(release._charts(), _CHART_SIZES, strict=True)
        attacker = f"An attacker who knows {before.known:,} of the people"
        return release, (
            side_by_side(replace(chart, size=size)._repr_html_() for chart, size in charts)
            + side_by_side(
                [
                    table_html(_attack_table(release, before, after), attacker),
                    table_html(_cost_table(release), "The cost", header=False),
                ]
            )
        )

    def update(self) -> None:
        self._details.show("")
        release, body = self._made(self.code())
        self.output.show(body)
        self.release = release
        for notice in release.notices:
            warn(notice)

    def _on_screen(self) -> table.Release:
        if self.release is None:
            raise InputError("These settings gave no release. Change them until one shows.")
        return self.release

    def headline(self) -> tuple[str, bool]:
        release = self._on_screen()
        before, after = release.before, release.after
        said = (
            f"{before.uniques:,} of {counted(before.people, 'person', 'people')} can be singled "
            f"out; after this release, none: each hides among at least {after.k:,}."
        )
        if after.uniques_with_unlisted:
            still = counted(after.uniques_with_unlisted, "is", "are")
            said += f" But {still} unique to anyone who also knows {listed(after.unlisted, 3)}."
        elif after.homogeneous:
            said += f" But the secret of {after.homogeneous:,} is revealed: raise l."
        elif before.uniques and len(before.qi) > 1:
            said += f" {listed(before.causes.index[:1])} gives most away."
        return said, bool(after.uniques_with_unlisted or after.homogeneous)

    def _save_rows(self) -> str:
        release = self._on_screen()
        path = self._save(self._path.value.strip(), release.save)
        if path.suffix.lower() in (".html", ".htm", ".json"):
            return f"Saved the report to {path}."
        return f"Saved {counted(len(release.data), 'row')}, {release.guarantee}, to {path}."

    def _save_report(self) -> str:
        rows = as_path(self._path.value.strip())
        path = self._save(rows.parent / f"{rows.stem}-report.html", self._on_screen().save)
        return f"Saved the report to {path}. It describes the raw table too, so keep it with that."

    def _show_rows(self) -> None:
        self._details.show(table_html(self._on_screen().data.head(_ROWS_SHOWN), "Released rows"))

    def _show_lost_rows(self) -> None:
        release = self._on_screen()
        hit = _hardest_hit(release)
        if len(hit):
            hit = hit.assign(share=hit["share"].map("{:.0%}".format))
            self._details.show(table_html(hit, "The groups that lost the largest share"))
        elif len(release.suppressed):
            self._details.show(f"Only groups of fewer than {release.k} rows lost any.")
        else:
            self._details.show("Nobody: every row is released.")

    def _show_methods(self) -> None:
        self._details.show(escaped(self._on_screen().methods))
