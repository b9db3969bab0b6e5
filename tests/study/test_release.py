"""What a study's release promises, checked with plain pandas."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

import privnb
from tests.study.clinic import KEY, K, all_text, clinic, paired, release_of, study_of
from tests.support import check_report, shared_file

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def smallest_class(frame, columns):
    return frame.groupby(list(columns), dropna=False)["patient_id"].nunique().min()


@pytest.fixture(scope="module")
def hospital():
    tables = privnb.datasets.hospital(120)
    return tables, privnb.Study(tables).anonymize(5, KEY)


def test_no_id_name_or_note_is_left(hospital):
    tables, release = hospital
    text = all_text(release)
    assert not re.search(r"[PVD]\d{3}|\(555\)", text)
    assert not any(name in text for name in tables["patients"]["name"])
    assert "note" not in release.tables["visits"]


def test_joins_give_the_rows_that_they_gave(hospital):
    def shape(tables):
        joined = tables["diagnoses"].merge(tables["visits"]).merge(tables["patients"])
        return [
            sorted(joined[key].value_counts()) for key in ("patient_id", "visit_id", "doctor_id")
        ]

    assert shape(hospital[1].tables) == shape(hospital[0])


def test_traits_are_shared_and_codes_are_common(hospital):
    tables = hospital[1].tables
    assert smallest_class(tables["patients"], ["birth_date", "sex", "postal_code"]) >= 5
    made = tables["diagnoses"].merge(tables["visits"])
    raw = hospital[0]["diagnoses"].merge(hospital[0]["visits"])
    for column in ("code", "description"):
        holders = raw.groupby(column)["patient_id"].nunique()
        assert set(made[column]) == {"(rare)", *holders.index[holders >= 5]}


def test_the_report_measures_histories_and_names_nobody(hospital, tmp_path):
    tables, release = hospital
    check_report(release, tmp_path, [KEY, "P0000001", *tables["patients"]["name"][:5]])
    assert (release.before.by_traits, release.after.by_traits) == (120, 0)
    assert f"can single out about {release.after.by_events}." in repr(release)
    assert "Histories are not anonymous" in repr(release)
    assert KEY.encode() not in pickle.dumps(release)
    assert pickle.loads(pickle.dumps(release)).to_dict() == release.to_dict()
    with pytest.raises(privnb.InputError, match=r"release.tables\['patients'\]"):
        privnb.table.audit(release)


def test_redacted_notes_lose_the_studys_own_names_and_ids():
    tables = clinic()
    visits = tables["visits"].merge(tables["patients"])
    tables["visits"]["note"] = "saw " + visits["name"].str.lower() + " about " + visits["visit_id"]
    for redact in ("note", "visits.note", {"visits": ["note"]}):
        notes = release_of(tables, redact=redact).tables["visits"]["note"]
        assert notes.str.startswith("saw [").all()
        assert not notes.str.contains(r"(?i)planted|v\d").any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"key": "short"}, "token_hex"),
        ({"key": None}, "secret text"),
        ({"k": 0}, "whole number"),
        ({"k": 41}, "has 40 people"),
        ({"redact": "notes"}, "no such column"),
        ({"redact": {"vists": "code"}}, "no such table"),
        ({"redact": "patient_id"}, "not free text"),
        ({"previous": {"visits": None}}, "last release"),
    ],
)
def test_bad_arguments_get_the_cause(options, message):
    with pytest.raises(privnb.InputError, match=message):
        release_of(clinic(), **options)


def test_the_release_does_not_depend_on_row_order_or_types_and_leaves_its_input_alone():
    tables = clinic()
    other = {name: t.sample(frac=1, random_state=1) for name, t in tables.items()}
    other["visits"] = other["visits"].astype({"patient_id": "category", "code": "category"})
    other["visits"].attrs["source"] = "Planted"
    one, two = release_of(tables), release_of(other)
    for name, table in clinic().items():
        pd.testing.assert_frame_equal(one.tables[name], two.tables[name])
        pd.testing.assert_frame_equal(tables[name], table)
        assert not two.tables[name].attrs
    visits = one.tables["visits"]
    assert visits.equals(visits.sort_values(["patient_id", "seen"]))


def test_equal_ids_of_different_things_get_different_tokens_and_spellings_of_one_the_same():
    tables = clinic()
    tables["patients"]["patient_id"] = np.arange(1, 41)
    tables["visits"]["patient_id"] = [f"{1 + n // 4:03}" for n in range(160)]
    tables["visits"]["visit_id"] = np.arange(1, 161)
    patients, visits = release_of(tables).tables.values()
    assert set(visits["patient_id"]) == set(patients["patient_id"])
    assert set(visits["visit_id"]).isdisjoint(patients["patient_id"])
    assert visits["visit_id"].str.fullmatch("[a-z]{20}").all()
    assert set(release_of(tables, key=KEY + "!").tables["visits"]["visit_id"]).isdisjoint(
        visits["visit_id"]
    )


def test_ids_that_differ_only_in_case_stay_different_things():
    tables = clinic()
    tables["visits"]["visit_id"] = [f"{'aA'[n % 2]}x{n // 2:04}" for n in range(160)]
    tables["tests"] = tables["visits"][["visit_id", "patient_id"]].sample(
        200, replace=True, random_state=0
    )
    released = release_of(tables).tables
    assert len(released["tests"].merge(released["visits"], on="visit_id")) == 200


def test_traits_in_several_tables_are_shared_together_even_by_those_with_no_visit():
    tables = clinic(60)
    visits = tables["visits"]
    visits["city"] = np.repeat(np.random.default_rng(1).choice(["Ayr", "Ely", "Rye"], 60), 4)
    tables["visits"] = visits[visits["patient_id"] > "P00001"]
    patients, visits = release_of(tables).tables.values()
    joined = patients.merge(visits, how="left")
    assert smallest_class(joined, ["birth_date", "sex", "city"]) >= K
    assert smallest_class(visits.dropna(), ["city"]) >= K
    assert visits["city"].notna().mean() > 0.7


def test_a_lone_log_with_two_birth_dates_for_someone():
    tables = clinic()
    log = tables["visits"].merge(tables["patients"])
    log.loc[0, "birth_date"] = pd.Timestamp("1931-07-07")
    release = release_of({"visits": log})
    released = release.tables["visits"]
    assert released.groupby("patient_id")["birth_date"].nunique().max() == 1
    assert smallest_class(released, ["birth_date", "sex"]) >= K
    assert any("'visits.birth_date' (1)" in notice for notice in release.notices)
    assert released.loc[released["fee"] == log["fee"][0], "birth_date"].item().startswith("<= ")


def test_the_label_of_a_trait_that_changes_is_true_on_every_row():
    tables, rng = clinic(90), np.random.default_rng(3)
    visits = tables["visits"]
    visits["age"] = np.repeat(rng.integers(20, 80, 90), 4) + np.tile([0, 0, 1, 2], 90)
    visits["city"] = np.repeat(rng.choice(["Ayr", "Ely", "Rye"], 90), 4)
    visits.loc[::37, "city"] = "Ely"
    visits.loc[2, "city"] = "Ure"
    both = paired(tables, release_of(tables, roles={"visits": {"age": "trait", "city": "trait"}}))
    low = both["age"].str.extract(r"(?:\[|>= )(\d+)")[0].astype(float)
    high = both["age"].str.extract(r"(?:, |<= )(\d+)")[0].astype(float)
    assert not ((both["age_raw"] < low) | (both["age_raw"] > high)).any()
    assert (high - low).median() < 25
    for label, city in zip(both["city"], both["city_raw"].replace("Ure", "(rare)"), strict=True):
        assert city in label
    assert smallest_class(both, ["age", "city"]) >= K


def test_times_of_day_and_common_words_survive_among_measures():
    tables = clinic()
    visits = tables["visits"]
    visits["at"] = visits["seen"].dt.strftime("%H:%M")
    visits["level"] = (
        visits["fee"].astype(str).mask(visits.index % 5 == 0, "<5").mask(visits.index == 1, "lost")
    )
    both = paired(
        tables, release_of(tables, roles={"visits": {"level": "measure", "at": "measure"}})
    )
    assert both["at"].tolist() == both["at_raw"].tolist()
    assert both["level"].tolist() == both["level_raw"].replace("lost", "(rare)").tolist()


def test_age_and_sex_survive_a_crowd_of_other_traits():
    tables, rng = clinic(90), np.random.default_rng(2)
    place = rng.random(90)
    for n in range(12):
        tables["patients"][f"score {n}"] = (place + rng.random(90) / 9).round(3)
    patients = release_of(tables, 5).tables["patients"]
    assert set(patients["sex"]) == {"F", "M"}
    years = patients["birth_date"].str.extract(r"\[(\d+)-01-01, (\d+)").dropna().astype(int)
    assert (years[1] - years[0]).median() <= 22


def test_rows_of_nobody_and_a_lone_stranger_are_left_out_aloud():
    tables = clinic()
    tables["visits"].loc[0, "patient_id"] = None
    tables["visits"].loc[5, "patient_id"] = "P99999"
    with pytest.warns(privnb.PrivnbWarning, match="Left out 1 person.*Left out 1 row"):
        release = study_of(tables).anonymize(K, KEY)
    assert set(release.tables["visits"]["fee"]) == set(tables["visits"]["fee"].drop([0, 5]))


def test_a_list_price_does_not_spell_out_a_pooled_code_and_only_a_slip_is_blank():
    tables = clinic()
    visits = tables["visits"]
    visits.loc[[0, 1, 2], "code"] = "leprosy"
    visits["price"] = (
        visits["code"].map({"flu": 1.5, "cold": 2.5, "rash": 3.5, "cut": 4.5}).fillna(3.25)
    )
    visits["bill"] = visits["fee"].mask(visits.index == 9, 1e6).mask(visits.index == 30, 5e3)
    visits["isolated"] = visits.index == 20
    roles = {"visits": {"price": "measure", "bill": "measure", "isolated": "code"}}
    both = paired(tables, release_of(tables, roles=roles))
    assert (both["code"] == both["code_raw"].replace("leprosy", "(rare)")).all()
    assert both["price"].isna().equals(both["code_raw"] == "leprosy")
    assert both["bill"].isna().equals(both["bill_raw"] == 1e6)
    assert both["isolated"].nunique() == 1


def test_a_code_list_loses_the_codes_that_are_pooled_or_unused():
    tables = clinic()
    numbers = {"flu": "J10", "cold": "J00", "rash": "R21", "cut": "S61"}
    tables["visits"]["code"] = (
        tables["visits"]["code"].map(numbers).mask(lambda s: s.index < 2, "A30")
    )
    listed = {**numbers, "leprosy": "A30", "plague": "A20"}
    tables["codes"] = pd.DataFrame({"code": listed.values(), "description": listed.keys()})
    release = release_of(tables)
    assert not re.search("leprosy|plague|A[23]0", all_text(release))
    assert set(release.tables["visits"].merge(release.tables["codes"])["description"]) == set(
        numbers
    )


def with_sites(tables, table, sites):
    tables[table]["site_id"] = [f"S{n:03}" for n in sites]
    towns = [f"Town{letter}" for letter in "ABCDEFGHIJKLMNOPQRST"[: max(sites) + 1]]
    tables["sites"] = pd.DataFrame(
        {"site_id": [f"S{n:03}" for n in range(len(towns))], "town": towns}
    )
    return tables, {"sites": {"town": "code"}}


def test_a_site_that_one_person_visits_keeps_its_row_and_says_nothing():
    tables, roles = with_sites(clinic(), "visits", [3, *np.arange(159) % 3])
    released = release_of(tables, roles=roles).tables
    joined = released["visits"].merge(released["sites"])
    assert joined["town"].value_counts().to_dict() == {
        "TownA": 53,
        "TownB": 53,
        "TownC": 53,
        "(rare)": 1,
    }


def test_a_persons_own_site_is_shared_by_their_class_or_else_not_described():
    tables, roles = with_sites(clinic(), "patients", np.arange(40) % 3)
    released = release_of(tables, roles=roles).tables
    joined = released["patients"].merge(released["sites"])
    assert len(joined) == 40
    assert smallest_class(joined, ["birth_date", "sex", "town"]) >= K

    tables, roles = with_sites(clinic(), "patients", np.arange(40) % 13)
    released = release_of(tables, roles=roles).tables
    assert len(released["patients"].merge(released["sites"])) == 40
    assert "town" not in released["sites"]


def wrongly_guessed(tables, **roles):
    study = study_of(tables)
    for column, role in roles.items():
        study._schema.roles["visits", column] = role
        study._schema.entities.pop(("visits", column), None)
    return study


@pytest.mark.parametrize("k", [1, K])
def test_wrong_roles_leak_no_id_contact_or_true_date(k):
    tables = clinic()
    visits = tables["visits"]
    visits["ref"] = np.where(visits.index % 2, "after P00007", "new")
    visits["desk"] = np.where(visits.index % 5, "none", "call (555) 010-4477")
    visits["copy"] = np.repeat(np.arange(7001, 7041), 4)
    visits["member_no"] = visits["copy"]
    visits["day"] = visits["seen"].dt.floor("D")
    roles = {"ref": "code", "desk": "code", "copy": "measure", "day": "code", "member_no": "key"}
    release = wrongly_guessed(tables, **roles).anonymize(k, KEY)
    assert not re.search(r"P00007|555\)|70[0-4]\d", all_text(release))
    both = paired(tables, release)
    assert (both["day"] == both["seen"].dt.floor("D")).all()


def test_the_shared_hospital_gives_a_release_that_can_be_used():
    study = privnb.Study(shared_file("data/study"))
    release = study.anonymize(5, KEY)
    patients, raw = release.tables["patients"], study._schema.tables
    assert {name: len(t) for name, t in release.tables.items()} == {
        n: len(t) for n, t in raw.items()
    }
    assert (
        patients.drop(columns="Id")
        .filter(regex="^(?!SSN|DRIV|PASS)")
        .value_counts(dropna=False)
        .min()
        >= 5
    )
    assert patients["GENDER"].isin(["F", "M"]).mean() > 0.9
    assert (release.tables["conditions"]["CODE"] != "(rare)").mean() > 0.9
    text = all_text(release)
    for column in ("Id", "SSN", "DRIVERS", "PASSPORT", "FIRST", "LAST", "ADDRESS"):
        assert not any(value in text for value in raw["patients"][column].dropna())


def test_a_blurred_trait_that_no_longer_joins_its_list_is_counted():
    tables = clinic(30)
    tables["patients"]["centre"] = np.arange(30) % 10 + 1
    tables["centres"] = pd.DataFrame({"centre": range(1, 11), "kind": ["a", "b"] * 5})
    release = release_of(tables)
    lost = (~release.tables["patients"]["centre"].str.isdigit()).sum()
    assert f"no longer joins 'centres' in {lost} rows" in " ".join(release.notices)
