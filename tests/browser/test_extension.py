import ast
import json
import re

import nbformat
import pandas as pd
import pytest

import privnb
from privnb.lab._cli import main

pytestmark = pytest.mark.browser

SECRET = "Zebedee Quillfeather"


def audit_from_the_menu(lab, name, table):
    table.to_csv(lab.root / name, index=False)
    lab.right_click(name).click()
    notebook = f"{name.removesuffix('.csv')}-audit.ipynb"
    lab.wait_for_notebook(notebook)
    lab.run_all()
    return lab.root / notebook


def slider_for_k(lab):
    label = lab.page.locator(".widget-label").get_by_text("k", exact=True)
    return lab.notebook.locator(".widget-slider:visible").filter(has=label)


def write_notebook(path, *sources):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, path)


def test_the_new_audit_card_opens_a_notebook_that_runs_and_replaces_no_other(lab):
    write_notebook(lab.root / "audit.ipynb", "'my work'")

    lab.click_card("New audit")
    lab.wait_for_notebook("audit-2.ipynb")
    nbformat.validate(nbformat.read(lab.root / "audit-2.ipynb", as_version=4))
    lab.run_all()

    assert "singled out" in lab.notebook.inner_text()
    assert "my work" in (lab.root / "audit.ipynb").read_text()


def test_the_lessons_card_copies_what_is_missing_and_opens_the_course(lab):
    (lab.root / "privnb-lessons" / "index.ipynb").unlink()

    lab.click_card("Lessons")
    lab.wait_for_notebook("privnb-lessons/index.ipynb")
    lab.notebook.locator('a[href*="00-start.ipynb"]').first.click()

    lab.wait_for_notebook("privnb-lessons/00-start.ipynb")


def test_only_data_files_offer_an_audit(lab):
    (lab.root / "notes.md").write_text("Not a table.")
    (lab.root / "rows.PARQUET").touch()

    assert not lab.right_click("notes.md").is_visible()
    lab.page.keyboard.press("Escape")
    assert lab.right_click("rows.PARQUET").is_visible()


def test_from_a_csv_to_a_checked_release(lab):
    known = ["age", "sex", "occupation", "diagnosis"]
    people = privnb.datasets.people(5_000, seed=1)[["name", *known]]
    people.loc[0, "name"] = SECRET
    notebook = audit_from_the_menu(lab, "patients.csv", people)
    slider = slider_for_k(lab)
    workbench = lab.box_of(slider)
    lab.picture("audit", lab.notebook.locator(".jp-OutputArea-output.jp-RenderedHTML").first)
    lab.picture("workbench", workbench)

    before, first_k = lab.results(slider), int(slider.locator(".widget-readout").inner_text())
    lab.move(slider)
    k = int(slider.locator(".widget-readout").inner_text())
    assert k > first_k
    changed = lab.results(slider) != before
    assert changed, "the risk did not follow k"

    path = workbench.get_by_label("Save to")
    lab.use(lambda: (path.fill("for the archive.csv"), path.press("Tab")))
    lab.use(workbench.get_by_role("button", name="Save", exact=True).click)
    release = pd.read_csv(lab.root / "for the archive.csv", dtype=str, keep_default_na=False)
    assert len(release) == len(people)
    assert "name" not in release
    assert release.groupby(known).size().min() >= k

    lab.command("docmanager:save")
    assert "singled out" in notebook.read_text(encoding="utf-8")
    assert SECRET not in notebook.read_text(encoding="utf-8")
    assert main(["scrub", str(notebook), "--check", "--against", f"{lab.root}/patients.csv"]) == 0


def test_names_with_quotes_markup_or_code_stay_text(lab):
    name = """~a"); print(6 * 7007) #' <b id=planted> {x} $y$ 100% é.csv"""
    columns = [
        "<img src=x id=planted>",
        """it's "age" """.strip(),
        "pay $_$",
        "'); print(6 * 7007) #",
    ]
    table = pd.DataFrame(
        {column: [n % (5 + i) for n in range(60)] for i, column in enumerate(columns)}
    )

    audit_from_the_menu(lab, name, table)
    lab.move(slider_for_k(lab))

    reading = ast.walk(ast.parse("".join(lab.cells()[1]["source"])))
    assert [node.value for node in reading if isinstance(node, ast.Constant)] == [name]
    shown = lab.box_of(slider_for_k(lab)).inner_text()
    assert [column for column in columns if column not in shown] == []
    assert lab.page.locator("#planted").count() == 0
    assert lab.notebook.locator("mjx-container").count() == 0
    assert "42042" not in lab.notebook.inner_text()


def test_the_scrub_command_cleans_the_file_and_its_checkpoint(lab):
    (lab.root / "secret.txt").write_text(SECRET)
    path = lab.root / "leaky.ipynb"
    checkpoint = lab.root / ".ipynb_checkpoints" / "leaky-checkpoint.ipynb"
    write_notebook(
        path,
        "%load_ext privnb\nprint(privnb.__name__, open('secret.txt').read())",
        "import ipywidgets\nipywidgets.Text(open('secret.txt').read())",
    )
    lab.open(path.name)
    lab.run_all()
    save_widget_state = "@jupyter-widgets/jupyterlab-manager:saveWidgetState"
    lab.command(save_widget_state)
    try:
        lab.page.wait_for_function("id => jupyterapp.commands.isToggled(id)", arg=save_widget_state)
        lab.command("docmanager:save")
        assert SECRET in json.dumps(json.loads(path.read_text())["metadata"]["widgets"])
        assert f"privnb {SECRET}" in checkpoint.read_text()

        lab.page.get_by_role("menuitem", name="Edit", exact=True).click()
        lab.page.get_by_role("menuitem", name="Scrub Notebook with privnb").click()
        lab.page.get_by_text(re.compile("Scrubbed and saved")).wait_for()
        lab.page.get_by_text(re.compile("The next save will put widget state back")).wait_for()
    finally:
        lab.command(save_widget_state)
        lab.command("apputils:dismiss-notification")

    assert SECRET not in path.read_text() + checkpoint.read_text()
    assert main(["scrub", "--check", str(path), str(checkpoint)]) == 0
