"""What only large tables reach: screened columns, threads and slices."""

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb import _threads
from privnb.table._kanon._methods._mondrian import _parts

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def answers(rows, columns, seed=0):
    """Scores from 0 to 9 that follow two traits."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(rows, 2)) @ rng.normal(size=(2, columns))
    scores = np.rint(4.5 + scores + rng.normal(size=scores.shape)).clip(0, 9)
    return pd.DataFrame(scores.astype(int)).add_prefix("q")


@pytest.mark.parametrize("columns", [6, 40])
def test_a_seed_gives_one_release_on_any_threads_and_slices(monkeypatch, columns):
    frame = answers(900, columns).assign(job=np.resize([*"abcdefg", None], 900))
    whole = frame.priv.kanon(4, seed=3)
    monkeypatch.setattr(_threads, "_FEWEST_ROWS", 0)
    for threads, prices in (("1", 5_000), ("2", 1), ("7", 40_000)):
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        monkeypatch.setattr(_parts, "_PRICES_PER_SLICE", prices)
        pd.testing.assert_frame_equal(frame.priv.kanon(4, seed=3), whole)


def test_screening_loses_less_than_pricing_every_column(monkeypatch):
    frame = answers(600, 70)
    screened = frame.priv.anonymize(5)
    monkeypatch.setattr(_parts, "MOST_PRICED_COLUMNS", 70)
    assert screened.loss < frame.priv.anonymize(5).loss
    assert screened.data.value_counts().min() >= 5


def test_a_column_that_screening_passed_over_is_cut_if_no_other_may_be():
    """Forty copies of the secret separate best, and none of them leaves two secrets a side."""
    secret = np.tile([0, 1], 20)
    frame = pd.DataFrame({f"q{i}": secret for i in range(40)})
    frame = frame.assign(site=np.repeat(["north", "south"], 20), secret=secret)
    release = frame.priv.kanon(5, sensitive="secret", l=2, person=False)
    assert release["site"].value_counts().to_dict() == {"north": 20, "south": 20}


def test_an_error_in_a_thread_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(_threads, "_FEWEST_ROWS", 0)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    frame = pd.DataFrame({"age": range(20), "tags": [["a"]] * 20})
    with pytest.raises(privnb.InputError, match="'tags' holds lists"):
        frame.priv.kanon(2, ["age", "tags"])


def test_labels_that_arrow_cannot_hold_are_checked_all_the_same():
    jobs = pd.Series(["a\0b", "a\0c", "\ud800", "cook"] * 6, dtype=object)
    release = pd.DataFrame({"job": jobs}).priv.kanon(6, ["job"])
    assert sorted(release["job"]) == sorted(jobs)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (2, {}),
        (34, {"sensitive": "secret", "t": 0.3}),
        (2, {"sensitive": "secret", "l": 2, "diversity": "recursive", "c": 4, "person": "who"}),
        (1, {"hierarchies": {"q0": pd.DataFrame([[v, v // 2, v // 6] for v in range(10)])}}),
    ],
)
def test_the_kernel_reads_and_writes_only_within_its_arrays(monkeypatch, columns, options):
    """Compiled, it checks no index. As plain Python it checks all, and must give the same."""
    rng, rows = np.random.default_rng(1), 70 if columns > 2 else 450
    frame = answers(rows, columns).assign(
        pay=rng.choice([*np.arange(150) * 10.0, np.nan], rows),
        job=rng.choice([*"abcdefg", None], rows),
        secret=rng.choice([1, 2, 3, np.nan], rows),
        who=rng.integers(300, size=rows),
    )
    k, qi = 8 if columns > 2 else 2, [*frame.columns[:-2]]
    compiled = frame.priv.kanon(k, qi, seed=0, **options)
    monkeypatch.setattr(_parts, "cut_some", _parts.cut_some.py_func)
    pd.testing.assert_frame_equal(frame.priv.kanon(k, qi, seed=0, **options), compiled)
