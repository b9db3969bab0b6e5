"""privnb.read on generated CSV files, beside pandas.read_csv, which guesses types unchecked."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import privnb
from benchmarks.harness import Results, cpu_seconds, peak_megabytes, run_json

# For each number of rows, the most memory to use: about ten times the size of the file.
MOST_MEGABYTES = {300_000: 417, 3_000_000: 4048}
EUROPEAN = {"sep": ";", "decimal": ","}


def mixed_rows(rows: int) -> pd.DataFrame:
    """People, and columns in which nearly every cell is different, some with gaps."""
    rng = np.random.default_rng(0)
    return privnb.datasets.people(rows, seed=0).assign(
        email=[f"user{number}@example.org" for number in rng.permutation(rows)],
        seen=pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 10**8, rows), unit="s"),
        score=np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
        insured=rng.random(rows) < 0.8,
        town=rng.choice(["Zürich", "Paris, TX", "Leeds"], rows),
    )


def measure(path: str, options: dict[str, str]) -> None:
    read = privnb.read
    before = peak_megabytes()
    first = cpu_seconds(lambda: read(path), repeat=1)
    memory = peak_megabytes() - before
    seconds = min(first, cpu_seconds(lambda: read(path), repeat=2))
    print(json.dumps([seconds, memory, cpu_seconds(lambda: pd.read_csv(path, **options))]))


def compare(results: Results, what: str, path: Path, options: dict[str, str]) -> float:
    """Add the row for time, and return the memory."""
    job = "--measure", path, json.dumps(options)
    seconds, memory, plain = run_json("-m", "benchmarks.reading", *job)
    results.add(
        f"{what} ({path.stat().st_size / 1e6:.0f} MB)",
        f"{seconds:.2f} s, {seconds / plain:.1f} times `pandas.read_csv`",
        "at most 4 times",
        seconds <= 4 * plain,
    )
    return memory


def main() -> None:
    results = Results("Reading files")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "people.csv")
        for rows, most in MOST_MEGABYTES.items():
            mixed_rows(rows).to_csv(path, index=False)
            memory = compare(results, f"{rows:,} mixed rows of CSV", path, {})
            results.add("Its memory", f"{memory:,.0f} MB", f"at most {most:,} MB", memory <= most)
        mixed_rows(300_000).to_csv(path, index=False, date_format="%d.%m.%Y %H:%M:%S", **EUROPEAN)
        compare(results, "300,000 rows with decimal commas and the day first", path, EUROPEAN)
    results.note("Processor time, the least of three runs. pandas leaves the dates as text.")
    results.finish()


if __name__ == "__main__":
    measure(sys.argv[2], json.loads(sys.argv[3])) if "--measure" in sys.argv else main()
