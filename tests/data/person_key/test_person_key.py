import itertools

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb._data._person_key import find_person
from privnb._data._person_name import person_by_name
from tests.support import require_module, shared_file

KEYS = {
    "serial": lambda rng, n: np.arange(n),
    "scattered": lambda rng, n: rng.choice(10**7, n, replace=False),
    "code": lambda rng, n: [f"P-{at:04}" for at in rng.permutation(n)],
    "hash": lambda rng, n: [rng.bytes(12).hex() for _ in range(n)],
    "letters": lambda rng, n: ["".join(rng.choice([*"abcdefghijk"], 9)) for _ in range(n)],
}
VISITS = {
    "balanced": lambda rng, n: 4,
    "uneven": lambda rng, n: rng.geometric(0.3, n),
    "few repeat": lambda rng, n: 1 + (rng.permutation(n) < 4),
}


def people(rng, n):
    born = pd.Timestamp("1940-01-01") + pd.to_timedelta(rng.integers(22_000, size=n), "D")
    return pd.DataFrame(
        {
            "birth_date": born,
            "sex": rng.choice(["F", "M"], n),
            "zip": rng.integers(10_000, 10_040, n),
            "income": rng.lognormal(10, 0.6, n).round(),
        }
    )


def visits(seed=0, n=200, key="serial", repeat="balanced"):
    rng = np.random.default_rng(seed)
    table = people(rng, n).assign(zq=KEYS[key](rng, n))
    table = table.loc[table.index.repeat(VISITS[repeat](rng, n))].reset_index(drop=True)
    return table.assign(
        ward=rng.integers(30, size=len(table)), pulse=rng.integers(50, 120, len(table))
    )


def unnamed(table):
    return table.set_axis([f"v{at}" for at in range(table.shape[1])], axis=1)


@pytest.mark.parametrize("repeat", VISITS)
@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("seed", range(3))
def test_a_key_is_found_under_any_header_and_in_any_order(seed, key, repeat):
    table = visits(seed, key=key, repeat=repeat)
    shuffled = table.sample(frac=1, random_state=seed)

    assert find_person(table) == find_person(shuffled) == "zq"
    assert find_person(shuffled.set_index(["ward", "zq"])) == "zq"
    assert find_person(unnamed(shuffled.drop(columns="income"))) == "v3"
    assert find_person(table.drop_duplicates("zq")) is None
    assert find_person(unnamed(table.drop_duplicates("zq"))) is None
    assert find_person(table.drop(columns="zq")) is None


def test_typing_errors_spellings_and_ageing_are_tolerated():
    table = visits(key="code")
    table["age"] = 2020 - table.pop("birth_date").dt.year + np.tile([0, 2, 4, 6], 200)
    table.loc[::41, "sex"] = "M"
    table["zq"] = [spell(key) for key, spell in zip(table["zq"], itertools.cycle([str, str.lower]))]

    assert find_person(table) == "zq"


@pytest.mark.parametrize("name", ["zq", "id", "record_id", "hh_id", "customer_id"])
def test_a_key_within_which_sex_varies_is_a_household(name):
    table = people(np.random.default_rng(0), 600)
    table[name], table["zip"] = np.arange(600) // 3, np.repeat(table["zip"][:200].to_numpy(), 3)

    assert find_person(table) is None


@pytest.mark.parametrize(
    ("columns", "person"),
    [
        ({"patient_id": [1, 1]}, "patient_id"),
        ({"cust_no": ["007", 7, 8]}, "cust_no"),
        ({"policy_number": [5, 5, 6], "cost": [1, 2, 3]}, "policy_number"),
        ({"patient": ["Ann", "ann ", "Bo"]}, "patient"),
        ({"name": ["Ann", "Ann", "Bo", "Bo"], "age": [30, 30, 41, 41]}, "name"),
        ({"name": ["Al Li", "Al Li", "Bo Ng", "Cy Oh"], "age": [30, 34, 41, 50]}, None),
        ({"patient_id": [1, None, None, 2]}, None),
        ({"patient_id": [1, 2, 3, 4], "doctor_id": [1, 1, 2, 2]}, None),
        ({"record_id": [1, 2, 3], "patient_id": [1, 1, 2]}, "patient_id"),
        ({"name": [*"aabb"], "patient_id": [1, 1, 2, 2]}, "patient_id"),
        ({"subject": ["maths", "art", "french"] * 20, "mark": range(60)}, None),
        ({"student": ["yes", "no"] * 20}, None),
        ({"tags": [[1], [1], {"a": 2}], "user_id": [1, 1, 2]}, "user_id"),
        ({"user_id": []}, None),
    ],
)
def test_small_tables(columns, person):
    assert find_person(pd.DataFrame(columns)) == person


def test_a_members_number_within_the_family_is_no_key():
    family = pd.Series(np.arange(300)).repeat(np.random.default_rng(0).geometric(0.35, 300))
    table = pd.DataFrame({"person_no": family.groupby(family).cumcount() + 1, "hours": 40})

    assert find_person(table) is None


def test_a_first_name_that_goes_with_a_sex_and_a_people_is_no_key():
    name = np.random.default_rng(0).integers(24, size=900)
    table = pd.DataFrame({"name": [f"Nam{chr(97 + at)}" for at in name], "sex": name % 2})

    assert find_person(table.assign(race=name // 8)) is None


def test_a_visit_lies_within_its_person():
    table = visits(key="code")
    table.insert(0, "xx", [f"V{at // 2}" for at in range(len(table))])

    assert find_person(table) == "zq"


def test_a_code_that_fixes_its_description_is_no_key():
    rng = np.random.default_rng(0)
    code = rng.integers(60, size=900)
    table = pd.DataFrame({"a": code + 410_000, "b": [f"kind {at}" for at in code], "c": code // 7})

    assert find_person(table) is None


def test_row_numbers_are_a_key_only_if_they_repeat_for_the_same_people():
    table = people(np.random.default_rng(0), 100)

    assert find_person(pd.concat([table, people(np.random.default_rng(1), 100)])) is None
    assert find_person(pd.concat([table.assign(wave=1), table.assign(wave=2)])) == "index"
    assert find_person(table.assign(drug=[["a", "b"]] * 100).explode("drug")) == "index"


def test_keys_that_disagree_are_refused_with_the_lines_to_type():
    rng = np.random.default_rng(0)
    calls = pd.DataFrame(rng.integers(40, size=(300, 2)), columns=["sender_id", "recipient_id"])

    with pytest.raises(privnb.InputError, match=r"person='sender_id' or .* person=False"):
        find_person(calls)


def test_a_key_is_found_among_hundreds_of_columns():
    table = visits().sample(frac=1, random_state=0, ignore_index=True)
    noise = pd.DataFrame(np.random.default_rng(1).integers(300, size=(len(table), 400)))

    assert find_person(noise.join(table)) == "zq"
    assert find_person(noise) is None


@pytest.mark.parametrize(
    "retype",
    [
        lambda table: table.astype("category"),
        lambda table: table.astype(str),
        lambda table: table.astype(object),
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
    ],
)
def test_types_do_not_matter(retype):
    assert find_person(retype(visits(repeat="uneven"))) == "zq"


@pytest.mark.parametrize(
    ("file", "person"),
    [
        ("files/redcap_long.csv", "record_id"),
        *((f"study/{name}.csv.gz", "PATIENT") for name in ("encounters", "conditions")),
        ("study/immunizations.csv.gz", "PATIENT"),
        ("study/patients.csv.gz", None),
        ("files/names.csv", None),
        ("tables/adult.csv.gz", None),
        *((f"tables/casc_{name}.csv", None) for name in ("census", "eia", "tarragona")),
        ("tables/household_survey.csv", None),
    ],
)
@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
def test_real_files(file, person):
    assert find_person(privnb.read(shared_file(f"data/{file}"))) == person


def test_no_pair_of_columns_of_different_people_has_a_key():
    table = privnb.datasets.people(1_000)

    assert {find_person(table[list(pair)]) for pair in itertools.combinations(table, 2)} == {None}


def late_repeats():
    table = visits(n=25_000, key="code", repeat="few repeat")
    return table.iloc[np.argsort(table["zq"].duplicated().to_numpy(), kind="stable")]


def respelt_halves():
    table = people(np.random.default_rng(0), 300).assign(zq=KEYS["code"](np.random, 300))
    return pd.concat([table, table.assign(zq=table["zq"].str.lower() + " ")], ignore_index=True)


@pytest.mark.parametrize(
    ("table", "person"),
    [
        (late_repeats, "zq"),
        (respelt_halves, "zq"),
        (lambda: visits(repeat="uneven").set_index("zq"), "zq"),
        (lambda: visits().drop_duplicates("zq"), None),
        (lambda: visits().astype({"zq": "category"}), "zq"),
    ],
)
def test_dask_gives_the_same_answer(monkeypatch, table, person):
    require_module("dask")
    import dask.dataframe

    from privnb.table._dask import _person

    monkeypatch.setattr(_person, "_MOST_IDS", 30_000)
    table = table()
    cuts = [0, 0, 1, len(table) // 2, len(table)]
    parts = [dask.delayed(table.iloc[start:end]) for start, end in itertools.pairwise(cuts)]
    with dask.config.set({"dataframe.shuffle.method": "tasks", "scheduler": "synchronous"}):
        frame = dask.dataframe.from_delayed(parts, meta=table.iloc[:0])
        assert _person.find_partitioned_person(frame) == find_person(table) == person


def household_panel(seed, waves, outer, inner):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 6, 150)
    members = pd.DataFrame(
        {
            outer: np.repeat(np.arange(len(sizes)) + 1, sizes),
            inner: np.concatenate([np.arange(size) + 1 for size in sizes]),
            "sex": rng.choice(["F", "M"], sizes.sum()),
            "age": rng.integers(90, size=sizes.sum()),
        }
    )
    panel = pd.concat([members.assign(age=members["age"] + at, year=at) for at in range(waves)])
    return panel.sort_values([outer, inner], ignore_index=True)


@pytest.mark.parametrize(
    "names", [("hhid", "pnum"), ("household", "person"), ("SERIAL", "PERNUM"), ("v1", "v2")]
)
@pytest.mark.parametrize("seed", range(3))
def test_a_key_of_two_columns_is_refused_with_a_line_that_works(seed, names):
    df = household_panel(seed, 3, *names)
    with pytest.raises(privnb.InputError, match="takes both") as refusal:
        df.priv.kanon(3)
    scope = {"df": df}
    exec(str(refusal.value).partition("first: ")[2].partition(". Or")[0], scope)

    assert scope["df"].priv.audit().people == len(df) // 3
    assert find_person(household_panel(seed, 1, *names)) is None


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("names", [("hhid", "pnum"), ("household_id", "line_no"), ("hid", "pn")])
def test_private_answers_refuse_a_key_of_two_columns_by_its_names(names, indexed):
    df = household_panel(0, 3, *names)
    with pytest.raises(privnb.InputError, match="takes both") as refusal:
        (df.set_index([*names]) if indexed else df).priv.histogram(1.0, "sex")
    scope = {"df": df}
    exec(str(refusal.value).partition("first: ")[2].partition(". Or")[0], scope)

    assert person_by_name(scope["df"]) == "person_id"
    assert scope["df"]["person_id"].nunique() == len(df) // 3
    assert person_by_name(df.drop(columns=names[1])) is None
    assert person_by_name(df.rename(columns={names[0]: "household_size"})) is None


def test_names_alone_show_a_key_of_two_columns():
    df = household_panel(0, 2, "hh_id", "line_no").drop(columns=["sex", "age"])
    with pytest.raises(privnb.InputError, match="both 'hh_id' and 'line_no'"):
        find_person(df)


def test_a_band_of_age_and_sex_is_no_members_number():
    df = household_panel(0, 1, "hhid", "pnum")
    df["pnum"] = df["age"] // 5 * 2 + (df["sex"] == "F")
    assert find_person(df.rename(columns={"pnum": "stratum"})) is None


def test_private_answers_do_not_take_a_member_s_number_or_a_row_s_id_for_the_person():
    df = household_panel(0, 3, "hhid", "person_no")
    for table in (df, df.assign(id=range(len(df)))):
        with pytest.raises(privnb.InputError, match="takes both"):
            table.priv.histogram(1.0, "sex")
    assert person_by_name(df.assign(person_id=0)) == "person_id"
    assert person_by_name(df.drop(columns="hhid")) == "person_no"


@pytest.mark.parametrize("wave", ["year", "month", "period", "t"])
def test_a_panel_is_found_though_its_people_marry_and_move(wave):
    rng = np.random.default_rng(0)
    fixed = {"school": rng.integers(8, 17, 300), "origin": rng.choice([*"abc"], 300)}
    table = pd.DataFrame({"nr": np.sort(rng.choice(12_000, 300, replace=False)), **fixed})
    table = table.loc[table.index.repeat(8)].reset_index(drop=True)
    table[wave] = np.tile(range(1980, 1988), 300)
    table = table.assign(married=rng.choice(["yes", "no"], 2_400), wage=rng.normal(size=2_400))
    assert find_person(table) == "nr"
    if wave != "t":  # the waves alone show it
        assert find_person(table.drop(columns=[*fixed])) == "nr"
