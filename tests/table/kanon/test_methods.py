"""A method is one entry of the registry, and gets the checks and the report from the engine."""

import inspect
from functools import partial

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.table._hierarchy._automatic import free_scheme
from privnb.table._kanon._method import Method
from privnb.table._kanon._methods import METHODS
from privnb.table._kanon._recoding import label_classes

STAFF = pd.DataFrame({"age": np.repeat([30, 31, 40, 41], 2)})


def in_runs(length, problem):
    classes = np.arange(len(problem.keys)) // length
    schemes = [free_scheme(holders) for holders in problem.holders]
    return label_classes(problem.keys, classes, classes.max() + 1, schemes, problem.loss)


def test_a_new_method_is_reported_and_checked(monkeypatch):
    monkeypatch.setitem(METHODS, "pairs", Method("pairs", partial(in_runs, 2), "pairing"))
    monkeypatch.setitem(METHODS, "faulty", Method("faulty", partial(in_runs, 1), "nothing"))

    release = STAFF.priv.anonymize(2, "age", method="pairs")

    assert set(release.data["age"]) == {"[30, 31]", "[40, 41]"}
    assert release.method == "pairs" and "by pairing." in release.methods
    with pytest.raises(privnb.CheckFailed, match="under k=3"):
        STAFF.priv.kanon(3, "age", method="faulty")


@pytest.mark.parametrize("verb", ["anonymize", "kanon"])
def test_the_shared_arguments_are_shown_and_enforced_under_each_name(verb):
    call = getattr(STAFF.priv, verb)
    assert list(inspect.signature(call).parameters)[:3] == ["k", "qi", "sensitive"]
    with pytest.raises(TypeError, match=rf"{verb}\(\) .*'sensitve'"):
        call(2, sensitve="age")
