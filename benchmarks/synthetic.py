"""Private synthetic tables beside the reference MST, and the speed of the attacks on statistics."""

import itertools
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import privnb
from benchmarks.harness import SHARED, Results, cpu_seconds, peer_python, run_json
from privnb import dp
from privnb.datasets import people
from privnb.dp._core._accounting import rho_of_epsilon

_PEER = ["mbi==2.0.0", "pandas"]
_OUR_RUNS, _PEER_RUNS = 10, 2


def two_way_error(real: pd.DataFrame, made: pd.DataFrame) -> float:
    """Mean total variation over all pairs of columns, on exact values."""
    gaps = [
        real.value_counts(pair, normalize=True)
        .sub(made.value_counts(pair, normalize=True), fill_value=0)
        .abs()
        .sum()
        for pair in map(list, itertools.combinations(real.columns, 2))
    ]
    return float(np.mean(gaps)) / 2


def reference_run(real: pd.DataFrame, eps: float) -> tuple[float, float]:
    """The reference's error and CPU seconds."""
    codes = real.apply(lambda column: pd.factorize(column, sort=True)[0])
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "real.npy"), Path(folder, "made.npy")
        np.save(given, codes.to_numpy())
        rho = float(rho_of_epsilon(eps, 1e-9))
        python = peer_python("mbi", _PEER)
        seconds = run_json("-m", "benchmarks._reference_mst", given, rho, made, python=python)
        return two_way_error(codes, pd.DataFrame(np.load(made), columns=real.columns)), seconds


def beside_the_reference(results: Results, adult: pd.DataFrame) -> None:
    domain = {name: sorted(adult[name].unique()) for name in adult}

    def our_error(**options: object) -> float:
        runs = (adult.priv.synthesize(1.0, **options) for _ in range(_OUR_RUNS))
        return float(np.mean([two_way_error(adult, made) for made in runs]))

    errors, times = zip(*(reference_run(adult, 1.0) for _ in range(_PEER_RUNS)), strict=True)
    ours, theirs = our_error(domain=domain), float(np.mean(errors))
    results.add(
        "Adult at eps 1, domain given: two-way error",
        f"{ours:.4f} against {theirs:.4f} ({ours / theirs:.2f} times)",
        "at most 1.1 times",
        ours <= 1.1 * theirs,
    )
    seconds = cpu_seconds(lambda: adult.priv.synthesize(1.0, domain=domain))
    results.add(
        "The same: time",
        f"{seconds:.3f} s against {min(times):.1f} s ({min(times) / seconds:,.0f} times faster)",
        "20 times faster",
        min(times) >= 20 * seconds,
    )
    results.add("The same with no domain, which the reference needs", f"{our_error():.4f}")
    rng = np.random.default_rng(0)
    unrelated = adult.apply(lambda column: rng.permutation(column.to_numpy()))
    results.add("Baseline: each column shuffled alone", f"{two_way_error(adult, unrelated):.4f}")


def growth(results: Results, label: str, table: pd.DataFrame) -> None:
    tenth = table.head(len(table) // 10)
    small, large = (cpu_seconds(lambda df=df: df.priv.synthesize(1.0), 2) for df in (tenth, table))
    results.add(
        f"{label}, no domain: {len(tenth):,} rows, then ten times as many",
        f"{small:.2f} s, {large:.2f} s ({large / small:.1f} times)",
        "linear: at most 13 times",
        large <= 13 * small,
    )


def audits(results: Results, adult: pd.DataFrame) -> None:
    holdout = adult.sample(frac=0.25, random_state=0)
    real = adult.drop(holdout.index)
    made = real.priv.synthesize(1.0)
    seconds = cpu_seconds(lambda: dp.audit_synthetic(real, made, holdout), 2)
    results.add("`audit_synthetic` on Adult, with a quarter held out", f"{seconds:.1f} s")

    rng = np.random.default_rng(0)
    secret, queries = rng.integers(2, size=2_000), rng.integers(2, size=(4_000, 2_000))
    answers = queries @ secret + rng.normal(0, 8, len(queries))
    right = np.mean(dp.reconstruct_bits(queries, answers) == secret)
    plain = np.mean((np.linalg.lstsq(queries, answers)[0] > 0.5) == secret)
    seconds = cpu_seconds(lambda: dp.reconstruct_bits(queries, answers))
    results.add(
        "`reconstruct_bits`: 2,000 people, 4,000 answers with noise of 8",
        f"{right:.1%} right in {seconds:.2f} s; plain least squares {plain:.1%}",
    )


def comparisons(results: Results, adult: pd.DataFrame) -> None:
    """`compare` without a holdout beside the figure that one gives, and beside statsmodels."""
    import statsmodels.formula.api as smf

    target = "salary-class"
    holdout = adult.sample(frac=0.5, random_state=0)
    real = adult.drop(holdout.index)
    moved = real["age"] + np.random.default_rng(0).integers(-3, 4, len(real))
    releases = {"ages jittered": real.assign(age=moved), "synthetic": real.priv.synthesize(1.0)}
    for label, made in releases.items():
        made = made.sample(frac=1, random_state=0)
        alone, exact = (
            real.priv.compare(made, target=target, holdout=each).auc for each in (None, holdout)
        )
        found, true = (auc["raw"] - auc["released"] for auc in (alone, exact))
        results.add(
            f"`compare` on half of Adult, {label}: AUC lost, without and with a holdout",
            f"{found:.3f}, {true:.3f}",
            "flattered by at most 0.005",
            found >= true - 0.005,
        )

    large = adult.sample(1_000_000, replace=True, random_state=0, ignore_index=True)
    large["rich"] = (large.pop(target) == ">50K").astype(int)
    made = large.assign(age=large["age"] // 5 * 5 + 2).sample(frac=1, random_state=0)
    formula = "rich ~ age + sex + race + occupation"
    calls = {"bare": {}, "logistic formula": {"formula": formula}, "target": {"target": "rich"}}
    for label, options in calls.items():
        small, whole = (
            cpu_seconds(lambda n=n, o=options: large[:n].priv.compare(made[:n], **o), 1)
            for n in (100_000, 1_000_000)
        )
        results.add(
            f"`compare`, {label}: 100,000 rows, then ten times as many",
            f"{small:.1f} s, {whole:.1f} s",
            "a million in 20 s",
            whole <= 20,
        )
    seconds = cpu_seconds(lambda: [smf.logit(formula, t).fit(disp=0) for t in (large, made)], 1)
    results.add("statsmodels' two fits of that formula to the million", f"{seconds:.1f} s")


def local_model(results: Results) -> None:
    for protocol, size in (("grr", 8), ("oue", 64), ("olh", 1_000)):
        oracle = dp.frequency_oracle(1.0, range(size), protocol)
        values = np.arange(1_000_000) % size
        seconds = cpu_seconds(lambda o=oracle, v=values: o.estimate(o.randomize(v)), 2)
        results.add(
            f"`{protocol}`: randomise and count a million people in {size:,} categories",
            f"{seconds:.2f} s",
        )


def main() -> None:
    warnings.simplefilter("ignore", privnb.PrivnbWarning)
    results = Results("Synthetic tables and the local model")
    adult = pd.read_csv(SHARED / "data/tables/adult.csv.gz")
    beside_the_reference(results, adult)
    growth(results, "Adult resampled", adult.sample(3_000_000, replace=True, random_state=0))
    growth(results, "Generated patients", people(1_000_000).drop(columns="name"))
    audits(results, adult)
    comparisons(results, adult)
    local_model(results)
    results.note(
        "Adult has 30,162 rows and 9 columns. The error is the total variation between real and "
        f"synthetic two-way tables, on exact values, averaged over all pairs and over {_OUR_RUNS} "
        f"runs ({_PEER_RUNS} of the reference), at delta 1e-9. The reference is mbi 2.0.0's "
        "estimator and sampler at 10,000 iterations, driven by `benchmarks/_reference_mst.py`. "
        "Its time leaves out imports and includes JAX's compilation."
    )
    results.finish()


if __name__ == "__main__":
    main()
