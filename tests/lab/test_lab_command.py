import functools
import importlib.util
import json
import os
import sys
from contextlib import nullcontext
from pathlib import Path

import nbformat
import pytest

import privnb
from tests.support import ROOT


@pytest.fixture
def launched(monkeypatch):
    """JupyterLab's arguments. The browser and install tests start the real one."""
    arguments = []
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", arguments.extend)
    monkeypatch.setattr("privnb.lab._commands._lab.copy_lessons", lambda folder: [])
    monkeypatch.setattr("privnb.lab._commands._lab.compiling_in_background", nullcontext)
    return arguments


def test_lessons_are_copied_without_outputs_and_never_over_edits(privnb_command):
    folder = Path("class", "privnb-lessons")
    folder.mkdir(parents=True)
    (folder / "00-start.ipynb").write_text("my notes")

    assert privnb_command("lab", "--dir", "class", "--copy-only").status == 0

    assert (folder / "00-start.ipynb").read_text() == "my notes"
    assert {path.stem for path in folder.iterdir()} == {p.stem for p in ROOT.glob("notebooks/*.py")}
    for path in set(folder.iterdir()) - {folder / "00-start.ipynb"}:
        notebook = nbformat.read(path, as_version=4)
        assert list(notebook.metadata) == ["kernelspec"]
        assert notebook.cells and not any(cell.get("outputs") for cell in notebook.cells)


@pytest.mark.parametrize(
    ("asked", "opened"),
    [
        ([], "00-start"),
        (["0"], "00-start"),
        (["3"], "30-degree-attack"),
        (["20"], "20-differencing"),
        (["20b"], "20b-published-tables"),
        (["31"], "31-subgraph-attack"),
        (["00-start.ipynb"], "00-start"),
        (["INDE"], "index"),
    ],
)
def test_a_lesson_is_named_whole_by_number_or_in_part(privnb_command, launched, asked, opened):
    privnb_command("lab", *asked)

    assert f"--LabApp.default_url=/lab/tree/privnb-lessons/{opened}.ipynb" in launched


@pytest.mark.parametrize(("asked", "message"), [("99999", "No lesson"), ("0-", "Several")])
def test_an_unclear_lesson_gets_the_choices(privnb_command, launched, asked, message):
    done = privnb_command("lab", asked)

    assert (done.status, launched) == (2, [])
    assert message in done.err and "00-start" in done.err


@pytest.mark.parametrize(
    "options",
    [["--port", "8899"], ["--port=8899"], ["--no-browser"], ["-y"], ["--ServerApp.port", "22"]],
)
def test_a_lesson_may_follow_an_option(privnb_command, launched, options):
    privnb_command("lab", *options, "12", "--ip", "127.0.0.1")

    assert launched[1 : len(options) + 3] == [*options, "--ip", "127.0.0.1"]
    assert launched[-1].endswith("/12-k-anonymity.ipynb")


def test_a_second_lesson_is_not_taken_for_a_path(privnb_command, launched):
    done = privnb_command("lab", "12", "study")

    assert (done.status, launched) == (2, [])
    assert "--dir" in done.err


def test_run_py_starts_from_the_users_folder(monkeypatch, tmp_path):
    specification = importlib.util.spec_from_file_location("run", ROOT / "run.py")
    run = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(run)
    monkeypatch.setattr(run, "install", lambda group: None)
    monkeypatch.setattr(run, "python", functools.partial(run.python, interpreter=sys.executable))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(sys, "argv", ["run.py", "lab", "--dir", "x", "--copy-only"])
    monkeypatch.chdir(tmp_path)
    Path("pandas.py").write_text("raise SystemExit('the user has a file of this name')")

    run.main()

    assert Path("x", "privnb-lessons", "index.ipynb").exists()


def test_other_options_go_to_jupyterlab(privnb_command, launched, tmp_path):
    privnb_command("lab", "--port", "8899", "--notebook-dir=work", "--no-browser")

    assert launched[:4] == [
        f"--ServerApp.root_dir={tmp_path / 'work'}",
        "--port",
        "8899",
        "--no-browser",
    ]


@pytest.mark.parametrize(
    ("user", "options", "times"), [(0, [], 1), (0, ["--allow-root"], 1), (1000, [], 0)]
)
def test_root_is_allowed_only_for_root(privnb_command, launched, monkeypatch, user, options, times):
    monkeypatch.setattr(os, "geteuid", lambda: user, raising=False)

    privnb_command("lab", *options)

    assert launched.count("--allow-root") == times


def test_a_folder_that_cannot_be_made_is_explained(privnb_command):
    Path("privnb-lessons").write_text("a file")

    done = privnb_command("lab", "--copy-only")

    assert done.status == 2 and "Cannot make the folder" in done.err


def test_the_extension_has_the_version_of_the_package_and_names_no_registry():
    built = json.loads((ROOT / "privnb/lab/built/package.json").read_text())

    assert built["version"] == privnb.__version__
    assert '"resolved"' not in (ROOT / "privnb/lab/extension/package-lock.json").read_text()
