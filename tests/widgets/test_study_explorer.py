import hashlib
import stat
from pathlib import Path

import ipywidgets as widgets
import numpy as np
import pandas as pd
import pytest

import privnb
from privnb import InputError, Study
from privnb.study import explore
from privnb.widgets._study import _explorer
from privnb.widgets._study._workbooks import has_linked_sheets

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

KEY = "an example, not a real key"


def clinic(people=30):
    rng = np.random.default_rng(0)
    ids = [f"P{n:04}" for n in range(people)]
    patients = {
        "patient_id": ids,
        "name": [f"Zebedee Quill{'x' * n}" for n in range(people)],
        "sex": ["F", "M"] * (people // 2),
        "age": 20 + np.arange(people),
    }
    rows = 3 * people
    visits = {
        "patient_id": np.repeat(ids, 3),
        "visit_date": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
        "ward": rng.choice(["Oncology", "Maternity"], rows),
        "cost": rng.normal(100, 9, rows).round(2),
        "note": [f"Seen again and felt better after {n} days of rest at home" for n in range(rows)],
    }
    return {"patients": pd.DataFrame(patients), "visits": pd.DataFrame(visits)}


def folder_of(tables, name="clinic"):
    Path(name).mkdir()
    for table, frame in tables.items():
        frame.to_csv(Path(name, f"{table}.csv"), index=False)
    return name


@pytest.fixture(autouse=True)
def _no_key_and_no_drawing(monkeypatch, tmp_path_factory):
    home = str(tmp_path_factory.mktemp("home"))
    monkeypatch.setenv("HOME", home)
    monkeypatch.setenv("USERPROFILE", home)
    monkeypatch.delenv("PRIVNB_KEY", raising=False)
    monkeypatch.setattr(_explorer.StudyExplorer, "_diagram", staticmethod(lambda _: ""))


def state(widget):
    """All that a notebook would save of it."""
    inner = (state(child) for child in getattr(widget, "children", ()))
    return repr(widgets.Widget.get_state(widget)) + repr(widget) + "".join(inner)


def listing(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def kept_keys():
    return sorted(Path.home().glob(".privnb/keys/*"))


def press(explorer, name):
    (explorer.buttons | explorer.answers)[name].click()
    return explorer.status.value


def assert_code_reproduces(explorer, **names):
    press(explorer, "make key")
    exec(explorer.code, names := {"privnb": privnb, **names})
    assert list(names["release"].tables) == list(explorer.release.tables)
    for name, table in names["release"].tables.items():
        pd.testing.assert_frame_equal(table, explorer.release.tables[name])


def test_from_a_folder_to_a_release_and_its_dossier_with_the_key_in_its_file_alone():
    explorer = explore(folder_of(clinic()))
    explorer.controls["k"].value = 7
    explorer.roles["visits", "note"].value = "redact"
    explorer.roles["visits", "cost"].value = "identifier"
    assert listing() == ["clinic"]
    with pytest.raises(InputError, match="not kept anywhere"):
        explorer.release  # noqa: B018
    assert "first" in press(explorer, "save dossier")

    press(explorer, "save")
    explorer.controls["k"].value = 3
    assert "not of the screen" in press(explorer, "save dossier")

    patients, visits = (pd.read_csv(f"clinic-release/{name}.csv") for name in clinic())
    assert patients.groupby(["sex", "age"]).size().min() >= 7
    assert list(visits) == ["patient_id", "visit_date", "ward", "note"]
    digest = hashlib.sha256(Path("clinic-release/visits.csv").read_bytes()).hexdigest()
    assert digest in Path("clinic-release-dossier.html").read_text("utf-8")
    (file,) = kept_keys()
    key = file.read_text().strip()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    holding = [p.name for p in Path().rglob("*") if p.is_file() and key.encode() in p.read_bytes()]
    assert not holding
    for hidden in (key, "Zebedee", "P0001", "Oncology", "Seen again"):
        assert hidden not in state(explorer)
    explorer.controls["k"].value = 7
    assert_code_reproduces(explorer)
    assert list(explorer.release.tables["patients"]["patient_id"]) == list(patients["patient_id"])
    explorer.controls["shown"].value = "visits"
    press(explorer, "rows")
    assert "Seen again" in state(explorer)


def test_next_month_is_not_saved_afresh_unasked_even_if_the_key_is_lost():
    press(explore(folder_of(clinic())), "save")
    key = kept_keys()[0].rename("elsewhere.key").read_bytes()
    explorer = explore(folder_of(clinic(40), "february"))

    assert "earlier release" in press(explorer, "save")
    assert "does not exist" in press(explorer, "Continue from 'clinic-release'")
    press(explorer, "save")
    assert listing() == ["clinic", "clinic-release", "elsewhere.key", "february"]

    explorer.controls["key file"].value = "elsewhere.key"
    explorer.controls["k"].value = 6
    press(explorer, "Use k = 5")
    press(explorer, "save")
    first, second = (pd.read_csv(f"{n}-release/patients.csv") for n in ("clinic", "february"))
    assert (len(first.merge(second)), len(second)) == (30, 40)
    assert Path("elsewhere.key").read_bytes() == key
    assert_code_reproduces(explorer)


def test_a_second_release_of_the_same_people_is_stopped_with_either_key():
    explorer = explore(clinic())
    press(explorer, "save")
    explorer.controls["k"].value, explorer.controls["path"].value = 10, "again"
    assert "Nothing was saved." in press(explorer, "save")
    explorer.controls["key file"].value = "new.key"
    assert "earlier release" in press(explorer, "save")
    assert listing() == ["study-release"]
    press(explorer, "Those are other people: save")
    assert listing() == ["again", "new.key", "study-release"]
    assert kept_keys()[0].read_text() != Path("new.key").read_text()


def test_the_first_save_writes_the_release_that_was_on_screen():
    explorer = explore(clinic())
    press(explorer, "rows")
    seen = state(explorer)
    press(explorer, "save")
    assert pd.read_csv("study-release/patients.csv")["patient_id"][0] in seen
    assert_code_reproduces(explorer, your_tables=clinic())


def test_the_key_is_found_among_others_after_the_folder_has_moved(monkeypatch, tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        press(explore(clinic()), "save")
    (kept_keys()[0].parent / "0-damaged.key").write_text("short")
    monkeypatch.chdir((tmp_path / "b").rename(tmp_path / "moved"))
    explorer = explore(folder_of(clinic(40)))

    for button in ("save", "Continue from 'study-release'", "save"):
        press(explorer, button)

    first, second = (pd.read_csv(f"{n}-release/patients.csv") for n in ("study", "clinic"))
    assert (len(first.merge(second)), len(second), len(kept_keys())) == (30, 40, 3)
    assert_code_reproduces(explorer)


def test_next_month_is_not_saved_afresh_unasked_if_the_last_release_was_sent_away():
    press(explore(clinic()), "save")
    Path("sent").mkdir()
    Path("study-release").rename("sent/january")
    explorer = explore(clinic(40))
    assert "now elsewhere" in press(explorer, "save")
    assert listing() == ["sent"]
    press(explorer, "It is of other people, or was never shared: save")
    assert listing() == ["sent", "study-release"]


def test_nothing_is_saved_if_its_key_cannot_be_kept():
    (Path.home() / ".privnb").write_text("in the way")
    explorer = explore(clinic())
    assert "Cannot write" in press(explorer, "save")
    assert listing() == []


def test_the_key_may_come_from_the_environment_and_is_wiped_if_typed(monkeypatch):
    monkeypatch.setenv("PRIVNB_KEY", KEY)
    study = Study(clinic(), person="patient_id", roles={"visits": {"ward": "identifier"}})
    explorer = study.explore()
    assert explorer.code == "release = study.anonymize(5, privnb.study.read_key())"
    assert explorer.release.tables["visits"].equals(study.anonymize(5, KEY).tables["visits"])
    explorer.roles["visits", "cost"].value = "identifier"
    assert_code_reproduces(explorer, study=study)
    assert not {"ward", "cost"} & {*explorer.release.tables["visits"]}

    explorer.controls["key file"].value = KEY
    assert KEY not in state(explorer)
    press(explorer, "save")
    assert listing() == ["study-release"]
    with pytest.raises(InputError, match="never the key itself"):
        study.explore(key_file=KEY)


def test_nothing_is_saved_where_it_would_be_read_or_shared(monkeypatch):
    monkeypatch.chdir(folder_of(clinic()))
    Path("../link").symlink_to(Path.cwd())
    explorer = explore(".")
    usual = explorer.controls["path"].value
    for typed in ("out", "../link/out", "../out.html", "", ".."):
        explorer.controls["path"].value = typed
        assert "Error" in press(explorer, "save")
    explorer.controls["path"].value = usual
    press(explorer, "save")
    explorer.controls["dossier path"].value = "../clinic-release/dossier.html"
    assert "inside a release" in press(explorer, "save dossier")
    for typed in ("my.key", "../clinic-release/my.key"):
        explorer.controls["key file"].value = typed
        assert "cannot be inside" in press(explorer, "make key")

    assert listing() == ["patients.csv", "visits.csv"]
    assert listing("..") == ["clinic", "clinic-release", "link"]


def test_refusals_are_answered_one_after_another_with_buttons():
    tables = clinic()
    days = np.random.default_rng(1).integers(1, 13, (90, 2))
    tables["visits"]["visit_date"] = [
        f"{a:02}/{b:02}/{2015 + n % 7}" for n, (a, b) in enumerate(days)
    ]
    tables["donors"] = pd.DataFrame({"sex": ["F", "M"] * 9, "birth_year": range(1950, 1968)})
    folder = Path(folder_of(tables))
    (folder / "scan.csv").write_bytes(b"%PDF-1.4")
    tables["visits"][:9].to_csv(folder / "Visits.tsv", sep="\t", index=False)

    explorer = explore("clinic")
    for answer in ("'scan'", "'Visits.tsv'", "'donors'"):
        assert explorer.release is None
        press(explorer, f"Leave out {answer}")
    press(explorer, "01/02 is 1 February")

    assert_code_reproduces(explorer)
    true = pd.to_datetime(tables["visits"]["visit_date"], format="%d/%m/%Y")
    moved = explorer.release.tables["visits"]["visit_date"]
    assert sorted(moved.dt.day_of_week) == sorted(true.dt.day_of_week)
    explorer.whose["donors"].index = 0
    assert "seems to be about people" in explorer.status.value
    assert (explorer.release, explorer.code) == (None, "")


def test_rivals_for_the_person_are_offered():
    pairs = np.random.default_rng(0).integers(0, 30, (200, 2))
    tables = {
        "orders": pd.DataFrame({"customer_id": pairs[:, 0], "patient_id": 500 + pairs[:, 1]}),
        "customers": pd.DataFrame({"customer_id": range(30), "age": range(30, 60)}),
        "patients": pd.DataFrame({"patient_id": range(500, 530), "age": range(20, 50)}),
    }
    explorer = explore(tables)
    press(explorer, "Protect the people of 'patients.patient_id'")
    assert "person={'patients': 'patient_id'}" in explorer.code
    assert_code_reproduces(explorer, tables=tables)


def test_a_schedule_that_was_joined_from_three_columns_can_be_dropped():
    tables = clinic()
    waves = {"year": [2020, 2021, 2022] * 30, "month": [3, 5, 8] * 30, "day": [9, 4, 17] * 30}
    tables["waves"] = tables["visits"][["patient_id", "cost"]].assign(**waves)
    explorer = explore(tables)
    press(explorer, "Drop 'waves.date'")
    press(explorer, "make key")
    assert list(explorer.release.tables["waves"]) == ["patient_id", "cost"]


@pytest.mark.parametrize("name", ["empty", "missing", "one row"])
def test_a_folder_that_is_no_study_gets_a_message(name):
    Path("empty").mkdir()
    folder_of({"a": pd.DataFrame({"x": [1], "y": [2]})}, "one row")
    explorer = explore(name)
    for button in ("save", "compare", "rows"):
        assert 'role="alert"' in press(explorer, button)
        assert "Run the same call" not in explorer.status.value
    assert listing() == ["empty", "one row"]


def test_a_correction_that_exposes_a_column_is_in_the_headline_and_can_be_undone():
    explorer = explore(folder_of(clinic()))
    before = explorer.code
    explorer.roles["patients", "age"].value = "measure"
    assert "no longer blurred" in explorer.headline.value
    explorer.roles["patients", "age"].value = "trait"
    assert "no longer blurred" not in explorer.headline.value
    assert explorer.code == before


def test_a_large_study_waits_for_its_button_and_saves_only_what_was_seen(monkeypatch):
    monkeypatch.setattr(_explorer, "_MOST_LIVE_CELLS", 100)
    made, anonymize = [], Study.anonymize
    monkeypatch.setattr(Study, "anonymize", lambda *a, **o: made.append(a[1]) or anonymize(*a, **o))
    explorer = explore(clinic())
    explorer.controls["k"].value = 6
    explorer.roles["visits", "cost"].value = "identifier"
    assert "Update" in press(explorer, "save")
    assert (made, listing()) == ([5], [])
    press(explorer, "update")
    assert made == [5, 6]
    said = []
    explorer.status.observe(lambda change: said.append(change.new), "value")
    press(explorer, "save")
    assert made == [5, 6]
    press(explorer, "update")
    assert any("Step 2 of 2" in each for each in said)


def test_an_analysis_joins_each_row_to_its_person():
    tables = clinic()
    tables["visits"]["cost"] += np.tile(np.repeat([0, 40], 3), 15)
    study = Study(tables)
    explorer = study.explore()
    explorer.controls["table"].value, explorer.controls["formula"].value = "visits", "cost ~ sex"
    assert "Error" not in press(explorer, "compare")
    press(explorer, "save")
    press(explorer, "save dossier")
    dossier = Path("study-release-dossier.html").read_text("utf-8")
    assert "No conclusion changed" in dossier
    assert "Other results" not in dossier

    found = study.compare(explorer.release, "visits", "cost ~ sex").coefficients.iloc[-1]
    for column, each in (("raw", tables), ("released", explorer.release.tables)):
        means = each["visits"].merge(each["patients"]).groupby("sex")["cost"].mean()
        assert abs(found[column]) == pytest.approx(means["M"] - means["F"])


def test_advice_on_reading_a_file_is_something_that_can_be_done():
    tables = clinic()
    tables["visits"]["ward"] = tables["visits"]["ward"].replace("Maternity", "Maternité générale")
    folder = Path(folder_of(tables))
    tables["visits"].to_csv(folder / "visits.csv", index=False, encoding="cp1252")
    assert "option of privnb.read" in " ".join(Study(folder).audit().notices)
    notes = explore(folder).notes.value
    assert "CSV UTF-8" in notes
    assert "encoding=" not in notes


def test_only_a_workbook_with_linked_sheets_opens_as_a_study():
    tables = clinic()
    about = pd.DataFrame({"column": ["sex", "age"], "meaning": ["as stated", "in years"]})
    books = {"linked": tables, "noted": {"patients": tables["patients"], "about": about}}
    for name, sheets in books.items():
        with pd.ExcelWriter(f"{name}.xlsx") as book:
            for sheet, table in sheets.items():
                table.to_excel(book, sheet_name=sheet, index=False)
    assert [has_linked_sheets(f"{name}.xlsx") for name in (*books, "none")] == [True, False, False]
