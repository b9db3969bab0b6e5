import copy
import json
import pickle
import sqlite3
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path, PureWindowsPath

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb import Budget, BudgetExceeded, InputError, PrivnbWarning
from privnb.dp._core._budget import charge
from privnb.dp._core._ledger import _file_uri
from privnb.dp._queries import _answers
from tests.support import check_report

TABLE = pd.DataFrame({"team": ["a", "b"] * 500, "pay": 10.0})
PAY = {"stat": "sum", "bounds": {"pay": (0, 100)}}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a budget?#%20.sqlite"


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def python(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_sums_are_exact_and_a_refusal_costs_nothing():
    budget = Budget(0.3)
    for eps in (0.1, 0.2):
        TABLE.priv.laplace(eps, "count", budget=budget)
    with pytest.raises(BudgetExceeded, match="Nothing was charged"):
        TABLE.priv.laplace(1e-12, "count", budget=budget)
    assert (budget.spent, budget.remaining) == (0.3, 0)
    history = budget.history()
    assert list(history.columns) == ["time", "query", "epsilon", "delta"]
    assert history["epsilon"].tolist() == [0.1, 0.2]


@given(st.lists(st.floats(1e-20, 0.2), max_size=4))
def test_what_remains_can_be_spent(costs):
    budget = Budget(1)
    for eps in costs:
        charge(budget, "part", eps)
    charge(budget, "the rest", budget.remaining)
    assert budget.remaining < 1e-15


def test_delta_is_a_limit_too():
    budget = Budget(10, 3e-8)
    TABLE.priv.gaussian(1, 1e-8, "count", budget=budget)
    TABLE.priv.laplace(1, "count", by="team", delta=2e-8, budget=budget)
    with pytest.raises(BudgetExceeded, match="keys="):
        TABLE.priv.laplace(1, "count", by="team", budget=budget)
    assert budget.history()["delta"].tolist() == [1e-8, 2e-8]


@pytest.mark.parametrize("delta", [0, 1e-12])
@pytest.mark.parametrize(
    "ask",
    [
        lambda budget: TABLE.priv.synthesize(1, budget=budget),
        lambda budget: TABLE.priv.gaussian(1, 1e-8, "count", budget=budget),
    ],
)
def test_a_refusal_for_want_of_delta_advises_only_what_applies(ask, delta):
    with pytest.raises(BudgetExceeded, match="smaller delta" if delta else "Start a") as refusal:
        ask(Budget(10, delta))
    assert "keys=" not in str(refusal.value)


def test_the_charge_comes_before_the_data_and_is_not_refunded(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(_answers, "make_aggregator", interrupted)
    budget = Budget(1)
    for outcome in (KeyboardInterrupt, BudgetExceeded):
        with pytest.raises(outcome):
            TABLE.priv.laplace(1, "count", budget=budget)
    assert budget.spent == 1


def test_zcdp_fits_more_small_queries_and_never_passes_its_limit():
    budget, queries = Budget(1, 1e-6, accounting="zcdp"), 0
    with suppress(BudgetExceeded):
        while True:
            charge(budget, "small", 0.01)
            queries += 1
    assert queries == 458  # rho is 0.02294 at (1, 5e-7), and each costs 0.01^2 / 2
    assert 0.99 < budget.spent <= 1


def test_zcdp_charges_only_a_threshold_for_delta_and_names_an_eps_that_fits():
    budget = Budget(3, 1e-6, accounting="zcdp")
    TABLE.priv.gaussian(1, 1e-3, "count", budget=budget)
    TABLE.priv.gaussian(1, 1e-6, "count", by="team", budget=budget)
    assert budget.history()["delta"].tolist() == [0, 5e-7]
    with pytest.raises(BudgetExceeded, match="delta"):
        TABLE.priv.laplace(0.1, "count", by="team", budget=budget)
    with pytest.raises(BudgetExceeded) as refusal:
        charge(budget, "large", 1)
    charge(budget, "fits", float(str(refusal.value).split("eps=")[-1].split(". ")[0]))


def test_calls_without_a_budget_go_to_the_running_total():
    total = privnb.dp.running_total
    before = len(total.history())
    TABLE.priv.laplace(0.25, **PAY)
    TABLE.priv.laplace(0.5, "count", budget=Budget(1))
    added = total.history()[before:]
    assert added[["query", "epsilon"]].to_numpy().tolist() == [["laplace: sum of 'pay'", 0.25]]
    assert "with no budget" in total._repr_html_()


@pytest.mark.parametrize(("budget", "reminders"), [(None, 5), (Budget(300), 0)])
def test_calls_without_a_budget_are_reminded_of_their_total_now_and_then(budget, reminders):
    with warnings.catch_warnings(record=True, action="always") as caught:
        for _ in range(300):
            charge(budget, "again", 1)
    assert len(caught) == reminders
    assert all("average to the truth" in str(each.message) for each in caught)


@pytest.mark.parametrize("accounting", ["basic", "zcdp"])
def test_the_meter_shows_the_history_as_text(accounting, tmp_path):
    budget = Budget(2, 1e-6, accounting=accounting)
    check_report(budget, tmp_path)
    table = pd.DataFrame({"<script>": ["planted"] * 900})
    table.priv.laplace(0.25, "count", by=table.columns[0], delta=1e-7, budget=budget)
    check_report(budget, tmp_path, secrets=["planted"])
    assert "&lt;script&gt;" in budget._repr_html_()


@pytest.mark.parametrize(
    "arguments",
    [
        {"epsilon": 0},
        {"epsilon": float("inf")},
        {"delta": 1},
        {"accounting": "renyi"},
        {"accounting": "zcdp"},
        {"path": 3},
        {"path": "no/such/folder/budget.sqlite"},
        {"path": "."},
    ],
)
def test_bad_limits_and_paths_are_refused(arguments):
    with pytest.raises(InputError):
        Budget(**{"epsilon": 1, **arguments})


def test_a_copy_of_a_budget_cannot_be_spent_again(path, monkeypatch):
    budget = Budget(1)
    for duplicate in (copy.deepcopy, pickle.dumps):
        with pytest.raises(InputError, match="path="):
            duplicate(budget)
    on_disk = Budget(1, path=path)
    charge(pickle.loads(pickle.dumps(on_disk)), "elsewhere", 1)
    assert on_disk.remaining == 0
    monkeypatch.setattr("os.getpid", lambda: -1)  # as after a fork
    with pytest.raises(InputError, match="another process"):
        charge(budget, "forked", 1)


def test_a_ledger_is_reopened_as_it_was_and_only_with_its_own_limits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    budget = Budget(1, path="budget.sqlite")
    monkeypatch.chdir(tmp_path.parent)
    charge(budget, "first", 0.75)
    assert Budget(1.0, path=tmp_path / "budget.sqlite").remaining == 0.25
    with pytest.raises(ValueError, match=r"Budget\(1.0, 0.0"):
        Budget(2, path=budget.path)


def test_a_ledger_is_opened_by_a_relative_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    charge(Budget(1, path="budget.sqlite"), "first", 0.75)
    assert Budget.open("budget.sqlite").remaining == 0.25


@pytest.mark.parametrize("on_disk", [False, True])
def test_racing_threads_cannot_overspend(path, on_disk):
    budget = Budget(1, path=path if on_disk else None)
    with ThreadPoolExecutor(4) as pool:
        tries = [pool.submit(charge, budget, "race", 0.1) for _ in range(20)]
    assert sorted(each.exception() is None for each in tries) == [False] * 10 + [True] * 10


def test_racing_processes_create_one_ledger_and_cannot_overspend(path):
    script = """
import sys, privnb
from privnb.dp._core._budget import charge
print("ready", flush=True)
sys.stdin.read()
budget = privnb.Budget(1, path=sys.argv[1])
try:
    while True:
        charge(budget, "race", 0.02)
        print("paid")
except privnb.BudgetExceeded:
    pass
"""
    with python(script, path) as first, python(script, path) as second:
        assert [racer.stdout.readline() for racer in (first, second)] == ["ready\n"] * 2
        first.stdin.close()
        second.stdin.close()
        assert (first.stdout.read() + second.stdout.read()).count("paid") == 50
    assert (first.returncode, second.returncode, Budget(1, path=path).spent) == (0, 0, 1)


def test_a_process_killed_in_mid_write_leaves_the_earlier_charges(path):
    script = """
import sys, privnb
from privnb.dp._core._budget import charge
from privnb.dp._core._accounting import pure_cost
budget = privnb.Budget(1, path=sys.argv[1])
charge(budget, "finished", 0.25)
with budget._ledger.open(write=True) as page:
    page.add("so long that it spills into the file " * 200_000, pure_cost(0.5))
    print("writing", flush=True)
    sys.stdin.read()
"""
    with python(script, path) as writer:
        assert writer.stdout.readline() == "writing\n"
        writer.kill()
    assert path.stat().st_size > 10**6
    assert Budget(1, path=path).history()["query"].tolist() == ["finished"]


def edit(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        ("PRAGMA user_version = 2", "newer privnb"),
        ("PRAGMA user_version = 0", "damaged"),
        ("PRAGMA application_id = 0", "not a privnb ledger"),
        ("DELETE FROM charges", "damaged"),
        ("DELETE FROM limits", "damaged"),
        ("DROP TABLE answers", "damaged"),
        ("UPDATE spent SET epsilon = '0'", "damaged"),
        ("UPDATE charges SET epsilon = '1/0'", "damaged"),
        ("UPDATE charges SET time = 'once'", "damaged"),
        (edit(lambda held: held[:5000]), "damaged"),
        (edit(lambda held: held[:2]), "damaged"),
        (edit(lambda held: held[:4096] + bytes(len(held) - 4096)), "damaged"),
        (edit(lambda held: b"name,age\nAnn,30\n"), "not a privnb ledger"),
    ],
)
def test_a_damaged_or_newer_ledger_is_refused_and_left_as_it_is(path, harm, message):
    budget = Budget(1, path=path)
    charge(budget, "first", 0.5)
    harm(path) if callable(harm) else run_sql(path, harm)
    before = path.read_bytes()
    for use in (lambda: Budget(1, path=path), lambda: charge(budget, "next", 0.1)):
        with pytest.raises(InputError, match=message):
            use()
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@pytest.mark.parametrize("harm", [Path.unlink, edit(lambda _: b""), edit(lambda _: b"S")])
def test_a_ledger_that_vanishes_does_not_start_afresh(path, harm):
    budget = Budget(1, path=path)
    harm(path)
    with pytest.raises(InputError):
        charge(budget, "next", 0.1)


def test_the_one_byte_that_sqlite_puts_in_a_new_file_on_a_fat_drive_is_not_damage(path):
    path.write_bytes(b"S")
    charge(Budget(1, path=path), "first", 0.25)
    assert Budget(1, path=path).spent == 0.25


def test_a_charge_is_synced_with_the_removal_of_its_journal(path):
    with Budget(1, path=path)._ledger.open(write=True) as page:
        assert page._run("PRAGMA synchronous").fetchone() == (3,)  # EXTRA


def test_sqlite_accepts_the_address_of_a_windows_network_path(path):
    assert _file_uri(PureWindowsPath(r"C:\my work\b.sqlite")) == "file:///C:/my%20work/b.sqlite"
    shared = PureWindowsPath(f"/{path}")  # a server's path, which here leads to a local file
    assert shared.drive.startswith("\\\\")
    with closing(sqlite3.connect(f"{_file_uri(shared)}?mode=rwc", uri=True)):
        assert path.exists()


NAMED = {
    "found": lambda table, **named: table.priv.laplace(1, by=["team", "day"], **named),
    "listed": lambda table, **named: table.priv.gaussian(1, 1e-8, by="team", keys=["b"], **named),
    "histogram": lambda table, **named: table.priv.histogram(1, "pay", **named),
}


@pytest.mark.parametrize("name", NAMED)
def test_a_named_query_replays_after_a_restart_without_reading_the_table(name, path):
    table = TABLE.assign(day=pd.Timestamp("2020-01-01", tz="Asia/Tokyo"))
    with pytest.warns(PrivnbWarning):
        first = NAMED[name](table, name=name, budget=Budget(1, 1e-8, path))
    with pytest.warns(PrivnbWarning, match="replayed at no cost"):
        again = NAMED[name](table.head(0), name=name, budget=Budget(1, 1e-8, path))
    pd.testing.assert_frame_equal(first, again, check_exact=True)


def test_a_replay_survives_a_change_in_the_type_of_a_column():
    named = {"stat": "count", "by": "team", "delta": 1e-8, "name": "n", "budget": Budget(1, 1e-8)}
    TABLE.priv.laplace(1, **named)
    with pytest.warns(PrivnbWarning, match="replayed"):
        assert TABLE.assign(team=1).priv.laplace(1, **named)["team"].tolist() == ["a", "b"]


@pytest.mark.parametrize(
    "change", [{"eps": 0.5}, {"stat": "mean"}, {"bounds": {"pay": (0, 9)}}, {"person": "team"}]
)
def test_a_name_cannot_be_reused_for_another_query(change):
    query = {"eps": 1, **PAY, "name": "pay", "budget": Budget(9)}
    TABLE.priv.laplace(**query)
    with pytest.raises(InputError, match=f"differs in '{next(iter(change))}'"):
        TABLE.priv.laplace(**query | change)
    assert query["budget"].spent == 1


def test_an_unnamed_query_pays_again_and_gets_new_noise_on_the_same_data():
    budget = Budget(2)
    first, second = (
        table.priv.laplace(1, **PAY, budget=budget) for table in (TABLE, TABLE[TABLE.team != "z"])
    )
    assert first["estimate"].item() != second["estimate"].item()
    assert budget.spent == 2


def test_when_two_named_calls_race_both_pay_and_the_first_answer_stands(monkeypatch):
    query, rival = {"eps": 1, **PAY, "name": "pay", "budget": Budget(2)}, []

    def overtaken(*arguments):
        monkeypatch.undo()
        rival.append(TABLE.priv.laplace(**query))
        return _answers.make_aggregator(*arguments)

    monkeypatch.setattr(_answers, "make_aggregator", overtaken)
    with pytest.warns(PrivnbWarning, match="both paid"):
        pd.testing.assert_frame_equal(TABLE.priv.laplace(**query), rival[0])
    assert query["budget"].spent == 2


def test_a_ledger_of_format_1_still_opens_replays_and_takes_charges(path):
    run_sql(path, Path(__file__).with_name("ledger-format-1.sql").read_text())
    budget = Budget(2, 1e-6, path)
    assert budget.history()["epsilon"].tolist() == [0.1, 0.5, 1]
    named = {"by": "team", "delta": 1e-7, "name": "pay by team", "budget": budget}
    with pytest.warns(PrivnbWarning, match="replayed"):
        found = TABLE.priv.laplace(1, **PAY, **named)
    assert found[["team", "estimate"]].round().to_numpy().tolist() == [["a", 5007], ["b", 5132]]
    charge(budget, "the rest", 0.4)
    assert budget.remaining == 0

    run_sql(path, "UPDATE answers SET answer = '{'")
    with pytest.raises(InputError, match="damaged"):
        TABLE.priv.laplace(1, **PAY, **named)


VISITS = pd.DataFrame({"patient_id": 1, "user": 1, "ward": ["a"], "pay": 10.0})
BY_PERSON = {"person": "patient_id"}
STORED = {
    "bare": lambda **named: VISITS.priv.laplace(1, **named),
    "by person": lambda **named: VISITS.priv.laplace(1, "count", by="ward", **BY_PERSON, **named),
    "limited": lambda **named: VISITS.priv.gaussian(
        1, 1e-8, "sum", bounds=(0, 20), max_rows=3, **BY_PERSON, **named
    ),
    "bars": lambda **named: VISITS.priv.histogram(1, "ward", **named),
    "bins": lambda **named: VISITS.priv.histogram(1, "pay", bins=2, **BY_PERSON, **named),
    "series": lambda **named: VISITS.set_index("patient_id")["pay"].priv.laplace(
        1, "mean", bounds=(0, 20), **named
    ),
}


@pytest.mark.parametrize("name", STORED)
def test_an_answer_stored_before_people_and_limits_were_found_replays(name, path):
    run_sql(path, Path(__file__).with_name("ledger-before-found-limits.sql").read_text())
    with closing(sqlite3.connect(path)) as ledger:
        (stored,) = ledger.execute("SELECT answer FROM answers WHERE name = ?", [name]).fetchone()
    budget = Budget(9, 1e-6, path)

    with pytest.warns(PrivnbWarning, match="replayed at no cost.*were not found for you"):
        found = STORED[name](name=name, budget=budget)

    assert found[["estimate", "low", "high"]].to_numpy().tolist() == json.loads(stored)["figures"]
    assert budget.spent == 6


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
@pytest.mark.parametrize("change", [{"person": False}, {"max_rows": 1}])
def test_an_answer_with_found_limits_replays_only_for_the_same_call(change):
    query = {"eps": 1, "stat": "count", "name": "n", "budget": Budget(1)}
    first = VISITS.priv.laplace(**query)
    pd.testing.assert_frame_equal(VISITS.priv.laplace(**query), first)
    with pytest.raises(InputError, match=f"differs in '{next(iter(change))}'"):
        VISITS.priv.laplace(**query, **change)
