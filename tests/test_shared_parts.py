import inspect
import json
import math
import os
from dataclasses import dataclass

import ipywidgets
import nbclient
import nbformat
import pandas as pd
import pytest

import privnb
from privnb import _checks
from privnb._reporting import _progress
from privnb._reporting._notices import warn
from privnb._reporting._views import Summary
from tests.support import check_report, with_images_decoded

MARKUP = "<script>alert(1)</script> $_$"


@dataclass(frozen=True, eq=False)
class Example(privnb.Report):
    rows: list

    def _summary(self):
        table = pd.DataFrame({MARKUP: [MARKUP]})
        return Summary(MARKUP, MARKUP, True, {MARKUP: 1}, {MARKUP: table}, [f"`{MARKUP}`"])

    def _aggregates(self):
        return {"rows": len(self.rows), "ratio": math.nan}

    def _draw(self, ax):
        ax.bar([MARKUP], [5], log=True)


def test_a_report_keeps_names_as_text_and_rows_out_of_sight(tmp_path):
    report = Example(["SECRET"])
    check_report(report, tmp_path, secrets=["SECRET"])
    assert "<script" not in with_images_decoded(report._repr_html_())
    report.save(tmp_path / "report.json")
    assert json.loads((tmp_path / "report.json").read_text()) == {"rows": 1, "ratio": None}


def test_every_plot_shows_in_a_notebook_and_so_do_the_users_own():
    cells = [
        "import pandas as pd, privnb; report = pd.DataFrame({'a': [1, 1, 2]}).priv.audit()",
        "report.plot()",
        "report.plot()",
        "pd.Series([1, 2]).plot()",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    nbclient.NotebookClient(notebook).execute(env={**os.environ, "MPLBACKEND": "inline"})
    for cell in notebook.cells[1:]:
        assert any("image/png" in output.get("data", {}) for output in cell.outputs)


@pytest.mark.parametrize("value", [0, -1, math.nan, math.inf, True, "1", None, 10**400])
def test_eps_must_be_a_positive_finite_number(value):
    with pytest.raises(ValueError, match=r"Try eps=1\.0"):
        _checks.check_positive(value, "eps")


def test_a_missing_extra_is_named():
    with pytest.raises(privnb.MissingExtra, match=r"privnb\[dask\]"):
        _checks.import_extra("privnb_absent_module", "dask")


def test_progress_is_silent_at_first_and_then_uses_stderr(capsys, monkeypatch):
    with _progress.Progress("Counting", total=4) as progress:
        progress.advance()
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    with _progress.Progress("Counting", total=4) as progress:
        progress.advance()
    out, err = capsys.readouterr()
    assert out == ""
    assert "Counting: 25%" in err


def test_the_accessor_shows_the_functions_own_signature_and_docstring():
    method = pd.DataFrame().priv.kanon
    assert next(iter(inspect.signature(method).parameters)) == "k"
    assert method.__doc__ == privnb.table.kanon.__doc__


def test_a_widget_shows_errors_and_notices_and_recovers():
    def show(k):
        if k == 2:
            raise privnb.Infeasible("Use k=1.")
        if k == 3:
            raise KeyError("SECRET")
        warn("A guess was made.")
        return f"k is {k}"

    box = privnb.widgets.live(show, k=ipywidgets.IntSlider(1))
    for k, said in [(2, "Use k=1."), (3, "KeyError"), (1, "A guess was made.")]:
        box.controls["k"].value = k
        assert said in box.status.value
        assert "SECRET" not in box.status.value
        assert ("opacity:.3" in box.output.value) == (k != 1)


def test_a_widget_does_not_repeat_a_notice_that_its_result_shows():
    def show(k):
        warn("A guess was made.")
        return "A guess was made."

    box = privnb.widgets.live(show, k=ipywidgets.IntSlider(1))

    assert (box.output.value + box.status.value).count("A guess was made.") == 1
