"""Blanked cells against lower bounds, their time beside sdcMicro's, and what households cost.

sdcMicro is r-sdcmicro on conda-forge. Its Rscript must be on PATH.
"""

import json
import shutil
import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import privnb
from benchmarks.harness import SHARED, Results, cpu_seconds

PEER_LIMIT = 60  # processor seconds
SDCMICRO = """
suppressMessages(library(sdcMicro))
given <- commandArgs(TRUE)
keys <- read.csv(given[1], colClasses = "factor")
spent <- function() sum(proc.time()[1:2])
started <- spent()
setTimeLimit(cpu = as.numeric(given[3]))
done <- tryCatch(
  kAnon(createSdcObj(keys, names(keys)), k = as.integer(given[2]))@manipKeyVars,
  error = function(e) if (spent() - started >= as.numeric(given[3]) - 1) NULL else stop(e)
)
setTimeLimit()
cat("\\n", spent() - started, "\\n")
if (!is.null(done)) write.csv(done, given[4], row.names = FALSE)
"""


def blank_cells(frame: pd.DataFrame, k: int) -> pd.DataFrame:
    return frame.priv.kanon(k, list(frame), person=False, method="cells", seed=0)


def sdcmicro(frame: pd.DataFrame, k: int) -> tuple[float, pd.DataFrame | None]:
    """Its processor time, without starting R or reading; and its rows, unless it was stopped."""
    with tempfile.TemporaryDirectory() as folder:
        script, given, made = (Path(folder) / name for name in ("run.R", "in.csv", "out.csv"))
        script.write_text(SDCMICRO)
        frame.to_csv(given, index=False)
        command = ["Rscript", script, given, str(k), str(PEER_LIMIT), made]
        said = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        return float(said.split()[-1]), pd.read_csv(made) if made.exists() else None


def rows_under(frame: pd.DataFrame, k: int) -> int:
    sizes = frame.groupby(list(frame), dropna=False).size()
    return int(sizes[sizes < k].sum())


def compare(results: Results, case: dict) -> None:
    frame = pd.read_csv(next((SHARED / "data").rglob(case["file"])))
    frame = frame.assign(age=frame["age"] // 10 * 10)[case["keys"]]
    k, bound = case["k"], case["lower_bound"]
    name = f"{case['file'].split('.')[0]}, {len(case['keys'])} keys, k={k}"
    release = blank_cells(frame, k)
    cells = int(release.isna().sum().sum() - frame.isna().sum().sum())
    results.add(
        f"Cells blanked: {name}",
        f"{cells:,} (+{cells / bound - 1:.1%})",
        f"within 15% of {bound:,}",
        cells <= 1.15 * bound and not rows_under(release, k),
    )
    ours = cpu_seconds(partial(blank_cells, frame, k))
    if not shutil.which("Rscript"):
        results.add(f"Time: {name}", f"{ours:.2f} s; no Rscript on PATH to compare with")
        return
    theirs, rows = sdcmicro(frame, k)
    outcome = (
        "stopped unfinished"
        if rows is None
        else f"{rows.isna().sum().sum():,} cells, {rows_under(rows, k):,} rows under k"
    )
    results.add(
        f"Time: {name}",
        f"{ours:.2f} s; sdcMicro {theirs:.1f} s ({outcome}): {theirs / ours:.0f}x",
        "10x faster",
        theirs >= 10 * ours,
    )


def generated(rows: int, columns: int) -> pd.DataFrame:
    """Answers on scales of 2 to 9 points, of which the low ones are commonest."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {f"q{i}": rng.geometric(0.45, rows).clip(1, 2 + i % 8) for i in range(columns)}
    )


def households(results: Results) -> None:
    """The same release with and without ``household=``, at two sizes."""
    known = ["region", "area", "dwelling", "tenure", "rooms", "sex", "age"]
    tables = [privnb.datasets.survey(size) for size in (4_000, 40_000)]
    for way in ({"output": "labels"}, {"output": "typed"}, {"method": "cells"}):
        name, times = next(iter(way.values())), []
        for table in tables:
            if name == "cells":
                table = table.assign(age=table["age"] // 10 * 10)
            plain = partial(table.priv.anonymize, 5, known, weights="weight", seed=0, **way)
            together = partial(plain, household="household")
            with_, without = together().loss, plain().loss
            times.append(cpu_seconds(together, repeat=1))
            results.add(
                f"Households, {name}, {len(table):,} generated rows",
                f"loss {with_:.4f} in {times[-1]:.2f} s; without, {without:.4f} in "
                f"{cpu_seconds(plain, repeat=1):.2f} s",
            )
        growth = times[1] / times[0]
        what = f"Households, {name}: ten times the rows"
        results.add(what, f"{growth:.1f}x the time", "at most 12x", growth <= 12)


def main() -> None:
    warnings.simplefilter("ignore", privnb.PrivnbWarning)
    results = Results("Surveys: single cells and households")
    for case in json.loads((SHARED / "expected" / "surveys.json").read_text())["cell_suppression"]:
        compare(results, case)
    for columns, rows in ((8, 100_000), (15, 10_000)):
        small, large = (
            cpu_seconds(partial(blank_cells, generated(size, columns), 3), repeat=1)
            for size in (rows, 10 * rows)
        )
        results.add(
            f"{rows:,} generated rows of {columns} keys, and ten times as many",
            f"{small:.1f} s and {large:.1f} s",
            "at most 13x the time",
            large <= 13 * small,
        )
    households(results)
    results.note(
        "Times are processor seconds for the whole call, once compiled. sdcMicro's are of "
        f"`createSdcObj` and `kAnon`, stopped after {PEER_LIMIT} s. It lets a blank match any "
        "value, so it blanks fewer cells. Its rows under k are counted with a blank as a value."
    )
    results.finish()


if __name__ == "__main__":
    main()
