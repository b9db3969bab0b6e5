import re
import shutil

import pytest

from tests.lessons.course import HOME, LESSONS
from tests.support import ROOT

pytestmark = pytest.mark.browser

WATCHER = (ROOT / "tests" / "lessons" / "unchanged.py").read_text("utf-8")


def in_kernel(lab, expression):
    """Evaluate an expression beside the notebook's cells, and give its repr."""
    reply = lab.page.evaluate(
        """async value => {
            const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
            const request = { code: '', silent: true, user_expressions: { value } };
            return (await kernel.requestExecute(request).done).content.user_expressions.value;
        }""",
        expression,
    )
    assert reply["status"] == "ok", reply
    return reply["data"]["text/plain"]


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_runs_its_slider_works_and_no_cell_changes_what_another_made(lab, lesson):
    files = set(lab.root.glob("privnb-lessons/[!.]*"))
    lab.open(f"privnb-lessons/{lesson}.ipynb")
    in_kernel(lab, f"exec({WATCHER!r}, (_watcher := {{}}))")
    in_kernel(lab, "(_watcher := _watcher['Watcher'](get_ipython()))")
    lab.run_all()
    slider = lab.notebook.locator(".widget-slider:visible").first
    handle = slider.locator(".noUi-handle").first
    handle.wait_for()
    lab.picture(lesson)
    before = lab.results(slider)

    # Neighbouring settings may give one result, so go on until it changes or the slider ends.
    for key, end in [("ArrowRight", "aria-valuemax"), ("ArrowLeft", "aria-valuemin")]:
        for _ in range(4):
            at_end = handle.get_attribute("aria-valuenow") == handle.get_attribute(end)
            if not at_end and lab.results(slider) == before:
                lab.move(slider, key)

    changed = lab.results(slider) != before
    assert changed, "the result did not follow the first slider"
    assert set(lab.root.glob("privnb-lessons/[!.]*")) == files
    # What one cell made and a later one changed would give other results when a cell is run again.
    assert in_kernel(lab, "_watcher.changed()") == "[]"


@pytest.mark.parametrize("name", ["index", LESSONS[0]])
def test_opening_a_notebook_of_the_clone_leaves_its_files_as_they_are(lab, name):
    clone = lab.root / f"clone-{name}"
    clone.mkdir()
    for file in ("jupytext.toml", f"{name}.py"):
        shutil.copy(HOME / file, clone)
    version = '"version": "3.10.0"'  # not the kernel's, which JupyterLab puts in its place
    stored = re.sub(r'"version": "[^"]+"', version, (HOME / f"{name}.ipynb").read_text("utf-8"))
    (clone / f"{name}.ipynb").write_text(stored, "utf-8")

    lab.open(f"{clone.name}/{name}.ipynb")
    in_kernel(lab, "0")  # by now the kernel has described itself

    lab.command("docmanager:save")
    assert (clone / f"{name}.ipynb").read_text("utf-8") == stored
    assert (clone / f"{name}.py").read_bytes() == (HOME / f"{name}.py").read_bytes()
