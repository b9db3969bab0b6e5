import html
import json

import ipywidgets
import pandas as pd
import pytest

import privnb
from tests.support import with_images_decoded

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

QI = ["birth_date", "sex", "postal_code"]
SECRET = "Zebedee Quillfeather"


@pytest.fixture
def df():
    return privnb.datasets.people(300, seed=1)[["name", *QI, "diagnosis", "cost"]]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def choose(bench, **values):
    for name, value in values.items():
        bench.controls[name].value = value


def on_statistics(df, **arguments):
    bench = df.priv.explore(**arguments)
    bench.controls["tab"].selected_index = 1
    return bench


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
    names = {"df": df}
    exec(bench.code, names)
    assert names["release"].data.value_counts().to_dict() == saved.value_counts().to_dict()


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
    assert "of 10 people" in bench.headline.value and bench.release.person is None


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
    for _ in range(2):
        bench.buttons["save report"].click()
        assert "Saved the report" in bench.status.value
    assert "5-anonymous" in (tmp_path / "release-report.html").read_text(encoding="utf-8")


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


def test_only_the_button_spends_and_the_budget_stops_it(df):
    budget = privnb.Budget(1.0)
    bench = on_statistics(df, budget=budget)
    choose(bench, stat="mean", column="cost", high=50_000, by="sex", keys="F, M", eps=0.1)
    choose(bench, eps=1.0)
    assert "19 times in 20" in bench.controls["tab"].children[1].output.value
    assert budget.spent == 0

    bench.buttons["spend"].click()
    assert "eps 1 is spent, and 0 is left" in bench.headline.value
    bench.buttons["spend"].click()
    assert "Error" in bench.status.value
    bench.buttons["save answers"].click()
    assert pd.read_csv("statistics.csv")["group"].tolist() == ["sex: F", "sex: M"]


def test_the_forecast_is_the_width_of_the_answers_interval(df):
    bench = on_statistics(df)
    choose(bench, stat="sum", column="cost", high=1000, by="sex")
    bench.buttons["spend"].click()
    reach = (bench.answers["high"] - bench.answers["estimate"])[0]
    assert f"at most {reach:,.0f}." in bench.controls["tab"].children[1].output.value


def test_running_the_cell_again_does_not_refill_the_budget(df, tmp_path):
    bench = on_statistics(df)
    assert not list(tmp_path.iterdir())
    bench.buttons["spend"].click()
    eval(bench.code, {"df": df, "privnb": privnb})
    assert "eps 2 is spent, and 1 is left" in on_statistics(df).headline.value


def test_odd_names_stay_text():
    df = pd.DataFrame({"<b>$_$": range(8), 0: list("aabbccdd"), ("a", 1): 1.5}, index=[0] * 8)
    bench = df.priv.explore(k=2)
    assert bench.release.after.k >= 2
    assert "<b>$" not in bench.headline.value + bench.controls["tab"].children[0].output.value
