import signal
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb._io._saving import as_path, replacing, write_table

FORMATS = ["csv", "tsv", "xlsx", "parquet"]


def test_a_name_that_starts_with_a_tilde_is_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(pd.DataFrame({"n": [1]}), as_path("~out.csv"))
    assert (tmp_path / "~out.csv").exists()


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [("absent/out.csv", 1, "folder"), ("out.docx", 1, ".parquet"), ("out.xlsx", 2**20, "sheet")],
)
def test_what_cannot_be_saved_is_refused(tmp_path, name, rows, cause):
    with pytest.raises(privnb.InputError, match=cause):
        write_table(pd.DataFrame({"n": range(rows)}), tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("ending", FORMATS)
def test_a_full_disk_is_named_and_nothing_is_left(tmp_path, monkeypatch, ending):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    table = pd.DataFrame({"x": np.random.default_rng(0).random(5000)})
    path = tmp_path / f"out.{ending}"
    write_table(table.head(), path)
    old, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)

    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(privnb.InputError, match="Free some space"):
            write_table(table, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == old


def test_what_a_kill_leaves_does_not_pass_for_a_table(tmp_path):
    program = (
        "import os, pathlib, signal; from privnb._io._saving import replacing\n"
        "with replacing(pathlib.Path('out.csv')) as draft:\n"
        "    draft.write_text('half'); os.kill(os.getpid(), signal.SIGTERM)"
    )
    assert subprocess.call([sys.executable, "-c", program], cwd=tmp_path) == -signal.SIGTERM
    assert [path.suffix for path in tmp_path.iterdir()] == [".part"]


@pytest.mark.parametrize(
    ("ending", "text", "cause"),
    [("csv", "a\0b", "NUL"), *((ending, "caf\udce9", "encoding") for ending in FORMATS)],
)
def test_text_that_a_file_cannot_hold_is_refused(tmp_path, ending, text, cause):
    with pytest.raises(privnb.InputError, match=cause):
        write_table(pd.DataFrame({"x": [text]}, dtype=object), tmp_path / f"out.{ending}")
    assert not list(tmp_path.iterdir())
