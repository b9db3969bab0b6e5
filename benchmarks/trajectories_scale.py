"""Trajectories: time and memory, beside pandas, plain Python and scikit-mobility."""

import json
import sys
import tempfile
import warnings
from pathlib import Path

import pandas as pd

import privnb
from benchmarks.harness import SHARED, Results, cpu_seconds, peak_megabytes, peer_python, run_json
from benchmarks.trajectories import markdown
from privnb import trajectory
from privnb.trajectory._linkage._link import METHODS
from tests.trajectory.oracle import Attacks

KNOWN, RELEASED = 1_000, 100_000
JOINS = {"me": 3.9, "pois": 3.9, "hist": 3.9, "wyci": 3.9, "auto": 21}  # the rest: 12
PEER = ["scikit-mobility==1.3.1", "numpy<2", "shapely<2", "setuptools<80"]
PEER_AUDIT = """
import sys, time, warnings
warnings.simplefilter("ignore")
import pandas, skmob
from skmob.privacy.attacks import LocationTimeAttack
table = pandas.read_csv(sys.argv[1], parse_dates=["time"])
traces = skmob.TrajDataFrame(table, "lat", "lon", "time", "user")
started = time.process_time()
LocationTimeAttack(knowledge_length=1, time_precision="Hour").assess_risk(traces)
print(time.process_time() - started)
"""


def workload(users):
    release = privnb.datasets.city(users, 14, records_per_day=12 / 14, seed=1)
    known = trajectory.simulate(release, 5, users=KNOWN, delay="2h", displacement=400, seed=1)
    return known, release


def pandas_join(known, release):
    def points(table):
        cell = {axis: (table[axis] // 0.009).astype(int) for axis in ("lat", "lon")}
        return table.assign(time=table["time"].dt.floor("h"), **cell).drop_duplicates()

    met = points(known).merge(points(release), on=["time", "lat", "lon"])
    return met.groupby(["user_x", "user_y"]).size()


def measure_alone(path, method):
    """In a fresh process. The memory includes loading the compiler and the kernels."""
    known, release = pd.read_pickle(path)
    before = peak_megabytes()
    score = trajectory.link(known, release, method, seed=0).hit_precision()
    megabytes = peak_megabytes() - before
    seconds = cpu_seconds(lambda: trajectory.link(known, release, method, seed=0), 2)
    print(json.dumps([seconds, megabytes, score]))


def plain_seconds(known, release):
    """What all pairs would take, from 10 known and 200 released users, set-up excluded."""
    attacks = Attacks(
        known[known["user"].rank(method="dense") <= 10], release[release["user"] < 200]
    )
    return {
        method: cpu_seconds(lambda m=method: attacks.scores(m), 2) * KNOWN * RELEASED / 2_000
        for method in METHODS
        if method != "auto"
    }


def linking(results, folder):
    small, large = workload(RELEASED // 10), workload(RELEASED)
    pd.to_pickle(large, folder / "large.pickle")
    join, plain = cpu_seconds(lambda: pandas_join(*large)), plain_seconds(*large)
    rows = {}
    for method in METHODS:
        tenth = cpu_seconds(lambda m=method: trajectory.link(*small, m, seed=0), 2)
        seconds, megabytes, score = run_json("-m", __spec__.name, folder / "large.pickle", method)
        speedup = plain.get(method, float("nan")) / seconds
        rows[method] = (seconds, seconds / join, megabytes, seconds / tenth, speedup, score)
    table = pd.DataFrame(rows, ["seconds", "joins", "MB", "growth", "speedup", "score"]).T

    def worst(digits, values, unit):
        return f"{values.max():,.{digits}f}{unit} (`{values.idxmax()}`)"

    results.add(
        "Memory added, worst method",
        worst(0, table["MB"], " MB"),
        "750 MB",
        table["MB"].max() < 750,
    )
    allowance = table["joins"] / [JOINS.get(method, 12) for method in table.index]
    results.add(
        f"Time as a share of its allowance in pandas joins of {join:.2f} s, worst method",
        worst(0, 100 * allowance, "%"),
        "3.9 joins for `me`, `pois`, `hist` and `wyci`; 21 for `auto`; 12 for the rest",
        allowance.max() <= 1,
    )
    growth = table["growth"]
    results.add(
        "Time for ten times the released users, worst method",
        worst(1, growth, "x"),
        "12x",
        growth.max() <= 12,
    )
    speedups = table["speedup"].dropna()
    for group in (speedups[speedups >= 1000], speedups[speedups < 1000]):
        if len(group):
            what = f"Faster than plain Python: {', '.join(f'`{each}`' for each in group.index)}"
            results.add(what, f"at least {group.min():,.0f}x", "1,000x", group.min() >= 1000)
    results.note(
        f"{KNOWN:,} known users, with up to five late and displaced records each, against a "
        f"generated city of {RELEASED:,} users and {len(large[1]):,} records, in CPU seconds. "
        "Plain Python is the tests' own version of each formula, timed on 2,000 pairs without its "
        "set-up and scaled to all pairs; `auto` has none. Where a pair costs Python a microsecond "
        "or two, 1,000x would leave less time than reading and gridding the records takes."
    )
    formats = {
        "seconds": "{:.2f}",
        "joins": "{:.1f}",
        "MB": "{:.0f}",
        "growth": "{:.1f}x",
        "speedup": "{:,.0f}x",
        "score": "{:.2f}",
    }
    shown = table.apply(lambda column: column.map(formats[column.name].format, na_action="ignore"))
    names = {
        "speedup": "against plain Python",
        "score": "hit-precision",
        "growth": "against a tenth",
    }
    results.note(markdown("method", shown.fillna("").rename(columns=names).to_dict("index")))
    return large[1]


def auditing(results, folder):
    checkins = pd.read_csv(
        SHARED / "data/trajectories/gowalla_noisy/release.csv.gz", parse_dates=["time"]
    )
    some = checkins[checkins["user"].rank(method="dense") <= 20]
    points = trajectory.coarsen(some, slot="1h", cell=1000)
    points.to_csv(folder / "points.csv", index=False)
    python = peer_python("scikit-mobility", PEER, "3.9")
    theirs = run_json("-c", PEER_AUDIT, folder / "points.csv", python=python)
    ours = cpu_seconds(lambda: trajectory.audit(points, 1))
    results.add(
        f"Audit of 20 Gowalla users ({len(points)} points), against scikit-mobility 1.3.1",
        f"{ours:.3f} s against {theirs:.1f} s: {theirs / ours:,.0f}x",
        "100x",
        theirs / ours >= 100,
    )
    results.note(
        "scikit-mobility's `LocationTimeAttack` runs on Python 3.9, with one known point. It finds "
        "each user's worst point, where `audit` draws one and also covers eight coarser grids."
    )


def larger(results, release):
    for name, job in (
        ("audit", lambda: trajectory.audit(release)),
        ("perturb", lambda: trajectory.perturb(release, 1)),
        ("kanon", lambda: trajectory.kanon(release, 5)),
    ):
        results.add(f"`{name}` of {RELEASED:,} users", f"{cpu_seconds(job, 1):.1f} s")
    million = workload(10 * RELEASED)
    for method in ("me", "gm", "auto"):
        seconds = cpu_seconds(lambda m=method: trajectory.link(*million, m, seed=0), 1)
        results.add(f"`{method}` against {10 * RELEASED:,} users", f"{seconds:.1f} s")


def main():
    warnings.simplefilter("ignore", privnb.PrivnbWarning)
    if len(sys.argv) == 3:
        measure_alone(*sys.argv[1:])
        return
    results = Results("Trajectories: time and memory")
    with tempfile.TemporaryDirectory() as folder:
        release = linking(results, Path(folder))
        auditing(results, Path(folder))
    larger(results, release)
    results.finish()


if __name__ == "__main__":
    main()
