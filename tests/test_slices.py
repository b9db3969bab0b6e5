"""Long work comes in slices, so that an interrupt is heard, and no result depends on them."""

import ast
import importlib
from collections import Counter
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb import graph, table, trajectory
from privnb._data import _slices
from privnb.trajectory._traces._arrays import pair_slices

pytestmark = pytest.mark.filterwarnings("ignore::privnb.errors.PrivnbWarning")

STEPS = _slices.steps_per_slice()
METHODS = "table._kanon._methods."
EDITING = "graph._defences._editing."
LINKING = "trajectory._linkage._methods."


@given(st.lists(st.integers(0, 2 * STEPS), max_size=20))
def test_slices_cover_everything_in_order_and_are_as_full_as_fits(steps):
    runs = list(_slices.slices_by_work(np.array(steps, dtype=np.int64)))
    assert [step for run in runs for step in steps[run]] == steps
    for run in runs:
        assert len(steps[run]) == 1 or sum(steps[run]) <= STEPS
        assert run.stop == len(steps) or sum(steps[run.start : run.stop + 1]) > STEPS


def test_one_pair_of_long_traces_takes_several_slices():
    start, per_record = np.array([0, 2, 12]), np.full(3, STEPS // 4 - 1)
    found = [spans.tolist() for _, spans in pair_slices(start, np.array([0, 0, 1]), per_record)]
    assert found == [[[0, 2], [0, 2]], [[2, 6]], [[6, 10]], [[10, 12]]]


def test_no_kernel_returns_arrays_in_a_tuple():
    """numba runs Python to hand each array back, and between two an interrupt is a SystemError."""
    sources = (path.read_text("utf-8") for path in Path(privnb.__file__).parent.rglob("*.py"))
    returns = [
        (node.name, ast.unparse(node.returns))
        for source in sources
        if "@kernel\n" in source
        for node in ast.parse(source).body
        if "kernel" in map(ast.unparse, getattr(node, "decorator_list", ()))
    ]
    assert returns
    assert [name for name, kind in returns if "tuple" in kind and "ndarray" in kind] == []


def numbers(seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(150, 3)), columns=[*"abc"])


def mdav():
    visits = numbers().assign(who=np.arange(150) // 2)
    return [
        table.kanon(visits, 7, [*"abc"], method="mdav", person="who", seed=0),
        table.kanon(numbers().round(), 4, [*"abc"], method="mdav", seed=0),
    ]


def cells():
    return [table.kanon(numbers().round(), 3, [*"abc"], method="cells", seed=0)]


def linkage():
    return [table.linkage_attack(numbers(), numbers() + numbers(1) / 5, [*"abc"]).to_frame()]


def edit(d, max_edits=None):
    G = nx.powerlaw_cluster_graph(24, 2, 0.7, seed=0)
    return [nx.to_pandas_edgelist(graph.anonymize(G, 3, d, max_edits=max_edits, seed=0).graph)]


def graph_audit():
    return [graph.audit(nx.watts_strogatz_graph(300, 4, 0.1, seed=0), 2).to_frame()]


def city():
    return privnb.datasets.city(12, 3, records_per_day=10, seed=0)


def link(method, **options):
    known, pairs = city().iloc[::3], {user: user for user in city()["user"].unique()[:4]}
    if method == "gm-b":
        options["pairs"] = pairs
    return [trajectory.link(known, city(), method, seed=0, **options).to_frame()]


JOBS = {
    "mdav": (mdav, {METHODS + "_mdav_kernel": ["group_points"]}),
    "cells": (
        cells,
        {
            METHODS + "_cells._candidates": ["_explore"],
            METHODS + "_cells._kernel": ["open_classes"],
        },
    ),
    "linkage": (linkage, {"table._attacks._inexact._kernel": ["_split_nodes", "search"]}),
    "graph audit": (graph_audit, {"graph._audit._neighbourhood_kernels": ["fingerprints"]}),
    "graph d=1": (
        partial(edit, 1),
        {
            EDITING + "_search_kernels": ["load_edges", "try_moves"],
            EDITING + "_symmetry_kernels": ["anneal"],
            EDITING + "_triangle_kernels": ["list_triangles"],
        },
    ),
    "graph d=2": (
        partial(edit, 2, max_edits=6),
        {
            EDITING + "_search_kernels": ["load_edges", "try_moves"],
            EDITING + "_isolation_kernels": ["count_common", "cut_in_turn"],
        },
    ),
    "trace audit": (
        lambda: [trajectory.audit(city(), seed=0).to_frame()],
        {"trajectory._audit._audit_kernels": ["count_holders"]},
    ),
    "trace kanon": (
        lambda: [trajectory.kanon(city(), 3, keep_ids=True)],
        {"trajectory._defences._kanon_kernels": ["nearest", "stretch_efforts"]},
    ),
    "auto": (
        partial(link, "auto"),
        {
            LINKING + "_auto_kernels": [
                "count_earlier_visits",
                "add_simultaneous_visits",
                "likelihood",
            ],
            "trajectory._linkage._ranking_kernels": ["add_shared_features"],
        },
    ),
    "gm-b": (
        partial(link, "gm-b", order=1),
        {LINKING + "_published_kernels": ["gm", "gm_expectations", "fill_gaps", "active_together"]},
    ),
    **{
        name: (partial(link, name), {LINKING + "_published_kernels": [name]})
        for name in ("nflx", "msq", "hmm", "tm")
    },
}


@pytest.mark.parametrize("name", JOBS)
def test_smaller_slices_mean_more_returns_and_the_same_result(name, monkeypatch):
    (job, kernels), calls = JOBS[name], Counter()

    def counted(kernel, *arguments):
        calls[kernel] += 1
        return kernel(*arguments)

    for path, names in kernels.items():
        module = importlib.import_module(f"privnb.{path}")
        for each in names:
            monkeypatch.setattr(module, each, partial(counted, getattr(module, each)))

    whole, calls_when_whole = job(), calls.copy()
    calls.clear()
    monkeypatch.setattr(_slices, "_STEPS", 200 if name == "graph d=1" else 20)
    for one, other in zip(whole, job(), strict=True):
        pd.testing.assert_frame_equal(one, other, check_exact=True)
    assert len(calls) == sum(map(len, kernels.values()))
    assert [each.__name__ for each in calls if calls[each] <= calls_when_whole[each]] == []
