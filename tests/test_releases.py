"""One battery over every kind of release, as `check_report` is over every report."""

import functools
import pickle

import networkx as nx
import pandas as pd
import pytest

import privnb
from privnb import graph, study, table
from privnb._reporting._release import CheckedRelease, unwrap_release
from tests.support import check_report

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

SECRET = "Planted"


def patients():
    rows = privnb.datasets.people(120, seed=1)[["age", "sex", "diagnosis"]]
    rows = rows.assign(name=[f"{SECRET} {n}" for n in range(120)], height=range(100, 220))
    rows.index = [f"{SECRET}-{n}" for n in range(120)]
    rows.attrs["source"] = SECRET
    return rows


def network(kind=nx.Graph):
    edges = nx.karate_club_graph().edges
    G = kind([(f"{SECRET} {u}", f"{SECRET} {v}", {"note": SECRET}) for u, v in edges], name=SECRET)
    for place, node in enumerate(G):
        G.add_node(node, email=node, team="abc"[place % 3])
    return G


def of_table(qi=("age", "sex"), **options):
    return patients, functools.partial(table.anonymize, k=4, qi=list(qi), **options)


def of_graph(kind=nx.Graph, **options):
    return functools.partial(network, kind), functools.partial(graph.anonymize, k=3, **options)


KINDS = {
    "mondrian": of_table(),
    "diverse": of_table(sensitive="diagnosis", l=2),
    "lattice": of_table(method="lattice", suppress=0.1),
    "mdav": of_table(["age", "height"], method="mdav"),
    "typed": of_table(["age", "sex", "height"], output="typed"),
    "cells": of_table(["sex", "diagnosis"], method="cells"),
    "weighted": of_table(weights="height"),
    "degree": of_graph(),
    "neighbourhood": of_graph(d=1),
    "directed": of_graph(nx.DiGraph),
    "attributes": of_graph(attributes="team"),
    "edit limit": of_graph(d=1, max_edits=5),
    "two hops": of_graph(d=2),
}
every_release = pytest.mark.parametrize("kind", KINDS)


@functools.cache
def release_of(kind):
    source, defence = KINDS[kind]
    return defence(source(), seed=1)


def contents(data):
    """Everything that a recipient of the object could read."""
    if isinstance(data, pd.DataFrame):
        return repr((data.to_dict("split"), data.attrs, data.dtypes.to_dict()))
    return repr((data.graph, data.nodes(data=True), data.edges(data=True)))


def leaves(kind):
    below = [leaf for each in kind.__subclasses__() for leaf in leaves(each)]
    return below or [kind]


def test_the_battery_covers_every_class_of_release():
    several_tables = {study.StudyRelease}  # tests/study has the same checks, for a folder
    assert {type(release_of(kind)) for kind in KINDS} == {*leaves(CheckedRelease)} - several_tables


@every_release
def test_it_is_a_report_that_names_nobody(kind, tmp_path):
    check_report(release_of(kind), tmp_path, secrets=[SECRET])


@every_release
def test_it_carries_nothing_else_in_memory_or_on_disk(kind, tmp_path):
    assert SECRET in contents(KINDS[kind][0]())
    assert SECRET not in contents(unwrap_release(release_of(kind)))
    release_of(kind).save(tmp_path / "release.csv")
    for saved in tmp_path.iterdir():
        assert SECRET not in saved.read_text("utf-8-sig")


@every_release
def test_a_bare_audit_of_it_confirms_what_it_reports(kind):
    release = release_of(kind)
    area = table if isinstance(release, table.Release) else graph
    audit = area.audit(release)
    assert (audit.k, audit.uniques) == (release.after.k, release.after.uniques)
    assert (audit.k >= release.k) == getattr(release, "reached", True)


@every_release
def test_a_seed_repeats_it_and_the_input_is_left_alone(kind):
    source, defence = KINDS[kind]
    data = source()
    again = defence(data, seed=1)
    assert contents(data) == contents(source())
    assert contents(unwrap_release(again)) == contents(unwrap_release(release_of(kind)))


@every_release
def test_it_can_be_released_again(kind):
    release = release_of(kind)
    area = table if isinstance(release, table.Release) else graph
    assert area.anonymize(release, 2).after.k >= 2


@every_release
def test_it_survives_pickling(kind):
    release = release_of(kind)
    copy = pickle.loads(pickle.dumps(release))
    assert vars(copy).keys() == vars(release).keys()
    assert copy.to_dict() == release.to_dict()


@pytest.fixture(scope="module")
def visits():
    """Four people in two classes, with three visits each. The release drops their id."""
    rows = pd.DataFrame({"id": [*"abcd"] * 3, "age": [30, 30, 50, 50] * 3, "fee": [1, 1, 2, 3] * 3})
    return rows, table.anonymize(rows, 2, ["age"], sensitive="fee", person="id")


@pytest.mark.parametrize(
    "call",
    [
        lambda data, **person: privnb.dp.laplace(data, 1, "count", **person),
        lambda data, **person: privnb.dp.gaussian(data, 1, 1e-6, "count", **person),
        lambda data, **person: privnb.dp.histogram(data, 1, "fee", keys=[1, 2, 3], **person),
        lambda data, **person: privnb.dp.synthesize(data, 1, domain={"fee": [1, 2, 3]}, **person),
        lambda data, **person: table.perturb(data, 1, {"fee": (1, 3)}, **person),
        lambda data, **person: pd.DataFrame.priv.explore(data, k=2, **person),
    ],
)
def test_rows_of_a_release_are_not_taken_for_people(visits, call):
    with pytest.raises(privnb.InputError, match="several rows"):
        call(visits[1])
    assert call(visits[1], person=False) is not None


def test_attacks_on_a_release_count_its_people(visits):
    rows, release = visits
    assert table.linkage_attack(release, rows[:4], ["age"]).candidates.tolist() == [2] * 4
    assert table.homogeneity_attack(release, ["age"], "fee").people == 4
