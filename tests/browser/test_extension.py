import ast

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


@pytest.mark.parametrize(
    ("formats", "home", "scripts"),
    [
        ("ipynb,py:percent", ".", "{}.py"),
        ("books///ipynb,scripts///.nb.py:percent", "books", "scripts/{}.nb.py"),
    ],
    ids=["side by side", "in two folders"],
)
def test_no_audit_replaces_a_script_that_it_would_be_paired_with(
    lab, tmp_path, formats, home, scripts
):
    project = lab.root / tmp_path.name
    mine = [project / scripts.format(name) for name in ("audit", "visits-audit")]
    for folder in (project / home, mine[0].parent):
        folder.mkdir(parents=True, exist_ok=True)
    for script in mine:
        script.write_text("my_work = 1\n")
    (project / "jupytext.toml").write_text(f'formats = "{formats}"')
    (project / home / "visits.csv").write_text("age\n30\n")
    here = (project / home).relative_to(lab.root).as_posix()
    opened = "name => jupyterapp.shell.currentWidget?.context?.path.includes(name)"

    lab.command("filebrowser:go-to-path", path=here)
    try:
        lab.command("privnb:new-audit")
        lab.right_click("visits.csv").click()
        lab.page.wait_for_function(opened, arg="visits-audit")
    finally:
        lab.command("filebrowser:go-to-path", path="/")

    assert [script.read_text() for script in mine] == ["my_work = 1\n"] * 2
    for name in ("audit-2", "visits-audit-2"):
        assert "priv.audit" in (project / home / f"{name}.ipynb").read_text()
        assert "priv.audit" in (project / scripts.format(name)).read_text()


def test_the_lessons_card_restores_a_deleted_lesson_and_opens_the_course(lab):
    lesson = lab.root / "privnb-lessons" / "00-start.ipynb"
    lesson.unlink()

    lab.click_card("Lessons")
    lab.wait_for_notebook("privnb-lessons/index.ipynb")
    assert lesson.exists()
    lab.notebook.locator('a[href*="00-start.ipynb"]').first.click()

    lab.wait_for_notebook("privnb-lessons/00-start.ipynb")


def test_only_data_files_offer_an_audit(lab):
    tables = ["a.PARQUET", "a.sav", "a.zsav", "a.sas7bdat", "a.xpt", "a.csv.zst"]
    offered = []
    for name in [*tables, "a.md", "a.tar.zst"]:
        (lab.root / name).touch()
        if lab.right_click(name).is_visible():
            offered.append(name)
        lab.page.keyboard.press("Escape")
        (lab.root / name).unlink()

    assert offered == tables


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


def test_from_a_folder_with_any_name_to_a_checked_release(lab, tmp_path):
    name = """~a"); print(6 * 7007) #' <b id=planted> $y$ é"""
    (lab.root / name).mkdir()
    for table, rows in privnb.datasets.hospital(60).items():
        rows.to_csv(lab.root / name / f"{table}.csv", index=False)

    lab.right_click(name).click()
    lab.wait_for_notebook(f"{name}-audit.ipynb")
    lab.page.evaluate(
        """async code => { await jupyterapp.shell.currentWidget.sessionContext.session.kernel
            .requestExecute({ code, silent: true }).done }""",
        f"import os; os.environ['HOME'] = {str(tmp_path)!r}",  # where the key is kept
    )
    lab.run_all()
    explorer = lab.box_of(slider_for_k(lab))
    lab.use(explorer.get_by_role("button", name="Save", exact=True).click)
    lab.command("docmanager:save")

    patients = pd.read_csv(lab.root / f"{name}-release" / "patients.csv")
    assert patients.groupby(["birth_date", "sex", "postal_code"]).size().min() >= 5
    key = next(tmp_path.glob(".privnb/keys/*.key")).read_text().strip()
    assert key not in (lab.root / f"{name}-audit.ipynb").read_text(encoding="utf-8")
    assert key not in lab.page.content()
    assert lab.page.locator("#planted").count() == 0
    assert lab.notebook.locator("mjx-container").count() == 0
    assert "42042" not in lab.notebook.inner_text()
