"""Runs inside a lesson's kernel, and notices objects that change after the cell that made them."""

import sys

import numpy as np
import pandas as pd

import privnb


def state(value):
    if isinstance(value, pd.DataFrame | pd.Series):
        table = pd.DataFrame(value)
        return list(table), pd.util.hash_pandas_object(table.astype(str)).to_numpy().tobytes()
    if isinstance(value, np.ndarray):
        return value.tobytes()
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, privnb.Budget):
        return value.spent
    if "networkx" in sys.modules and isinstance(value, sys.modules["networkx"].Graph):
        return str([value.nodes(data=True), value.edges(data=True)])
    if isinstance(value, dict):
        return [(key, state(each)) for key, each in value.items()]
    if isinstance(value, list | tuple | set):
        return [state(each) for each in value]
    return id(value)


class Watcher:
    def __init__(self, shell):
        self._shell, self._first = shell, {}
        shell.events.register("post_run_cell", self._note_new_names)

    def _note_new_names(self, _):
        for name in self._shell.user_ns.keys() - self._first.keys() - {*self._shell.user_ns_hidden}:
            if not name.startswith("_"):
                self._first[name] = state(self._shell.user_ns[name])

    def changed(self):
        assert self._first, "no cell was watched"
        now = self._shell.user_ns
        return [name for name, first in self._first.items() if state(now[name]) != first]
