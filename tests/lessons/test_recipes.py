"""Each "Use your own data" recipe, run as printed on files whose columns it does not all name."""

import ast
import re
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.lab._cli import main
from tests.graph import oracle
from tests.lessons.course import LESSONS, cells, number_of, recipe
from tests.support import require_module, with_images_decoded

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

PEOPLE, VISITS = 300, 3
MARK = "SECRET"  # in every name, id and message of the files


def visits():
    """Each patient has three equal rows, so that a crowd of five people has fifteen."""
    people = privnb.datasets.people(PEOPLE, seed=3).rename(columns={"postal_code": "postcode"})
    people = people.assign(name=people["name"] + MARK, patient_id=MARK + people.index.astype(str))
    return pd.concat([people] * VISITS, ignore_index=True)


def marked(table, *columns):
    return table.assign(**{column: MARK + table[column].astype(str) for column in columns})


def links():
    club = nx.to_pandas_edgelist(privnb.datasets.social_network(60, seed=2))
    return marked(club, "source", "target")


def locations():
    return marked(privnb.datasets.city(30, 5, seed=2), "user")


FILES = {
    "my_file.csv": visits,
    "earlier_release.csv": lambda: visits().priv.kanon(5, sensitive="diagnosis", l=2),
    "orders.csv": lambda: marked(privnb.datasets.ratings(100, 200, seed=2), "user").rename(
        columns={"user": "customer", "item": "product", "date": "ordered_on"}
    ),
    "survey.csv": lambda: marked(privnb.datasets.survey(400, seed=2), "household"),
    "reports.csv": lambda: pd.DataFrame({"report": ["flu", "other", "other", "asthma"] * 50}),
    "links.csv": links,
    "locations.csv": locations,
    "public_posts.csv": lambda: privnb.trajectory.simulate(locations(), seed=1),
    "settings.csv": lambda: marked(privnb.datasets.profiles(30, seed=2), "user"),
    "messages.csv": lambda: marked(pd.DataFrame({"text": privnb.datasets.messages(200)}), "text"),
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(number):
    """Run a recipe after only its lesson's imports. Return what its last cell shows, and its names.

    No cell may show a name or an id, since the notebook would save it.
    """
    (lesson,) = (name for name in LESSONS if number_of(name) == number)
    blocks = [block.replace("path = None", 'path = "my_file.csv"') for block in recipe(lesson)]
    for file, make in FILES.items():
        if f'"{file}"' in "".join(blocks) and not Path(file).exists():
            make().to_csv(file, index=False)
    names, shown = {}, None
    for cell in cells(lesson):
        if cell.cell_type == "code":
            exec("\n".join(re.findall(r"^(?:import|from) .*", cell.source, re.M)), names)
    for block in blocks:
        statements = ast.parse(block).body
        last = statements.pop().value if isinstance(statements[-1], ast.Expr) else None
        exec(compile(ast.Module(statements, []), lesson, "exec"), names)
        shown = last and eval(compile(ast.Expression(last), lesson, "eval"), names)
        page = shown._repr_html_() if hasattr(shown, "_repr_html_") else ""
        assert MARK not in repr(shown) + with_images_decoded(page)
    return shown, names


def saved(path="release.csv"):
    assert MARK not in Path(path).read_text("utf-8")
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def check_crowds(release, diagnoses):
    assert len(release) == PEOPLE * VISITS and not {"name", "patient_id"} & set(release)
    crowds = release.groupby(list(release.columns.drop("diagnosis")), observed=True, dropna=False)
    assert crowds.size().min() >= 5 * VISITS
    assert crowds["diagnosis"].nunique().min() >= diagnoses


def test_00_saves_no_row_that_fewer_than_five_people_share():
    run("00")

    assert saved().value_counts().min() >= 5 * VISITS


def test_10_counts_people_and_not_rows():
    assert run("10")[0].uniques == PEOPLE


def test_11_attacks_on_a_column_that_the_reader_forgot():
    visits()[["sex", "income", "cost", "diagnosis"]][:PEOPLE].to_csv("release.csv", index=False)
    alone = ~saved().duplicated(["sex", "income", "cost"], keep=False)

    assert run("11")[0].singled_out == alone.sum() > 0.9 * PEOPLE


def test_12_saves_crowds_of_five_on_every_column_but_the_secret():
    run("12")

    check_crowds(saved(), diagnoses=2)


def test_13_makes_diverse_crowds_and_saves_nothing_before_the_attack_is_read():
    check_crowds(run("13")[1]["mine"].data, diagnoses=3)
    assert sorted(path.name for path in Path().iterdir()) == ["earlier_release.csv", "my_file.csv"]


def test_14_finds_most_customers():
    assert run("14")[0].right > 50


def test_15_saves_numbers_in_crowds_of_five_with_the_weights_total_and_no_household():
    raw = run("15")[1]["df"]

    release = saved()
    crowds = release.groupby(list(release.columns.drop("income")))["income"]
    assert "household" not in release and len(release) == len(raw)
    assert crowds.size().min() >= 5
    assert crowds.agg(lambda incomes: len(set(incomes) - {""})).min() >= 2
    numbers = pd.read_csv("release.csv")
    assert numbers["age"].dtype.kind == "i"
    assert numbers["income"].max() == 100_000 < raw["income"].max()
    assert numbers["weight"].sum() == pytest.approx(raw["weight"].sum())


def test_20_22_23_60_share_one_budget_and_a_second_run_averages_nothing():
    answers = {number: run(number)[0] for number in ("20", "22", "23")}
    audit, names = run("60")

    for number, first in answers.items():
        pd.testing.assert_frame_equal(run(number)[0], first)
    with pytest.raises(privnb.BudgetExceeded):
        run("60")
    assert answers["20"]["estimate"].sum() < 2 * PEOPLE  # rows would be three times as many
    df, aside, made = names["df"], names["aside"], names["made"]
    assert not set(df["patient_id"][aside]) & set(df["patient_id"][~aside])
    assert list(made) == ["sex", "age", "income"] and set(made["sex"].dropna()) <= {"F", "M"}
    assert made["age"].notna().any() and audit.membership is not None


def test_20b_saves_true_counts_of_people_and_none_under_five():
    attack, names = run("20b")

    by_age, by_sex = pd.read_excel("tables.xlsx", None, header=None, engine="openpyxl").values()
    figures = pd.to_numeric(pd.concat([by_age.stack(), by_sex.stack()]), errors="coerce")
    assert not figures.between(1, 4).any() and figures.max() == PEOPLE
    flu = names["df"].query("diagnosis == 'flu'").groupby("sex")["patient_id"].nunique()
    assert by_sex.set_index(0).loc["flu"].tolist() == [*flu, flu.sum()]
    assert attack.hidden > 0 and attack.recovered == 0 and attack.exact


def test_21_rebuilds_its_example():
    require_module("ortools")

    assert sorted(run("21")[0].certain["age"]) == [18, 30, 84]


def test_24_estimates_from_the_reports_alone():
    estimates, names = run("24")

    assert names["report"] in ("flu", "asthma", "other")
    assert estimates["estimate"].sum() == pytest.approx(200, abs=2)


@pytest.mark.parametrize("number", ["30", "31"])
def test_30_31_save_a_graph_that_hides_everyone_at_two_hops(number):
    run(number)

    assert MARK not in Path("release.graphml").read_text("utf-8")
    release = nx.read_graphml("release.graphml", node_type=int)
    assert len(release) == 60 and oracle.smallest_class(release, 2) >= 5


def test_32_attacks_a_release_that_hides_everyone_at_two_hops():
    attack, names = run("32")

    assert oracle.smallest_class(names["mine"].graph, 2) >= 5
    assert attack.correct is not None and len(names["my_seeds"]) >= 5


def test_40_41_42_show_that_raw_traces_are_exposed():
    assert run("40")[0].unique_share > 0.9
    assert run("41")[0].found.max() > 0.5
    assert run("42")[0].hit_precision(k=1) > 0.9


def test_43_saves_traces_that_five_share_and_no_exact_place():
    run("43")

    release, raw = saved(), locations()
    rows = release.groupby("user")[list(release.columns.drop("user"))]
    assert min(Counter(frozenset(map(tuple, trace.to_numpy())) for _, trace in rows).values()) >= 5
    for axis in ("lat", "lon"):
        edges = release[[f"{axis}_from", f"{axis}_to"]].to_numpy(float)
        assert np.isin(edges, raw[axis]).mean() < 0.05
        assert (edges == edges.round(3)).all()
    with pytest.raises(FileExistsError):
        run("43")


def test_50_scores_every_user():
    assert len(run("50")[0].scores) == 30


def test_51_shows_only_sizes():
    assert run("51")[0].sum() == PEOPLE * VISITS


def test_61_finds_the_planted_canaries():
    assert run("61")[0].exposed.sum() >= 5


def test_62_keeps_each_person_on_one_side_and_gives_their_rows_one_risk():
    attack, names = run("62")

    members, outsiders = (names[side][0].index for side in ("inside", "outside"))
    assert not set(members) & set(outsiders) and len(members) + len(outsiders) == PEOPLE * VISITS
    risks = pd.Series(np.asarray(attack.record_risk), members)
    assert (risks.groupby(level=0).nunique() == 1).all() and attack.auc > 0.5


@pytest.mark.cluster
def test_70_saves_crowds_of_five_across_files():
    require_module("distributed")
    Path("records").mkdir()
    for year in range(VISITS):
        visits()[year * PEOPLE : (year + 1) * PEOPLE].to_parquet(f"records/{year}.parquet")

    run("70")

    release = pd.read_parquet("release")
    assert MARK not in release.to_csv()
    check_crowds(release, diagnoses=2)


def test_80_saves_two_months_that_join_and_together_leave_crowds_of_five(monkeypatch):
    key = MARK + "9f8e7d6c5b4a39281706f5e4d3c2b1a0"
    monkeypatch.setattr("getpass.getpass", lambda prompt: key)
    for month, folder in enumerate(["extract", "next-extract"]):
        Path(folder).mkdir()
        for name, table in privnb.datasets.hospital(200, month, seed=2).items():
            private = table.columns.intersection(["name", "patient_id", "visit_id"])
            marked(table, *private).to_csv(f"{folder}/{name}.csv", index=False)

    run("80")

    assert [
        file for file in Path().glob("shared-*/**/*.*") if MARK in file.read_text("utf-8")
    ] == []
    january, february = (saved(f"shared-{month}/patients.csv") for month in ("january", "february"))
    both = january.merge(february, on="patient_id").drop(columns="patient_id")
    assert len(both) > 180 and both.value_counts().min() >= 5
    joined = january.merge(saved("shared-january/visits.csv"))
    assert len(joined) == len(pd.read_csv("extract/visits.csv"))


def test_81_saves_notes_with_no_name_or_id():
    table = {"patient_id": ["a7"], "name": ["Tom Kettle"], "note": ["saw kettle, a7"]}
    pd.DataFrame(table).to_csv("notes.csv", index=False)

    run("81")

    assert saved("redacted.csv").to_dict("list") == {"note": ["saw [NAME], [ID]"]}


def test_82_saves_nothing_until_asked_and_the_command_writes_what_it_says(monkeypatch):
    monkeypatch.delenv("PRIVNB_KEY", raising=False)
    monkeypatch.setenv("HOME", str(Path.cwd()))
    for folder in ("extract", "monthly/hospital"):
        Path(folder).mkdir(parents=True)
        for name, table in privnb.datasets.hospital(60, seed=2).items():
            private = table.columns.intersection(["name", "patient_id", "visit_id"])
            marked(table, *private).to_csv(f"{folder}/{name}.csv", index=False)

    explorer, _ = run("82")

    assert {path.name for path in Path().iterdir()} == {"extract", "monthly"}
    explorer.buttons["save"].click()
    assert len(list(Path().rglob("*.key"))) == 1
    assert (
        saved("extract-release/patients.csv").drop(columns="patient_id").value_counts().min() >= 5
    )

    monkeypatch.chdir("monthly")
    text = "\n".join(cell.source for cell in cells("82-sign-off"))
    assert main(re.search(r"^privnb (release .*)", text, re.M)[1].split()) == 0
    shared = Path(re.search(r"Hand over `(.*?)`", text)[1])
    assert len(saved(shared / "patients.csv")) == 60 and shared.with_name("dossier.html").exists()


def test_every_lessons_recipe_has_a_test_here():
    tested = {number for name in globals() for number in re.findall(r"_(\d\d[a-z]?)(?=_)", name)}

    assert tested == {number_of(lesson) for lesson in LESSONS}
