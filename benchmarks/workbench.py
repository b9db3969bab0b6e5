"""How long the workbench takes to answer a move of k on Adult, without the browser's share."""

import statistics

import privnb
from benchmarks.harness import SHARED, Results, cpu_seconds


def main() -> None:
    results = Results("The workbench")
    adult = privnb.read(SHARED / "data/tables/adult.csv.gz")
    bench = adult.priv.explore(sensitive="salary-class")
    opening = cpu_seconds(lambda: adult.priv.explore(sensitive="salary-class"), repeat=3)
    results.add("Opening it on Adult", f"{opening:.2f} s", "under 2 s", opening < 2)
    bench.controls["suppress"].value = 5
    slider = bench.controls["k"]
    for method in ("mondrian", "typed", "lattice"):
        bench.controls["method"].value = method
        times = [
            cpu_seconds(lambda k=k: setattr(slider, "value", k), repeat=1)
            for k in (2, 3, 6, 10, 15, 25, 50)
        ]
        if "Error" in bench.status.value:
            raise SystemExit(bench.status.value)
        results.add(
            f"A new k on Adult, {method}: release, check, attack and charts",
            f"median {statistics.median(times):.2f} s, slowest {max(times):.2f} s",
            "under 0.5 s",
            max(times) < 0.5,
        )
    results.note(
        "Seven values of k from 2 to 50, without the browser's share. The lattice proves its "
        "answer optimal, and has most to search at small k."
    )
    results.finish()


if __name__ == "__main__":
    main()
