"""The saved folder: whole or not at all, without the key, and readable by later versions."""

import hashlib
import hmac
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import privnb
from privnb.study._release._stored import _folder
from tests.study.clinic import KEY, clinic, release_of

VERSION_1 = Path(__file__).parent / "release_v1"


@pytest.fixture(scope="module")
def release():
    return release_of(clinic())


def test_the_folder_holds_the_tables_and_their_description_and_no_secret(release, tmp_path):
    release.save(tmp_path / "out")
    files = {p.relative_to(tmp_path / "out").as_posix(): p for p in tmp_path.rglob("*.*")}
    assert set(files) == {
        "patients.csv",
        "visits.csv",
        "README.md",
        "about/dictionary.csv",
        "about/release.json",
    }
    for secret in (KEY, "Planted", "P00001", "V000001"):
        assert not any(secret in path.read_text("utf-8") for path in files.values())
    visits = pd.read_csv(files["visits.csv"], parse_dates=["seen"])
    pd.testing.assert_frame_equal(visits, release.tables["visits"], check_dtype=False)
    dictionary = pd.read_csv(files["about/dictionary.csv"]).set_index(["table", "column"])
    assert list(dictionary.index) == [(n, c) for n, table in release.tables.items() for c in table]
    assert dictionary.loc[("visits", "patient_id"), "joins"] == "patients.patient_id"


def test_a_folder_serves_as_the_release_does(release, tmp_path):
    release.save(tmp_path / "out")
    from_folder = release_of(clinic(), previous=tmp_path / "out")
    assert from_folder.to_dict() == release_of(clinic(), previous=release).to_dict()
    assert (from_folder.number, from_folder.turnover.returning) == (2, 40)


@pytest.mark.parametrize(
    ("name", "message"),
    [("there", "exists already"), ("no/parent", "Cannot write"), ("out.csv", "folder of tables")],
)
def test_a_bad_place_is_refused_and_left_alone(release, tmp_path, name, message):
    (tmp_path / "there").mkdir()
    with pytest.raises(privnb.InputError, match=message):
        release.save(tmp_path / name, overwrite=True)
    assert [path.name for path in tmp_path.rglob("*")] == ["there"]


def test_an_interrupted_save_leaves_nothing(release, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(_folder, "write_text", interrupt)
    with pytest.raises(KeyboardInterrupt):
        release.save(tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_tables_name_cannot_leave_the_folder(tmp_path):
    tables = clinic()
    release_of({"../patients": tables["patients"], "visits": tables["visits"]}).save(tmp_path / "a")
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def example_tables():
    return {name: pd.read_csv(VERSION_1 / f"raw-{name}.csv") for name in ("patients", "visits")}


def test_the_tokens_and_offsets_of_version_1_are_those_of_its_recipe():
    def keyed(purpose, text):
        subkey = hmac.digest(KEY.encode(), b"\xfe" + purpose, "sha256")
        return hashlib.blake2s(text.lower().encode(), key=subkey, digest_size=10).digest()

    raw = example_tables()["visits"]
    saved = pd.read_csv(VERSION_1 / "saved/visits.csv").merge(raw, on="fee", suffixes=("", "_raw"))
    assert len(saved) == len(raw)
    letters = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstv")
    for row in saved.itertuples():
        assert row.patient_id == keyed(b"token person", row.patient_id_raw).hex().translate(letters)
        weeks = int.from_bytes(keyed(b"offset", row.patient_id_raw)[:8], "little") % 104 - 52
        moved = pd.Timestamp(row.seen) - pd.Timestamp(row.seen_raw)
        assert moved == pd.Timedelta(weeks=weeks + (weeks >= 0))


def test_a_copy_that_other_tools_saved_again_is_continued(release, tmp_path):
    release.save(tmp_path / "out")
    (tmp_path / "out/visits.csv").write_text("sorted;and;cut")
    (tmp_path / "out/patients.csv").unlink()
    manifest = tmp_path / "out/about/release.json"
    again = json.dumps(json.loads(manifest.read_text()), sort_keys=True, indent="\t")
    manifest.write_text(again, encoding="utf-16", newline="\r\n")
    assert release_of(clinic(), previous=tmp_path / "out").turnover.returning == 40


def test_a_folder_of_version_1_is_continued_with_the_same_tokens_dates_and_labels(tmp_path):
    release_of(example_tables(), previous=VERSION_1 / "saved").save(tmp_path / "next")
    for name in ("patients.csv", "visits.csv"):
        pd.testing.assert_frame_equal(
            *(pd.read_csv(f / name) for f in (tmp_path / "next", VERSION_1 / "saved"))
        )


def test_a_folder_of_version_1_is_known_again_beside_a_new_one(tmp_path):
    shutil.copytree(VERSION_1 / "saved", tmp_path / "saved")
    with pytest.raises(privnb.InputError, match="does not continue"):
        release_of(example_tables(), k=6).save(tmp_path / "afresh")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: json.dumps(saved | {"version": 2}), "newer privnb"),
        (lambda saved: json.dumps(saved | {"memory": saved["memory"][4:]}), "damaged"),
        (lambda saved: json.dumps(saved)[:50], "damaged"),
        (lambda saved: "[]", "damaged"),
        (None, "has no about/release.json"),
    ],
)
def test_a_folder_that_cannot_be_continued_says_why(tmp_path, change, message):
    manifest = shutil.copytree(VERSION_1 / "saved", tmp_path / "saved") / "about/release.json"
    saved = json.loads(manifest.read_text())
    manifest.unlink()
    if change:
        manifest.write_text(change(saved))
    with pytest.raises(privnb.InputError, match=message):
        release_of(example_tables(), previous=tmp_path / "saved")
