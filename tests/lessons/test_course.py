"""The lessons as files. The browser tests run them."""

import itertools
import re
import shutil

import jupytext
import nbformat
import pytest

from tests.lessons.course import HOME, LESSONS, NAMES, number_of


def read(name):
    return nbformat.read(HOME / f"{name}.ipynb", as_version=4)


def prose(name):
    return "\n".join(cell.source for cell in read(name).cells if cell.cell_type == "markdown")


def links(name):
    return re.findall(r"\]\((?![a-z]+:)([^)#\s]+)", prose(name))


def inputs(notebook):
    cells = [(cell.cell_type, cell.source, cell.metadata.get("tags")) for cell in notebook.cells]
    return cells, notebook.metadata.kernelspec.name


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_is_in_sync_with_its_script(name):
    assert inputs(read(name)) == inputs(jupytext.read(HOME / f"{name}.py"))


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_is_valid_and_holds_no_widget_state_or_error(name):
    notebook = read(name)

    nbformat.validate(notebook)
    assert notebook.metadata.kernelspec.name == "python3"
    assert "widgets" not in notebook.metadata
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert "error" not in [output.output_type for output in outputs]


@pytest.mark.parametrize("name", NAMES)
def test_opening_and_saving_a_notebook_changes_neither_of_its_files(name, tmp_path):
    pair = [f"{name}.ipynb", f"{name}.py"]
    for file in ["jupytext.toml", *pair]:
        shutil.copy(HOME / file, tmp_path)
    contents = jupytext.TextFileContentsManager(root_dir=str(tmp_path))
    contents.notary.db_file, contents.notary.secret = ":memory:", b"not the user's own"

    contents.save(contents.get(pair[0]), pair[0])

    for file in pair:
        assert (tmp_path / file).read_text("utf-8") == (HOME / file).read_text("utf-8")
    assert "language_info" in read(name).metadata  # or the kernel would add it


@pytest.mark.parametrize("name", NAMES)
def test_no_stored_output_repeats_the_reminder_of_the_running_total(name):
    assert nbformat.writes(read(name)).count("Costs add up, and repeated answers") <= 1


@pytest.mark.parametrize("name", NAMES)
def test_links_lead_somewhere(name):
    assert [link for link in links(name) if not (HOME / link).exists()] == []


@pytest.mark.parametrize("name", LESSONS)
@pytest.mark.parametrize("heading", ["Exercise", "Use your own data"])
def test_a_lesson_has_its_sections(name, heading):
    headings = re.findall(r"^#+ (.*)", prose(name), re.MULTILINE)

    assert any(each.startswith(heading) for each in headings), headings


def test_every_lesson_has_a_number_of_its_own():
    assert [name for name in LESSONS if not re.fullmatch(r"\d\d[a-z]?(-[a-z\d]+)+", name)] == []
    assert len({number_of(name) for name in LESSONS}) == len(LESSONS) > 0


def test_each_lesson_leads_to_the_next():
    pairs = itertools.pairwise(LESSONS)

    assert [name for name, after in pairs if f"{after}.ipynb" not in links(name)[-2:]] == []


def test_the_index_links_to_every_lesson():
    assert [name for name in LESSONS if f"{name}.ipynb" not in links("index")] == []
