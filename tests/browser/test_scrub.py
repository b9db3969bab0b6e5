"""Edit > Scrub Notebook with privnb: success is claimed only when no file holds the rows."""

import json
import re

import nbformat
import pytest
from nbformat import v4

from privnb.lab._cli import main

pytestmark = pytest.mark.browser

SECRET = "Zebedee Quillfeather"
SUCCESS = re.compile("no outputs.* remain")


@pytest.fixture
def folder(lab, tmp_path):
    path = lab.root / tmp_path.name
    path.mkdir()
    yield path
    lab.command("apputils:dismiss-notification")


def write_leaky(path, source="df", *more):
    cell = v4.new_code_cell(source, outputs=[v4.new_output("stream", text=SECRET)])
    notebook = v4.new_notebook(cells=[cell, *more])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
    return path


def open_as_notebook(lab, path):
    name = path.relative_to(lab.root).as_posix()
    lab.command("docmanager:open", path=name, factory="Notebook")
    lab.wait_for_notebook(name)


def scrub(lab):
    lab.page.get_by_role("menuitem", name="Edit", exact=True).click()
    lab.page.get_by_role("menuitem", name="Scrub Notebook with privnb").click()


def leaky_files(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.name for path in files if SECRET in path.read_text()}


def refusal(lab):
    dialog = lab.page.locator(".jp-Dialog").filter(has_text="The scrub did not finish")
    text = dialog.inner_text()
    dialog.locator(".jp-Dialog-button").click()
    assert lab.page.get_by_text(SUCCESS).count() == 0
    return text


def test_the_file_its_checkpoint_and_widget_state_are_cleaned(lab, folder):
    (lab.root / "secret.txt").write_text(SECRET)
    widget = "import ipywidgets\nipywidgets.Text(open('../secret.txt').read())"
    path = write_leaky(
        folder / "leaky.ipynb",
        "%load_ext privnb\nprint(privnb.__name__, open('../secret.txt').read())",
        v4.new_code_cell(widget),
    )
    checkpoint = folder / ".ipynb_checkpoints" / "leaky-checkpoint.ipynb"
    open_as_notebook(lab, path)
    lab.run_all()
    save_widget_state = "@jupyter-widgets/jupyterlab-manager:saveWidgetState"
    lab.command(save_widget_state)
    try:
        lab.page.wait_for_function("id => jupyterapp.commands.isToggled(id)", arg=save_widget_state)
        lab.command("docmanager:save")
        assert SECRET in json.dumps(json.loads(path.read_text())["metadata"]["widgets"])
        assert f"privnb {SECRET}" in checkpoint.read_text()

        scrub(lab)
        lab.page.get_by_text(SUCCESS).wait_for()
        lab.page.get_by_text(re.compile("The next save will put widget state back")).wait_for()
    finally:
        lab.command(save_widget_state)

    assert leaky_files(folder) == set()
    assert main(["scrub", "--check", str(path), str(checkpoint)]) == 0


def test_a_changed_file_is_reported_if_cancelled_and_scrubbed_if_reloaded(lab, folder):
    path = write_leaky(folder / "n.ipynb")
    open_as_notebook(lab, path)
    write_leaky(path, "edited_elsewhere")
    conflict = lab.page.locator(".jp-Dialog").filter(has_text="File Changed")

    scrub(lab)
    conflict.locator(".jp-Dialog-button").filter(has_text="Cancel").click()
    assert "still holds its outputs" in refusal(lab)

    scrub(lab)
    conflict.get_by_role("button", name=re.compile("Reload from Disk|Revert")).click()
    lab.page.get_by_text(SUCCESS).wait_for()
    assert leaky_files(folder) == set()
    assert "edited_elsewhere" in path.read_text()


@pytest.mark.parametrize(
    ("formats", "notebook", "script"),
    [
        ("ipynb,py:percent", "n.ipynb", "n.py"),
        ("books///ipynb,scripts///.nb.py:percent", "books/n.ipynb", "scripts/n.nb.py"),
    ],
    ids=["side by side", "in two folders"],
)
def test_a_pair_opened_from_its_script_is_cleaned_whole(lab, folder, formats, notebook, script):
    (folder / "jupytext.toml").write_text(f'formats = "{formats}"')
    path = write_leaky(folder / notebook)
    write_leaky(path.parent / ".ipynb_checkpoints" / "n-checkpoint.ipynb")
    (folder / script).parent.mkdir(exist_ok=True)
    (folder / script).write_text("# %%\ndf\n")
    open_as_notebook(lab, folder / script)
    assert SECRET in lab.notebook.inner_text()

    scrub(lab)

    lab.page.get_by_text(SUCCESS).wait_for()
    assert leaky_files(folder) == set()


def test_outputs_that_the_save_did_not_reach_are_reported(lab, folder):
    write_leaky(folder / "n.ipynb")
    (folder / "n.py").write_text(
        "# ---\n# jupyter:\n#   kernelspec:\n#     display_name: Python 3\n"
        "#     language: python\n#     name: python3\n# ---\n\n# %%\ndf\n"
    )
    open_as_notebook(lab, folder / "n.py")

    scrub(lab)

    assert "n.ipynb still holds outputs" in refusal(lab)
    assert leaky_files(folder) == {"n.ipynb"}


def test_a_running_cell_stops_the_scrub(lab, folder):
    path = write_leaky(folder / "n.ipynb", "import time\nprint(6 * 7007)\ntime.sleep(600)")
    open_as_notebook(lab, path)
    lab.page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    lab.notebook.get_by_text("42042").wait_for()

    scrub(lab)

    assert "A cell is running" in refusal(lab)
    lab.command("notebook:interrupt-kernel")


def test_pasted_pictures_are_named_and_prose_stays_valid(lab, folder):
    pasted = v4.new_markdown_cell(
        "![](attachment:rows.png)", attachments={"rows.png": {"image/png": "iVBORw0KGgo="}}
    )
    pasted.metadata.execution = {"iopub.status.busy": "2025-01-14T09:30:00Z"}
    inline = v4.new_markdown_cell("![](data:image/png;base64,iVBORw0KGgo=)")
    path = write_leaky(folder / "n.ipynb", "df", pasted, inline)
    open_as_notebook(lab, path)

    scrub(lab)

    lab.page.get_by_text(re.compile("Pasted pictures stay.* cells 2, 3")).wait_for()
    nbformat.validate(json.loads(path.read_text()))
    assert main(["scrub", "--check", str(path)]) == 0
