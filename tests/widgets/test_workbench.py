import html
import json
import re

import ipywidgets
import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.widgets._workbench import explore
from tests.support import choose, with_images_decoded
from tests.widgets.screen import run, text

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

QI = ["birth_date", "sex", "postal_code"]
SECRET = "Zebedee Quillfeather"


@pytest.fixture
def df():
    return privnb.datasets.people(300, seed=1)[["name", *QI, "diagnosis", "cost"]]


def test_it_opens_filled_in_and_agrees_with_the_audit(df):
    bench = df.priv.explore()
    assert f"{df.priv.audit().uniques} of 300 people can be singled out" in bench.headline.value
    assert bench.roles["name"].value == "identifier"
    assert "name" not in bench.release.data


@pytest.mark.parametrize("method", ["mondrian", "lattice"])
def test_the_saved_file_meets_the_controls_and_the_code_reproduces_it(df, method):
    bench = df.priv.explore(QI, sensitive="diagnosis")
    bench.roles["cost"].value = "identifier"
    choose(bench, method=method, k=7, l=2, path="out.csv")
    bench.buttons["save"].click()

    saved = pd.read_csv("out.csv", dtype=str)
    assert list(saved) == [*QI, "diagnosis"]
    assert saved.groupby(QI).size().min() >= 7
    assert saved.groupby(QI)["diagnosis"].nunique().min() >= 2
    assert (
        run(bench.code, df=df)["release"].data.value_counts().to_dict()
        == saved.value_counts().to_dict()
    )


def test_the_person_column_makes_k_count_people():
    visits = pd.DataFrame({"who": [*"aaaaabcdef"], "age": [91] * 5 + [30, 31, 32, 33, 34]})
    bench = visits.priv.explore(k=3)
    choose(bench, person="who")
    assert list(bench.release.data) == ["age"]
    assert "91" not in set(bench.release.data["age"].astype(str))


@pytest.mark.parametrize("place", [lambda df: df, lambda df: df.set_index("patient_id")])
def test_the_person_is_found_and_can_be_turned_off(place):
    visits = pd.DataFrame({"patient_id": [*"aaaaabcdef"], "age": [91] * 5 + [30, 31, 32, 33, 34]})
    bench = place(visits).priv.explore(k=3)
    assert "6 of 6 people" in bench.headline.value and bench.release.person == "patient_id"
    choose(bench, person=None)
    assert "of 10 rows" in bench.headline.value and bench.release.person is None


def test_an_unlisted_birth_date_is_released_only_if_you_say_so(df):
    bench = df.priv.explore(["sex"])
    assert "birth_date" not in bench.release.data
    bench.roles["birth_date"].value = "other"
    assert "birth_date" in bench.release.data
    assert "unique to anyone who also knows" in bench.headline.value


def test_an_impossible_request_shows_its_fix_and_nothing_can_be_saved(df, tmp_path):
    bench = df.priv.explore(["birth_date"], sensitive="sex")
    choose(bench, l=9)
    assert "Use 'l: secrets in each crowd' = 2" in html.unescape(bench.status.value)
    assert "opacity:.3" in bench.headline.value
    bench.buttons["save"].click()
    assert not list(tmp_path.iterdir())
    choose(bench, l=2)
    assert "Error" not in bench.status.value


def test_the_headline_owns_up_to_columns_released_as_they_are(df):
    assert "unique to anyone who also knows &#x27;diagnosis" in df.priv.explore(QI).headline.value


def test_saving_never_replaces_someone_elses_file(df, tmp_path):
    (tmp_path / "release.csv").write_text("the raw data")
    bench = df.priv.explore()
    bench.buttons["save"].click()
    assert "exists already" in bench.status.value
    assert (tmp_path / "release.csv").read_text() == "the raw data"
    bench.buttons["save report"].click()
    assert "would not describe it" in bench.status.value
    choose(bench, path="new.csv")
    for _ in range(2):
        bench.buttons["save report"].click()
        assert "Saved the report" in bench.status.value
    assert "5-anonymous" in (tmp_path / "new-report.html").read_text(encoding="utf-8")


def test_no_raw_value_reaches_the_saved_state_of_any_widget(df):
    df.loc[0, ["name", "postal_code"]] = SECRET, "SECRET-CODE"
    bench = df.priv.explore(QI)
    bench.roles["name"].value = "quasi"
    bench.roles["name"].value = "identifier"
    choose(bench, method="lattice", suppress=20)
    for name in ("lost rows", "methods"):
        bench.buttons[name].click()
        assert "Error" not in bench.status.value
    state = with_images_decoded(json.dumps(ipywidgets.Widget.get_manager_state(), default=str))
    assert "singled out" in state
    assert SECRET not in state + repr(bench)
    assert "SECRET-CODE" not in state


def test_released_rows_wait_behind_a_button(df):
    bench = df.priv.explore()
    details = bench.controls["tab"].children[0].children[-1]
    assert details.value == ""
    bench.buttons["rows"].click()
    assert html.escape(bench.release.data["birth_date"][0]) in details.value
    choose(bench, k=6)
    assert details.value == ""


def test_odd_names_stay_text():
    df = pd.DataFrame({"<b>$_$": range(8), 0: list("aabbccdd"), ("a", 1): 1.5}, index=[0] * 8)
    bench = df.priv.explore(k=2)
    assert bench.release.after.k >= 2
    assert "<b>$" not in bench.headline.value + bench.controls["tab"].children[0].output.value


@pytest.mark.parametrize("role", ["quasi", "sensitive"])
@pytest.mark.parametrize("header", ["name", "x"])
def test_names_are_released_only_once_the_guess_is_overruled(df, role, header, tmp_path):
    df = df[["name", "sex"]].rename(columns={"name": header})
    bench = df.priv.explore()
    bench.roles[header].value = role
    bench.buttons["save"].click()
    assert f"{header!r} may identify people" in text(bench.status)
    assert not list(tmp_path.iterdir())

    bench.overruled[header].value = True
    assert header in run(bench.code, df=df)["release"].data
    if role == "sensitive":
        assert "may identify people directly" in bench.headline.value


def test_the_screen_says_that_a_secret_is_released_unchanged(df):
    bench = df[["name", "sex", "diagnosis"]].priv.explore(sensitive="diagnosis")
    assert text(bench.status).strip() == "Released unchanged: 'diagnosis'. Dropped: 'name'."


def visits_of(people, times):
    rows = people.assign(patient_id=range(len(people))).loc[np.repeat(people.index, times)]
    return rows.reset_index(drop=True)


def test_a_dropped_key_is_still_the_person_and_cannot_be_released(df):
    visits = visits_of(df[["birth_date", "sex"]], 6)
    bench = visits.priv.explore()
    bench.roles["patient_id"].value = "other"
    assert bench.release is None and "says whose row it is" in bench.status.value
    bench.roles["patient_id"].value = "identifier"
    assert run(bench.code, visits=visits)["release"].data.value_counts().min() >= 5 * 6


def test_namesakes_are_two_people(df):
    df.loc[1, "name"] = df.loc[0, "name"]
    bench = df.priv.explore()
    assert "300 of 300 people can be singled out; after" in bench.headline.value


def test_what_the_screen_calls_dropped_is_dropped_whoever_the_person_is():
    orders = pd.DataFrame({"customer_id": np.arange(600) % 200, "age": np.arange(600) % 200 // 4})
    orders["ref"] = [f"AB-{n:05}" for n in np.arange(600) % 40]
    bench = orders.priv.explore(["age"])
    bench.roles["ref"].value = "identifier"
    for person in (None, "customer_id"):
        choose(bench, person=person)
        assert (
            list(bench.release.data)
            == list(run(bench.code, orders=orders)["release"].data)
            == ["age"]
        )


def test_the_attack_counts_people():
    # Nine people alone and a pair before; classes of five and six people after.
    people = pd.DataFrame({"age": [20, 21, 22, 23, 24, 60, 61, 62, 63, 64, 64]})
    bench = visits_of(people, [80, *[50] * 10]).priv.explore()
    shown = " ".join(text(bench.controls["tab"].children[0].output).split())
    assert "knows all 11 people" in shown
    assert f"Found by a join 9 0 Chance that a guess is right {10 / 11:.0%} {2 / 11:.0%}" in shown


def test_a_key_of_two_columns_is_explained_and_can_be_chosen(df):
    members = df[["sex"]].assign(household_id=df.index // 3, member_no=df.index % 3)
    panel = members.loc[members.index.repeat(4)].reset_index(drop=True)
    bench = panel.priv.explore()
    assert "It takes both 'household_id' and 'member_no'" in text(bench.status)
    bench.controls["person"].label = "household_id + member_no"
    assert "of 300 people" in bench.headline.value
    release = run(bench.code, panel=panel)["release"]
    assert list(release.data) == ["sex"] and release.before.people == 300


def test_k_is_what_was_asked_for(df):
    bench = df[["sex", "cost"]].priv.explore(k=60)
    choose(bench, k=100)
    assert bench.release.k == 100
    choose(bench, k=301)
    assert bench.release is None and "from 2 to 300" in bench.status.value


def test_a_report_follows_its_file(df, tmp_path):
    def report(name):
        return re.search(r"(\d+)-anonymous", (tmp_path / name).read_text(encoding="utf-8"))[1]

    bench = df[["sex", "cost"]].priv.explore()
    bench.buttons["save report"].click()
    choose(bench, k=7)
    bench.buttons["save"].click()
    choose(bench, path="release.tsv")
    bench.buttons["save"].click()
    choose(bench, k=9)
    bench.buttons["save report"].click()
    assert (report("release-report.html"), report("release.tsv-report.html")) == ("7", "7")

    (tmp_path / "release.csv").unlink()
    later = df[["sex", "cost"]].priv.explore()
    later.buttons["save"].click()
    assert "describes another release" in later.status.value
    assert not (tmp_path / "release.csv").exists()


def staff_visits(key):
    """A third of the people have a namesake."""
    staff = privnb.datasets.people(300, seed=1)[["name", "age", "sex"]]
    staff = staff.assign(name=[*staff["name"][:250], *staff["name"][:50]], **{key: range(300)})
    return staff.loc[staff.index.repeat(6)].reset_index(drop=True)


@pytest.mark.parametrize("key", ["staff_id", "id"])
def test_namesakes_with_ids_of_their_own_are_different_people(key):
    assert "of 300 people" in staff_visits(key).priv.explore().headline.value


def test_counting_rows_where_a_key_repeats_gives_no_all_clear():
    bench = staff_visits("patient_id").priv.explore(person=False)
    assert "of 1,800 rows" in text(bench.headline)
    assert "one person's rows, as 'patient_id' repeats" in text(bench.headline)


def test_the_code_does_not_name_a_table_that_was_changed_in_place(df):
    bench = df.priv.explore()
    df.loc[:100, "sex"] = "X"
    choose(bench, k=6)
    assert bench.code.startswith("release = your_table.")


def test_a_release_opens_as_its_rows_do(df):
    release = df.priv.anonymize(5, QI)
    bench = explore(release, QI, k=10)
    assert bench.release.before.rows == 300 and bench.release.before.k >= 5
    assert bench.release.data.value_counts(QI).min() >= 10


def test_columns_that_are_left_out_are_told_once(df):
    bench = df.priv.explore(["sex"])
    assert "Dropped: 'name', 'birth_date'" in text(bench.status)
    assert "keep=" not in text(bench.notes)


def test_a_secret_that_joins_a_persons_rows_is_refused_in_the_screens_words():
    rng, who = np.random.default_rng(0), np.repeat(range(60), 3)
    visits = pd.DataFrame(
        {"patient_id": who, "day": rng.integers(0, 900, 180), "bmi": rng.normal(27, 4, 60)[who]}
    )
    bench = visits.priv.explore(sensitive="bmi")
    assert bench.release is None and "Choose 'others know it' or 'drop it'" in text(bench.status)
    bench.roles["bmi"].value = "other"
    assert "can work it out" in text(bench.headline)
