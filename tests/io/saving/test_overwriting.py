import os

import pandas as pd
import pytest

import privnb
from privnb._io._saving import _overwriting
from privnb.lab._cli import main

RAW = pd.DataFrame({"age": [30, 31, 40, 41] * 5, "sex": list("FM") * 10})
quiet = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def restart(monkeypatch):
    monkeypatch.setattr(_overwriting, "_saved", {})
    monkeypatch.setattr(_overwriting, "_read", set())


def graph_release():
    import networkx as nx

    return privnb.graph.anonymize(nx.karate_club_graph(), 2, seed=0)


@quiet
@pytest.mark.parametrize("read", [privnb.read, pd.read_csv])
@pytest.mark.parametrize("name", ["raw.csv", "sub/../raw.csv", "soft.csv", "hard.csv"])
def test_the_raw_table_is_not_replaced_under_any_name(tmp_path, read, name):
    raw = tmp_path / "raw.csv"
    RAW.to_csv(raw, index=False)
    (tmp_path / "sub").mkdir()
    (tmp_path / "soft.csv").symlink_to(raw)
    (tmp_path / "hard.csv").hardlink_to(raw)
    release = read(raw).priv.anonymize(10)

    with pytest.raises(privnb.InputError, match="overwrite=True"):
        release.save(tmp_path / name)

    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name), RAW, check_dtype=False)
    release.save(tmp_path / name, overwrite=True)
    assert not pd.read_csv(tmp_path / name).equals(RAW)


@quiet
@pytest.mark.parametrize(
    ("result", "name"),
    [
        (lambda: RAW.priv.anonymize(2), "a.parquet"),
        (lambda: RAW.priv.audit(), "a.json"),
        (graph_release, "a.graphml"),
        (graph_release, "a.csv"),
        (lambda: privnb.preference.fit(pd.DataFrame({"phone": [0, 1]}), cells="flags"), "a.json"),
    ],
)
def test_a_result_replaces_an_earlier_one_until_somebody_changes_it(tmp_path, result, name):
    path = tmp_path / name
    path.touch()
    result().save(path)
    result().save(path)
    path.write_text("a day's work")

    with pytest.raises(privnb.InputError, match="exists already"):
        result().save(path)

    assert path.read_text() == "a day's work"


@quiet
def test_a_saved_release_that_became_the_input_is_not_replaced(tmp_path):
    path, first = tmp_path / "release.csv", RAW.priv.anonymize(2)
    first.save(path)
    second = privnb.read(path).priv.anonymize(10)

    with pytest.raises(privnb.InputError, match="exists already"):
        second.save(path)
    first.save(path)


@quiet
def test_a_saved_release_is_known_after_a_restart(tmp_path, monkeypatch):
    path = tmp_path / "release.csv"
    RAW.priv.anonymize(2).save(path)
    try:
        os.setxattr(path, "user.probe", b"")
    except (OSError, AttributeError):
        pytest.skip("this file system has no extended attributes")
    restart(monkeypatch)
    RAW.priv.anonymize(10).save(path)
    RAW.to_csv(path)
    restart(monkeypatch)

    with pytest.raises(privnb.InputError, match="exists already"):
        RAW.priv.anonymize(2).save(path)


def test_the_command_line_spares_a_file_that_it_did_not_write(tmp_path, capsys):
    raw, other = tmp_path / "raw.csv", tmp_path / "other.txt"
    RAW.to_csv(raw, index=False)
    RAW.to_csv(other, index=False)

    assert main(["audit", str(raw), "-o", str(other)]) != 0

    assert "--overwrite" in capsys.readouterr().err
    assert len(pd.read_csv(other)) == len(RAW)
    assert main(["audit", str(raw), "-o", str(other), "--overwrite"]) == 0
