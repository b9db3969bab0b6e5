"""Totals with no limits or bounds given, beside PipelineDP: their error, and their intervals."""

import warnings
from functools import partial

import numpy as np

import privnb
from benchmarks import dp_peers as workload
from benchmarks.dp import PEERS
from benchmarks.harness import Results, cpu_seconds, peer_python, run_json

RUNS = 200
MONTHS = {"by": "month", "keys": range(12)}


def trials(ask, logs, truth_of):
    """For each run: the worst relative error, the share of intervals that hold, and their width."""
    found = []
    for log in logs:
        answers, truth = ask(log), np.asarray(truth_of(log))
        low, high = answers["low"].to_numpy(), answers["high"].to_numpy()
        error = np.abs(answers["estimate"].to_numpy() / truth - 1).max()
        found.append(
            (error, ((low <= truth) & (truth <= high)).mean(), np.mean((high - low) / truth))
        )
    return np.transpose(found)


def spread(errors):
    return f"{np.median(errors):.2%}, {np.quantile(errors, 0.95):.2%}"


def targets(results, peer):
    logs = [workload.purchases(seed) for seed in range(10)] * (RUNS // 10)
    laplace = partial(privnb.dp.laplace, eps=workload.EPS)
    cases = {
        "Number of rows": (partial(laplace, stat="count"), "count", 0.05),
        "Revenue": (partial(laplace, stat="sum", columns="price"), "sum", 0.05),
        "Twelve monthly counts": (partial(laplace, stat="count", **MONTHS), "months", 0.08),
        "The same without `keys`": (partial(laplace, stat="count", by="month"), "months", 0.08),
    }
    for what, (ask, job, target) in cases.items():
        errors, held, widths = trials(ask, logs, workload.TRUTHS[job])
        theirs = "; ".join(f"PipelineDP {how} {spread(each)}" for how, each in peer[job].items())
        measured = spread(errors) if "without" in what else f"{spread(errors)}; {theirs}"
        results.add(what, measured, f"{target:.0%}", np.quantile(errors, 0.95) <= target)
        intervals = f"{held.mean():.1%} hold; {np.median(widths):.1%} wide"
        results.add("Its 95% intervals", intervals, "94%", held.mean() >= 0.94)


def tails(results):
    rng = np.random.default_rng(0)
    shapes = {
        "one each": np.ones,
        "lognormal, sigma 1.3": lambda people: np.ceil(rng.lognormal(0.5, 1.3, people)),
        "Pareto, shape 2": lambda people: rng.pareto(2, people) + 1,
    }
    for shape, sizes in shapes.items():
        for people in (200, 20_000):
            logs = (workload.purchases(seed, sizes(people).astype(int)) for seed in range(RUNS))
            errors, held, widths = trials(lambda log: log.priv.laplace(1.0, "count"), logs, len)
            results.add(
                f"Number of rows, {people:,} people, {shape}",
                f"{spread(errors)}; {held.mean():.1%} hold; {np.median(widths):.1%} wide",
            )


def speed(results):
    table = workload.visits()
    ask = partial(table.priv.laplace, 1.0, ["count", "sum"], by="group", keys=range(1000))
    given = partial(ask, bounds=workload.BOUNDS, max_rows=8, max_groups=3)
    results.add(
        "Count and sum, 1M rows, 1,000 groups",
        f"{cpu_seconds(ask):.2f} s; with limits and bounds given, {cpu_seconds(given):.2f} s",
    )


def main():
    warnings.simplefilter("ignore", privnb.PrivnbWarning)
    python = peer_python("dp", PEERS, "3.11")
    results = Results("Limits found privately")
    targets(results, run_json("-m", "benchmarks.dp_peers", "pipeline_dp_totals", python=python))
    tails(results)
    speed(results)
    results.note(
        "Unless a row says otherwise, 20,000 generated customers have a geometric number of rows "
        "each (mean 4), with lognormal prices, and eps is 1. Each pair of figures is the median "
        f"and the 95th percentile of the relative error, over {RUNS} runs ({workload.PEER_RUNS} of "
        "PipelineDP); for months, of the worst month. Widths are shares of the true figure. "
        "PipelineDP finds only the number of groups, for a tenth of eps: under *found* it keeps "
        "one row in each, and is given the range of a price. Under *tuned* it is given, for "
        "nothing, limits chosen by looking at the data. Intervals can miss for 200 people "
        "with a long tail, where the few who have the most rows cannot be told from noise."
    )
    results.finish()


if __name__ == "__main__":
    main()
