"""The workloads of the `dp` benchmarks, and OpenDP and PipelineDP on them, in their environment.

`python -m benchmarks.dp_peers JOB` prints one line of JSON. Each peer is handed the data in its
own format before the clock starts.
"""

import json
import sys
from importlib.metadata import version

import numpy as np
import pandas as pd

from benchmarks.harness import cpu_seconds

ROWS, GROUPS, BOUNDS, EPS = 1_000_000, 1000, (0.0, 100.0), 1.0
MAX_ROWS, MAX_GROUPS = 2, 2
DRAWS, SCALE = 50_000, 10.0
PEER_RUNS = 20
TRUTHS = {
    "count": len,
    "sum": lambda log: log["price"].sum(),
    "months": lambda log: np.bincount(log["month"]),
}


def visits(rows=ROWS):
    """Five rows a person on average, in two groups and seldom a third. Means run from 20 to 80."""
    rng = np.random.default_rng(0)
    person = rng.integers(rows // 5, size=rows)
    which = rng.choice(3, size=rows, p=[0.48, 0.48, 0.04])
    group = rng.integers(GROUPS, size=(rows // 5, 3))[person, which]
    value = np.clip(rng.normal(np.linspace(20, 80, GROUPS)[group], 10), *BOUNDS)
    return pd.DataFrame({"person": person, "group": group, "value": value})


def purchases(seed, sizes=None):
    rng = np.random.default_rng(seed)
    sizes = rng.geometric(0.25, 20_000) if sizes is None else sizes
    ids = np.repeat(np.arange(len(sizes)), sizes)
    month, price = rng.integers(12, size=len(ids)), rng.lognormal(3, 1, len(ids)).round(2)
    return pd.DataFrame({"customer_id": ids, "month": month, "price": price})


def score(release, table, repeat):
    """The time of `release`, which gives the means in group order, and their root square error."""
    answers = []
    seconds = cpu_seconds(lambda: answers.append(release()), repeat)
    errors = np.array(answers, float) - table.groupby("group")["value"].mean().to_numpy()
    return {"seconds": seconds, "error": float(np.sqrt(np.mean(errors**2)))}


def opendp_sampling():
    import opendp.prelude as dp

    dp.enable_features("contrib")
    integers, zeros = dp.vector_domain(dp.atom_domain(T=int)), [0] * DRAWS
    laplace = dp.m.make_laplace(integers, dp.l1_distance(T=int), SCALE)
    gaussian = dp.m.make_gaussian(integers, dp.l2_distance(T=int), SCALE)
    return {
        "laplace": cpu_seconds(lambda: laplace(zeros), 2) / DRAWS,
        "gaussian": cpu_seconds(lambda: gaussian(zeros), 2) / DRAWS,
        "versions": {name: version(name) for name in ("opendp", "pipeline-dp")},
    }


def opendp_mean(by_person):
    import opendp.prelude as dp
    import polars as pl

    dp.enable_features("contrib")
    table, middle = visits(), sum(BOUNDS) / 2
    centred = pl.from_pandas(table.assign(value=table["value"] - middle)).lazy()  # less noise
    keys = pl.LazyFrame({"group": np.arange(GROUPS)})

    def release():
        query = dp.Context.compositor(
            data=centred,
            privacy_unit=dp.unit_of(contributions=1, identifier="person" if by_person else None),
            privacy_loss=dp.loss_of(epsilon=EPS),
            split_evenly_over=1,
            margins=[dp.polars.Margin(by=["group"], max_length=10_000, max_groups=GROUPS)],
        ).query()
        if by_person:
            query = query.truncate_per_group(MAX_ROWS, by=["group"])
            # It keeps one group fewer than it is given, and its default, keep="sample", fails.
            query = query.truncate_num_groups(MAX_GROUPS + 1, by=["group"], keep="first")
        mean = pl.col("value").fill_nan(0).fill_null(0).dp.mean((-middle, middle))
        found = query.group_by("group").agg(mean).with_keys(keys).release().collect()
        return found.sort("group")["value"].to_numpy() + middle

    return score(release, table, repeat=3)


def pipeline_dp_mean(by_person):
    import pipeline_dp as pdp

    table = visits()
    rows = list(table.itertuples(index=False, name=None))
    parameters = pdp.AggregateParams(
        noise_kind=pdp.NoiseKind.LAPLACE,
        metrics=[pdp.Metrics.MEAN],
        max_partitions_contributed=MAX_GROUPS if by_person else 1,
        max_contributions_per_partition=MAX_ROWS if by_person else 1,
        min_value=BOUNDS[0],
        max_value=BOUNDS[1],
        contribution_bounds_already_enforced=not by_person,
    )
    extractors = pdp.DataExtractors(
        privacy_id_extractor=(lambda row: row[0]) if by_person else None,
        partition_extractor=lambda row: row[1],
        value_extractor=lambda row: row[2],
    )

    def release():
        accountant = pdp.NaiveBudgetAccountant(total_epsilon=EPS, total_delta=0)
        engine = pdp.DPEngine(accountant, pdp.LocalBackend())
        found = engine.aggregate(rows, parameters, extractors, list(range(GROUPS)))
        accountant.compute_budgets()
        return [metrics.mean for _, metrics in sorted(found)]

    return score(release, table, repeat=1)


def _pipeline_dp_error(log, job, tuned):
    import pipeline_dp as pdp

    rows, keys = (
        list(log.itertuples(index=False, name=None)),
        [*range(12 if job == "months" else 1)],
    )
    extractors = pdp.DataExtractors(
        privacy_id_extractor=lambda row: row[0],
        partition_extractor=lambda row: row[1] if job == "months" else 0,
        value_extractor=lambda row: row[2],
    )
    finds = job == "months" and not tuned
    accountant = pdp.NaiveBudgetAccountant(total_epsilon=EPS * (0.9 if finds else 1), total_delta=0)
    engine = pdp.DPEngine(accountant, pdp.LocalBackend())
    limits = {"max_partitions_contributed": 1, "max_contributions_per_partition": 1}
    if finds:
        search = pdp.CalculatePrivateContributionBoundsParams(
            pdp.NoiseKind.LAPLACE, 0.9 * EPS, 0, 0.1 * EPS, len(keys)
        )
        (found,) = engine.calculate_private_contribution_bounds(rows, search, extractors, keys)
        limits["max_partitions_contributed"] = found.max_partitions_contributed
    if tuned and job != "sum":
        limits = dict(zip(limits, (11, 4) if job == "months" else (1, 32), strict=True))
    if job == "sum":
        totals = {"min_sum_per_partition": 0, "max_sum_per_partition": 1500}
        limits |= totals if tuned else {"min_value": 0, "max_value": 1000}
    metric = pdp.Metrics.SUM if job == "sum" else pdp.Metrics.COUNT
    parameters = pdp.AggregateParams(noise_kind=pdp.NoiseKind.LAPLACE, metrics=[metric], **limits)
    answers = engine.aggregate(rows, parameters, extractors, keys)
    accountant.compute_budgets()
    estimates = np.array([metrics[0] for _, metrics in sorted(answers)])
    return float(np.abs(estimates / TRUTHS[job](log) - 1).max())


def pipeline_dp_totals():
    logs = [purchases(seed % 10) for seed in range(PEER_RUNS)]
    return {
        job: {
            how: [_pipeline_dp_error(log, job, how == "tuned") for log in logs]
            for how in ("found", "tuned")
        }
        for job in TRUTHS
    }


if __name__ == "__main__":
    job, *flags = sys.argv[1:]
    print(json.dumps(globals()[job](*(flag == "True" for flag in flags))))
