"""The rules that the masking methods share."""

import pickle

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

KEY = "a key that is long enough"
METHODS = {
    "blank": lambda t: t.priv.suppress(0, where=t[0] > 60, keep=["row", "when"]),
    "drop": lambda t: t.priv.suppress(k=2, qi=[0], keep=["row", "when", "job"]),
    "generalize": lambda t: t.priv.generalize(
        {"job": 1}, widths={0: 10, "when": "month"}, keep="row"
    ),
    "swap": lambda t: t.priv.swap([0, "when"], within="job", keep="row"),
    "swap ranks": lambda t: t.priv.swap([0, "when"], ranks=0.1, keep="row"),
    "code": lambda t: t.priv.generalize(top={0: 60}, breaks={"when": [1970]}, keep="row"),
    "pram": lambda t: t.priv.pram([0, "job"], keep="row"),
    "perturb": lambda t: t.priv.perturb(1, {0: (0, 99)}, keep=["row", "job"]),
    "split": lambda t: t.priv.split(0, 2, keep="row", person=False)[0],
    "pseudonymize": lambda t: t.priv.pseudonymize([0, "when"], KEY, keep="row"),
}
WITHOUT_K = {
    "suppress": lambda t, **options: t.priv.suppress("cost", **options),
    "generalize": lambda t, **options: t.priv.generalize(widths={"cost": 500}, **options),
    "pram": lambda t, **options: t.priv.pram("cost", **options),
    "swap": lambda t, **options: t.priv.swap("cost", **options),
    "pseudonymize": lambda t, **options: t.priv.pseudonymize("cost", KEY, **options),
}


@pytest.mark.parametrize("backend", [None, "numpy_nullable", "pyarrow"])
@pytest.mark.parametrize("method", METHODS)
def test_a_release_carries_nothing_else_and_the_input_is_unchanged(patients, method, backend):
    table = pd.DataFrame(
        {
            0: patients["age"].mask(patients.index % 50 == 0),
            "when": patients["birth_date"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
            "row": range(500),
        }
    )
    table = table.convert_dtypes(dtype_backend=backend) if backend else table
    jobs = ["s3cret", *patients["occupation"].unique()]
    table["job"] = pd.Categorical(patients["occupation"], jobs)
    table.index = pd.MultiIndex.from_arrays([["s3cret"] * 500, np.arange(500) // 2])
    table.attrs["note"] = "s3cret"
    before = table.copy(deep=True)

    release = METHODS[method](table)

    pd.testing.assert_frame_equal(table, before)
    assert release.index.identical(pd.RangeIndex(len(release)))
    assert release.attrs == {}
    assert abs(np.corrcoef(release["row"].astype(int), release.index)[0, 1]) < 0.3
    if isinstance(release["job"].dtype, pd.CategoricalDtype):
        assert list(release["job"].cat.categories) == sorted(set(release["job"]))


@pytest.mark.parametrize("method", WITHOUT_K)
def test_what_names_or_singles_out_is_left_out_and_named_in_one_warning(patients, method):
    table = patients.assign(hobby=[f"keeps {number // 2} bees" for number in range(500)])

    with pytest.warns(privnb.PrivnbWarning, match="'name'.*'birth_date' and 'hobby'") as caught:
        release = WITHOUT_K[method](table)

    assert len(caught) == 1
    assert set(table) - set(release) == {"name", "birth_date", "hobby"}
    assert list(WITHOUT_K[method](table, keep=["name", "birth_date", "hobby"])) == list(table)


@pytest.mark.parametrize("method", WITHOUT_K)
@pytest.mark.parametrize("rows", [4, 15, 60])
def test_a_small_table_keeps_its_traits_and_outcomes(patients, method, rows):
    table = patients[["age", "sex", "occupation", "income", "diagnosis", "cost"]].head(rows)

    assert list(WITHOUT_K[method](table)) == list(table)


@pytest.mark.parametrize("method", WITHOUT_K)
def test_a_value_is_rare_by_its_people_and_not_by_its_rows(patients, method):
    visits = pd.concat([patients.drop(columns="name").rename_axis("patient_id")] * 6)

    assert "birth_date" not in WITHOUT_K[method](visits)
    assert "birth_date" in WITHOUT_K[method](visits, person=False)


@pytest.mark.parametrize("method", WITHOUT_K)
def test_tokens_survive_a_later_method(patients, method):
    tokens = patients.priv.pseudonymize("name", KEY)

    assert set(WITHOUT_K[method](tokens)["name"]) == set(tokens["name"])


@pytest.mark.parametrize("method", WITHOUT_K)
def test_the_warning_gives_the_line_that_keeps_a_survey_s_design(patients, method):
    table = patients.assign(hhid=np.arange(500) // 2, weight=np.linspace(1.5, 90, 500))
    table["address"] = [f"{number // 2} Mill Road" for number in range(500)]

    with pytest.warns(privnb.PrivnbWarning, match=r"`keep=\['hhid', 'weight'\]` to each call"):
        WITHOUT_K[method](table)


def test_a_treated_column_that_still_holds_addresses_is_refused_unless_kept(patients):
    table = patients[["age"]].assign(x=[f"p{number}@example.org" for number in range(500)])

    for call in (
        lambda **keep: table.priv.swap("x", **keep),
        lambda **keep: table.priv.split("x", 2, **keep)[1],
    ):
        with pytest.raises(privnb.InputError, match=r"e-mail addresses in 500 cells.*keep=\['x'\]"):
            call()
        assert set(call(keep="x")["x"]) == set(table["x"])


@pytest.mark.parametrize(
    "call",
    [
        lambda t: t.priv.suppress("name", where=t["age"] > 90),
        lambda t: t.priv.generalize({"name": 0}),
        lambda t: t.priv.generalize("name", merge={"someone": t["name"][:400]}),
        lambda t: t.priv.pram("name"),
        lambda t: t.priv.generalize(prefixes={"name": 99}),
    ],
)
def test_a_name_that_is_hardly_changed_is_dropped(patients, call):
    with pytest.warns(privnb.PrivnbWarning, match="likely to name people: 'name'"):
        assert list(call(patients[["name", "age", "sex"]])) == ["age", "sex"]


def test_numbers_and_dates_stored_as_categories_can_be_banded_and_ranked():
    days = pd.to_datetime(["2020-03-01", "2021-04-01", None, "2020-05-01"], utc=True)
    table = pd.DataFrame({"age": [31, 45, 38, None], "day": days})
    widths = {"age": 10, "day": "year"}

    for call in (
        lambda t: t.priv.generalize(widths=widths, seed=1),
        lambda t: t.priv.swap(["age", "day"], ranks=1, seed=1),
    ):
        assert call(table.astype("category")).to_csv() == call(table).to_csv()


@pytest.mark.parametrize(
    "mask",
    [
        lambda t: privnb.table.suppress(t, "cost", seed=1),
        lambda t: privnb.table.suppress(t, k=4, qi=["age", "sex"], seed=1),
        lambda t: privnb.table.generalize(t, widths={"cost": 500}, seed=1),
        lambda t: privnb.table.swap(t, "cost", seed=1),
        lambda t: privnb.table.pram(t, "diagnosis", seed=1),
        lambda t: pd.concat(privnb.table.split(t, "diagnosis", 2, seed=1)),
        lambda t: privnb.table.pseudonymize(t, "cost", KEY),
    ],
)
def test_a_release_is_masked_as_its_rows_are(patients, mask):
    release = patients.priv.anonymize(3, ["age", "sex"], keep=["diagnosis", "cost"], seed=1)

    pd.testing.assert_frame_equal(mask(release), mask(release.data))


def visits_of(patients, key):
    people = patients[["age", "sex", "postal_code"]][:100].assign(**{key: range(7_000, 7_100)})
    return pd.concat([people] * 6, ignore_index=True).assign(cost=np.arange(600) % 7 * 400)


@pytest.mark.parametrize("method", WITHOUT_K)
@pytest.mark.parametrize("key", ["patient_id", "index", "z"])
def test_later_calls_still_count_people_and_never_see_their_ids(patients, method, key):
    visits = visits_of(patients, key)
    known, person = ["age", "sex"], "z" if key == "z" else None
    uniques = (visits.groupby(known)[key].nunique() == 1).sum()
    if key == "index":
        visits = visits.set_index(key).rename_axis("patient_id")

    masked = WITHOUT_K[method](visits, person=person)

    assert not {key, "patient_id"} & {*masked.columns}
    assert masked.attrs == {}
    for frame in (masked, masked[known].copy(), masked.assign(more=1).priv.swap("more")):
        assert frame.priv.audit(known).uniques == uniques > 0
        assert frame.priv.kanon(5, known).groupby(known).size().min() >= 5 * 6
    assert masked.priv.audit(known, person=False).uniques == 0


def test_no_other_frame_is_taken_for_a_masked_one(patients):
    masked = visits_of(patients, "patient_id").priv.generalize(top={"age": 80})
    assert masked.priv.audit().person == "patient_id"
    assert pd.DataFrame({"age": np.arange(600) % 50}).priv.audit(["age"]).person is None
    assert type(patients.priv.generalize(top={"age": 80})) is pd.DataFrame


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame[frame["age"] > 30],
        lambda frame: frame.sort_values("age", ignore_index=True),
        lambda frame: frame.sample(frac=1, random_state=0).assign(more=1).dropna(),
        lambda frame: pd.concat([frame, frame]),
        lambda frame: frame.merge(frame[["sex"]].drop_duplicates()),
    ],
)
def test_rows_of_a_changed_masked_frame_are_not_taken_for_people(patients, change):
    visits = visits_of(patients, "patient_id")
    changed = change(visits.priv.generalize(top={"age": 80}))
    calls = (changed.priv.audit, lambda: changed.priv.kanon(5), changed.priv.explore)
    for call in (*calls, lambda: changed.priv.laplace(1.0, "count")):
        with pytest.raises(InputError, match=r"People have several rows.*keep=\["):
            call()
    assert changed.priv.audit(["age"], person=False).person is None

    kept = change(visits.priv.generalize(top={"age": 80}, keep="patient_id"))
    assert kept.priv.audit(["age"]).person == "patient_id"


def test_dask_does_not_take_a_masked_frames_rows_for_people(patients):
    dd = pytest.importorskip("dask.dataframe")
    import privnb.dask  # noqa: F401

    masked = visits_of(patients, "patient_id").priv.generalize(top={"age": 80})
    with pytest.raises(InputError, match="People have several rows"):
        dd.from_pandas(masked, npartitions=2).priv.kanon(5, ["age"])


def test_people_are_still_counted_after_perturb(patients):
    visits = visits_of(patients, "patient_id")
    noisy = visits.priv.perturb(1, categories={"sex": ["F", "M"]}, keep="age")
    uniques = (visits.groupby("age")["patient_id"].nunique() == 1).sum()
    assert noisy.priv.audit(["age"]).uniques == uniques > 0


def test_a_pickled_masked_frame_holds_its_cells_alone(patients):
    masked = visits_of(patients, "patient_id").priv.generalize(top={"age": 80})
    stored = pickle.dumps(masked)
    assert b"privnb" not in stored and b"patient_id" not in stored
    pd.testing.assert_frame_equal(masked, pickle.loads(stored))


def test_suppress_sends_a_table_of_counts_to_crosstab(patients):
    counts = pd.crosstab(patients["age"], patients["sex"], margins=True)
    with pytest.raises(InputError, match=r"crosstab\(\['age', 'sex'\]\)"):
        counts.priv.suppress("F", where=counts["F"] < 5)


def test_masking_a_release_does_not_join_its_rows_again(patients):
    release = visits_of(patients, "patient_id").priv.anonymize(5, ["age", "sex"], sensitive="cost")

    assert list(privnb.table.swap(release, "cost")) == list(release.data)


def test_a_persons_other_rows_do_not_give_a_blanked_value_back(patients):
    visits = visits_of(patients, "patient_id")

    masked = visits.priv.suppress(["age", "cost"], where=visits.index < 10)

    assert masked[["age", "cost"]].isna().sum().tolist() == [60, 10]


@pytest.mark.parametrize("rows", [5, 12, 19, 20])
def test_a_pilot_of_a_few_people_keeps_no_exact_birth_date(rows):
    pilot = privnb.datasets.people(600, seed=1).head(rows)
    for masked in (pilot.priv.pseudonymize("name", KEY), pilot.priv.generalize(widths={"age": 10})):
        assert "birth_date" not in masked
        assert "sex" in masked
