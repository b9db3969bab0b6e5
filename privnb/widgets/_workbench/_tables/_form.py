"""The controls that spell out a set of protected tables."""

from collections.abc import Hashable
from typing import Any

import ipywidgets as widgets
import pandas as pd

from privnb import table
from privnb._data._codes import column_of
from privnb._reporting._notices import collected_notices, list_names
from privnb.errors import InputError
from privnb.widgets._controls import row, with_label
from privnb.widgets._variable import keywords_code
from privnb.widgets._workbench._parts import NumberField, column_choices
from privnb.widgets._workbench._roles import RolePicker
from privnb.widgets._workbench._wording import REAL_TOTAL

_FEWEST_TO_BAND = 8  # different values
_SIDES = ("down", "within", "across")  # the last runs across the top
_RESULT_COLUMNS = ("count", "sum", "low", "high")
_PERIODS = [
    ("days", None),
    *((f"{each}s", each) for each in ("month", "quarter", "year", "decade")),
]


def _heading(name: Hashable) -> Hashable:
    return f"{name} (column)" if name in _RESULT_COLUMNS else name


def _labels_like_total(column: pd.Series) -> dict[str, str]:
    """New labels for categories that read as a table's margin."""
    texts = (each for each in column.dropna().unique() if isinstance(each, str))
    return {each: f"{each} (category)" for each in texts if each.strip().casefold() == "total"}


class TablesForm(widgets.VBox):
    """The lists describe one table, and ``kept`` holds the others that it is protected with."""

    def __init__(self, picker: RolePicker) -> None:
        self._picker = picker
        self.kept: list[list[Hashable]] = []
        # One width for a column in all tables: bands that overlap would give cells back.
        self.bands: dict[Hashable, widgets.Widget] = {}
        # Rows labelled "Total" may be sums of the others, so only the user can let them in.
        self.real_totals: dict[Hashable, widgets.Checkbox] = {}
        columns = list(picker.df.columns)
        numbers = [name for name, dtype in picker.df.dtypes.items() if dtype.kind in "iuf"]
        self.controls = controls = {
            "down": with_label(column_choices("choose a column", columns), "count people by", 280),
            "across": with_label(column_choices("nothing else", columns), "and by", 220),
            "within": with_label(column_choices("nothing else", columns), "and also by", 280),
            "add up": with_label(column_choices("nothing", numbers), "add up", 220),
            "threshold": with_label(NumberField("5"), "hide counts under", 180),
        }
        self._bands_row = row()
        lines = [("down", "across"), ("within", "add up"), ("threshold",)]
        rows = [row(*(controls[name] for name in names)) for names in lines]
        super().__init__([*rows, self._bands_row])

    def _chosen(self) -> list[Hashable]:
        sides = (self.controls[side].value for side in _SIDES)
        return list(dict.fromkeys(name for name in sides if name is not None))

    def tables(self) -> list[list[Hashable]]:
        chosen = self._chosen()
        is_new = chosen and {*chosen} not in map(set, self.kept)
        return [*self.kept, chosen] if is_new else list(self.kept)

    def columns_by_table(self) -> list[list[Hashable]]:
        """Each table's columns, with the one that is added up."""
        values = self.controls["add up"].value
        return [[*each, *([] if values is None else [values])] for each in self.tables()]

    def keep(self, tables: list[list[Hashable]]) -> None:
        """Hold these tables, and empty the lists for the next."""
        self.kept = tables
        for side in _SIDES:
            self.controls[side].index = 0

    def _columns(self) -> list[Hashable]:
        return list(dict.fromkeys(name for each in self.tables() for name in each))

    def _offer(self, name: Hashable) -> None:
        column = column_of(self._picker.df, name)
        if column.dtype.kind not in "iufM":
            if not _labels_like_total(column):
                return
            box = widgets.Checkbox(description=f"{name}: {REAL_TOTAL}", indent=False)
            box.layout.width, self.real_totals[name] = "auto", box
        elif column.nunique() < _FEWEST_TO_BAND:
            return
        elif column.dtype.kind == "M":
            box = widgets.Dropdown(options=_PERIODS)
            self.bands[name] = with_label(box, f"{name} in", 250)
        else:
            box = NumberField(placeholder="none")
            self.bands[name] = with_label(box, f"{name} in bands of", 250)
        box.observe(lambda _: self._picker.changed(), "value")

    def offer_boxes(self) -> None:
        """Show a box for each chosen column that may need bands, or has a category "Total"."""
        for name in self._columns():
            if name not in self.bands and name not in self.real_totals:
                self._offer(name)
        boxes = self.bands | self.real_totals
        self._bands_row.children = [boxes[name] for name in self._columns() if name in boxes]

    def _relabelling(self) -> list[tuple[str, dict[str, Any]]]:
        """The frame's methods, with their keywords, that free the words which a table needs."""
        df, names = self._picker.df, self._columns()
        real = [n for n in names if n in self.real_totals and self.real_totals[n].value]
        steps = [
            ("astype", "dtype", {n: "object" for n in real if df[n].dtype == "category"}),
            ("replace", "to_replace", {n: _labels_like_total(df[n]) for n in real}),
            ("rename", "columns", {n: _heading(n) for n in names if n in _RESULT_COLUMNS}),
        ]
        return [(method, {keyword: value}) for method, keyword, value in steps if value]

    def _widths(self) -> dict[Hashable, Any]:
        boxes = {name: self.bands[name] for name in self._columns() if name in self.bands}
        widths = {
            name: box.number() if isinstance(box, NumberField) else box.value
            for name, box in boxes.items()
        }
        return {name: width for name, width in widths.items() if width is not None}

    def _steps(self) -> tuple[list[Hashable], dict[str, Any], dict[str, Any]]:
        """The columns to put in bands and its keywords, if any, then those of ``crosstab``."""
        key, tables, values = self._picker.person.key, self.tables(), self.controls["add up"].value
        used = list(dict.fromkeys([*self._columns(), *([] if values is None else [values])]))
        self._picker.refuse_as_labels(used)
        if values in self._columns():
            raise InputError(f"People are counted by {list_names([values])}, so 'add up' another.")
        tables = [[*map(_heading, each)] for each in tables]
        options: dict[str, Any] = {"by": tables if len(tables) > 1 else tables[0], "person": key}
        if values is not None:
            options["values"] = values
        if (threshold := self.controls["threshold"].number()) != 5:
            options["threshold"] = threshold
        if secrets := self._picker.secrets_beyond_guess(self._columns()):
            options["sensitive"] = [*map(_heading, secrets)]
        if not (widths := self._widths()):
            return [], {}, options
        if key is not False and key in list(self._picker.person.table()):
            used.append(key)
        elif key is not False:  # an index level, which the banded frame remembers
            del options["person"]
        keep = [name for name in used if name not in widths]
        return used, {"widths": widths, "keep": keep, "person": key}, options

    def code(self, name: str) -> str:
        columns, banding, options = self._steps()
        frame = self._picker.person.table_code(name)
        if banding:
            frame += f"[{columns!r}].priv.generalize({keywords_code(banding, keep=[])[2:]})"
        for method, keywords in self._relabelling():
            frame += f".{method}({keywords_code(keywords)[2:]})"
        return f"{frame}.priv.crosstab({options.pop('by')!r}{keywords_code(options)})"

    def protect(self) -> table.Crosstab:
        columns, banding, options = self._steps()
        frame: pd.DataFrame = self._picker.person.table()
        with collected_notices():  # those of banding are about rows, which are not released
            if banding:
                frame = table.generalize(frame[columns], **banding)
            for method, keywords in self._relabelling():
                frame = getattr(frame, method)(**keywords)
            return table.crosstab(frame, **options)
