import json
from pathlib import Path

import pytest

import privnb
from privnb import preference
from privnb.datasets import profiles
from tests.preference.tables import long

# Written by the first release. Never regenerate it: every later release must open it as it is.
FORMAT_1 = Path(__file__).with_name("model-format-1.json")


def test_a_format_1_file_still_gives_the_scores_that_its_tables_imply():
    tables = json.loads(FORMAT_1.read_text())["attributes"]
    phone, email = tables["phone"], tables["email"]

    # The file has cares_most=3, so a preference of 3 is its first entry.
    result = preference.load(FORMAT_1).score(long((1, "phone", 2, 3, 3), (1, "email", 3, 2, 1)))

    by_hand = 0.6 * phone["visibility"][1][2][0] + 0.1833 * email["visibility"][2][1][2]
    assert result.scores[1] == pytest.approx(by_hand / 0.7833, rel=1e-12)
    assert result.clusters[1] == phone["cluster"][1][2][0]


def test_a_saved_model_scores_exactly_as_before_and_holds_no_user(tmp_path):
    settings = profiles(200, seed=4).assign(user=lambda table: "SECRET" + table["user"].astype(str))
    model = preference.fit(settings, cares_most=3)
    model.save(tmp_path / "model.json")

    loaded = preference.load(str(tmp_path / "model.json"))

    assert loaded.score(settings).scores.equals(model.score(settings).scores)
    assert loaded.score(settings).clusters.equals(model.score(settings).clusters)
    assert "SECRET" not in (tmp_path / "model.json").read_text()


def test_editing_what_a_model_hands_out_does_not_change_it():
    model = preference.load(FORMAT_1)
    before, weights, table = model.to_dict(), model.sensitivity, model.to_frame()

    weights.iloc[:] = table.iloc[:, :] = 0

    assert model.to_dict() == before


@pytest.mark.parametrize(
    ("where", "value", "message"),
    [
        (["format"], "other", "format"),
        (["version"], 2, "Upgrade"),
        (["version"], "1", "version"),
        (["cares_most"], 2, "cares_most"),
        (["attributes"], {}, "attributes"),
        (["attributes", "phone"], [], "attributes"),
        (["attributes", "phone", "sensitivity"], -1, "sensitivity"),
        (["attributes", "phone", "sensitivity"], 10**400, "sensitivity"),
        (["attributes", "phone", "visibility"], None, "shape"),
        (["attributes", "phone", "visibility", 1], [[0.5]], "shape"),
        (["attributes", "phone", "visibility", 2, 3, 2], 1.5, "from 0 to 1"),
        (["attributes", "phone", "visibility", 2, 3, 2], float("nan"), "from 0 to 1"),
        (["attributes", "phone", "visibility", 2, 3, 2], 0.01, "falls"),
        (["attributes", "phone", "cluster", 2, 3, 2], 0.5, "cluster"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, where, value, message):
    document = part = json.loads(FORMAT_1.read_text())
    for key in where[:-1]:
        part = part[key]
    part[where[-1]] = value
    (tmp_path / "model.json").write_text(json.dumps(document))

    with pytest.raises(privnb.InputError, match=message):
        preference.load(tmp_path / "model.json")


@pytest.mark.parametrize("content", [b"", b"\x80\x04\x95", b"[]", b"[" * 9999, None], ids=range(5))
def test_a_file_that_is_no_model_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(privnb.InputError):
        preference.load(tmp_path / "model.json")


def test_unknown_keys_are_ignored(tmp_path):
    document = {**json.loads(FORMAT_1.read_text()), "added_later": [1], "cells": ["new"]}
    (tmp_path / "model.json").write_text(json.dumps(document))

    assert preference.load(tmp_path / "model.json").to_dict() == preference.load(FORMAT_1).to_dict()
