import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def towns(values):
    """Everyone in the first town has the middle one of three equally common values."""
    secrets = pd.Categorical.from_codes([1] * 10 + [0, 2] * 10, values, ordered=True)
    return pd.DataFrame({"town": ["a"] * 10 + ["b"] * 20, "secret": secrets})


@pytest.mark.parametrize(
    ("values", "distance", "t"),
    [
        (["flu", "HIV", "gout"], "auto", 2 / 3),
        (["1. Low back pain", "2. HIV", "3. High blood pressure"], "auto", 2 / 3),
        (["流感", "艾滋病", "痛风"], "auto", 2 / 3),
        (["flu", "HIV", "gout"], "ordered", 1 / 3),
        (["Mild", "moderate", "very severe"], "auto", 1 / 3),
        (["under 10k", "10k-20k", "20k or more"], "auto", 1 / 3),
        (pd.IntervalIndex.from_breaks([0, 1, 2, 3]), "auto", 1 / 3),
        (["mild", "moderate", "severe"], "equal", 2 / 3),
    ],
)
def test_an_order_counts_only_along_a_scale(values, distance, t):
    audit = towns(values).priv.audit(["town"], sensitive="secret", distance=distance)
    assert audit.t == pytest.approx(t)


def test_labels_from_pandas_read_stata_are_protected_as_text_is(tmp_path):
    towns(["flu", "HIV", "gout"]).to_stata(tmp_path / "a.dta", write_index=False)
    raw = pd.read_stata(tmp_path / "a.dta")
    released = raw.priv.kanon(2, qi=["town"], sensitive="secret", t=0.4)
    assert raw["secret"].cat.ordered
    assert released.groupby("town", observed=True)["secret"].nunique().min() > 1
