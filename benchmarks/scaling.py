"""`kanon(5)` on long and wide tables, and on its first call. Run it on an idle machine."""

import json
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import privnb
from benchmarks.harness import Results, peak_megabytes, run_json
from benchmarks.tables import generated

FIRST_CALL = """
import privnb, warnings
warnings.simplefilter("ignore")
privnb.datasets.people(5_000, seed=1).priv.kanon(5)
print(0)
"""


def seconds(job: Callable[[], object], repeat: int = 3) -> np.ndarray:
    """The least wall time and the least CPU time of `repeat` runs."""
    times = []
    for _ in range(repeat):
        started = np.array([time.perf_counter(), time.process_time()])
        job()
        times.append([time.perf_counter(), time.process_time()] - started)
    return np.min(times, axis=0)


def add_ratio(results: Results, what: str, ours: np.ndarray, base: np.ndarray, most: int) -> None:
    for clock, one, other in zip(("wall", "CPU"), ours, base, strict=False):
        measured = f"{one:.2f} s against {other:.2f} s: {one / other:.1f}x"
        results.add(f"{what} ({clock})", measured, f"at most {most}x", one <= most * other)


def beside_sorting(results: Results) -> None:
    people = privnb.datasets.people(300_000, seed=1)
    sort = partial(people.sort_values, list(people.priv.kanon(5)))
    what = "300,000 people, against `sort_values` on the same columns"
    add_ratio(results, what, seconds(partial(people.priv.kanon, 5), 5), seconds(sort, 5), 8)


def at_scale(kind: str) -> None:
    """Run in a fresh process, so that its peak memory is that of this release."""
    times = []
    for rows, repeat in ((100_000, 4), (1_000_000, 2)):
        frame = generated(rows, kind)
        times += [seconds(job, repeat) for job in (frame.priv.audit, partial(frame.priv.kanon, 5))]
    print(json.dumps([np.array(times).tolist(), peak_megabytes()]))


def long_tables(results: Results) -> None:
    for kind in ("mixed", "continuous"):
        times, megabytes = run_json("-m", "benchmarks.scaling", kind)
        for job, small, large in zip(("Audit", "Release"), times[:2], times[2:], strict=True):
            add_ratio(results, f"{job} of a million {kind} rows, against 100,000", large, small, 12)
        what = f"Peak memory of the process, a million {kind} rows"
        results.add(what, f"{megabytes:.0f} MB", "under 1,000 MB", megabytes < 1000)


def wide_tables(results: Results) -> None:
    codes = np.random.default_rng(0).integers(10, size=(2_000, 400))
    for kind, cells in (("numbers", codes), ("letters", np.array([*"abcdefghij"])[codes])):
        wide = pd.DataFrame(cells).add_prefix("c")
        times = [seconds(partial(frame.priv.kanon, 5)) for frame in (wide, wide.iloc[:, :40])]
        add_ratio(results, f"2,000 rows of ten {kind}: 400 columns, against 40", *times, 15)
        results.add(f"GCP of those 400 columns of {kind}", f"{wide.priv.anonymize(5).loss:.3f}")


def first_call(results: Results) -> None:
    times = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
            times.append([seconds(partial(run_json, "-c", FIRST_CALL), 1)[:1] for _ in range(2)])
    what = "A script that releases 5,000 people: its first run on a machine, against its second"
    add_ratio(results, what, *np.min(times, axis=0), 3)


def main() -> None:
    warnings.simplefilter("ignore", privnb.PrivnbWarning)
    if len(sys.argv) > 1:
        at_scale(sys.argv[1])
        return
    results = Results("Long tables, wide tables and the first call")
    for part in (beside_sorting, long_tables, wide_tables, first_call):
        part(results)
    results.note(
        "Each time is the least of a few runs, on all the cores; CPU time is summed over threads. "
        "The tables are generated, and nearly every row is distinct, which is the worst case."
    )
    results.finish()


if __name__ == "__main__":
    main()
