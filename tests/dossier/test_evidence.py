"""A dossier vouches only for what privnb made, and credits a release only with its own tests."""

import math
import pickle
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import privnb
from privnb import InputError, dossier, table
from privnb._reporting import _provenance
from tests.dossier.results import KEY, KNOWN, hospital, release_of, said, staff, text_of
from tests.study.clinic import clinic
from tests.study.clinic import release_of as study_release
from tests.support import require_module

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

ATTACKS, COST = "What attacks found", "Cost to the analysis"


@pytest.fixture(scope="module")
def df():
    return staff()


@pytest.fixture(scope="module")
def release(df):
    return release_of(df)


def test_the_figures_are_those_of_the_rows(df, release):
    page, rows = dossier(release), release.data
    smallest = rows.groupby(KNOWN, observed=True).size().min()
    unique = (~df.duplicated(KNOWN, keep=False)).sum()
    with_pay = (~rows.duplicated([*KNOWN, "pay"], keep=False)).sum()
    assert f"at least {smallest} people" in said(page, "What was checked")
    assert f"In the original, {unique} were unique" in said(page, "What was checked")
    assert f"{with_pay} of 200 people can be singled out" in said(page, "Risks that remain")


@pytest.mark.parametrize(
    "make",
    [
        release_of,
        lambda df: release_of(df, output="typed"),
        lambda df: release_of(df, keep=["name"]),
        lambda df: df.priv.generalize(widths={"age": 10}, top={"pay": 10**9}).priv.suppress("job"),
    ],
)
def test_the_columns_that_are_called_unchanged_are_those_that_are(df, make):
    made = make(df)
    rows = made if isinstance(made, pd.DataFrame) else made.data
    same = {name for name in rows if sorted(map(str, rows[name])) == sorted(map(str, df[name]))}
    page = dossier(made)
    fates = {each["name"]: each["fate"] for each in page.to_dict()["columns"]}
    assert {*fates} == {*df}
    assert {name for name in fates if fates[name] == "unchanged"} == same
    assert {name for name in fates if fates[name] == "removed"} == {*df} - {*rows}
    assert all(f"“{name}”" in said(page, "Released unchanged") for name in same)
    assert ("“name” may identify" in said(page, "Risks that remain")) == ("name" in rows)


def test_a_column_that_was_hardly_altered_does_not_pass_for_hidden():
    df = pd.DataFrame({"illness": ["flu", "gout"] * 400 + [*"abcde"]})
    assert "Nearly unchanged: “illness”" in said(
        dossier(df.priv.anonymize(5)), "Released unchanged"
    )


def test_a_column_that_lost_only_whole_rows_is_called_unchanged():
    df = pd.DataFrame({"age": [30, 40] * 20 + [99], "sex": [*"ffmm" * 10, "f"]})
    release = df.priv.anonymize(5, method="lattice", suppress=0.05)
    assert len(release.data) == 40 and {*release.data["sex"]} == {"f", "m"}
    assert "“sex”. The recipient sees the true" in said(dossier(release), "Released unchanged")


def test_masking_that_touches_few_cells_does_not_pass_for_hiding(df):
    masked = df.priv.generalize(widths={"age": 10}, top={"pay": 890})
    assert said(dossier(masked), "Released unchanged").endswith("Nearly unchanged: “pay”.")


@pytest.mark.parametrize(
    "options",
    [
        {"qi": KNOWN, "sensitive": "illness", "l": 2, "output": "typed"},
        {"qi": ["age"], "sensitive": "job", "method": "lattice", "suppress": 0.3},
        {"qi": KNOWN, "person": "home", "keep": ["name"]},
        {"qi": KNOWN, "household": "home"},
    ],
)
def test_kanon_is_described_as_anonymize_is(df, options):
    df = df.assign(home=[n // 2 for n in range(len(df))])
    rows, release = (call(df, 5, seed=1, **options) for call in (table.kanon, table.anonymize))
    expected = re.sub(
        r" In the original, .*|Rows were not left out .*\n", "", text_of(dossier(release))
    )
    assert text_of(dossier(rows)) == expected
    attack = table.homogeneity_attack(rows.copy(), "age", "illness")
    assert "Guessing" in said(dossier(rows, attack), ATTACKS)


def test_an_attack_with_no_verdict_is_marked_and_says_what_weakened_it(df, release):
    strangers = df.assign(job="pilot")
    summary = dossier(release, table.linkage_attack(release, strangers, KNOWN)).to_frame()
    [(text, marked)] = summary.loc[summary["topic"] == ATTACKS, ["text", "marked"]].to_numpy()
    assert marked
    assert "fit no released cell" in text


def test_a_budget_promises_no_more_than_its_weakest_charge():
    budget = privnb.Budget(1)
    privnb.graph.private_edge_count(nx.path_graph(5), 0.5, budget=budget)
    page = dossier(budget)
    assert "whether one person is in the data" not in text_of(page)
    assert "not a person with all theirs" in said(page, "Risks that remain")


def test_a_release_that_hides_nobody_claims_no_group(df):
    page = dossier(release_of(df, k=1))
    assert "group" not in said(page, "What was checked")
    assert "Nobody was hidden" in said(page, "Risks that remain")


@pytest.mark.parametrize("cells", [500, 10**6])
def test_an_attack_counts_only_for_the_data_that_it_ran_on(df, cells, monkeypatch):
    monkeypatch.setattr(_provenance, "_CELLS_AT_ONCE", cells)  # at 500, these tables are large
    release, other = release_of(df), release_of(df, k=20)
    edited = release.data.copy()
    edited.loc[7, "pay"] = 0
    for target in (df, other, edited):
        results = table.linkage_attack(target, df, KNOWN), df.priv.compare(target)
        page = dossier(release, *results)
        assert said(page, ATTACKS).startswith("Not attacked")
        assert "No analysis was run" in said(page, COST)
        assert "not shown to be about" in said(page, "Alerts")
        assert ("On the original" in text_of(page)) == (target is df)
    for target in (release, release.data, release.data.copy()):
        page = dossier(release, table.linkage_attack(target, df, KNOWN), df.priv.compare(target))
        assert "singled out nobody" in said(page, ATTACKS)
        assert "Beside the original" in said(page, COST)
        assert not said(page, "Alerts")


@pytest.mark.parametrize("name", ["x.csv", "x.parquet", "x.xlsx"])
def test_an_attack_on_the_saved_file_counts(df, name, tmp_path, monkeypatch):
    monkeypatch.setattr(_provenance, "_CELLS_AT_ONCE", 500)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(df["age"], "D")
    df = df.assign(day=day, text=day.astype(str), dose=(df["age"] / 7).astype("float32"))
    release = release_of(df, output="typed", keep=["day", "text", "dose"])
    release.save(tmp_path / name)
    for read in (privnb.read, pd.read_csv) if name == "x.csv" else (privnb.read,):
        attack = table.homogeneity_attack(read(tmp_path / name), KNOWN, "illness")
        assert "Guessing" in said(dossier(release, attack), ATTACKS)


def test_an_attack_on_a_saved_crosstab_counts(df, tmp_path):
    counts = df.priv.crosstab(["job", "illness"])
    counts.save(tmp_path / "counts.csv")
    attack = table.crosstab_attack(tmp_path / "counts.csv")
    assert "Working back" in said(dossier(counts, attack), ATTACKS)


def test_bad_news_about_unknown_data_reaches_the_summary(df, release):
    attack = pickle.loads(pickle.dumps(table.linkage_attack(df, df, KNOWN)))
    assert "They found a problem" in said(dossier(release, attack), "Alerts")


def test_a_release_compared_with_itself_is_not_cleared(release):
    assert "No analysis was run" in said(dossier(release, release.data.priv.compare(release)), COST)


def test_each_of_two_releases_gets_its_own_attack_and_they_can_be_combined(df, release):
    other = release_of(df, k=20)
    page = dossier(release, other, table.linkage_attack(other, df, KNOWN))
    summary = page.to_frame()
    attacks = summary[summary["topic"] == ATTACKS].set_index("about")["text"]
    assert attacks.str.startswith("Not attacked").to_dict() == {"Table 1": True, "Table 2": False}
    assert "from the same data. They can be combined" in said(page, "Alerts")
    assert "can be combined" in said(dossier(release, release_of(df[:150])), "Alerts")
    assert not said(dossier(release, release), "Alerts")


def test_an_attack_on_the_raw_network_is_not_the_releases():
    G = nx.karate_club_graph()
    release = privnb.graph.anonymize(G, k=2, d=0)
    for target, start in ((G, "Not attacked"), (release.graph, "Looking people up")):
        attack = privnb.graph.reidentify(target, G, d=0)
        assert said(dossier(release, attack), ATTACKS).startswith(start)


def test_an_attack_on_one_table_of_a_study_says_so_and_an_edited_study_is_refused():
    release = hospital().anonymize(3, KEY)
    patients = release.tables["patients"]
    attack = table.homogeneity_attack(patients, "postal_code", "sex")
    assert "in “patients” alone" in said(dossier(release, attack), ATTACKS)
    patients["sex"] = range(len(patients))
    with pytest.raises(InputError, match="changed after its check"):
        dossier(release)


def test_a_budget_covers_only_what_was_charged_to_it(df, release):
    budget, ages = privnb.Budget(3), df[["age"]]
    assert "vouches for nothing" in said(dossier(budget), "What was checked")
    paid = [ages.priv.laplace(0.5, "count", budget=budget) for _ in range(2)]
    page = dossier(budget, *paid)
    assert not said(page, "Alerts")
    assert f"at most {math.ceil(100 * math.e / (1 + math.e))}%" in said(page, "What was checked")
    for unpaid in (release, ages.priv.laplace(0.5, "count", budget=privnb.Budget(1))):
        assert "not known to cover" in said(dossier(budget, unpaid), "Alerts")


def test_noise_that_hides_little_is_marked(df):
    answers = df[["age"]].priv.laplace(50, "count", budget=privnb.Budget(50))
    assert "promises little" in said(dossier(answers), "Risks that remain")


def test_what_privnb_cannot_vouch_for_is_refused_with_what_to_pass(df):
    edited, masked = release_of(df), df.priv.pram("job")
    edited.data["age"], masked["name"] = df["age"], df["name"]
    for given, fix in [
        (df, r"df\.priv\.audit"),
        (df.priv.kanon(5, KNOWN).copy(), "not a copy"),
        (masked, "has been changed"),
        (edited, "changed after its check"),
        (df["job"], "cannot describe a Series"),
        (nx.path_graph(3), r"graph\.anonymize"),
        ([df.priv.audit()], r"\*results"),
        (dossier(df.priv.audit()), "cannot describe a Dossier"),
    ]:
        with pytest.raises(InputError, match=fix) as error:
            dossier(given)
        assert "zq" not in str(error.value)
    with pytest.raises(InputError, match="needs a result"):
        dossier()


def test_text_stays_text_and_what_is_not_given_leaves_a_line(df, release):
    text = "<script>alert(1)</script> `a` $b$ &amp;"
    page = dossier(release_of(df.rename(columns={"pay": text})), purpose=text, recipient=text)
    assert "<script" not in page._repr_html_()
    assert f"Who gets the data\n{text}\nFor what purpose\n{text}" in text_of(page)
    assert f"“{text}”" in text_of(page)
    lines = [each._repr_html_().count("border-bottom") for each in (page, dossier(release))]
    assert lines[1] == lines[0] + 2


def test_every_one_of_many_columns_is_named(df):
    wide = pd.concat([df[KNOWN], *(df["pay"].rename(f"q{n}x") % 3 for n in range(70))], axis=1)
    page = text_of(dossier(wide.priv.anonymize(5, KNOWN)))
    assert all(name in page for name in wide)


def test_a_dask_frame_is_refused_with_a_line_that_works():
    require_module("dask")
    import dask.dataframe as dd

    import privnb.dask

    table = privnb.datasets.people(60, seed=1)[["age", "sex"]]
    released = dd.from_pandas(table, 2).priv.kanon(5)
    with pytest.raises(privnb.InputError, match="Pass its audit"):
        dossier(released)
    assert "60 people" in text_of(dossier(released.priv.audit(["age", "sex"])))


def test_a_studys_trait_that_needed_no_change_is_not_called_altered():
    tables = clinic(200)
    tables["patients"]["height"] = 150 + np.arange(200) / 4
    release = study_release(tables)
    assert set(release.tables["patients"]["sex"]) == {"F", "M"}
    page = text_of(dossier(release))
    assert page.count("A trait, which needed no change") == 1
    assert "3 were left unchanged" in page


def test_an_unchanged_trait_is_known_under_a_name_that_is_no_text():
    tables = clinic(200)
    tables["patients"] = tables["patients"].rename(columns={"sex": 7})
    page = text_of(dossier(study_release(tables, roles={"patients": {7: "trait"}})))
    assert page.count("A trait, which needed no change") == 1


def test_a_secret_that_several_rows_give_away_is_marked_for_the_signer():
    rng = np.random.default_rng(0)
    visits = pd.DataFrame({"id": np.repeat(range(200), 5), "dose": rng.permutation(1_000)})
    visits["illness"] = rng.choice([*"abcdefgh"], 200)[visits["id"]]
    release = visits.priv.anonymize(5, "dose", sensitive="illness", person="id")
    marked = dossier(release).to_frame().query("marked")["text"]
    assert marked.str.contains("can work it out").sum() == 1
