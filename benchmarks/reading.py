"""privnb.read on a generated CSV file, beside pandas.read_csv, which guesses types unchecked."""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd

import privnb
from benchmarks.harness import Results, cpu_seconds, peak_megabytes, run_json


def measure(path: str) -> None:
    read = privnb.read
    before = peak_megabytes()
    seconds = cpu_seconds(lambda: read(path), repeat=1)
    memory = peak_megabytes() - before
    print(json.dumps([seconds, memory, cpu_seconds(lambda: pd.read_csv(path), repeat=1)]))


def main() -> None:
    results = Results("Reading files", "reading")
    times = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "people.csv")
        for rows in (100_000, 1_000_000):
            privnb.datasets.people(rows, seed=0).to_csv(path, index=False)
            seconds, memory, plain = run_json("-m", "benchmarks.reading", "--measure", path)
            times.append(seconds)
            results.add(
                f"{rows:,} rows of CSV ({path.stat().st_size / 1e6:.0f} MB)",
                f"{seconds:.1f} s, {memory:.0f} MB; `pandas.read_csv` {plain:.1f} s",
            )
    growth = times[1] / times[0]
    results.add("Ten times the rows", f"{growth:.1f} times the time", "at most 12", growth <= 12)
    results.finish()


if __name__ == "__main__":
    measure(sys.argv[2]) if "--measure" in sys.argv else main()
