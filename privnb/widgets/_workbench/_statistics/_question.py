"""The controls that spell out a private statistic, and the forecast of its error."""

import csv
from typing import Any

import ipywidgets as widgets
import pandas as pd

from privnb import dp
from privnb._data._person_name import person_by_name
from privnb._reporting._notices import list_names
from privnb._reporting._views import shown
from privnb.errors import InputError
from privnb.widgets._controls import NumberSlider, row, with_label
from privnb.widgets._workbench._parts import NumberField, column_choices
from privnb.widgets._workbench._people import PersonPicker

STATS = {
    "count of rows": "count",
    "count of people": "people",
    "mean": "mean",
    "sum": "sum",
    "median": "median",
    "variance": "var",
}
BLANK = "(blank)"
FIND_RANGE = "find the range"
_COUNTS = ("count", "people")
_MOST_EPS = 10
_READERS: dict[str, Any] = {
    "boolean": lambda text: {"true": True, "false": False}[text.lower()],
    "integer": int,
    "floating": float,
    "mixed-integer-float": float,
    "decimal": float,
    "date": pd.Timestamp,
    "datetime": pd.Timestamp,
}


def label_of(stat: str) -> str:
    return next((label for label, value in STATS.items() if value == stat), stat)


def _typed_keys(text: str, column: pd.Series) -> list[Any]:
    """Read groups in the column's type. Another would match no row, and get noise around 0."""
    typed = [key.strip() for key in next(csv.reader([text], skipinitialspace=True)) if key.strip()]
    values = column.dtype.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    kind = pd.api.types.infer_dtype(values)
    read = _READERS.get(kind, str)
    if kind == "interval":
        read = {str(band): band for band in values.unique()}.__getitem__
    try:
        return [None if key == BLANK else read(key) for key in typed]
    except (KeyError, ValueError):
        raise InputError(
            f"'groups' must list {kind} values, as {list_names([column.name])} holds them, with "
            "commas between them."
        ) from None


def trimmed_text(column: pd.Series) -> pd.Series:
    return column.astype("string").str.strip()


def _names_a_person(df: pd.DataFrame) -> bool:
    try:
        return person_by_name(df) is not None
    except InputError:  # several
        return True


class StatisticForm(widgets.VBox):
    """The controls of one statistic. It uses column names and types, and what the user typed."""

    def __init__(self, df: pd.DataFrame, person: PersonPicker) -> None:
        self._df, self._person = df, person
        numbers = [name for name, dtype in df.dtypes.items() if dtype.kind in "iufb"]
        eps = NumberSlider(widgets.FloatSlider(1, min=0.01, max=3, step=0.01), most=_MOST_EPS)
        find = widgets.Checkbox(indent=False, tooltip="Half of eps goes on finding it privately")
        self.controls = controls = {
            "stat": with_label(widgets.Dropdown(options=STATS), "publish the", 220),
            "column": with_label(column_choices("choose a column", numbers), "of", 220),
            "low": with_label(NumberField(placeholder="lowest"), "clipped from", 180),
            "high": with_label(NumberField(placeholder="highest"), "to", 120),
            "find range": with_label(find, FIND_RANGE, 130),
            "by": with_label(column_choices("everyone together", list(df.columns)), "by", 220),
            "keys": with_label(widgets.Text(placeholder="if public: north, south"), "groups", 220),
            "max_rows": with_label(NumberField(placeholder="find it"), "rows a person", 180),
            "n": with_label(NumberField("1000"), "guess a group's size", 220),
            "eps": with_label(eps, "eps", 450),
        }
        controls["column"].observe(lambda _: self._clear("low", "high"), "value")
        controls["by"].observe(lambda _: self._clear("keys"), "value")
        person.dropdown.observe(lambda _: self._clear("max_rows"), "value")
        rows = [("stat", "column"), ("low", "high", "find range"), ("by", "keys")]
        rows += [("max_rows", "n"), ("eps",)]
        super().__init__([row(*(controls[name] for name in names)) for names in rows])

    def _clear(self, *names: str) -> None:
        """Empty boxes whose text, typed for one column, would buy a wrong answer about another."""
        for name in names:
            self.controls[name].value = ""

    def _value(self, name: str) -> Any:
        return self.controls[name].value

    def _is_in_use(self, name: str) -> bool:
        return not self.controls[name].disabled

    def grey_out(self) -> None:
        """Disable the controls that the others leave without effect."""
        stat, column = self._value("stat"), self._value("column")
        is_truth = column is not None and self._df.dtypes[column].kind == "b"
        has_range = stat not in _COUNTS and not is_truth
        is_typed = has_range and not self._value("find range")
        in_use = {
            "column": stat not in _COUNTS,
            "find range": has_range,
            "low": is_typed,
            "high": is_typed,
            "n": stat not in (*_COUNTS, "sum") and (is_typed or is_truth),
            "keys": self._value("by") is not None,
            "max_rows": self._person.dropdown.value is not None and stat != "people",
        }
        for name, used in in_use.items():
            self.controls[name].disabled = not used

    def still_to_fill_in(self) -> str:
        if self._is_in_use("column") and self._value("column") is None:
            return "Choose a column of numbers under 'of'."
        if self._is_in_use("low") and not all(self._value(end).strip() for end in ("low", "high")):
            column = list_names([self._value("column")])
            return (
                f"Type the lowest and highest {column} that anyone could "
                "have, from what you know and not from the table: values outside are clipped. "
                f"Or tick {FIND_RANGE!r}, which takes half of eps and some hundreds of people."
            )
        return ""

    def _column_arguments(self) -> dict[str, Any]:
        column = self._value("column")
        if not self._is_in_use("low"):
            return {"columns": [column]} if self._is_in_use("column") else {}
        low, high = (self.controls[end].number() for end in ("low", "high"))
        if low >= high:
            raise InputError("'clipped from' must be less than 'to'.")
        return {"bounds": {column: (low, high)}}

    def arguments(self) -> tuple[float, dict[str, Any]]:
        """Return the ``eps`` and the other arguments of ``laplace``."""
        self.grey_out()
        if missing := self.still_to_fill_in():
            raise InputError(missing)
        options = {"stat": self._value("stat"), **self._column_arguments()}
        if (by := self._value("by")) is not None:
            options["by"] = [by]
            if keys := _typed_keys(self._value("keys"), self._df[by]):
                options["keys"] = keys
        if self._person.key is not False or _names_a_person(self._df):
            options["person"] = self._person.key
        if self._is_in_use("max_rows") and self.controls["max_rows"].number() is not None:
            options["max_rows"] = self.controls["max_rows"].number()
        return float(self.controls["eps"].check()), options

    def groups_to_trim(self) -> list[str]:
        """The ``by`` column, if typed groups would miss its padded text, or numbers among text.

        Trimming changes nothing otherwise, so the answer does not depend on whether it is done.
        """
        by = self._value("by")
        keys = _typed_keys(self._value("keys"), self._df[by]) if isinstance(by, str) else []
        if not any(isinstance(key, str) for key in keys):
            return []
        values = self._df[by].dropna().drop_duplicates()
        return [] if trimmed_text(values).tolist() == values.tolist() else [by]

    def forecast(self) -> str:
        eps, options = self.arguments()
        stat, max_rows = options["stat"], options.get("max_rows", 1)
        withholds = "by" in options and "keys" not in options
        shares = 1 + (withholds and (stat not in _COUNTS or max_rows > 1))
        said = self._error_forecast(eps, options, shares)
        if withholds:
            fewest = dp.threshold_for(eps, answers=shares)
            limit = "about" if self._person.key is False else "at least"
            said += f" A group needs {limit} {fewest:,} people to show, unless you list it."
        return said

    def _error_forecast(self, eps: float, options: dict[str, Any], shares: int) -> str:
        stat = options["stat"]
        if self._is_in_use("find range") and "columns" in options:
            return "The error cannot be forecast without a range. The answer will give it."
        bounds = options["bounds"][self._value("column")] if "bounds" in options else (0, 1)
        n = self.controls["n"].number() if self._is_in_use("n") else None
        if self._is_in_use("n") and n is None:
            return "Guess a group's size, to have the error forecast."
        max_rows = options.get("max_rows", 1)
        error = dp.error_for(eps, stat, bounds=bounds, n=n, answers=shares, max_rows=max_rows)
        what = f"this {label_of(stat)}" + (f", in a group of {n:,}," if n else "")
        needs_rows = stat != "people" and "max_rows" not in options
        if self._person.key is not False and (needs_rows or "by" in options):
            return (
                f"The error cannot be forecast: it grows with how many "
                f"{'rows' if needs_rows else 'groups'} a person has, and finding that out takes "
                "part of eps. The answer will give it."
            )
        return f"19 times in 20, the noise will move {what} by at most {shown(error)}."
