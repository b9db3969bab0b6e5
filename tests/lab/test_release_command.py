import base64
import hashlib
import json
import os
import shlex
import shutil
import stat
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.lab._commands._release import _study, _table
from privnb.lab._commands._wording import in_options

KEY = "an example, not a real key"


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PRIVNB_KEY", KEY)
    return tmp_path / "home"


@pytest.fixture
def release_with_dossier(privnb_command):
    return lambda *arguments: privnb_command("release", *arguments)


@pytest.fixture
def release(release_with_dossier, monkeypatch):
    """With an empty dossier, whose attacks and comparisons take most of a run's time."""
    for module, name in ((_table, "_findings"), (_study, "_attacks"), (_study, "_comparisons")):
        monkeypatch.setattr(module, name, lambda *arguments: [])
    monkeypatch.setattr(privnb, "dossier", lambda *_, **__: SimpleNamespace(save=Path.touch))
    return release_with_dossier


def members(count):
    """``whose`` is released with ``--keep``, so that a test can tell who is in a release."""
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "member_id": [f"M{number:05}" for number in rng.permutation(9999)[:200]],
            "age": rng.integers(18, 90, 200),
            "sex": rng.choice(["F", "M"], 200),
            "visits": rng.integers(0, 40, 200),
        }
    )
    return table.assign(whose=np.arange(200) + 0.5).head(count)


def write(table, name="m.csv"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(name, index=False)
    return name


def write_hospital(month):
    tables = privnb.datasets.hospital(60, month=month)
    for name in ("patients", "visits"):
        write(tables[name], f"h/{name}.csv")


def shared(name="m", table=None):
    files = sorted(Path(f"{name}-releases").glob(f"*/to-share/{table or name}.csv"))
    return [pd.read_csv(file, dtype=str, na_filter=False) for file in files]


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_bare_command_writes_a_release_and_a_dossier_from_cron(tmp_path, home):
    table = members(60).drop(columns="whose")
    environment = {name: each for name, each in os.environ.items() if name != "PRIVNB_KEY"}
    command = [sys.executable, "-m", "privnb", "release", write(table, tmp_path / "m.csv")]

    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)

    assert done.returncode == 0 and b"\r" not in done.stderr
    run = tmp_path / "m-releases" / "001"
    assert {path.name for path in (run / "to-share").iterdir()} == {"m.csv", "README.md"}
    rows = pd.read_csv(run / "to-share/m.csv")
    assert list(rows) == ["age", "sex", "visits"]
    assert len(rows) == 60 and rows.value_counts().min() >= 5
    digest = hashlib.sha256((run / "to-share/m.csv").read_bytes()).hexdigest()
    assert digest in (run / "dossier.html").read_text("utf-8")
    [key] = (home / ".privnb/keys").iterdir()
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    written = b"".join([*contents(run).values(), done.stdout, done.stderr])
    assert not any(each.encode() in written for each in [key.read_text().strip(), *table.member_id])


def test_options_reach_the_release_and_the_dossier(release_with_dossier):
    table = members(80).assign(w=np.linspace(1, 3, 80), home=np.arange(80) // 2 + 500)
    options = "-k 4 --qi age,sex --sensitive visits -l 2 --typed --weights w --household home"
    options += " --drop whose --sep ; --purpose Planning --recipient Ayrshire"
    table.to_csv("m.csv", sep=";", index=False)

    assert release_with_dossier("m.csv", *options.split()).status == 0

    rows = pd.read_csv("m-releases/001/to-share/m.csv")
    classes = rows.groupby(["age", "sex"])
    assert set(rows) == {"age", "sex", "visits", "w", "home"} and rows["age"].dtype.kind == "i"
    assert classes.size().min() == 4 and classes["visits"].nunique().min() >= 2
    assert sorted(rows["visits"]) == sorted(table["visits"]) and rows["home"].max() < 500
    assert rows["w"].sum() == pytest.approx(160) and (classes["w"].nunique() == 1).all()
    page = Path("m-releases/001/dossier.html").read_text("utf-8")
    assert "Planning" in page and "Ayrshire" in page


@pytest.mark.parametrize("ids", ["steady", "none", "row numbers"])
def test_each_person_of_a_growing_table_is_released_once(release, ids):
    for month, count in enumerate([40, 42, 60, 60]):
        table = members(count).sample(frac=1, random_state=month)
        if ids == "steady":
            table.loc[range(5), "age"] += month
        else:
            table = table.drop(columns="member_id")
        if ids == "row numbers":
            table.insert(0, "id", range(count))
        more = {"steady": ["--skip-returning"], "none": [], "row numbers": ["--no-person"]}[ids]
        assert release(write(table), "--keep", "whose", *more).status == 0

    assert [set(each["whose"].astype(float)) for each in shared()] == [
        set(members(40)["whose"]),
        set(members(60)["whose"][40:]),
    ]
    assert all(each.drop(columns="whose").value_counts().min() >= 5 for each in shared())


@pytest.mark.parametrize(
    ("change", "line"),
    [
        (lambda t: t.assign(age=t["age"] + 1), "--person member_id"),
        (lambda t: t.assign(member_id=t["member_id"] + "7"), "--all-new"),
        (lambda t: t.drop(columns="member_id"), "earlier name"),
        (lambda t: t.rename(columns={"sex": "gender"}), "lacks 'sex'"),
        (lambda t: t.assign(age=t["age"].mask(t.index == 0, 17)), "1 new or changed row "),
        (lambda t: t.assign(member_id=t["member_id"].mask(t.index == 0, "M1")), "1 new or"),
        (lambda t: t.assign(member_id=t["member_id"].mask(t.index == 0)), "1 new or"),
    ],
)
def test_changes_that_a_release_cannot_carry_are_refused(release, change, line):
    release(write(members(40)))

    done = release(write(change(members(60))))

    assert done.status == 2 and line in done.err and len(shared()) == 1


def test_row_numbers_that_shift_do_not_pass_for_ids(release):
    table = members(60).drop(columns="member_id")
    release(write(table[:40].assign(id=range(40))))

    done = release(
        write(table.iloc[[*range(34), *range(40, 60), *range(34, 40)]].assign(id=range(60)))
    )

    assert done.status == 2 and "--no-person" in done.err


def test_rows_without_ids_are_new_only_if_the_earlier_ones_are_there_or_you_say_so(release):
    table = members(80).drop(columns="member_id")
    release(write(table[:40]), "--keep", "whose")
    edited = table.assign(age=table["age"].mask(table.index == 0, 17))

    assert "--all-new" in release(write(edited), "--keep", "whose").err
    assert "not all new" in release("m.csv", "--keep", "whose", "--all-new").err
    assert "Add their rows" in release(write(table[40:43]), "--keep", "whose", "--all-new").err
    for _ in range(2):
        assert release(write(table[40:]), "--keep", "whose", "--all-new").status == 0
    assert [len(each) for each in shared()] == [40, 40]


def test_linked_tables_keep_their_labels_though_the_last_release_was_handed_over(release):
    write_hospital(0)
    assert release("h", "--role", "visits.cost=code", "--drop", "postal_code").status == 0
    [first] = shared("h", "patients")
    shutil.move("h-releases/001/to-share", "sent")
    write_hospital(1)
    for _ in range(2):
        assert release("h", "--role", "visits.cost=code", "--drop", "postal_code").status == 0

    [second] = shared("h", "patients")
    both = first.merge(second, on="patient_id")
    assert list(second) == ["patient_id", "birth_date", "sex"]
    assert len(both) > 30 and len(both) == len(first.merge(second))
    assert both.drop(columns="patient_id").value_counts().min() >= 5
    assert not list(Path("sent").rglob("*.html"))


def visits_of(count):
    visits = members(count).drop(columns="whose").loc[np.repeat(range(count), 3)]
    return visits.assign(visits=np.arange(3 * count) % 7)


def test_a_table_whose_people_repeat_is_blurred_and_never_loses_rows_unasked(release):
    visits = visits_of(40).assign(whose=lambda t: t.index + 0.5)
    done = release(write(visits[:89]), "--keep", "whose")
    assert "--skip-returning" in done.out and "--histories" in done.out

    assert "--no-person" not in release(write(visits.assign(visits=9)), "--keep", "whose").err
    done = release(write(visits[3:]), "--keep", "whose")

    assert done.status == 2 and "add --skip-returning" in done.err and len(shared()) == 1
    done = release("m.csv", "--keep", "whose", "--skip-returning")
    assert "not get 1 new or changed row " in done.err and "left the file (1)" in done.err
    assert [sorted(set(each["whose"].astype(float) - 0.5)) for each in shared()] == [
        list(range(30)),
        list(range(30, 40)),
    ]
    for each in shared():
        assert list(each) == ["age", "sex", "visits", "whose"]
        assert each.groupby(["age", "sex", "visits"])["whose"].nunique().min() >= 5


def test_a_codebook_does_not_turn_one_table_into_histories(release):
    write(visits_of(20), "in/m.csv")
    write(pd.DataFrame({"variable": ["age", "sex"], "unit": ["years", "F/M"]}), "in/codebook.csv")

    done = release("in")

    assert done.status == 2 and "Only 'm' is about people" in done.err


def test_the_record_does_not_show_how_many_rows_anybody_has(release):
    release(write(visits_of(20)))

    record = json.loads(Path("m-releases/001/record/privnb-run.json").read_text())
    marks = np.frombuffer(base64.b64decode(*record["memory"]["marks"]), "<u8")
    assert len(set(marks)) == len(marks) >= 120


def test_next_month_is_made_as_last_month_and_takes_no_unseen_column_as_it_is(release):
    table = members(60).assign(whose=lambda t: t["whose"] / 7)
    release(write(table[:30]), "--qi", "age", "sex", "-k", "6", "--typed")
    table.assign(hiv=np.arange(60) % 2).to_csv("m.csv", index=False, float_format="%.12g")

    assert "did not have: 'hiv'" in release("m.csv", "--qi", "age", "sex").err

    first, second = shared()
    assert list(first) == list(second) and len(second) == 30 and second["age"].str.isdigit().all()
    assert second.value_counts(["age", "sex"]).min() >= 6


def test_one_file_of_histories_is_continued_under_any_name(release_with_dossier):
    release, visits = release_with_dossier, visits_of(40)
    assert release(write(visits[:90], "jan.csv"), "-o", "m-releases", "--histories").status == 0
    assert release(write(visits, "feb.csv"), "-o", "m-releases").status == 0

    assert "Looking people up" in Path("m-releases/002/dossier.html").read_text("utf-8")
    first, second = (
        each[["member_id", "age", "sex"]].drop_duplicates() for each in shared("m", "jan")
    )
    assert (len(first), len(second), len(first.merge(second))) == (30, 40, 30)
    done = release("feb.csv", "-o", "m-releases", "--typed")
    assert done.status == 2 and "Leave out --typed" in done.err


def test_a_release_from_python_is_found_and_continued(release):
    write_hospital(0)
    earlier = privnb.Study("h").anonymize(5, KEY)
    earlier.save("january")
    write_hospital(1)

    advice = release("h").err.split("use ")[1].split(". If")[0]

    assert release("h", *shlex.split(advice)).status == 0
    assert len(earlier.tables["patients"].astype(str).merge(*shared("h", "patients"))) > 30


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["m-01.csv"], ["m-02.csv"]),
        (["2026-01/m.csv"], ["2026-02/m.csv"]),
        (["m.csv", "-o", "out/jan/x"], ["m.csv", "-o", "out/feb/x"]),
        (["m.csv", "-o", "out/a"], ["m.csv", "-o", "out/b"]),
    ],
)
def test_a_series_that_would_start_again_is_refused_whatever_the_key(
    release, monkeypatch, first, second
):
    release(write(members(20), first[0]), *first[1:])
    monkeypatch.setenv("PRIVNB_KEY", KEY.upper())

    done = release(write(members(30), second[0]), *second[1:])

    [earlier] = Path.cwd().rglob("001")
    assert done.status == 2 and f"-o {earlier.parent}." in done.err
    assert release(*second, "--new-series").status == 0


def test_the_key_file_is_found_again_and_another_key_is_refused(release, monkeypatch):
    Path("key").write_text(KEY.upper() + "\r\n")
    release(write(members(20)), "--key-file", "key")

    done = release(write(members(30)))

    assert done.status == 2 and "not the secret key" in done.err
    monkeypatch.delenv("PRIVNB_KEY")
    assert release("m.csv").status == 0 and len(shared()) == 2


@pytest.mark.parametrize(
    "line",
    [
        "release m.csv --key SECRET",
        "release --key SECRET m.csv",
        "release m.csv --key=SECRET",
        "release m.csv --keySECRET",
        "release m.csv -key=SECRET",
        "release m.csv -k SECRET",
        "release m.csv SECRET",
        "release m.csv --typed=SECRET",
        "release m.csv --key-file SECRET",
        "--key SECRET release m.csv",
    ],
)
def test_a_key_among_the_arguments_is_neither_used_nor_repeated(privnb_command, capsys, line):
    write(members(20))
    try:
        done = privnb_command(*line.split())
        status, said = done.status, done.out + done.err
    except SystemExit as stop:
        status, said = stop.code, "".join(capsys.readouterr())

    assert status == 2 and "SECRET" not in said and not shared()


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("in -o in/out", "outside"),
        ("in -o in", "outside"),
        ("in/m.csv -o out.csv", "-o out."),
        ("in/m.csv -k 50", "-k 20"),
        ("in/m.csv -l 2", "--sensitive"),
        ("in/m.csv --qi age --role age=code", "cannot go with"),
        ("in/m.csv --histories --role age", "COLUMN=ROLE"),
        ("in/m.csv --role age=code", "add --histories"),
        ("in/m.csv --key-file absent", "leave out --key-file"),
        ("absent.csv", "absent.csv"),
    ],
)
def test_a_refusal_names_the_option_and_writes_nothing(release, monkeypatch, arguments, advice):
    monkeypatch.delenv("PRIVNB_KEY")
    write(members(20), "in/m.csv")
    before = contents()

    done = release(*arguments.split())

    assert done.status == 2 and advice in done.err and contents() == before


def test_an_interrupted_run_leaves_nothing(release, monkeypatch):
    def interrupt(*results, **about):
        raise KeyboardInterrupt

    monkeypatch.setattr(privnb, "dossier", interrupt)

    assert release(write(members(20))).status == 130
    assert [path.name for path in Path().iterdir()] == ["m.csv"]


def test_of_two_runs_at_once_one_is_kept_with_its_key_and_no_draft(release, monkeypatch, home):
    monkeypatch.delenv("PRIVNB_KEY")
    write(members(20), "m-releases/.privnb-killed.part/to-share/m.csv")
    quick = privnb.dossier

    def overtaken(*results, **about):
        monkeypatch.setattr(privnb, "dossier", quick)
        assert release("m.csv").status == 0
        return quick()

    monkeypatch.setattr(privnb, "dossier", overtaken)

    done = release(write(members(20)))

    assert done.status == 2 and "Another run" in done.err
    assert {each.name for each in Path("m-releases").iterdir()} == {"001", ".latest"}
    assert len(contents(home / ".privnb/keys")) == 1
    assert release(write(members(30))).status == 0


def test_without_a_home_the_key_is_kept_beside_the_raw_data(release, monkeypatch, home):
    monkeypatch.delenv("PRIVNB_KEY")
    home.touch()

    for count in (20, 30):
        assert release(write(members(count), "in/m.csv"), "-o", "m-releases").status == 0

    assert len(shared()) == 2 and len(list(Path("in").glob(".*.key"))) == 1


def test_earlier_runs_are_neither_remade_nor_read_as_data_nor_forgotten(release):
    release(write(members(20), "in/m.csv"))
    before = contents()

    assert "never shared, delete it" in release("in/m.csv", "-k", "10").err
    assert "holds a release" in release("in").err
    assert contents() == before
    record = Path("in/m-releases/001/record/privnb-run.json")
    record.write_text(json.dumps({"version": 1}))
    assert "damaged" in release(write(members(40), "in/m.csv")).err


@pytest.mark.parametrize(
    ("python", "typed"),
    [
        ("with person='Patient id' or person=False.", "with --person 'Patient id' or --no-person."),
        ("Say: privnb.Study(tables, person={'a': 'x', 'b': 'y'}).", "Say: --person a.x b.y."),
        ("pass person={'sites': False}.", "pass --nobody sites."),
        ("give Study roles={'t': {'a': 'code', 'b': 'date'}}", "give --role t.a=code t.b=date"),
        ("with df.drop(columns=['a', 'b']), or keep=['a']", "with --drop a b, or --keep a"),
        ("Pass dayfirst=True or dayfirst=False.", "Pass --dayfirst or --no-dayfirst."),
        ("pass header=False; or header=True", "pass --header 0; or --header 1"),
        ("The table's 'k=1' is in `qi=`.", "The table's 'k=1' is in --qi."),
    ],
)
def test_advice_is_reworded_as_options(python, typed):
    assert in_options(python) == typed


def test_a_key_of_two_columns_gets_a_line_that_works(release):
    table = members(60).drop(columns=["member_id", "whose"])
    table = table.assign(household_id=np.arange(60) // 3, person_no=np.arange(60) % 3 + 1)
    write(pd.concat([table, table.assign(visits=0)]))

    advice = release("m.csv").err.split("Pass ")[1].split(". Or")[0]

    assert advice == "--person household_id person_no"
    assert release("m.csv", *advice.split()).status == 0
    assert (
        release("m.csv", *advice.split(), "--histories", "-o", "other", "--new-series").status == 0
    )


@pytest.mark.parametrize("months", [1, 2])
def test_a_run_that_was_moved_away_whole_is_not_released_afresh(release, months):
    for month in range(1, months + 1):
        release(write(members(20 * month)))
    Path("sent").mkdir()
    Path(f"m-releases/00{months}").rename("sent/latest")

    refused = release(write(members(60)))

    assert refused.status == 2 and f"00{months} is gone" in refused.err
    assert len(shared()) == months - 1
    Path("m-releases/.latest").unlink()
    assert release("m.csv").status == 0 and sum(map(len, shared())) == 60


def test_a_series_stored_in_format_1_is_continued(release):
    """The record is of the first twelve of these people."""
    Path("m-releases/001/record").mkdir(parents=True)
    stored = Path(__file__).with_name("run-format-1.json")
    shutil.copyfile(stored, "m-releases/001/record/privnb-run.json")
    number = np.arange(20)
    ids = [f"M{each * 37 % 101:05}" for each in number]
    table = pd.DataFrame({"member_id": ids, "age": 20 + number * 7 % 50, "sex": [*"FM"] * 10})

    assert release(write(table)).status == 0

    assert [len(each) for each in shared()] == [8]
