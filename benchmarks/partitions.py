"""Tables on Dask: two worker processes of 2 GB each, reading generated Parquet files."""

import logging
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from distributed import Client, get_client

import privnb.dask
from benchmarks.harness import Results

FILE_ROWS = 1_000_000
QI = ["age", "sex", "region", "job"]
FINE = ["age", "job", "income", "height"]
K = 10


def write_files(folder: Path, count: int) -> list[Path]:
    paths = [folder / f"{number}.parquet" for number in range(count)]
    for number, path in enumerate(paths):
        rng = np.random.default_rng(number)

        def words(stem: str, values: int, rng: np.random.Generator = rng) -> pd.Series:
            shares = 1 / np.arange(1, values + 1) ** 1.5
            drawn = rng.choice(values, FILE_ROWS, p=shares / shares.sum())
            return pa.array([f"{stem} {at}" for at in range(values)]).take(drawn).to_pandas()

        age = rng.triangular(18, 35, 91, FILE_ROWS).astype(int)
        pd.DataFrame(
            {
                "age": age,
                "sex": words("sex", 2),
                "region": words("region", 50),
                "job": words("job", 20),
                "income": (rng.lognormal(10, 0.5, FILE_ROWS) + 300 * age).astype(int),
                "height": rng.normal(170, 9, FILE_ROWS).round(1),
            }
        ).to_parquet(path)
    return paths


def seconds(job: Callable[[], object], repeat: int = 1) -> float:
    """Processor time, added over the client, the scheduler and the workers."""

    def used() -> float:
        return time.process_time() + sum(get_client().run(time.process_time).values())

    times = []
    for _ in range(repeat):
        started = used()
        job()
        times.append(used() - started)
    return min(times)


def gcp(release: pd.DataFrame, source: pd.DataFrame) -> float:
    """The loss, read from the released labels alone."""
    losses = []
    for name, column in release.items():
        shares = column.astype(str).value_counts(normalize=True)
        labels = shares.index.to_series()
        if source[name].dtype.kind in "if":
            least, greatest = source[name].min(), source[name].max()
            closed = labels.replace(
                {"<= (.*)": rf"[{least}, \1]", ">= (.*)": rf"[\1, {greatest}]"}, regex=True
            )
            ends = closed.str.extract(r"\[(.*), (.*)\]").astype(float).fillna(0)
            penalty = ((ends[1] - ends[0]) / (greatest - least)).mask(labels == "*", 1)
        else:
            penalty = (labels.str.count(",") / (source[name].nunique() - 1)).mask(labels == "*", 1)
        losses.append(penalty @ shares)
    return float(np.mean(losses))


def timed(paths: list[Path], folder: Path) -> dict[str, float]:
    table: Any = dd.read_parquet(paths)
    return {
        "groupby": seconds(lambda: table.groupby(QI, dropna=False).size().compute(), repeat=2),
        "audit": seconds(lambda: table[QI].priv.audit(QI), repeat=2),
        "release": seconds(lambda: table[QI].priv.kanon(K, QI).to_parquet(folder, overwrite=True)),
        "laplace": seconds(
            lambda: table.priv.laplace(1.0, by="region", bounds={"income": (0, 200_000)})
        ),
    }


def main() -> None:
    warnings.simplefilter("ignore", privnb.PrivnbWarning)
    results = Results("Dask")
    cluster: dict[str, Any] = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "2GB"}
    quiet = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with tempfile.TemporaryDirectory() as name, Client(**cluster, **quiet) as client:
        folder, workers = Path(name), set(client.nthreads())
        paths = write_files(folder, 50)
        timed(paths[:2], folder / "out")  # loads the kernels
        small, large = timed(paths[:5], folder / "out"), timed(paths, folder / "out")
        for job in ("audit", "release", "laplace"):
            growth = large[job] / small[job]
            results.add(
                f"{job} of 5 and 50 million rows",
                f"{small[job]:.1f} s and {large[job]:.1f} s: {growth:.1f} times",
                "at most 12 times",
                growth <= 12,
            )
        plain = large["groupby"] / small["groupby"]
        results.add("Baseline: a Dask groupby of the same rows", f"{plain:.1f} times")
        ratio = large["audit"] / large["groupby"]
        measured = f"{ratio:.2f} times its {large['groupby']:.1f} s"
        results.add("That audit, against a Dask groupby", measured, "at most 2", ratio <= 2)

        fine = dd.read_parquet(paths[:3], columns=FINE)
        audit = seconds(lambda: fine.priv.audit(FINE))
        release = seconds(lambda: fine.priv.kanon(K, FINE).to_parquet(folder / "fine"))
        measured = f"audit {audit:.1f} s, release {release:.1f} s"
        results.add("3 million nearly unique rows, cut in blocks", measured)
        source = fine.compute()
        ours, whole = (
            gcp(pd.read_parquet(folder / "fine"), source),
            gcp(source.priv.kanon(K, FINE), source),
        )
        measured = f"{ours:.5f} against {whole:.5f}: {ours / whole:.3f} times"
        results.add("Their GCP, against pandas", measured, "at most 1.05", ours <= 1.05 * whole)
        lost = len(workers - set(client.nthreads()))
        results.add("Workers restarted for want of memory", str(lost), "0", not lost)
    results.note(
        f"CPU seconds, over two workers of 2 GB. A release (k={K}) includes its check, its "
        "shuffle and writing it as Parquet. The large table has four discrete columns; there "
        "the release holds exactly the rows of the pandas release."
    )
    results.finish()


if __name__ == "__main__":
    main()
