"""Imports point one way: widgets, lab and the accessors -> areas -> shared modules."""

import ast
import json
import subprocess
import sys

import pytest

from tests.support import ROOT

AREAS = {"table", "dp", "graph", "trajectory", "preference", "memorization", "datasets"}
FRONT = {"widgets", "lab", "accessor", "dask", "__init__", "__main__"}
HEAVY = {"dask", "ipywidgets", "matplotlib", "networkx", "numba", "scipy", "sklearn", "torch"}
NETWORK = {"ftplib", "http", "httpx", "requests", "smtplib", "socket", "urllib"}


def imports(source):
    """Each imported name in full, with the top-level function or class that imports it."""
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING":
            continue
        for node in ast.walk(statement):
            inside = getattr(statement, "name", None)
            if isinstance(node, ast.Import):
                yield from ((alias.name, inside) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, "relative imports would hide from this test"
                yield from ((f"{node.module}.{alias.name}", inside) for alias in node.names)


def wrong_imports(part, source):
    for name, inside in imports(source):
        package, target, *_ = [*name.split("."), "__init__"]
        if package in NETWORK and not name.startswith("urllib.parse"):
            yield name
        if package != "privnb" or part in FRONT or target == part:
            continue
        draws_noise = part in AREAS and target == "dp"
        opens_its_explorer = part in AREAS and target == "widgets" and inside == "explore"
        if target in AREAS | FRONT and not (draws_noise or opens_its_explorer):
            yield name


def test_imports_point_one_way_and_none_reaches_the_network():
    package = ROOT / "privnb"
    found = [
        (path.name, name)
        for path in package.rglob("*.py")
        if "node_modules" not in path.parts
        for name in wrong_imports(
            path.relative_to(package).parts[0].removesuffix(".py"), path.read_text("utf-8")
        )
    ]
    assert found == []


@pytest.mark.parametrize(
    ("part", "line"),
    [
        ("graph", "from privnb.table import audit"),
        ("report", "from privnb import dp"),
        ("table", "import privnb.widgets"),
        ("table", "import privnb"),
        ("lab", "import urllib.request"),
    ],
)
def test_a_wrong_import_is_caught(part, line):
    assert list(wrong_imports(part, line))


def test_heavy_packages_arrive_only_on_use():
    areas = "; ".join(f"import privnb.{area}" for area in sorted(AREAS))
    code = f"import json, sys; {areas}; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT))
    assert HEAVY & set(loaded) == set()
