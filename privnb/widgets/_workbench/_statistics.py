"""The workbench's second tab: plan a private statistic from formulas, then pay for it once."""

from collections.abc import Hashable
from typing import Any

import ipywidgets as widgets
import pandas as pd

from privnb import dp
from privnb._data._person_name import person_by_name
from privnb._saving import as_path, write_table
from privnb._views import escaped, shown, table_html
from privnb.errors import InputError
from privnb.widgets._panel import View
from privnb.widgets._workbench._parts import Tab, row, sized, written
from privnb.widgets._workbench._roles import RolePicker

_STATS = {"count": "count", "mean": "mean", "sum": "sum", "median": "median", "variance": "var"}
_EPSILONS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0)
_BUDGET_DELTA = 1e-6


def _choices(first: str, names: list[Hashable]) -> widgets.Dropdown:
    return widgets.Dropdown(options=[(first, None), *((str(name), name) for name in names)])


def _typed_keys(text: str, dtype: Any) -> list[Any]:
    keys: list[Any] = [key.strip() for key in text.split(",") if key.strip()]
    kind = dtype.categories.dtype.kind if isinstance(dtype, pd.CategoricalDtype) else dtype.kind
    try:
        if kind == "b":
            return [{"true": True, "false": False}[key.lower()] for key in keys]
        return [{"i": int, "u": int, "f": float}.get(kind, str)(key) for key in keys]
    except (KeyError, ValueError):
        raise InputError(f"The groups must be values of type {dtype.name}, with commas.") from None


def _names_a_person(df: pd.DataFrame) -> bool:
    try:
        return person_by_name(df) is not None
    except InputError:  # several
        return True


class StatisticsTab(Tab):
    """Only ``_spend`` reads the table. All else uses its column types and what the user typed."""

    def __init__(self, picker: RolePicker, budget: dp.Budget | None) -> None:
        super().__init__()
        self.answers = pd.DataFrame()
        self._picker = picker
        self._given_budget = budget
        self._answers_view = View(layout={"max_height": "260px", "overflow": "auto"})
        types = picker.df.dtypes
        numbers = [name for name, dtype in types.items() if dtype.kind in "iufb"]
        groups = widgets.Text(placeholder="if public: north, south")
        self.controls = controls = {
            "stat": sized(widgets.Dropdown(options=_STATS), "publish the", 175),
            "column": sized(_choices("choose a column", numbers), "of", 190),
            "low": sized(widgets.FloatText(0), "clipped from", 160),
            "high": sized(widgets.FloatText(100), "to", 110),
            "by": sized(_choices("everyone together", list(types.index)), "by", 190),
            "keys": sized(groups, "groups", 250),
            "max_rows": sized(widgets.BoundedIntText(0, max=10**6), "rows a person (0: find)", 220),
            "eps": sized(widgets.SelectionSlider(options=_EPSILONS, value=1.0), "eps", 330),
            "n": sized(
                widgets.BoundedIntText(1000, min=1, max=10**12), "guess a group's size", 230
            ),
        }
        ledger = {
            "total": sized(widgets.FloatText(3.0), "budget: total eps", 175),
            "ledger": sized(widgets.Text("privacy-budget.sqlite"), "kept in", 240),
        }
        if budget is None:
            self.controls = controls | ledger
        self._path = sized(widgets.Text("statistics.csv"), "Answers to", 240)
        self._path.continuous_update = True
        self.fields = {"answers path": self._path}
        self.children = [
            row(*(controls[name] for name in ("stat", "column", "low", "high"))),
            row(*(controls[name] for name in ("by", "keys", "max_rows"))),
            row(controls["eps"], controls["n"]),
            self.output,
            row(
                *(ledger.values() if budget is None else ()),
                self._button("spend", "Spend and answer", self._spend, "primary"),
            ),
            self._answers_view,
            row(self._path, self._button("save answers", "Save answers", self._save_answers)),
        ]

    def _value(self, name: str) -> Any:
        return self.controls[name].value

    def _options(self) -> dict[str, Any]:
        """Also greys out the controls that these settings leave without effect."""
        options = {"stat": self._value("stat"), **self._picker.whose()}
        if "person" not in options and _names_a_person(self._picker.df):
            options["person"] = False  # as the picker shows
        by_person = options.get("person", False) is not False
        counting, by = options["stat"] == "count", self._value("by")
        for name in ("column", "low", "high"):
            self.controls[name].disabled = counting
        self.controls["n"].disabled = options["stat"] in ("count", "sum")
        self.controls["keys"].disabled = by is None
        self.controls["max_rows"].disabled = not by_person
        if not counting:
            if self._value("column") is None:
                raise InputError("Choose a column of numbers, and type the range that you expect.")
            options["bounds"] = {self._value("column"): (self._value("low"), self._value("high"))}
        if by is not None:
            options["by"] = [by]
            if keys := _typed_keys(self._value("keys"), self._picker.df.dtypes[by]):
                options["keys"] = keys
        if by_person and self._value("max_rows"):
            options["max_rows"] = self._value("max_rows")
        return options

    def _ledger(self) -> tuple[float, float, str]:
        if not self._value("ledger").strip():
            raise InputError("Name a file for the budget, so that it outlives this kernel.")
        return self._value("total"), _BUDGET_DELTA, self._value("ledger").strip()

    def _budget(self) -> dp.Budget:
        return dp.Budget(*self._ledger()) if self._given_budget is None else self._given_budget

    def code(self) -> str:
        budget = f"privnb.Budget{self._ledger()!r}" if self._given_budget is None else "budget"
        return f"df.priv.laplace({self._value('eps')}{written(self._options())}, budget={budget})"

    def headline(self) -> tuple[str, None]:
        if self._given_budget is None and not as_path(self._ledger()[2]).exists():
            spent, left = 0.0, self._value("total")  # the file is made by the first answer
        else:
            budget = self._budget()
            spent, left = budget.spent, budget.remaining
        return f"Privacy budget: eps {spent:.4g} is spent, and {left:.4g} is left.", None

    def update(self) -> None:
        options, eps = self._options(), self._value("eps")
        stat, max_rows = options["stat"], options.get("max_rows", 1)
        withholds = "by" in options and "keys" not in options
        shares = 1 + (withholds and (stat != "count" or max_rows > 1))
        bounds = next(iter(options.get("bounds", {}).values()), None)
        error = dp.error_for(
            eps, stat, bounds=bounds, n=self._value("n"), answers=shares, max_rows=max_rows
        )
        said = f"19 times in 20, the noise will move this {stat} by at most {shown(error)}."
        if not self.controls["max_rows"].disabled and (
            "max_rows" not in options or "by" in options
        ):
            said = (
                f"The noise may move this {stat} by {shown(error)}, or more if people have more "
                "rows: part of eps goes on finding how many."
            )
        if withholds:
            fewest = dp.threshold_for(eps, answers=shares)
            said += f" Groups under about {fewest:,} people are withheld, unless you list them."
        self.output.show(
            f'<div style="margin:8px 0"><b>{escaped(said)}</b><br>A smaller eps protects more. '
            "This forecast reads no data, so it costs nothing; only the button spends. The budget "
            "does not cover rows that you release from the other tab.</div>"
        )

    def _spend(self) -> str:
        options, eps = self._options(), self._value("eps")
        answer = dp.laplace(self._picker.df, eps, **options, budget=self._budget())
        if "by" in options:
            groups = answer.pop(options["by"][0])
            answer.insert(0, "group", [f"{groups.name}: {group}" for group in groups])
        else:
            answer.insert(0, "group", "everyone")
        answer["eps"] = eps
        self.answers = pd.concat([answer, self.answers]) if len(self.answers) else answer
        self.answers = self.answers.reset_index(drop=True)
        self._answers_view.show(table_html(self.answers, "Answers, the newest first"))
        return f"Spent eps {eps:g}." + (" Every group was withheld." if answer.empty else "")

    def _save_answers(self) -> str:
        if self.answers.empty:
            raise InputError("There are no answers yet. Press 'Spend and answer' first.")
        path = self._save(self._path.value.strip(), lambda path: write_table(self.answers, path))
        return f"Saved the answers to {path}."
