"""What synthesize returns. Its guarantee is tested in test_privacy.py."""

import datetime
import decimal
import itertools

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import privnb
from privnb.dp._synthetic._domains import ColumnDomain
from privnb.errors import CheckFailed, PrivnbWarning
from tests.support import shared_file

pytestmark = pytest.mark.filterwarnings(
    "ignore::privnb.errors.PrivnbWarning", "error::RuntimeWarning"
)

ROWS = 3_000
SHARP = 100  # an eps at which the noise is a few rows
RNG = np.random.default_rng(0)
WHOLE = pd.Series(RNG.integers(10, 120, ROWS))
GAPPY = WHOLE.where(RNG.random(ROWS) > 0.2)
SPREAD = pd.Series(RNG.normal(50, 10, ROWS)).where(GAPPY.notna())
WORDS = pd.Series(RNG.choice(["a", "b", None], ROWS), dtype=object)
DAYS = pd.Timestamp("1990-01-01") + pd.to_timedelta((SPREAD * 100).round(), "D")
COLUMNS = {
    "int8": WHOLE.astype("int8"),
    "uint64": (WHOLE * 10**6 + WHOLE.index).astype("uint64"),
    "negative": -WHOLE * 1_000 - WHOLE.index,
    "Int64": GAPPY.astype("Int64"),
    "float32": SPREAD.astype("float32"),
    "Float64": SPREAD.astype("Float64"),
    "arrow int": GAPPY.astype("Int64").astype("int16[pyarrow]"),
    "arrow float": SPREAD.astype("double[pyarrow]"),
    "arrow decimal": SPREAD.astype("double[pyarrow]").astype(pd.ArrowDtype(pa.decimal128(5, 2))),
    "sparse": SPREAD.astype(pd.SparseDtype(float)),
    "bool": WHOLE > 50,
    "boolean": (WHOLE > 50).astype("boolean").where(GAPPY.notna()),
    "object": WORDS,
    "string": WORDS.astype("string"),
    "arrow string": WORDS.astype(pd.ArrowDtype(pa.string())),
    "category": WORDS.astype("category"),
    "decimals": WORDS.map({"a": decimal.Decimal("1.5"), "b": decimal.Decimal(2)}),
    "dates": DAYS.dt.as_unit("s"),
    "nanoseconds": DAYS.dt.as_unit("ns") + pd.to_timedelta(WHOLE.index, "ms"),
    "zoned": DAYS.dt.tz_localize("Europe/Paris"),
    "arrow date": DAYS.astype("date32[pyarrow]"),
    "arrow zoned": DAYS.dt.tz_localize("Asia/Tokyo").astype(
        "timestamp[us, tz=Asia/Tokyo][pyarrow]"
    ),
    "durations": DAYS - DAYS.min(),
    "periods": DAYS.dt.to_period("Y").where(DAYS.dt.year.between(2001, 2005)),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_keeps_its_type_its_missing_share_and_its_spread(kind):
    real = COLUMNS[kind]

    made = pd.DataFrame({"x": real, "y": WHOLE % 2}).priv.synthesize(SHARP)["x"]

    assert made.dtype == real.dtype
    assert np.mean(made.isna()) == pytest.approx(np.mean(real.isna()), abs=0.03)
    real, made = (np.sort(each.dropna().to_numpy(object)) for each in (real, made))
    for share in (0.2, 0.8):
        low, high = (real[int(len(real) * (share + off))] for off in (-0.06, 0.06))
        assert low <= made[int(len(made) * share)] <= high


def test_values_keep_their_grain():
    real = pd.DataFrame(
        {"whole": (SPREAD * 1234).round(), "price": SPREAD.round(2), "day": COLUMNS["zoned"]}
    )

    made = real.priv.synthesize(SHARP).dropna()

    assert (made["whole"] % 1 == 0).all()
    assert (made["price"] == made["price"].round(2)).all()
    assert (made["day"] == made["day"].dt.normalize()).all()


def test_a_few_codes_stay_codes_and_a_crowd_at_zero_keeps_its_tail():
    rng = np.random.default_rng(0)
    gain = np.where(rng.random(20_000) < 0.92, 0, rng.uniform(3_000, 5_000, 20_000))
    real = pd.DataFrame({"code": rng.choice([0.5, 10, 99], 20_000), "gain": gain})

    made = real.priv.synthesize(3)

    assert set(made["code"].dropna()) == {0.5, 10, 99}
    assert made["gain"].mean() == pytest.approx(gain.mean(), rel=0.2)


def test_a_given_domain_is_obeyed():
    real = pd.DataFrame({"n": WHOLE, "x": SPREAD, "w": WORDS.astype("category"), "d": DAYS})
    days = datetime.date(2000, 1, 1), "2005-01-01"
    domain = {"n": (20, 30), "x": (45.5, 50), "w": ["b", "a", "unseen"], "d": days}

    with pytest.warns(PrivnbWarning, match="In 'w'.*does not list"):
        made = real.priv.synthesize(SHARP, domain=domain, rows=777)

    assert made.index.equals(pd.RangeIndex(777))
    assert set(made["n"]) <= set(range(20, 31))
    assert made["x"].dropna().between(45.5, 50).all()
    assert made["d"].dropna().between("2000-01-01", "2005-01-01").all()
    assert list(made["w"].cat.categories) == ["b", "a", "unseen"]
    assert made["w"].notna().all()


def test_a_list_may_hold_missing_and_dates_as_text():
    real = pd.DataFrame({"d": pd.to_datetime(["2020-01-01", None] * 500)})

    made = real.priv.synthesize(SHARP, domain={"d": ["2020-01-01", np.nan]})

    assert (made["d"] == "2020-01-01").mean() == pytest.approx(0.5, abs=0.02)


def test_a_declared_order_is_kept():
    sizes = pd.Categorical(["s", "m", "l"] * 300, ["xs", "s", "m", "l"], ordered=True)

    made = pd.DataFrame({"size": sizes}).priv.synthesize(SHARP)

    assert made["size"].dtype == pd.CategoricalDtype(["s", "m", "l"], ordered=True)


def test_a_chain_of_links_is_kept_and_so_is_a_triangle():
    rng = np.random.default_rng(0)
    bits = rng.integers(2, size=(3, 20_000))
    real = pd.DataFrame({"a": 2 * bits[0] + bits[1], "b": 2 * bits[1] + bits[2]})
    real["c"] = 2 * bits[2] + bits[0]

    made = real.priv.synthesize(3, rows=140_000)

    for first, second in ("ab", "bc", "ca"):
        assert (made[first] % 2 == made[second] // 2).mean() > 0.95


def test_a_link_is_kept_all_the_way_round_a_ring():
    bits = np.random.default_rng(0).integers(2, size=(5, 20_000))
    ring = pd.DataFrame({at: 2 * bits[at - 1] + bits[at] for at in range(5)})

    made = ring.priv.synthesize(3)

    for at in range(5):
        assert (made[at] % 2 == made[(at + 1) % 5] // 2).mean() > 0.9


@pytest.mark.parametrize(
    ("kind", "ends", "only"),
    [
        ("int8", (19.4, 20.6), 20),
        ("arrow decimal", (0.001, 0.019), decimal.Decimal("0.01")),
        ("arrow date", ("2000-01-01 01:00", "2000-01-02 23:00"), datetime.date(2000, 1, 2)),
    ],
)
def test_rounding_to_the_columns_type_does_not_leave_a_given_range(kind, ends, only):
    made = pd.DataFrame({"x": COLUMNS[kind]}).priv.synthesize(SHARP, domain={"x": ends})

    assert set(made["x"].dropna()) == {only}


@pytest.mark.parametrize(
    "far",
    [
        pd.Series(np.array([0, 2**63 - 1], "m8[s]")),
        pd.Series(np.array([0, 2**40], "M8[s]")).dt.tz_localize("Etc/GMT+5"),
    ],
)
def test_common_times_beyond_pythons_calendar_keep_their_type(far):
    real = pd.DataFrame({"x": far.repeat(500)})

    for result in (real.priv.synthesize(SHARP), real.priv.laplace(SHARP, "count", by="x")):
        assert result["x"].dtype == far.dtype
        assert set(far.array.asi8) <= set(result["x"].array.asi8)


def test_a_value_known_by_its_text_is_not_passed_off_as_the_original():
    real = pd.DataFrame({"x": pd.Series([b"a"] * 500, dtype=pd.ArrowDtype(pa.binary()))})

    assert set(real.priv.synthesize(SHARP)["x"].dropna()) == {"b'a'"}


@pytest.mark.parametrize(
    ("kind", "domain", "spoil"),
    [
        ("int8", (20, 30), lambda made: made + 1),
        ("int8", (20, 30), lambda made: made.astype("int64")),
        ("int8", (20, 30), lambda made: made[1:]),
        ("float32", None, lambda made: made.where(made.index > 0, 2.0**100)),
        ("zoned", None, lambda made: made.dt.tz_convert("UTC")),
        ("object", None, lambda made: made.where(made.index > 0, "SECRET")),
        ("object", ["a", "b"], lambda made: made.where(made.index > 0)),
        ("category", None, lambda made: made.cat.add_categories("SECRET")),
    ],
)
def test_a_result_outside_its_domain_is_withheld(monkeypatch, kind, domain, spoil):
    values = ColumnDomain.values
    monkeypatch.setattr(ColumnDomain, "values", lambda *arguments: spoil(values(*arguments)))

    with pytest.raises(CheckFailed, match="withheld") as failure:
        pd.DataFrame({"x": COLUMNS[kind]}).priv.synthesize(SHARP, domain={"x": domain})

    assert "SECRET" not in str(failure.value)


def test_adult_keeps_its_pairs():
    adult = pd.read_csv(shared_file("data/tables/adult.csv.gz"))

    made = adult.priv.synthesize(1, domain={name: sorted(set(adult[name])) for name in adult})

    gaps = [
        pd.crosstab(adult[a], adult[b], normalize=True)
        .sub(pd.crosstab(made[a], made[b], normalize=True), fill_value=0)
        .abs()
        .to_numpy(na_value=0)
        .sum()
        for a, b in itertools.combinations(adult, 2)
    ]
    assert np.mean(gaps) / 2 < 0.04
    assert len(made) == pytest.approx(len(adult), rel=0.02)


def test_identifiers_are_left_out_and_free_text_is_blanked_in_one_warning():
    notes = [f"note {row}" if row % 10 else "none" for row in range(ROWS)]
    real = pd.DataFrame({"patient_id": WHOLE.index, "ward_id": 1, "notes": notes, "age": WHOLE})

    with pytest.warns(PrivnbWarning, match="Left out 'patient_id',.*'notes' came back") as caught:
        made = real.priv.synthesize(SHARP, domain={"ward_id": [1, 2]})

    assert len(caught) == 1
    assert list(made) == ["ward_id", "notes", "age"]
    assert set(made["notes"].dropna()) == {"none"}
    assert made["notes"].isna().mean() == pytest.approx(0.9, abs=0.03)


def test_a_table_of_nothing_but_free_text_and_gaps_comes_back_blank():
    notes = [f"note {row}" if row % 2 else None for row in range(ROWS)]

    made = pd.DataFrame({"a": notes, "b": notes}).priv.synthesize(SHARP)

    assert made.isna().all(axis=None)


@pytest.mark.parametrize("names", [[0, 1], [("a", 1), ("a", 2)], [None, "x"]])
def test_the_input_is_untouched_and_nothing_of_it_comes_along(names):
    real = pd.DataFrame({0: np.arange(ROWS) * 2 // ROWS, 1: WHOLE})
    real = real.set_axis(pd.Index(names), axis=1).set_axis(["SECRET"] * ROWS)
    real.attrs["source"] = "SECRET"
    before = real.copy()

    made = real.priv.synthesize(SHARP)

    pd.testing.assert_frame_equal(real, before)
    assert made.columns.equals(real.columns)
    assert made.attrs == {}
    assert isinstance(made.index, pd.RangeIndex)
    assert made.iloc[:1_000, 0].mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"eps": 0}, "eps"),
        ({"eps": 1e-9}, "noise"),
        ({"delta": 0}, "delta"),
        ({"rows": -1}, "rows"),
        ({"rows": 10**12}, "too large"),
        ({"max_rows": 2}, "person="),
        ({"person": "nobody"}, "no such column"),
        ({"person": "n", "domain": {"n": (0, 1)}}, "whose row"),
        ({"domain": ["n"]}, "dict"),
        ({"domain": {"m": [1]}}, "no such column"),
        ({"domain": {"n": range(10**12)}}, "too large"),
        ({"domain": {"n": []}}, "no value"),
        ({"domain": {"n": 5}}, "list of values"),
        ({"domain": {"n": [1.5]}}, "cannot hold"),
        ({"domain": {"n": ["a"]}}, "cannot hold"),
        ({"domain": {"n": (5, 1)}}, "lower first"),
        ({"domain": {"n": (0.2, 0.7)}}, "no value in the range"),
        ({"domain": {"n": (1e20, 1e21)}}, "no value in the range"),
        ({"domain": {"n": (0, np.inf)}}, "finite"),
        ({"domain": {"n": (1, 2, 3)}}, "use a list"),
        ({"domain": {"d": (1990, 2020)}}, "of type"),
        ({"domain": {"w": ("a", "b")}}, "as a list"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_spent(options, message):
    budget = privnb.Budget(10, delta=1e-6)
    real = pd.DataFrame({"n": WHOLE, "w": WORDS, "d": DAYS})

    with pytest.raises(privnb.InputError, match=message):
        real.priv.synthesize(**{"eps": 1, **options}, budget=budget)

    assert budget.spent == 0


@pytest.mark.parametrize("names", [["name"], range(201)])
def test_no_columns_or_too_many_are_refused(names):
    with pytest.raises(privnb.InputError, match="column"):
        pd.DataFrame(columns=names).priv.synthesize(1)


def test_sparse_truth_values_turn_nullable_if_missing_ones_are_drawn():
    real = pd.DataFrame({"x": pd.arrays.SparseArray([True] * 5)})

    for _ in range(10):  # noise alone fills the listed missing value about half of the time
        made = real.priv.synthesize(0.1, domain={"x": [True, None]}, rows=50)
        assert made["x"].dtype == ("boolean" if made["x"].isna().any() else real["x"].dtype)


def test_the_gaps_of_sparse_integers_stay_missing():
    real = GAPPY.astype(pd.SparseDtype(float)).astype(pd.SparseDtype(int, np.nan))

    made = real.to_frame("x").priv.synthesize(SHARP)["x"]

    assert made.dtype == "Int64"
    assert made.isna().mean() == pytest.approx(GAPPY.isna().mean(), abs=0.03)


@pytest.mark.parametrize("answers", [["Yes", "No"], [1, 0]])
def test_an_answer_named_like_a_person_is_refused_until_told_and_then_kept(answers):
    real, budget = pd.DataFrame({"student": answers * 1_500, "age": WHOLE}), privnb.Budget(9, 1e-6)

    with pytest.raises(privnb.InputError, match=r"person='student'.*person=False"):
        real.priv.synthesize(1, budget=budget)
    made = real.priv.synthesize(SHARP, person=False)

    assert budget.spent == 0
    assert (made["student"] == answers[0]).mean() == pytest.approx(0.5, abs=0.02)
    assert list(real.assign(student_id=real.index).priv.synthesize(SHARP)) == ["student", "age"]
