"""Suppress, generalize, swap, split and pseudonymize, and the rules that all six means share."""

import datetime as dt
import decimal
import hashlib
import hmac
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb.datasets import people
from privnb.table import hierarchy, linkage_attack
from privnb.table._masking import _split, _suppress

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

KEY = "a key that is long enough"
MEANS = {
    "blank": lambda t: t.priv.suppress(0, where=t[0] > 60, keep=["row", "when"]),
    "drop": lambda t: t.priv.suppress(k=2, qi=[0], keep=["row", "when", "job"]),
    "generalize": lambda t: t.priv.generalize(
        {"job": 1}, widths={0: 10, "when": "month"}, keep="row"
    ),
    "swap": lambda t: t.priv.swap([0, "when"], within="job", keep="row"),
    "swap ranks": lambda t: t.priv.swap([0, "when"], ranks=0.1, keep="row"),
    "perturb": lambda t: t.priv.perturb(1, {0: (0, 99)}, keep=["row", "job"]),
    "split": lambda t: t.priv.split(0, 2, keep="row", person=False)[0],
    "pseudonymize": lambda t: t.priv.pseudonymize([0, "when"], KEY, keep="row"),
}
WITHOUT_K = {
    "suppress": lambda t, **options: t.priv.suppress("cost", **options),
    "generalize": lambda t, **options: t.priv.generalize(widths={"cost": 500}, **options),
    "swap": lambda t, **options: t.priv.swap("cost", **options),
    "pseudonymize": lambda t, **options: t.priv.pseudonymize("cost", KEY, **options),
}
quick = settings(max_examples=40, deadline=None, derandomize=True)


@pytest.fixture(scope="module")
def patients():
    return people(500, seed=4)


@pytest.mark.parametrize("backend", [None, "numpy_nullable", "pyarrow"])
@pytest.mark.parametrize("means", MEANS)
def test_a_release_carries_nothing_else_and_the_input_is_unchanged(patients, means, backend):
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

    release = MEANS[means](table)

    pd.testing.assert_frame_equal(table, before)
    assert release.index.identical(pd.RangeIndex(len(release)))
    assert release.attrs == {}
    assert abs(np.corrcoef(release["row"].astype(int), release.index)[0, 1]) < 0.3
    if isinstance(release["job"].dtype, pd.CategoricalDtype):
        assert list(release["job"].cat.categories) == sorted(set(release["job"]))


@pytest.mark.parametrize("means", WITHOUT_K)
def test_what_names_or_singles_out_is_left_out_and_named_in_one_warning(patients, means):
    table = patients.assign(hobby=[f"keeps {number // 2} bees" for number in range(500)])

    with pytest.warns(privnb.PrivnbWarning, match="'name'.*'birth_date' and 'hobby'") as caught:
        release = WITHOUT_K[means](table)

    assert len(caught) == 1
    assert set(table) - set(release) == {"name", "birth_date", "hobby"}
    assert list(WITHOUT_K[means](table, keep=["name", "birth_date", "hobby"])) == list(table)


@pytest.mark.parametrize("means", WITHOUT_K)
@pytest.mark.parametrize("rows", [4, 15, 60])
def test_a_small_table_keeps_its_traits_and_outcomes(patients, means, rows):
    table = patients[["age", "sex", "occupation", "income", "diagnosis", "cost"]].head(rows)

    assert list(WITHOUT_K[means](table)) == list(table)


@pytest.mark.parametrize("means", WITHOUT_K)
def test_a_value_is_rare_by_its_people_and_not_by_its_rows(patients, means):
    visits = pd.concat([patients.drop(columns="name").rename_axis("patient_id")] * 6)

    assert "birth_date" not in WITHOUT_K[means](visits)
    assert "birth_date" in WITHOUT_K[means](visits, person=False)


@pytest.mark.parametrize("means", WITHOUT_K)
def test_tokens_survive_a_later_means(patients, means):
    tokens = patients.priv.pseudonymize("name", KEY)

    assert set(WITHOUT_K[means](tokens)["name"]) == set(tokens["name"])


def test_a_treated_column_that_still_holds_addresses_is_refused_unless_kept(patients):
    table = patients[["age"]].assign(x=[f"p{number}@example.org" for number in range(500)])

    for call in (
        lambda **keep: table.priv.swap("x", **keep),
        lambda **keep: table.priv.split("x", 2, **keep)[1],
    ):
        with pytest.raises(privnb.InputError, match=r"e-mail addresses in 500 cells.*keep=\['x'\]"):
            call()
        assert set(call(keep="x")["x"]) == set(table["x"])


def test_suppression_keeps_exactly_the_classes_of_k(patients):
    qi = ["sex", "postal_code"]
    crowded = patients[patients.groupby(qi)["name"].transform("size") >= 5]

    with pytest.warns(privnb.PrivnbWarning, match=f"Left out {500 - len(crowded)} of 500 rows"):
        release = patients.priv.suppress(k=5, qi=qi, keep="birth_date")

    assert "name" not in release
    assert sorted(release["birth_date"]) == sorted(crowded["birth_date"])


def test_a_lone_blank_or_missing_value_is_a_class_of_one_and_no_wildcard():
    table = pd.DataFrame({"age": [30, 30, 97, None]})

    release = table.priv.suppress("age", where=table["age"] > 90, k=2)

    assert release["age"].tolist() == ["30", "30"]


def test_suppression_counts_people_and_refuses_a_fingerprint():
    visits = pd.DataFrame({"who": [*"aaabcbc"], "age": [91, 91, 91, 30, 30, 31, 31]})

    assert sorted(visits.priv.suppress(k=2, person="who")["age"]) == [30, 30, 31, 31]
    with pytest.raises(privnb.InputError, match="out of keep"):
        visits.priv.suppress(k=2, person="who", keep="who")
    with pytest.raises(privnb.Infeasible, match="Use k=2"):
        visits.priv.suppress(k=3, person="who")


def test_a_faulty_suppression_is_withheld(patients, monkeypatch):
    monkeypatch.setattr(_suppress, "_rows_in_crowds", lambda table, *_: np.arange(len(table)))

    with pytest.raises(privnb.CheckFailed):
        patients.priv.suppress(k=2, qi="birth_date")


@pytest.mark.parametrize(
    ("value", "width", "label"),
    [
        (39, 10, "[30, 39]"),
        (-1.0, 10, "[-10, -1]"),
        (0.3, 0.1, "[0.3, 0.4]"),
        (2**60 + 1, 2, f"[{2**60}, {2**60 + 1}]"),
        (np.inf, 5, "inf"),
        (decimal.Decimal("2.5"), 2, "[2, 4]"),
        (dt.date(1969, 2, 3), "decade", "[1960-01-01, 1969-12-31]"),
        (pd.Timestamp("2024-02-03"), "month", "[2024-02-01, 2024-02-29]"),
        (pd.Timestamp("2024-05-03"), "day", "2024-05-03"),
        (np.datetime64("2024-05-03T10:00:00"), "quarter", "[2024-04-01, 2024-06-30T23:59:59]"),
    ],
)
def test_widths_give_aligned_labels_and_leave_missing_alone(value, width, label):
    table = pd.DataFrame({"x": pd.Series([value], dtype=getattr(value, "dtype", object))})

    release = table.reindex([0, 1]).priv.generalize(widths={"x": width})

    assert release["x"].dropna().tolist() == [label]


def assert_each_label_covers_its_own_value(column, **settings):
    table = pd.DataFrame({"x": column, "row": range(len(column))})
    options = {name: {"x": value} for name, value in settings.items()}
    release = table.priv.generalize(**options, keep="row")
    assert linkage_attack(release, table, ["x", "row"]).singled_out == len(table)


@quick
@given(st.lists(st.floats(-1e6, 1e6) | st.none(), min_size=1), st.sampled_from([0.1, 0.7, 3, 1e4]))
def test_an_interval_always_covers_its_number(numbers, width):
    assert_each_label_covers_its_own_value(pd.Series(numbers, dtype=float), widths=width)


@pytest.mark.parametrize("zone", [None, "America/Sao_Paulo", "America/Havana"])
@pytest.mark.parametrize("width", ["day", "year"])
def test_a_period_covers_its_moments_even_where_clocks_change_at_midnight(zone, width):
    moments = pd.date_range("2017-10-10", "2018-03-15", freq="170min", tz=zone)
    assert_each_label_covers_its_own_value(moments, widths=width)


@pytest.mark.parametrize("keep", [0, 3, 9])
def test_a_prefix_covers_its_code(keep):
    assert_each_label_covers_its_own_value(["02139", "021", "0", "{a}", None], prefixes=keep)


def test_levels_follow_the_hierarchy_built_or_given(patients):
    built = hierarchy(patients["age"]).set_index("level0")["level2"]
    sexes = pd.DataFrame([["F", "person"], ["M", "person"]])

    release = patients.assign(raw=patients["age"]).priv.generalize(
        {"age": 2, "sex": 1, "occupation": 0}, hierarchies={"sex": sexes}
    )

    assert release["age"].tolist() == built[release["raw"]].tolist()
    assert set(release["sex"]) == {"person"}
    assert sorted(release["occupation"]) == sorted(patients["occupation"])


def test_swapping_keeps_each_group_s_values_together_and_cuts_other_links(patients):
    moved = ["diagnosis", "cost"]

    release = patients.priv.swap(moved, within="sex", keep=["name", "birth_date"], seed=1)

    assert (
        release.value_counts(["sex", *moved]).to_dict()
        == patients.value_counts(["sex", *moved]).to_dict()
    )
    assert len(release.merge(patients, on=["name", *moved])) < 15
    assert len(release.merge(patients.drop(columns=moved))) == 500


@pytest.mark.parametrize("ranks", [0.01, 0.05, 1.0])
def test_a_rank_partner_is_never_further_than_asked(ranks):
    table = pd.DataFrame({"x": np.arange(410.0) % 200, "side": np.arange(410) // 200})
    table.loc[400:, "x"] = np.nan

    release = table.assign(own=table["x"]).priv.swap("x", within="side", ranks=ranks)

    distance = (release["x"] - release["own"]).abs()
    assert distance.isna().sum() == 10
    assert 1 <= distance.min() <= distance.max() <= ranks * 200
    assert distance.max() > ranks * 60
    assert release.groupby("side")["x"].nunique().tolist() == [200, 200, 0]


@pytest.mark.parametrize(
    ("options", "notice"),
    [
        ({"within": "name"}, "500 rows had nobody"),
        ({"ranks": 0.001}, "500 rows had nobody"),
        ({"seed": 1}, "undo this swap"),
    ],
)
def test_a_swap_that_protects_nobody_says_so(patients, options, notice):
    with pytest.warns(privnb.PrivnbWarning, match=notice):
        patients.priv.swap("cost", **options)


@quick
@given(st.lists(st.sampled_from([*"abcdefg", None]), max_size=40).filter(any), st.integers(1, 5))
def test_a_split_gives_at_most_one_chance_in_l_or_names_the_largest_l(values, l):
    table = pd.DataFrame({"row": range(len(values)), "s": values})
    filled = [*filter(None, values)]
    largest = len(filled) // max(map(filled.count, filled))
    if l > largest:
        with pytest.raises(privnb.Infeasible, match=f"Use l={largest}"):
            table.priv.split("s", l, keep="row")
        return

    rows, counts = table.priv.split("s", l, keep="row")

    truth = rows.merge(table).fillna("none").value_counts(["group", "s"])
    assert list(rows) == ["row", "group"]
    assert counts.fillna("none").set_index(["group", "s"])["count"].to_dict() == truth.to_dict()
    secrets = rows.merge(table).dropna().value_counts(["group", "s"])
    assert (secrets * l <= secrets.groupby("group").transform("sum")).all()
    assert set(secrets.index.get_level_values("group")) == set(rows["group"])


@pytest.mark.parametrize("other", [None, "", "hiv ", "N/A"])
def test_a_blank_or_another_spelling_is_no_second_value(other):
    table = pd.DataFrame({"age": [30, 41, 52, 63], "illness": ["HIV", other] * 2})

    with pytest.raises(privnb.Infeasible, match="Use l=1"):
        table.priv.split("illness", 2)


def test_generalised_levels_hide_a_value_that_one_person_has_on_many_rows():
    jobs = ["spy"] * 9 + ["cook", "vet", "clerk"] * 6
    visits = pd.DataFrame({"patient_id": [0] * 9 + [*range(1, 19)], "job": jobs})

    assert not visits.priv.generalize({"job": 1})["job"].str.contains("spy").any()


def test_the_order_of_a_split_s_rows_does_not_pair_them_with_values():
    table = pd.DataFrame({"row": range(2_000), "s": np.arange(2_000) // 1_000})

    rows, counts = table.priv.split("s", 2, keep="row", seed=0)

    paired = rows.sort_values("group", kind="stable")["row"].to_numpy() // 1_000
    assert 0.4 < (paired == counts["s"]).mean() < 0.6


def test_a_split_drops_names_and_keeps_exact_quasi_identifiers(patients):
    with pytest.warns(privnb.PrivnbWarning, match="Dropped.*'name'"):
        rows = patients.priv.split("diagnosis", 3)[0]

    assert set(patients) - set(rows) == {"name", "diagnosis"}


@pytest.mark.parametrize("place", [lambda t: t, lambda t: t.set_index("cust_no")])
def test_a_split_finds_and_refuses_people_with_several_rows(patients, place):
    twice = place(pd.concat([patients.drop(columns="name").assign(cust_no=range(500))] * 2))

    with pytest.raises(privnb.InputError, match=r"'cust_no'.*several rows"):
        twice.priv.split("diagnosis", 3)
    assert len(twice.priv.split("diagnosis", 3, person=False)[0]) == 1_000


def test_a_faulty_split_is_withheld(patients, monkeypatch):
    monkeypatch.setattr(_split, "_groups", lambda codes, *_: np.arange(len(codes)) // 4)

    with pytest.raises(privnb.CheckFailed):
        patients.priv.split("diagnosis", 4)


def token(value, key=KEY):
    return pd.DataFrame({"id": [value]}).priv.pseudonymize("id", key)["id"].item()


def test_a_token_is_a_keyed_hash_of_the_value_however_it_is_typed():
    noon = pd.Timestamp("2020-01-01 12:00", tz="UTC")
    sevens = {token(each) for each in (7, 7.0, "7", decimal.Decimal("7.00"))}

    assert sevens == {hmac.new(KEY.encode(), b"7", hashlib.sha256).hexdigest()[:32]}
    assert token(7, KEY.encode()) == token(7) != token(7, KEY + "!") != token("07")
    assert token(noon) == token(noon.tz_convert("Asia/Tokyo"))
    assert token(decimal.Decimal("0.50")) == token(0.5)
    assert pd.isna(token(None))


def test_pseudonymised_rows_come_in_one_order_whatever_the_input_s(patients):
    table = patients.assign(notes=[[number] for number in range(500)])

    forwards, backwards = (each.priv.pseudonymize("name", KEY) for each in (table, table[::-1]))

    pd.testing.assert_frame_equal(forwards, backwards)


def test_a_short_key_is_warned_of_and_never_shown(patients):
    with warnings.catch_warnings(record=True, action="always") as caught:
        patients.priv.pseudonymize("name", "s3cret")

    assert "short enough to guess" in str(caught[0].message)
    assert "s3cret" not in str(caught[0].message)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.priv.suppress(), "Say what"),
        (lambda t: t.priv.suppress("age", qi="sex"), "Give k"),
        (lambda t: t.priv.suppress(where=t["age"] > 1, k=2), "Name the columns"),
        (lambda t: t.priv.suppress("age", where=t["name"]), "True or False"),
        (lambda t: t.priv.suppress("age", where=t["age"][::-1] > 1), "another index"),
        (lambda t: t.priv.generalize(), "Say what"),
        (lambda t: t.priv.generalize(["age"]), "dict by column"),
        (lambda t: t.priv.generalize({"sex": 9}), "Use 0 to 1"),
        (lambda t: t.priv.generalize({"age": 1}, widths={"age": 5}), "Choose one"),
        (lambda t: t.priv.generalize(widths={"name": 5}), "numbers or dates"),
        (lambda t: t.priv.generalize(widths={"age": 0}), "above 0"),
        (lambda t: t.priv.generalize(widths={"age": 1e-300}), "too fine"),
        (lambda t: t.priv.generalize(widths={"birth_date": 5}), "'month'"),
        (lambda t: t.priv.generalize(widths={"age": 5}, hierarchies={"age": t}), "Give its level"),
        (lambda t: t.priv.swap([]), "empty"),
        (lambda t: t.priv.swap("age", within="age"), "Choose one"),
        (lambda t: t.priv.swap("name", ranks=0.1), "in an order"),
        (lambda t: t.priv.swap("age", ranks=5), "5% is 0.05"),
        (lambda t: t.priv.split(["age", "sex"], 2), "one column"),
        (lambda t: t.priv.split("age", 2, keep="age"), "out of keep"),
        (lambda t: t.assign(group=1).priv.split("age", 2), "Rename"),
        (lambda t: t[["name", "age"]].priv.split("age", 2), "No column is left"),
        (lambda t: t.assign(age=None).priv.split("age", 2), "blank in every row"),
        (lambda t: t[["name"]].priv.suppress("name", where=t["age"] > 90), "No column is left"),
        (lambda t: t.priv.pseudonymize("name", ""), "secrets.token_hex"),
        (lambda t: t.priv.pseudonymize("name", 1234), "text or bytes"),
        (lambda t: t.priv.pseudonymize(None, KEY), "empty"),
        (lambda t: t[:0].priv.pseudonymize("name", KEY), "no rows"),
    ],
)
def test_bad_input_is_refused(patients, call, message):
    with pytest.raises(privnb.InputError, match=message):
        call(patients)


def test_suppression_names_the_columns_whose_groups_lost_most_and_no_value():
    table = pd.DataFrame(
        {
            "town": ["Bigton"] * 20 + ["Smallby"] * 8,
            "job": ["cook"] * 23 + ["vet", "vet", "spy", "poet", "poet"],
            "sex": "F",
            "note": "x",
        }
    )

    with pytest.warns(privnb.PrivnbWarning) as caught:
        table.priv.suppress("note", k=3, qi=["town", "job", "sex"])

    (message,) = (str(each.message) for each in caught)
    assert "group of 'town' lost 62" in message and "of 'sex' lost 1" in message
    assert not any(word in message for word in ("Smallby", "spy", "'job'", "'note'"))


def test_members_of_a_class_cannot_be_told_apart_by_their_spelling():
    table = pd.DataFrame(
        {"size": pd.Series([1, 1.0, None, np.nan], dtype=object), "zero": [0.0, -0.0, 0.0, 0.0]}
    )

    release = table.priv.suppress(k=2, qi=["size", "zero"])

    assert release.map(repr).value_counts().tolist() == [2, 2]


def test_the_place_of_a_pseudonymised_row_cannot_be_worked_out_without_the_key():
    table = pd.DataFrame({"id": None, "secret": range(50)})  # no token differs between the keys

    one, other = (
        table.priv.pseudonymize("id", key, keep="secret")["secret"] for key in (KEY, KEY * 2)
    )

    assert (one == other).sum() < 10


@pytest.mark.parametrize(
    "call",
    [
        lambda t: t.priv.suppress("name", where=t["age"] > 90),
        lambda t: t.priv.generalize({"name": 0}),
        lambda t: t.priv.generalize(prefixes={"name": 99}),
    ],
)
def test_a_name_that_is_hardly_changed_is_dropped(patients, call):
    with pytest.warns(privnb.PrivnbWarning, match="likely to name people: 'name'"):
        assert list(call(patients[["name", "age", "sex"]])) == ["age", "sex"]


def test_a_name_that_is_swapped_is_pointed_out(patients):
    with pytest.warns(privnb.PrivnbWarning, match="still likely to name people: 'name'"):
        patients[["name", "age", "sex"]].priv.swap(["name", "age"])


def test_a_split_minds_repeats_of_an_identifier_that_is_kept():
    visits = pd.DataFrame({"email": ["a@x.org", "b@x.org"] * 2, "illness": [*"abac"]})

    with pytest.raises(privnb.InputError, match=r"'email'.*several rows"):
        visits.priv.split("illness", 2, keep="email")


def test_numbers_and_dates_stored_as_categories_can_be_banded_and_ranked():
    days = pd.to_datetime(["2020-03-01", "2021-04-01", None, "2020-05-01"], utc=True)
    table = pd.DataFrame({"age": [31, 45, 38, None], "day": days})
    widths = {"age": 10, "day": "year"}

    for call in (
        lambda t: t.priv.generalize(widths=widths, seed=1),
        lambda t: t.priv.swap(["age", "day"], ranks=1, seed=1),
    ):
        assert call(table.astype("category")).to_csv() == call(table).to_csv()
