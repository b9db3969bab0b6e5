"""Imports point one way: widgets, lab, dossier, accessors -> study -> areas -> shared folders."""

import ast
import json
import subprocess
import sys

import networkx as nx
import pytest

from tests.support import ROOT

AREAS = {"table", "dp", "graph", "trajectory", "preference", "memorization", "datasets"}
AREAS |= {"text", "study"}
FRONT = {"widgets", "_dossier", "lab", "accessor", "dask", "__init__", "__main__"}
HEAVY = {"dask", "ipywidgets", "matplotlib", "networkx", "numba", "scipy", "sklearn", "torch"}
HEAVY |= {"statsmodels", "transformers"}
NETWORK = {"ftplib", "http", "httpx", "requests", "smtplib", "socket", "urllib"}


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


SOURCES = {
    module_name(path): path.read_text("utf-8")
    for path in (ROOT / "privnb").rglob("*.py")
    if "node_modules" not in path.parts
}


def imports(source):
    """Each imported name in full, wherever in the module it is imported."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "relative imports would hide from this test"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def is_loaded_by_name(module, name):
    """The package's lazy names and an area's `explore`, imported only for type checkers."""
    if module == "privnb":
        return True
    return module.removeprefix("privnb.") in AREAS and name.endswith(".explore")


def is_allowed(module, name):
    if name.split(".")[0] != "privnb":
        return name.split(".")[0] not in NETWORK or name.startswith("urllib.parse")
    part = [*module.split("."), "__init__"][1]
    target, *inside = name.split(".")[1:] or ["__init__"]
    if target == part or target == "__version__" or is_loaded_by_name(module, name):
        return True
    if target in FRONT:
        return part in FRONT
    if target == "study":
        return part in FRONT and not any(each.startswith("_") for each in inside)
    if target not in AREAS:
        return True
    if part in AREAS and target == "dp" and inside[:-1] == ["_core"]:
        return True
    return part in AREAS | FRONT and not any(each.startswith("_") for each in inside)


def circles(sources):
    graph = nx.DiGraph()
    for module, source in sources.items():
        for name in imports(source):
            home = name if name in sources else name.rpartition(".")[0]
            if home in sources and not is_loaded_by_name(module, name):
                graph.add_edge(module, home)
    return [sorted(group) for group in nx.strongly_connected_components(graph) if len(group) > 1]


def test_imports_point_one_way_and_none_reaches_the_network():
    pairs = [(module, name) for module, source in SOURCES.items() for name in imports(source)]
    assert [pair for pair in pairs if not is_allowed(*pair)] == []


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("privnb.graph._audit", "privnb.table._kanon._search.Plan"),
        ("privnb.table._masking", "privnb.dp._core._noise.discrete_laplace"),
        ("privnb._reporting._report", "privnb.dp"),
        ("privnb.table._audit", "privnb.widgets._graph.explore"),
        ("privnb.table._audit", "privnb"),
        ("privnb.table._audit", "privnb.study.Study"),
        ("privnb.widgets._graph", "privnb.graph._network.read_graph"),
        ("privnb.widgets._graph", "privnb.dp._core.charge"),
        ("privnb.lab._cli", "urllib.request"),
    ],
)
def test_a_wrong_import_is_caught(module, name):
    assert not is_allowed(module, name)


def test_no_modules_import_each_other_in_a_circle():
    assert circles(SOURCES) == []


def test_a_circle_through_a_function_is_caught():
    assert circles({"a": "from b import f", "b": "def f():\n    import a"}) == [["a", "b"]]


def test_heavy_packages_arrive_only_on_use():
    areas = "; ".join(f"import privnb.{area}" for area in sorted(AREAS))
    code = f"import json, sys; {areas}; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT))
    assert HEAVY & set(loaded) == set()
