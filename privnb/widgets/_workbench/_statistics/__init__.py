"""The workbench's second tab: plan a private statistic from formulas, then pay for it once."""

import secrets
from typing import Any, cast

import pandas as pd

from privnb import dp
from privnb._io._saving import note_saved, write_table
from privnb._reporting._views import escape_html, headline_html
from privnb.errors import InputError
from privnb.widgets._controls import path_field, row
from privnb.widgets._files import table_path
from privnb.widgets._panel import View
from privnb.widgets._variable import CallerName, keywords_code
from privnb.widgets._workbench._parts import Tab
from privnb.widgets._workbench._roles import RolePicker
from privnb.widgets._workbench._statistics._answers import (
    ANSWER_NAME,
    PaidAnswers,
    answers_html,
    as_frame,
    has_same_columns,
    question_name,
)
from privnb.widgets._workbench._statistics._ledgers import LedgerPicker
from privnb.widgets._workbench._statistics._question import StatisticForm, trimmed_text

_SPEND, _SPEND_AGAIN = "Spend and answer", "The table has changed: spend again"
_SCOPE = (
    "A smaller eps protects more. Only the button spends. The budget does not cover rows that you "
    "release from another tab."
)


class StatisticsTab(Tab):
    """Each answer is stored in the budget under a name, so none is lost or bought twice."""

    def __init__(
        self, picker: RolePicker, name: CallerName, headline: View, budget: dp.Budget | None
    ) -> None:
        super().__init__()
        self._person, self._name, self._headline = picker.person, name, headline
        self._df = picker.df
        self._table = str(name)  # as it was when the table was copied
        if self._table.startswith(name.placeholder):  # or all nameless tables would share answers
            self._table = f"unnamed-{secrets.token_hex(2)}"
        self._budget = LedgerPicker(picker.df) if budget is None else budget
        self._budget_name = CallerName(budget, "your_budget")
        self._form = StatisticForm(picker.df, picker.person)
        self._bought_here: set[str] = set()
        self._answers_view = View(layout={"max_height": "260px", "overflow": "auto"})
        self.stale += [headline, self._answers_view]
        self.output.layout.min_height = "62px"  # so that the button stays where it is
        self._path = path_field("statistics.csv", "Answers to", 240)
        self.fields = {"answers path": self._path}
        ledger = [self._budget] if isinstance(self._budget, LedgerPicker) else []
        self.controls = self._form.controls | (ledger[0].controls if ledger else {})
        self._again = self._button("spend again", _SPEND_AGAIN, self._spend_again)
        self.children = [
            self._form,
            *ledger,
            self.output,
            row(self._button("spend", _SPEND, self._spend, "primary"), self._again),
            self._answers_view,
            row(self._path, self._button("save answers", "Save answers", self._save_answers)),
        ]

    def _existing_budget(self) -> dp.Budget | None:
        if isinstance(self._budget, dp.Budget):
            return self._budget
        return self._budget.budget() if self._budget.exists() else None

    def _paid_answers(self) -> PaidAnswers:
        budget = self._existing_budget()
        return {} if budget is None else dp.stored_answers(budget, ANSWER_NAME)

    @property
    def answers(self) -> pd.DataFrame:
        return as_frame(self._paid_answers(), self._df)

    def _charged(self) -> list[dp.Budget]:
        """Each budget that this table was charged to, whichever is on screen."""
        held = self._budget
        budgets = held.charged() if isinstance(held, LedgerPicker) else [held]
        return [budget for budget in budgets if budget.spent]

    def saved_results(self) -> list[Any]:
        budgets, files = self._charged(), self.files.intact()
        for budget in budgets:  # a ledger is opened anew each time, so it is told of its files now
            for path, ledger in files.items():
                if ledger == (budget.path or budget):
                    note_saved(budget, path)
        return [*budgets, *files]

    def saved_lines(self) -> list[str]:
        spent = [f"The privacy budget: eps {each.spent:.4g} is spent" for each in self._charged()]
        return [*spent, *(f"{path.name}: answers with noise" for path in self.files.intact())]

    def _call(self, table: str) -> str:
        eps, options = self._form.arguments()
        frame = self._person.table_code(table)
        for by in self._form.groups_to_trim():
            frame += f".assign(**{{{by!r}: {table}[{by!r}].astype('string').str.strip()}})"
        return f"{frame}.priv.laplace({eps}{keywords_code(options)}"

    def _question_and_answers(self) -> tuple[str, PaidAnswers]:
        """The question's name, and the answers to it that are paid for."""
        question = question_name(self._table, self._df, self._call("df"))
        paid = {n: each for n, each in self._paid_answers().items() if n.startswith(question)}
        return question, paid

    def code(self) -> str:
        if self._form.still_to_fill_in():
            return ""
        question, paid = self._question_and_answers()
        name = f"{question}-{max(len(paid), 1)}"
        budget = (
            self._budget.code() if isinstance(self._budget, LedgerPicker) else self._budget_name
        )
        return f"{self._call(str(self._name))}, budget={budget}, name={name!r})"

    def _show_budget(self) -> None:
        if (budget := self._existing_budget()) is not None:
            spent, left = budget.spent, budget.remaining
        else:
            assert isinstance(self._budget, LedgerPicker)
            spent, left = 0.0, self._budget.limits()[0]
        kind = "New privacy budget" if budget is None else "Privacy budget"
        self._headline.show(
            headline_html(f"{kind}: eps {spent:.4g} is spent, and {left:.4g} is left.")
        )
        self._answers_view.show(answers_html(self.answers))

    def _show_forecast(self) -> None:
        said, is_from_earlier = self._form.still_to_fill_in(), False
        if not said:
            said = self._form.forecast()
            _, paid = self._question_and_answers()
            is_from_earlier = bool(paid) and not self._bought_here & {*paid}
            if is_from_earlier:
                said += (
                    f" This was asked before of a table called {self._table}. The answer below is "
                    "this table's only if that had the same rows."
                )
            elif paid:
                said += " This is paid for already: see below."
        self._again.layout.display = None if is_from_earlier else "none"
        self.output.show(f'<div style="margin:6px 0"><b>{escape_html(said)}</b></div>')

    def update(self) -> str:
        self._again.layout.display = "none"
        self._form.grey_out()
        self._show_budget()  # first, so that the balance shows whatever is wrong with the question
        self._show_forecast()
        return _SCOPE

    def _spend(self) -> str:
        question, paid = self._question_and_answers()
        if not paid:
            return self._pay(f"{question}-1")
        self.update()
        latest = list(paid.values())[-1]
        if self._bought_here & {*paid}:
            return f"Answered below, for eps {latest.eps:g}. Asking again has cost nothing."
        return (
            f"Nothing was spent: this was asked of {self._table} at {latest.time:%Y-%m-%d %H:%M} "
            f"UTC, and that answer is below. If {self._table} holds other rows now, press "
            f"{_SPEND_AGAIN!r}."
        )

    def _spend_again(self) -> str:
        question, paid = self._question_and_answers()
        if self._bought_here & {*paid}:
            return self._spend()
        return self._pay(f"{question}-{len(paid) + 1}")

    def _pay(self, name: str) -> str:
        eps, options = self._form.arguments()
        if isinstance(self._budget, LedgerPicker):
            budget = self._budget.budget()
            self._budget.remember()
        else:
            budget = self._budget
        trimmed = {by: trimmed_text(self._df[by]) for by in self._form.groups_to_trim()}
        try:
            dp.laplace(
                self._person.table().assign(**trimmed), eps, **options, budget=budget, name=name
            )
            self._bought_here.add(name)
        finally:
            self.update()  # an interrupt is charged too
        notes = as_frame({name: self._paid_answers()[name]}, self._df)["note"]
        said = f"Spent eps {eps:g}. The answer is under the button, and kept with the budget."
        if "by" in options and "keys" not in options:
            said += " Small groups are withheld."
        return said + "".join(f" Note: {note}." for note in notes.unique() if note)

    def _save_answers(self) -> str:
        paid = {
            n: each for n, each in self._paid_answers().items() if has_same_columns(n, self._df)
        }
        answers, path = as_frame(paid, self._df), table_path(self._path.value)
        if answers.empty:
            raise InputError(f"There are no answers yet. Press {_SPEND!r} first.")
        budget = cast("dp.Budget", self._existing_budget())
        self.files.save(path, budget.path or budget, lambda path: write_table(answers, path))
        return f"Saved the answers to {path}."
