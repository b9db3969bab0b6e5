"""Compiling the kernels while JupyterLab starts, in a process that fills their cache on disk."""

import os
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import pandas as pd

import privnb

# -P, or a file of the user's that is called pandas.py would be run.
_COMMAND = (sys.executable, "-P", "-m", __name__)
_LOWEST_PRIORITY = 19


@contextmanager
def compiling_in_background() -> Iterator[None]:
    """Run the warm-up until the block ends. If it cannot start, kernels compile on first use."""
    process = None
    with suppress(OSError):
        process = subprocess.Popen(
            _COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0),
        )
        if hasattr(os, "setpriority"):
            os.setpriority(os.PRIO_PROCESS, process.pid, _LOWEST_PRIORITY)
    try:
        yield
    finally:
        if process is not None:
            process.kill()
            process.communicate()


def _exit_with_server() -> None:
    """The pipe closes even if the server is killed."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _first_lesson() -> None:
    patients = privnb.datasets.people(60, seed=1)
    known = ["birth_date", "sex", "postal_code"]
    typed = privnb.table.anonymize(patients, 5, known, output="typed", seed=1)
    privnb.table.linkage_attack(typed, patients, on=known)


def _tables() -> None:
    patients = privnb.datasets.people(30, seed=1)
    # Mondrian's kernel is compiled anew for t, which lesson 13 uses.
    privnb.table.anonymize(patients, 3, ["age"], sensitive="diagnosis", t=0.5, seed=1)
    privnb.table.anonymize(patients[["age", "cost"]], 3, method="mdav", seed=1)
    # Enough possible classes for their list to be enlarged, which is a kernel of its own.
    answers = pd.DataFrame(np.random.default_rng(1).integers(0, 2, (60, 9)))
    privnb.table.anonymize(answers, 2, method="cells", seed=1)


def _graphs() -> None:
    club = privnb.datasets.social_network(12, 4, seed=1)
    for hops in (1, 2):
        privnb.graph.anonymize(club, 2, hops, seed=1)
    privnb.graph.anonymize(club, 6, 2, max_edits=6, seed=1)


def _trajectories() -> None:
    traces = privnb.datasets.city(12, 3, seed=1)
    known = privnb.trajectory.simulate(traces, 4, delay="1h", displacement=200, seed=1)
    privnb.trajectory.audit(traces, seed=1)
    privnb.trajectory.compare(known, traces, seed=1)
    same = {user: user for user in known["user"]}
    privnb.trajectory.link(known, traces, "gm", pairs=same, order=1, seed=1)
    privnb.trajectory.kanon(traces, 2)


STEPS = (_first_lesson, _tables, _graphs, _trajectories)


def compile_kernels() -> None:
    """Binder's ``postBuild`` calls this too."""
    for step in STEPS:
        # The notebook will say what is wrong.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            step()


if __name__ == "__main__":
    threading.Thread(target=_exit_with_server, daemon=True).start()
    compile_kernels()
