"""A call with no options publishes nobody: people, unlisted columns, secrets and the scan."""

from hashlib import md5

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.table import homogeneity_attack, linkage_attack
from tests.support import require_module, shared_file
from tests.table.dask.frames import cut

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
METHODS = ["mondrian", "lattice", "mdav"]


@pytest.fixture(params=["pandas", "dask"])
def kanon(request):
    """`kanon` on either engine, with the rows in memory."""
    if request.param == "pandas":
        return lambda df, *args, **options: df.priv.kanon(*args, **options)
    require_module("distributed")
    import dask

    import privnb.dask  # noqa: F401

    def on_dask(df, *args, **options):
        with dask.config.set(scheduler="synchronous"):
            return cut(df, 1, len(df) // 2).priv.kanon(*args, **options).compute()

    return on_dask


def visits(people=60, each=8):
    """`row` is different in every row, and `row % people` is the person."""
    rng = np.random.default_rng(0)
    patients = pd.DataFrame(
        {
            "patient_id": np.arange(people) + 1000,
            "age": rng.integers(18, 90, people),
            "sex": rng.choice(["F", "M"], people),
        }
    )
    rows = pd.concat([patients] * each, ignore_index=True)
    return rows.assign(diagnosis=rng.choice([*"abcdefghijklmnopqrst"], len(rows)), row=rows.index)


@pytest.mark.parametrize("place", [lambda df: df, lambda df: df.set_index("patient_id")])
@pytest.mark.parametrize("person", [None, "patient_id"])
def test_the_key_is_used_in_a_column_or_the_index(kanon, place, person):
    release = kanon(place(visits()), 5, sensitive="diagnosis", keep="row", person=person)
    assert list(release) == ["age", "sex", "diagnosis", "row"]
    assert (release["row"] % 60).groupby([release["age"], release["sex"]]).nunique().min() >= 5


def test_results_name_the_person_and_false_counts_rows():
    df = visits().drop(columns=["row", "diagnosis"])
    assert df.priv.audit().person == df.priv.anonymize(5).person == "patient_id"
    by_row = df.priv.audit(person=False)
    assert (by_row.person, by_row.people, by_row.k) == (None, 480, 8)
    assert linkage_attack(df, df, ["age", "sex"]).fewest_candidates == 1
    assert linkage_attack(df, df, ["age", "sex"], person=False).fewest_candidates == 8


def test_a_study_s_record_id_is_its_person():
    report = privnb.read(shared_file("data/files/redcap_long.csv")).priv.audit(["age", "sex"])
    assert (report.person, report.k) == ("record_id", 1)


@pytest.mark.parametrize(
    "twins", [("Ann", "ann "), ("007", "7"), ("x", None), ("x", " "), (7, "7")]
)
def test_one_person_twice_is_no_class_of_two(kanon, twins):
    ids = pd.Series([*twins, "b", "c", "d", "e"], dtype=object)
    df = pd.DataFrame({"who": ids, "age": [90, 90, 30, 30, 50, 50]})
    assert df.priv.audit(person="who").k == 1
    assert df.priv.suppress(k=2, person="who")["age"].max() == 50
    assert "90" not in set(kanon(df, 2, person="who")["age"].astype(str))


def test_ids_that_a_float_has_rounded_are_refused(kanon):
    df = pd.DataFrame({"who": [2**60, 2**60 + 1, 5, None], "age": 30})
    with pytest.raises(privnb.InputError, match="too long for a float"):
        kanon(df, 2, person="who")


def test_the_audit_counts_people_whom_their_set_of_rows_gives_away():
    df = visits(40, 3)[["patient_id", "diagnosis"]]
    df["diagnosis"] = df["diagnosis"].map(lambda letter: ord(letter) % 5)
    histories = df.groupby("patient_id")["diagnosis"].agg(lambda rows: tuple(sorted(rows)))
    unique = int((histories.value_counts() == 1).sum())

    report = df.priv.audit(person="patient_id")

    assert report.k >= 5 and report.uniques_by_rows == unique > 0
    assert f"{unique} of 40" in report._summary().headline and report._summary().exposed
    assert df.priv.anonymize(5, person="patient_id").after.uniques_by_rows is None


def test_unlisted_columns_that_others_know_are_left_out_unless_named(kanon):
    df = privnb.datasets.people(400, seed=1)[["age", "sex", "birth_date", "diagnosis"]]
    with pytest.warns(privnb.PrivnbWarning, match="Left out 'birth_date'"):
        assert list(kanon(df, 5, ["age", "sex"])) == ["age", "sex", "diagnosis"]
    for argument in ("keep", "sensitive"):
        assert list(kanon(df, 5, ["age", "sex"], **{argument: "birth_date"})) == list(df)
    assert "birth_date" not in df.priv.suppress(k=2, qi=["age", "sex"])


def test_no_all_clear_is_given_while_a_released_column_singles_people_out():
    df = privnb.datasets.people(400, seed=1)[["sex", "birth_date"]]
    unique = int((~df.duplicated(keep=False)).sum())

    release = df.priv.anonymize(5, "sex", keep="birth_date")

    for report in (release, df.priv.audit("sex")):
        assert f"{unique} of 400" in report._summary().headline
        assert (
            "Everyone" not in report._summary().headline and report._summary().exposed is not False
        )
    assert f"{unique} people are still unique" in release.methods
    assert "Everyone now hides" in repr(df.priv.anonymize(5, "sex"))


@pytest.mark.parametrize("role", ["qi", "sensitive"])
def test_only_keep_lets_an_address_out(kanon, role):
    df = pd.DataFrame({"age": 30, "x": ["none"] * 40 + ["ask ann@example.org"] * 2})
    with pytest.raises(privnb.InputError, match=r"'x' holds e-mail.*keep=\['x'\]") as error:
        kanon(df, 2, **{role: "x"})
    assert "ann@" not in str(error.value)
    assert list(kanon(df, 2)) == ["age"]
    assert list(kanon(df, 2, keep="x")) == ["age", "x"]


@pytest.mark.parametrize(
    ("who", "secrets"),
    [
        ("abcde", ["HIV"] * 4 + [None]),
        ("abcde", ["HIV"] * 4 + [""]),
        ("abcde", ["HIV"] * 4 + ["hiv "]),
        ("abcde", [1] * 4 + ["1"]),
        ("abcdee", ["HIV"] * 5 + ["flu"]),
        ("aabbccddee", [each for other in "vwxyz" for each in ("HIV", other)]),
    ],
)
@pytest.mark.parametrize("dtype", [object, "category"])
def test_a_value_that_everyone_has_is_not_diversity(kanon, who, secrets, dtype):
    df = pd.DataFrame(
        {
            "who": [*who, *"pqrstuvwxy"],
            "age": [90] * len(who) + [30] * 5 + [60] * 5,
            "secret": pd.Series([*secrets, *["flu", "gout"] * 5], dtype=object).astype(dtype),
        }
    )
    options = {"sensitive": "secret", "person": "who"}

    report = df.priv.audit(**options)

    assert (report.l, report.entropy_l, report.recursive_c(2)) == (1, 1, np.inf)
    assert report.homogeneous == homogeneity_attack(df, "age", **options).disclosed == 5
    for more in ({}, {"diversity": "recursive", "c": 9}, {"method": "lattice"}):
        assert "90" not in set(kanon(df, 5, l=2, **options, **more)["age"].astype(str))
    assert df.priv.anonymize(5, l=2, method="mdav", **options).after.homogeneous == 0


def test_t_is_not_met_by_blanks_or_by_one_person_s_many_rows(kanon):
    by_blanks = pd.DataFrame(
        {"age": [90] * 10 + [30] * 10, "x": ["HIV"] + [None] * 9 + ["flu"] + [None] * 9}
    )
    by_rows = pd.DataFrame(
        {
            "who": [*"abcd", *"e" * 4, *"pqrs", *"t" * 4],
            "age": [90] * 8 + [30] * 8,
            "x": ["HIV"] * 4 + ["flu"] * 8 + ["HIV"] * 4,
        }
    )
    for df, person, t in ((by_blanks, False, 0.5), (by_rows, "who", 0.3)):
        assert df.priv.audit(sensitive="x", person=person).t == pytest.approx(t)
        assert kanon(df, 5, sensitive="x", person=person, t=0.2)["age"].nunique() == 1


def test_a_plain_hash_is_no_token_and_a_product_code_is_no_key():
    orders = visits().assign(x=[f"P{n % 37:04}" for n in range(480)]).drop(columns="row")
    hashed = orders.assign(md5=[md5(b"%d" % n).hexdigest() for n in orders["patient_id"]])
    assert list(hashed.priv.swap("diagnosis", person="patient_id")) == list(orders)[1:]


def test_generalize_uses_the_hierarchy_that_hierarchy_shows():
    df = pd.DataFrame({"zip": [47677, 47678, 47602, 47905]})
    assert {*df.priv.generalize({"zip": 2})["zip"]} == {
        *privnb.table.hierarchy(df["zip"])["level2"]
    }


def test_calling_a_name_sensitive_does_not_publish_it(kanon):
    df = privnb.datasets.people(200, seed=1)[["age", "name"]]
    with pytest.raises(privnb.InputError, match=r"released as they are.*keep=\['name'\]"):
        kanon(df, 5, sensitive="name")
    assert list(kanon(df, 5, sensitive="name", keep="name")) == ["age", "name"]
    with pytest.raises(privnb.InputError, match=r"released as they are.*keep=\['x'\]"):
        kanon(df.rename(columns={"name": "x"}), 5, sensitive="x")
    notes = df.assign(x=[f"She said that {name} called twice" for name in df["name"]])
    with pytest.raises(privnb.InputError, match="released as they are"):
        kanon(notes, 5, sensitive="x")


def test_a_secret_that_is_only_shaped_like_a_key_is_released_and_named():
    df = privnb.datasets.people(200, seed=1)[["age"]].assign(x=range(200))
    assert "'x' may identify people" in df.priv.anonymize(5, sensitive="x")._summary().headline


@pytest.mark.parametrize(
    "key", ["clinic_patient", "job_seeker", "Patient (clinic)", "hospital_mrn"]
)
def test_a_key_is_found_though_its_header_also_names_a_group(key):
    df = visits().drop(columns="row").rename(columns={"patient_id": key})
    assert df.priv.audit().person == key


def test_a_code_that_fixes_a_postcode_and_a_full_name_that_repeats_are_people():
    who = np.arange(480) % 60
    codes = pd.DataFrame({"ref": [f"H{n:06}" for n in who], "postcode": 10_000 + who * 37})
    given, family = ["Maria", "Peter", "Susan", "David", "Laura"], ["Garcia", "Jones", "Wilson"]
    names = pd.DataFrame(
        {"who": [f"{given[n % 5]} {family[n % 3]}" for n in who], "score": who % 7}
    )
    assert (codes.priv.audit().person, names.priv.audit().person) == ("ref", "who")


def test_a_note_with_a_name_is_dropped_under_any_header_and_anywhere_in_the_table(kanon):
    rows = np.arange(50_000)
    df = pd.DataFrame({"age": rows % 50, "diagnosis": "flu", "x": None, "drug": "aspirin"})
    df.loc[41_237, ["diagnosis", "x"]] = "fell at home, wife Susan Wilson called"
    assert list(kanon(df, 5, ["age"])) == ["age", "drug"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_l_holds_by_person_where_classes_get_the_same_labels(method, seed):
    rng, who = np.random.default_rng(seed), np.arange(600) % 150
    df = pd.DataFrame({"who": who, "age": rng.integers(18, 50, 150)[who], "whose": who})
    df["dx"] = rng.choice([*"xyz"], 600)
    release = df.priv.kanon(5, sensitive="dx", l=2, method=method, person="who", keep="whose")
    holders = release.groupby(["age", "dx"])["whose"].nunique().groupby("age").max()
    assert (holders < release.groupby("age")["whose"].nunique()).all()


def test_the_linkage_attack_counts_known_people_and_not_their_rows():
    df = visits().drop(columns="row")
    attack, report = linkage_attack(df, df, ["age", "sex"]), df.priv.audit(["age", "sex"])
    assert (attack.known, attack.singled_out) == (60, report.uniques)
    assert linkage_attack(df.priv.kanon(5), df, ["age", "sex"]).known == 60
