"""'Will my analysis survive?': an outcome and its predictors, chosen from the released columns."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import ipywidgets as widgets

from privnb import table
from privnb._reporting._views import as_html, caption_html
from privnb.errors import InputError
from privnb.widgets._controls import with_label
from privnb.widgets._panel import View
from privnb.widgets._workbench._rows._candidate import Analysis, CandidateRelease
from privnb.widgets._workbench._wording import in_screen_words

_NO_OUTCOME = ("nothing: just compare means and shares", None)


def verdict(comparison: table.AnalysisComparison) -> str:
    return in_screen_words(comparison._summary().headline)


def _comparison_html(comparison: table.AnalysisComparison) -> str:
    summary = comparison._summary()
    plain = replace(
        summary,
        headline=verdict(comparison),
        tables=dict(list(summary.tables.items())[:1]),  # the coefficients, or else the means
        advice=[] if comparison.labelled or not comparison.changed else summary.advice[:1],
        notices=[in_screen_words(notice) for notice in summary.notices],
    )
    return as_html(plain, comparison._charts())


class AnalysisForm(widgets.VBox):
    """Hidden until it is asked for. A result shows only beside the release that it is of."""

    def __init__(self, button: widgets.Button, changed: Callable[[], None]) -> None:
        self._changed = changed
        self.outcome = with_label(widgets.Dropdown(options=[_NO_OUTCOME]), "explain", 400)
        self.predictors: dict[Hashable, widgets.Checkbox] = {}
        self._columns: list[Hashable] = []
        self._heading, self.output = View(), View()
        layout = {"flex_flow": "row wrap", "grid_gap": "0 14px", "max_height": "130px"}
        self._boxes = widgets.Box(layout=layout)
        heading = View()
        heading.show(caption_html("Run the same analysis on your table and on this release"))
        children = [heading, self.outcome, self._heading, self._boxes, button, self.output]
        super().__init__(children, layout={"display": "none"})
        button.layout.align_self = "flex-start"

    @property
    def is_open(self) -> bool:
        return self.layout.display is None

    def _chosen(self) -> Analysis:
        if (outcome := self.outcome.value) is None:
            return Analysis()
        others = (name for name in self._columns if name != outcome)
        return Analysis(outcome, tuple(name for name in others if self.predictors[name].value))

    def analysis(self) -> Analysis:
        chosen = self._chosen()
        if chosen.outcome is not None and not chosen.predictors:
            raise InputError(f"Tick at least one column that may explain {chosen.outcome!r}.")
        return chosen

    def on_screen(self, candidate: CandidateRelease) -> Analysis | None:
        """The analysis whose result shows, if any."""
        return self._chosen() if self.is_open and self._chosen() in candidate.comparisons else None

    def _offer(self, columns: list[Hashable]) -> None:
        for name in columns:
            if name not in self.predictors:
                box = widgets.Checkbox(description=str(name), indent=False)
                box.layout.width = "auto"
                box.observe(lambda _: self._changed(), "value")
                self.predictors[name] = box
        if columns != self._columns:
            self._columns, outcome = columns, self.outcome.value
            self.outcome.options = [_NO_OUTCOME, *((str(name), name) for name in columns)]
            self.outcome.index = columns.index(outcome) + 1 if outcome in columns else 0

    def follow(self, candidate: CandidateRelease) -> None:
        if not self.is_open:
            return
        release = candidate.release
        self._offer([n for n in release.data if n not in (release.weights, release.household)])
        outcome = self.outcome.value
        others = [] if outcome is None else [name for name in self._columns if name != outcome]
        self._heading.show("by these columns:" if others else "")
        self._boxes.children = [self.predictors[name] for name in others]
        shown = self.on_screen(candidate)
        self.output.show("" if shown is None else _comparison_html(candidate.comparisons[shown]))
