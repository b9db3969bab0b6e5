"""The lessons' scripts, taken apart."""

import re

import jupytext

from tests.support import ROOT

HOME = ROOT / "notebooks"
NAMES = sorted({path.stem for pattern in ("*.ipynb", "*.py") for path in HOME.glob(pattern)})
LESSONS = [name for name in NAMES if name != "index"]


def number_of(lesson):
    """Two digits, and a letter for a lesson that goes between two others."""
    return lesson.partition("-")[0]


def cells(name):
    return jupytext.read(HOME / f"{name}.py").cells


def code_in(cell):
    """A code cell's source, or the blocks that a text cell gives the reader to run."""
    if cell.cell_type == "code":
        return [cell.source]
    return re.findall(r"^```python\n(.*?)^```", cell.source, re.M | re.S)


def recipe(name):
    """The code under "Use your own data"."""
    heading, blocks = "", []
    for cell in cells(name):
        if cell.cell_type == "markdown" and cell.source.startswith("## "):
            heading = cell.source.splitlines()[0]
        if heading == "## Use your own data":
            blocks += code_in(cell)
    return blocks
