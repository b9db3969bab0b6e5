"""The peers' side of `benchmarks.tables`. It runs in their environment, which has pandas 2."""

import contextlib
import json
import sys
from importlib.metadata import version

import anonypy
import pandas as pd
from anjana.anonymity import k_anonymity
from pycanon import anonymity

from benchmarks.harness import SHARED, cpu_seconds

TABLES = SHARED / "data" / "tables"
SENSITIVE = "salary-class"


def main() -> None:
    adult = pd.read_csv(TABLES / "adult.csv.gz")
    qi = list(adult.columns.drop(SENSITIVE))
    levels = {name: pd.read_csv(TABLES / f"adult_hierarchy_{name}.csv") for name in qi}
    hierarchies = {
        name: {place: table[level].to_numpy() for place, level in enumerate(table)}
        for name, table in levels.items()
    }
    categories = adult.astype(dict.fromkeys(adult.columns.drop("age"), "category"))
    jobs = {
        "anjana": lambda: k_anonymity(adult.copy(), [], qi, 10, 5, hierarchies),
        "anonypy": lambda: anonypy.Mondrian(categories, qi, SENSITIVE).partition(10),
        "pycanon": lambda: anonymity.t_closeness(adult, qi, [SENSITIVE]),
    }
    with contextlib.redirect_stdout(sys.stderr):
        results = {name: [version(name), cpu_seconds(job, repeat=1)] for name, job in jobs.items()}
    print(json.dumps(results))


if __name__ == "__main__":
    main()
