"""What the workbench must never leak, lose or pay for twice, by real clicks at a laptop's size."""

import itertools
import re

import nbformat
import pandas as pd
import pytest

import privnb
from tests.browser.lab import SCREEN

pytestmark = pytest.mark.browser

LAPTOP = {"width": 1366, "height": 768}
PEOPLE = """import privnb
df = privnb.datasets.people(600, seed=1)[["name", "age", "sex", "cost"]]
df["email"] = [f"user{n}@example.org" for n in range(600)]
"""
_FOLDERS = itertools.count()
_IDLE = "jupyterapp.shell.currentWidget.sessionContext.session.kernel.status === 'idle'"


class Bench:
    """A notebook in a folder of its own, with a workbench in it."""

    def __init__(self, lab, *cells):
        self.lab, self.page = lab, lab.page
        self.folder = lab.root / f"workbench-{next(_FOLDERS)}"
        self.folder.mkdir()
        notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / "bench.ipynb")
        lab.open(f"{self.folder.name}/bench.ipynb")
        self.box = lab.notebook.locator(".jp-OutputArea-output:has(.privnb-status)")
        self.status = self.box.locator(".privnb-status")
        self.code = self.box.locator('[style*="user-select"]')
        lab.run_all()

    def shows(self, text):
        shown = self.box.get_by_text(text).locator("visible=true").first
        shown.wait_for()
        return shown

    def field(self, label):
        return self.box.get_by_label(label, exact=True)

    def type(self, field, text):
        field.fill(text)
        field.press("Tab")

    def type_k(self, k):
        self.type(self.box.locator("input[type=number]").first, str(k))

    def role(self, column):
        name = self.page.locator("b").get_by_text(column, exact=True)
        return self.box.locator(".widget-hbox").filter(has=name).last.locator("select")

    def button(self, label):
        return self.box.get_by_role("button", name=label, exact=True)

    def open_statistics(self):
        self.box.get_by_text("Publish statistics").click()
        self.shows("is left")

    def restart(self):
        self.lab.command("notebook:clear-all-cell-outputs")
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self.page.wait_for_function(_IDLE)
        self.lab.run_all()


@pytest.fixture
def open_bench(lab):
    lab.page.set_viewport_size(LAPTOP)
    yield lambda *cells: Bench(lab, *cells)
    lab.page.set_viewport_size(SCREEN)


def is_in_sight(part):
    return part.evaluate(
        """part => {
            const { left, top, bottom } = part.getBoundingClientRect();
            return [top + 2, bottom - 2].every(
                y => part.contains(document.elementFromPoint(left + 20, y)));
        }"""
    )


def test_what_is_saved_is_what_the_screen_and_the_report_say(open_bench):
    bench = open_bench(PEOPLE, "df.priv.explore()")
    saved, report = bench.folder / "release.csv", bench.folder / "release-report.html"

    for column, role in [("name", "others know it"), ("email", "a secret")]:
        bench.role(column).select_option(label=role)
        bench.shows(f"Error: '{column}' may identify people")
        bench.button("Save").evaluate("button => button.scrollIntoView({block: 'center'})")
        bench.button("Save").click()
        assert is_in_sight(bench.shows(f"Error: '{column}' may identify people"))
        bench.role(column).select_option(label="drop it")
        bench.shows("Dropped: 'name' and 'email'")
        assert not saved.exists()

    bench.button("Save").click()
    bench.shows("Saved 600 rows, 5-anonymous")
    assert list(pd.read_csv(saved)) == ["age", "sex", "cost"]
    bench.type_k(100)
    bench.shows("anonymize(100,")
    bench.button("Save report").click()
    bench.shows("not of the screen")
    assert set(re.findall(r"(\d+)-anonymous", report.read_text(encoding="utf-8"))) == {"5"}

    bench.button("Save").click()
    assert is_in_sight(bench.shows("Not saved"))
    bench.box.get_by_label("nobody will get the earlier files").locator("visible=true").check()
    bench.button("Save").click()
    bench.shows("Saved 600 rows, 100-anonymous")
    assert pd.read_csv(saved).value_counts().min() >= 100
    assert set(re.findall(r"(\d+)-anonymous", report.read_text(encoding="utf-8"))) == {"100"}

    bench.box.get_by_text("Publish tables").click()
    bench.field("count people by").select_option(label="sex")
    bench.shows("crosstab(['sex']")
    bench.button("Save tables").click()
    bench.shows("Saved 1 table")
    bench.box.get_by_text("Sign off").click()
    bench.field("Who gets it?").fill("The county")
    bench.button("Save dossier").click()
    bench.shows("Saved the dossier")
    dossier = (bench.folder / "dossier.html").read_text(encoding="utf-8")
    assert all(part in dossier for part in ("The county", "release.csv", "tables.xlsx"))


def test_the_code_line_releases_the_table_on_screen_and_no_other(open_bench):
    bench = open_bench(PEOPLE + "women = df[df.sex == 'F']", "women.priv.explore()")
    assert bench.code.inner_text().startswith("release = women.priv.anonymize(5")

    bench.page.evaluate(
        """async () => { await jupyterapp.shell.currentWidget.sessionContext.session.kernel
            .requestExecute({code: 'women = df'}).done }"""
    )
    bench.shows("release = your_table.priv.anonymize(5")


def test_an_answer_is_paid_for_once_and_outlives_the_kernel_with_its_ledger(open_bench):
    bench = open_bench(PEOPLE, "df.priv.explore()")
    bench.open_statistics()
    bench.type(bench.field("budget: total eps"), "5")
    bench.type(bench.field("kept in"), "../clinic.db")
    assert bench.field("by").evaluate("list => list.selectedIndex") == 0
    bench.field("by").select_option(label="sex")
    bench.shows("by=['sex']")
    bench.field("by").select_option(index=0)
    bench.shows("stat='count', person=False, budget=privnb.Budget(5.0")
    assert bench.field("by").evaluate("list => list.selectedIndex") == 0

    bench.button("Spend and answer").dblclick()
    assert is_in_sight(bench.shows("Asking again has cost nothing"))
    answer = bench.box.locator("table:visible").inner_text()
    assert "everyone" in answer

    bench.restart()
    bench.open_statistics()
    bench.shows("eps 1 is spent, and 4 is left")
    assert bench.box.locator("table:visible").inner_text() == answer
    bench.button("Spend and answer").click()
    bench.shows("Nothing was spent")
    assert privnb.Budget(5, 1e-6, bench.folder.parent / "clinic.db").spent == 1
