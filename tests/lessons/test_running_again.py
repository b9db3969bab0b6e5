"""Any cell can be run again, at any point, if no cell changes what another one made.

Names are checked here, from the source. Objects are checked while the browser runs each lesson,
by `unchanged.py`. Together they spare running the course twice.
"""

import ast
import symtable
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.lessons.course import LESSONS, cells, code_in
from tests.lessons.unchanged import Watcher


def assigned_twice(sources):
    tables = [symtable.symtable(source, "cell", "exec") for source in sources]
    names = [
        symbol.get_name()
        for table, source in zip(tables, sources, strict=True)
        for symbol in table.get_symbols()
        if symbol.is_assigned() and symbol.get_name() not in comprehension_variables(source)
    ]
    return [name for name, times in Counter(names).items() if times > 1]


def comprehension_variables(source):
    """They are local, though Python 3.12 and later list them with the module's names."""
    loops = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.comprehension)]
    return {node.id for loop in loops for node in ast.walk(loop.target) if hasattr(node, "id")}


@pytest.mark.parametrize("lesson", LESSONS)
def test_no_name_is_assigned_in_two_cells_or_again_by_the_recipe(lesson):
    assert assigned_twice([code for cell in cells(lesson) for code in code_in(cell)]) == []


def test_a_loop_that_takes_over_a_name_is_caught():
    sources = ["model = 1\nn = [n for n in []]", "for name, model in []: pass", "[n for n in []]"]

    assert assigned_twice(sources) == ["model"]


@pytest.mark.parametrize(
    ("made", "changed"),
    [
        ("numpy.random.default_rng(1)", "it.random()"),
        ("privnb.Budget(1)", "pandas.DataFrame({'a': [1]}).priv.laplace(1, 'count', budget=it)"),
        ("{'key': pandas.DataFrame({'a': [1]})}", "it['key'].loc[0, 'a'] = 2"),
        ("networkx.path_graph(3)", "it.add_edge(0, 2)"),
        ("[]", "it.append(1)"),
    ],
)
def test_the_watcher_sees_an_object_change(made, changed):
    hooks, names = {}, {}
    events = SimpleNamespace(register=hooks.__setitem__)
    watcher = Watcher(SimpleNamespace(user_ns=names, user_ns_hidden={}, events=events))
    exec(f"import networkx, numpy, pandas, privnb; it = {made}", names)
    hooks["post_run_cell"](None)
    assert watcher.changed() == []

    exec(changed, names)
    hooks["post_run_cell"](None)

    assert watcher.changed() == ["it"]


@pytest.mark.parametrize("lesson", LESSONS)
def test_no_lesson_leaves_warnings_silenced_for_the_readers_own_data(lesson):
    lines = [line for cell in cells(lesson) for line in cell.source.splitlines()]

    assert [line for line in lines if line.startswith("warnings.")] == []
