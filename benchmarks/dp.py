"""Central differential privacy beside OpenDP and PipelineDP: speed, error, coverage and scaling."""

import sys
import warnings
from functools import partial

import numpy as np

import privnb
from benchmarks import dp_peers as workload
from benchmarks.harness import Results, cpu_seconds, peak_megabytes, peer_python, run_json

PEERS = ["opendp[polars]==0.16.0", "pipeline-dp==0.3.1", "pandas"]
BY_PERSON = {"person": "person", "max_rows": workload.MAX_ROWS, "max_groups": workload.MAX_GROUPS}
GROUPS = {"by": "group", "keys": range(workload.GROUPS), "bounds": {"value": workload.BOUNDS}}
STATS = ["count", "sum", "mean", "var", "median"]


def grouped_mean(table, by_person):
    options = GROUPS | (BY_PERSON if by_person else {"person": False})
    return privnb.dp.laplace(table, workload.EPS, "mean", **options)["estimate"].to_numpy()


def sampling(results, peer):
    theirs, draws = peer("opendp_sampling"), 1_000_000
    for name in ("laplace", "gaussian"):
        sampler = partial(getattr(privnb.dp, f"discrete_{name}"), workload.SCALE, draws)
        ours = cpu_seconds(sampler) / draws
        results.add(
            f"One exact {name.title()} draw, scale 10",
            f"{ours * 1e9:.0f} ns; OpenDP {theirs[name] * 1e9:,.0f} ns: {theirs[name] / ours:.0f}x",
            "20x",
            theirs[name] >= 20 * ours,
        )
    return theirs["versions"]


def means(results, peer):
    table = workload.visits()
    for by_person, target in ((False, 20), (True, 10)):
        ours = workload.score(partial(grouped_mean, table, by_person), table, repeat=5)
        peers = {
            "OpenDP": peer("opendp_mean", by_person),
            "PipelineDP": peer("pipeline_dp_mean", by_person),
        }
        what = "Mean, 1M rows, 1,000 groups" + ", bounded per person" * by_person
        faster = min(each["seconds"] for each in peers.values()) / ours["seconds"]
        times = "; ".join(f"{name} {each['seconds']:.1f} s" for name, each in peers.items())
        measured = f"{ours['seconds']:.3f} s; {times}: {faster:.0f}x"
        results.add(what, measured, f"{target}x either", faster >= target)
        ratio = ours["error"] / min(each["error"] for each in peers.values())
        errors = "; ".join(f"{name} {each['error']:.3f}" for name, each in peers.items())
        measured = f"{ours['error']:.3f}; {errors}: {ratio:.2f}x"
        results.add("Its root mean square error", measured, "1.1x the better", ratio <= 1.1)


def coverage(results):
    """Over groups of 10 to 1,000 rows, with values skewed towards a bound, where it is hardest."""
    rng = np.random.default_rng(0)
    sizes = np.geomspace(10, 1000, workload.GROUPS).astype(int)
    table = workload.visits(sizes.sum())
    table["group"] = np.repeat(np.arange(workload.GROUPS), sizes)
    table["value"] = 100 * rng.beta(rng.uniform(0.05, 3, workload.GROUPS)[table["group"]], 3)
    values = table.groupby("group")["value"]
    truth = np.column_stack(
        [values.size(), values.sum(), values.mean(), values.var(ddof=0), values.median()]
    )
    for name, delta in (("laplace", ()), ("gaussian", (1e-8,))):
        ask = partial(getattr(privnb.dp, name), table, 5.0, *delta, STATS, person=False, **GROUPS)
        held = [ask().assign(t=truth.ravel()).eval("low <= t <= high") for _ in range(20)]
        shares = np.reshape(held, (-1, len(STATS))).mean(axis=0)
        measured = ", ".join(f"{s} {share:.1%}" for s, share in zip(STATS, shares, strict=True))
        results.add(f"95% intervals that cover, `{name}`", measured, "94%", shares.min() >= 0.94)


def scaling(results):
    for by_person in (False, True):
        small, large = (
            run_json("-m", "benchmarks.dp", "--rows", rows, by_person)
            for rows in (workload.ROWS, 10 * workload.ROWS)
        )
        growth = large["seconds"] / small["seconds"]
        results.add(
            "Mean, 10M rows against 1M" + ", bounded per person" * by_person,
            f"{large['seconds']:.2f} s: {growth:.1f}x; peak {large['megabytes']:,.0f} MB",
            "linear: 12x at most",
            growth <= 12,
        )


def partitions(results):
    import dask
    import dask.dataframe as dd

    table = workload.visits(10 * workload.ROWS)
    lazy = dd.from_pandas(table, npartitions=10)
    with dask.config.set(scheduler="synchronous"):
        plain = cpu_seconds(lambda: lazy.groupby("group")["value"].mean().compute(), 2)
        rows, people = (cpu_seconds(partial(grouped_mean, lazy, each), 2) for each in (False, True))
    results.add(
        "Mean, 10M rows in 10 Dask partitions",
        f"{rows:.2f} s, or {people:.2f} s bounded per person; Dask's own mean {plain:.2f} s",
    )


def main():
    python = peer_python("dp", PEERS, "3.11")
    peer = partial(run_json, "-m", "benchmarks.dp_peers", python=python)
    warnings.simplefilter("ignore", privnb.PrivnbWarning)
    results = Results("Central differential privacy")
    versions = sampling(results, peer)
    means(results, peer)
    coverage(results)
    scaling(results)
    partitions(results)
    results.note(
        f"OpenDP {versions['opendp']} runs on Polars and is given centred values, which lowers "
        f"its error; PipelineDP {versions['pipeline-dp']} runs on its local backend. All use "
        "eps 1, public groups and bounds, on generated data; per person, they keep 2 rows in "
        "each of 2 groups. OpenDP keeps 2 groups only when it is asked, and pays, for 3, so that "
        "row overstates its error. Coverage is over 20,000 intervals for each statistic. Peak "
        "memory includes making the table."
    )
    results.finish()


if __name__ == "__main__":
    if "--rows" in sys.argv:
        job = partial(grouped_mean, workload.visits(int(sys.argv[2])), sys.argv[3] == "True")
        print(f'{{"seconds": {cpu_seconds(job)}, "megabytes": {peak_megabytes()}}}')
    else:
        main()
