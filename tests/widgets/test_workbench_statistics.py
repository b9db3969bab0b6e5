import html
import os

import numpy as np
import pandas as pd
import pytest

import privnb
from tests.support import choose

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


@pytest.fixture
def df():
    return privnb.datasets.people(300, seed=1)[["sex", "age", "cost"]]


def on_statistics(df, **arguments):
    bench = df.priv.explore(**arguments)
    bench.controls["tab"].selected_index = 1
    return bench


def spend(bench, **values):
    choose(bench, **values)
    bench.buttons["spend"].click()
    return html.unescape(bench.status.value)


def forecast(bench):
    return bench.controls["tab"].children[1].output.value


def test_only_the_button_spends_and_the_budget_stops_it(df):
    budget = privnb.Budget(1.0)
    bench = on_statistics(df, budget=budget)
    choose(bench, stat="mean", column="cost", low=0, high=50_000, by="sex", keys="F, M", eps=0.1)
    choose(bench, eps=1.0)
    assert "19 times in 20" in forecast(bench)
    assert budget.spent == 0

    spend(bench)
    assert "eps 1 is spent, and 0 is left" in bench.headline.value
    assert "Error" in spend(bench, stat="count")
    bench.buttons["save answers"].click()
    assert pd.read_csv("statistics.csv")["group"].tolist() == ["sex: F", "sex: M"]


def test_the_forecast_is_the_width_of_the_answers_interval(df):
    bench = on_statistics(df)
    spend(bench, stat="sum", column="cost", low=0, high=1000, by="sex")
    reach = (bench.answers["high"] - bench.answers["estimate"])[0]
    assert f"at most {reach:,.0f}." in forecast(bench)


def test_the_code_gives_the_answer_on_screen_for_nothing(df, tmp_path):
    bench = on_statistics(df)
    assert not list(tmp_path.iterdir())
    spend(bench, stat="mean", column="age", low=18, high=100)
    again = eval(bench.code, {"df": df, "privnb": privnb})
    assert again["estimate"].tolist() == bench.answers["estimate"].tolist()
    assert "eps 1 is spent, and 2 is left" in on_statistics(df).headline.value


def test_a_range_must_be_typed_or_found_and_does_not_outlive_its_column(df):
    budget = privnb.Budget(100)
    bench = on_statistics(df, budget=budget)
    assert "Type the lowest and highest 'cost'" in spend(bench, stat="mean", column="cost")
    choose(bench, column="age", low=0, high=100)
    assert "Type the lowest and highest 'cost'" in spend(bench, column="cost")
    assert "no commas" in spend(bench, low=0, high="5,000")
    assert budget.spent == 0
    assert "the truth may lie beyond" in spend(bench, high=100, eps=10)
    spend(bench, **{"find range": True})
    assert bench.answers["estimate"][0] == pytest.approx(df["cost"].mean(), rel=0.5)


def test_groups_belong_to_their_column_and_blanks_have_a_name(df):
    df = df.assign(smokes=pd.Series([True, False, None] * 100, dtype=object))
    bench = on_statistics(df, budget=privnb.Budget(100, 1e-6))
    choose(bench, by="sex", keys="F, M", eps=10)
    for typed in ({"by": "smokes"}, {"keys": "true, false, (blank)"}):
        spend(bench, **typed)
        newest = bench.answers.head(3).set_index("group")["estimate"].to_dict()
        groups = ["smokes: False", "smokes: True", "smokes: (blank)"]
        assert newest == pytest.approx(dict.fromkeys(groups, 100), abs=5)


def test_counts_by_group_keep_all_of_a_persons_groups():
    visits = pd.DataFrame({"patient_id": np.arange(6000) // 6, "ward": [*"abc"] * 2000})
    bench = on_statistics(visits, budget=privnb.Budget(100, 1e-6))
    spend(bench, by="ward", eps=10)
    spend(bench, stat="people")
    assert bench.answers["estimate"].tolist() == pytest.approx([1000] * 3 + [2000] * 3, rel=0.1)


def test_an_old_answer_is_never_passed_off_as_one_about_new_rows(df):
    budget = privnb.Budget(100)
    spend(on_statistics(df, budget=budget), eps=10)
    bench = on_statistics(df.head(100), budget=budget)
    assert "Nothing was spent: this was asked of df at" in spend(bench, eps=10)
    for _ in range(2):
        bench.buttons["spend again"].click()
    assert bench.answers["estimate"].tolist() == pytest.approx([100, 300], abs=5)
    assert budget.spent == 20


def test_another_notebooks_df_gets_its_own_answer(df):
    spend(on_statistics(df))
    bench = on_statistics(df[["age"]].head(50))
    spend(bench)
    assert bench.answers["table"].tolist() == ["df", "df (with other columns)"]
    assert bench.answers["estimate"].tolist() == pytest.approx([50, 300], abs=30)


def test_a_ledger_made_in_code_is_found_with_its_own_limits(df):
    df.priv.laplace(0.5, "count", budget=privnb.Budget(2, path="mine"))
    bench = on_statistics(df)
    assert "eps 0.5 is spent, and 1.5 is left" in bench.headline.value
    assert "type the groups under 'groups'" in spend(bench, by="sex")


def test_each_table_returns_to_its_own_ledger_and_a_third_must_choose(df, tmp_path):
    (tmp_path / "away").mkdir()
    spend(on_statistics(df), ledger="away/a.db", total=5)
    spend(on_statistics(df[["age"]]), ledger="b.db", total=7)
    assert "4 is left" in on_statistics(df).headline.value
    assert "6 is left" in on_statistics(df[["age"]]).headline.value
    assert "several budgets here" in spend(on_statistics(df[["sex"]]))

    (tmp_path / "away/a.db").rename(tmp_path / "away/moved.db")
    assert "which is gone" in spend(on_statistics(df))


def test_a_change_of_folder_does_not_refill_the_budget(df, tmp_path):
    bench = on_statistics(df)
    spend(bench)
    (tmp_path / "away").mkdir()
    os.chdir(tmp_path / "away")
    spend(bench, eps=0.5)
    assert "eps 1.5 is spent" in bench.headline.value
    assert repr(str(tmp_path.resolve() / "privacy-budget.sqlite")) in bench.code


def test_a_file_that_is_no_ledger_is_left_alone(df, tmp_path):
    (tmp_path / "raw.csv").write_text("a,b\n1,2\n")
    assert "not a privnb ledger" in spend(on_statistics(df), ledger="raw.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a,b\n1,2\n"]


def test_tables_with_no_name_do_not_share_an_answer(df):
    budget = privnb.Budget(30)
    for rows in (100, 300):
        bench = df.head(rows).priv.explore(budget=budget)
        bench.controls["tab"].selected_index = 1
        spend(bench, eps=10)
    assert bench.answers["estimate"].tolist() == pytest.approx([300, 100], abs=3)
    assert bench.answers["table"].nunique() == 2


def test_saved_answers_leave_out_other_tables(df):
    budget = privnb.Budget(2)
    spend(on_statistics(df[["age"]], budget=budget))
    bench = on_statistics(df, budget=budget)
    spend(bench)
    bench.buttons["save answers"].click()
    assert (len(bench.answers), len(pd.read_csv("statistics.csv"))) == (2, 1)


@pytest.mark.parametrize("cells", [[" North", "1 "], ["North", 1]])
def test_typed_groups_find_padded_text_and_numbers_among_text(cells):
    table, budget = pd.DataFrame({"the area": cells * 200}), privnb.Budget(20)
    bench = table.priv.explore(budget=budget)
    bench.controls["tab"].selected_index = 1
    spend(bench, by="the area", keys="North, 1", eps=10)
    assert bench.answers["estimate"].tolist() == pytest.approx([200, 200], abs=3)
    fresh = eval(bench.code, {"table": table, "budget": privnb.Budget(10)})
    assert fresh["estimate"].tolist() == pytest.approx([200, 200], abs=3)
