"""A value that a person keeps, in a release in which their rows fall in several classes."""

import numpy as np
import pandas as pd
import pytest

import privnb
from tests.support import require_module

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


@pytest.fixture
def visits():
    rng, who = np.random.default_rng(0), np.repeat(range(100), 3)
    return pd.DataFrame(
        {
            "patient": who,
            "age": rng.integers(20, 80, 100)[who],
            "day": rng.integers(0, 1000, 300),
            "level": rng.normal(30, 5, 100)[who],
            "illness": rng.choice(list("abcdefgh"), 100)[who],
            "pulse": rng.integers(50, 100, 300),
        }
    )


@pytest.mark.parametrize("secret", ["level", "illness"])
def test_a_secret_that_a_persons_classes_share_is_refused_unless_it_is_kept(visits, secret):
    rows = visits[["patient", "day", secret]].assign(whose=visits["patient"])
    options = {"sensitive": secret, "person": "patient", "l": 2}
    with pytest.raises(privnb.InputError, match=f"keep=\\['{secret}'\\]"):
        rows.priv.kanon(5, ["day"], keep="whose", **options)

    release = rows.priv.anonymize(5, ["day"], keep=["whose", secret], **options)
    secrets = release.data.groupby("day", observed=True)[secret].agg(set).to_dict()
    found = sum(
        len(set.intersection(*(secrets[day] for day in days))) == 1
        for _, days in release.data.groupby("whose")["day"]
    )
    assert found > 10
    assert any(f"'{secret}'" in each and f"for {found} of" in each for each in release.notices)


def test_an_unlisted_value_of_ones_own_does_not_join_ones_rows(visits):
    with pytest.raises(privnb.InputError, match="'level' is the same in all"):
        visits[["patient", "day", "level"]].priv.kanon(5, ["day"], person="patient")


@pytest.mark.parametrize(("qi", "secret"), [("age", "level"), ("day", "pulse")])
def test_one_class_to_a_person_or_a_secret_of_the_visit_is_released(visits, qi, secret):
    release = visits[["patient", qi, secret]].priv.kanon(
        5, [qi], sensitive=secret, person="patient"
    )
    assert sorted(release[secret]) == sorted(visits[secret])


def test_without_l_or_t_only_a_rare_secret_is_refused(visits):
    options = {"qi": ["day"], "person": "patient"}
    with pytest.raises(privnb.InputError, match="'level' is the same in all"):
        visits[["patient", "day", "level"]].priv.kanon(5, sensitive="level", **options)
    with pytest.warns(privnb.PrivnbWarning, match="'illness' is the same in all"):
        visits[["patient", "day", "illness"]].priv.kanon(5, sensitive="illness", **options)


@pytest.mark.parametrize("most", [1_000, 150])
def test_dask_refuses_the_same_columns_from_all_the_people_or_from_some(visits, monkeypatch, most):
    require_module("dask")
    import dask.dataframe as dd

    import privnb.dask

    monkeypatch.setattr("privnb.table._dask._kanon._MOST_GATHERED", most)

    def release(qi, other, **options):
        rows = dd.from_pandas(visits[["patient", qi, other]].sample(frac=1, random_state=0), 3)
        return rows.priv.kanon(5, [qi], person="patient", **options)

    for other, options in (("level", {}), ("illness", {"sensitive": "illness", "l": 2})):
        with pytest.raises(privnb.InputError, match=f"'{other}' is the same in all"):
            release("day", other, **options)
    assert len(release("age", "level")) == len(release("day", "pulse")) == 300
