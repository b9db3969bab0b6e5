"""The lessons as files. The browser tests run them."""

import re

import jupytext
import nbformat
import pytest

from tests.support import ROOT

HOME = ROOT / "notebooks"
NAMES = sorted({path.stem for pattern in ("*.ipynb", "*.py") for path in HOME.glob(pattern)})
LESSONS = [name for name in NAMES if name != "index"]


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
def test_links_lead_somewhere(name):
    assert [link for link in links(name) if not (HOME / link).exists()] == []


@pytest.mark.parametrize("name", LESSONS)
@pytest.mark.parametrize("heading", ["Exercise", "Use your own data"])
def test_a_lesson_has_its_sections(name, heading):
    headings = re.findall(r"^#+ (.*)", prose(name), re.MULTILINE)

    assert any(each.startswith(heading) for each in headings), headings


def test_every_lesson_has_a_number_of_its_own():
    assert [name for name in LESSONS if not re.fullmatch(r"\d\d(-[a-z\d]+)+", name)] == []
    assert len({name[:2] for name in LESSONS}) == len(LESSONS) > 0


def test_the_index_links_to_every_lesson():
    assert [name for name in LESSONS if f"{name}.ipynb" not in links("index")] == []
