"""How long an interrupt may wait: each job's longest stretch without returning to Python.

Python runs a signal's handler only between its own steps, so the gaps between the ticks of a
CPU-time timer are the waits. Give words to run only the jobs that have one in their name.
"""

import argparse
import faulthandler
import json
import resource
import signal
import subprocess
import time
import traceback
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import FrameType

import networkx as nx
import numpy as np
import pandas as pd

import privnb
from benchmarks.harness import Results, run_json
from privnb import graph, table, trajectory

TARGET = 1.5  # seconds: "about one", on a machine whose speed varies
TICK = 0.02
GRACE = 15  # seconds past the limit, after which a job that has not heard it is ended

Job = Callable[[], object]
rng = np.random.default_rng(0)


def numbers(rows: int, columns: int) -> pd.DataFrame:
    return pd.DataFrame(rng.lognormal(size=(rows, columns))).add_prefix("x")


def codes(rows: int, columns: int, values: int, skew: float = 1) -> pd.DataFrame:
    drawn = (rng.random((rows, columns)) ** skew * values).astype(int)
    return pd.DataFrame(drawn).add_prefix("x")


def words(rows: int, columns: int, values: int) -> pd.DataFrame:
    return "w" + codes(rows, columns, values, skew=3).astype(str)


def kanon(df: pd.DataFrame, k: int = 5, **options: object) -> Job:
    qi = [name for name in df if name != options.get("sensitive")]
    return partial(table.kanon, df, k, qi, seed=0, **options)


def audit(df: pd.DataFrame, **options: object) -> Job:
    qi = [name for name in df if name != options.get("sensitive")]
    return partial(table.audit, df, qi, **options)


def linkage(df: pd.DataFrame) -> Job:
    known = df * rng.lognormal(0, 0.5, df.shape)
    return partial(table.linkage_attack, df, known, list(df))


def hubs(nodes: int, count: int) -> nx.Graph:
    """A sparse graph, and a few nodes that each know half of it."""
    G = nx.gnm_random_graph(nodes, nodes, seed=0)
    for hub in range(count):
        G.add_edges_from((hub, v) for v in rng.integers(count, nodes, nodes // 2).tolist())
    return G


def dense(nodes: int) -> nx.Graph:
    return nx.gnp_random_graph(nodes, 0.5, seed=0)


def traces(sizes: list[int], days: float = 365, degrees: float = 0.1) -> pd.DataFrame:
    user = np.repeat(np.arange(len(sizes)), sizes)
    seconds = pd.to_timedelta(rng.integers(days * 86_400, size=len(user)), unit="s")
    lat, lon = rng.normal(45, degrees, (2, len(user)))
    time = pd.Timestamp("2024-01-01") + seconds
    return pd.DataFrame({"user": user, "time": time, "lat": lat, "lon": lon})


def link(df: pd.DataFrame, method: str, **options: object) -> Job:
    known = df.sample(frac=0.5, random_state=0)
    return partial(trajectory.link, known, df, method, seed=0, **options)


ONE_LONG, ALL_LONG, MANY = [500_000] + [50] * 500, [5_000] * 200, [10] * 100_000
TRACES = {"one long trace": ONE_LONG, "long traces": ALL_LONG, "many users": MANY}
GRAPHS: dict[str, Callable[[], nx.Graph]] = {
    "hubs": partial(hubs, 30_000, 5),
    "dense": partial(dense, 700),
    "scale-free": partial(nx.powerlaw_cluster_graph, 30_000, 5, 0.5, seed=0),
}

# Each makes its data, which is not measured, and gives the job.
JOBS: dict[str, Callable[[], Job]] = {
    "kanon, 1,000 columns": lambda: kanon(codes(2_000, 1_000, 10)),
    "kanon, 3 million rows": lambda: kanon(numbers(3_000_000, 4)),
    "mdav, 1,000 columns": lambda: kanon(numbers(5_000, 1_000), method="mdav"),
    "mdav, long": lambda: kanon(numbers(300_000, 8), method="mdav"),
    "mdav, wide with t": lambda: kanon(
        numbers(15_000, 60), 2, method="mdav", sensitive="x0", t=0.1
    ),
    "cells, 100 columns": lambda: kanon(codes(50_000, 100, 2, skew=8), method="cells"),
    "cells, long": lambda: kanon(codes(1_000_000, 8, 8, skew=3), method="cells"),
    "cells, k=2,000": lambda: kanon(codes(100_000, 8, 5, skew=3), 2_000, method="cells"),
    "lattice, 30 columns": lambda: kanon(codes(20_000, 30, 10), method="lattice"),
    "lattice, long": lambda: kanon(codes(1_000_000, 5, 1_000), method="lattice"),
    "typed, many values": lambda: kanon(words(200_000, 3, 20_000), output="typed"),
    "typed, 300 columns": lambda: kanon(codes(1_000, 300, 10), output="typed"),
    "audit, 1,000 columns": lambda: audit(codes(20_000, 1_000, 10)),
    "audit, 3 million rows": lambda: audit(codes(3_000_000, 5, 100_000, 3), sensitive="x0"),
    "linkage attack, 300 columns": lambda: linkage(numbers(10_000, 300)),
    "linkage attack, long": lambda: linkage(numbers(500_000, 10)),
}
for shape, make in GRAPHS.items():
    for d in (1, 2):
        JOBS[f"graph audit, d={d}, {shape}"] = lambda m=make, d=d: partial(graph.audit, m(), d)
        for edits in (None, 2_000):
            JOBS[f"graph anonymize, d={d}, max_edits={edits}, {shape}"] = (
                lambda m=make, d=d, e=edits: partial(
                    graph.anonymize, m(), 5, d, max_edits=e, seed=0
                )
            )
for shape, sizes in TRACES.items():
    JOBS[f"trace audit, {shape}"] = lambda s=sizes: partial(trajectory.audit, traces(s))
    JOBS[f"trace kanon, {shape}"] = lambda s=sizes: partial(trajectory.kanon, traces(s), 5)
    for method in ("auto", "hist", "hmm", "gm"):
        JOBS[f"trace link, {method}, {shape}"] = lambda s=sizes, m=method: link(traces(s), m)
JOBS["trace kanon, a record a second"] = lambda: partial(
    trajectory.kanon, traces([80_000] * 6, days=1), 2
)
JOBS["trace audit, one place"] = lambda: partial(
    trajectory.audit, traces([20] * 100_000, days=2, degrees=0.001)
)


class Stopwatch:
    """A timer's handler, which keeps the longest gap and interrupts the job after ``limit``."""

    def __init__(self, limit: float) -> None:
        self.left, self.last = limit, time.process_time()
        self.longest, self.place = 0.0, ""

    def __call__(self, _: int, frame: FrameType | None) -> None:
        gap, self.last = time.process_time() - self.last, time.process_time()
        stack = [(Path(f.f_code.co_filename), line) for f, line in traceback.walk_stack(frame)]
        if any(path.match("numba/core/dispatcher.py") for path, _ in stack):
            allow_seconds(self.left + GRACE)  # compiling or loading, which is not the job
            return
        if gap > self.longest:
            ours = (f"{path.name}:{line}" for path, line in stack if PACKAGE in path.parents)
            self.longest, self.place = gap, next(ours, "")
        self.left -= gap
        if self.left < 0:
            signal.setitimer(signal.ITIMER_PROF, 0)
            raise KeyboardInterrupt


PACKAGE = Path(privnb.__file__).parent


def allow_seconds(seconds: float) -> None:
    hard = resource.getrlimit(resource.RLIMIT_CPU)[1]
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time() + seconds), hard))


def measure(name: str, limit: float) -> tuple[float, str, str]:
    """In a fresh process. Gives the longest stretch, where it ended, and how the job did."""
    warnings.simplefilter("ignore")
    job = JOBS[name]()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.register(signal.SIGXCPU, chain=True)
    allow_seconds(limit + GRACE)
    watch, outcome = Stopwatch(limit), "finished"
    signal.signal(signal.SIGPROF, watch)
    signal.setitimer(signal.ITIMER_PROF, TICK, TICK)
    try:
        job()
    except KeyboardInterrupt:
        outcome = "stopped"
    except privnb.errors.PrivnbError:
        outcome = "refused"
    signal.setitimer(signal.ITIMER_PROF, 0)
    return watch.longest, watch.place, outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seconds", type=float, default=30, help="stop each job after so many")
    parser.add_argument("--job", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.job:
        print(json.dumps(measure(given.job, given.seconds)))
        return
    results, target = Results("Interrupts"), f"{TARGET} s"
    for name in JOBS:
        if given.words and not any(word in name for word in given.words):
            continue
        try:
            longest, place, outcome = run_json(
                "-m", "benchmarks.interrupts", "--job", name, "--seconds", given.seconds
            )
            results.add(name, f"{longest:.1f} s at {place} ({outcome})", target, longest <= TARGET)
        except subprocess.CalledProcessError as error:
            deaf = error.returncode == -signal.SIGXCPU
            results.add(name, f"over {GRACE} s" if deaf else "failed", target, False)
    results.note(f"CPU seconds. Jobs stop after {given.seconds:g}, and the rest goes unseen.")
    results.finish()


if __name__ == "__main__":
    main()
