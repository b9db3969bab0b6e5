"""Privacy scores: accuracy of the clustering, and speed and memory beside pydpc and girth."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import SHARED, Results, cpu_seconds, peak_megabytes, peer_python, run_json

DATA = SHARED / "data" / "preference"
BLOBS = 16


# Jobs run in a fresh process, some in the peers' environment, so each imports what it needs.
def blobs(count):
    rng = np.random.default_rng(1)
    centres = rng.uniform(0, 60, (BLOBS, 2))
    return centres[rng.integers(BLOBS, size=count)] + rng.normal(size=(count, 2))


def answers(people, items):
    rng = np.random.default_rng(1)
    slopes, difficulties = np.linspace(0.7, 2, items), rng.normal(size=items)
    logits = slopes * (rng.normal(size=(people, 1)) - difficulties)
    return (rng.logistic(size=logits.shape) < logits).astype(int), slopes


def measured(job, repeat=1):
    before = peak_megabytes()
    seconds = cpu_seconds(job, repeat)
    return {"seconds": seconds, "peak": peak_megabytes(), "added": peak_megabytes() - before}


def cmdpc_job(count):
    from privnb.preference import cmdpc

    points = blobs(count)
    cmdpc(points[:50], 2)
    return measured(lambda: cmdpc(points, BLOBS), repeat=3 if count <= 10_000 else 1)


def pydpc_job(count):
    from pydpc import Cluster

    points = blobs(count)
    return measured(lambda: Cluster(points, autoplot=False).assign(1, 3))


def _fit_job(slopes_of, people, items, repeat):
    table, slopes = answers(people, items)
    found = []
    result = measured(lambda: found.append(slopes_of(table)), repeat)
    return {**result, "error": float(np.abs(found[0] - slopes).mean())}


def irt_job(people, items):
    from privnb.preference import irt

    return _fit_job(lambda table: irt(table).items["discrimination"], people, items, repeat=3)


def girth_job(people, items):
    from girth import twopl_mml

    return _fit_job(lambda table: twopl_mml(table.T)["Discrimination"], people, items, repeat=1)


def score_job(users):
    from privnb.datasets import profiles
    from privnb.preference import score

    score(profiles(50, seed=1))
    settings = profiles(users, seed=1)
    return measured(lambda: score(settings), repeat=2)


def dask_job(users, parts):
    import dask.dataframe as dd

    from privnb.datasets import profiles
    from privnb.preference import score

    with tempfile.TemporaryDirectory() as folder:
        for part in range(parts):
            table = profiles(users // parts, seed=part)
            table["user"] = table["user"] * parts + part  # so that the sort must move every part
            table.to_parquet(Path(folder, f"{part}.parquet"))
        return measured(lambda: score(dd.read_parquet(folder)).scores.max().compute())


def run(job, *arguments, python=sys.executable):
    return run_json("-m", "benchmarks.preference", job.__name__, *arguments, python=python)


def agreement(points, truth):
    from sklearn.cluster import KMeans
    from sklearn.metrics import adjusted_rand_score
    from sklearn.mixture import GaussianMixture

    from privnb.preference import cmdpc, decision_graph

    k = len(np.unique(truth))
    labels = {
        "CMDPC": cmdpc(points, k),
        "Density peaks": decision_graph(points, scale=False).labels(k),
        "K-means": KMeans(k, n_init=10, random_state=0).fit_predict(points),
        "EM": GaussianMixture(k, random_state=0).fit_predict(points),
        "CMDPC, count not given": cmdpc(points),
    }
    return {name: adjusted_rand_score(truth, found) for name, found in labels.items()}


def as_markdown(table):
    rows = [["Data", *table.columns], ["---"] * (1 + table.shape[1])]
    rows += [[name, *(f"{value:.2f}" for value in row)] for name, row in table.iterrows()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def accuracy(results):
    import pandas as pd
    from sklearn import datasets

    tables = {path.stem: pd.read_csv(path) for path in sorted((DATA / "clusters").glob("*.csv"))}
    tuned = pd.DataFrame(
        {name: agreement(t.drop(columns="label"), t["label"]) for name, t in tables.items()}
    ).T
    names = ("iris", "wine", "breast_cancer", "digits")
    others = pd.DataFrame(
        {name: agreement(*getattr(datasets, f"load_{name}")(return_X_y=True)) for name in names}
    ).T

    def means(table):
        return ", ".join(f"{name} {mean:.2f}" for name, mean in table.mean().iloc[:4].items())

    mean = tuned.mean()
    met = mean["CMDPC"] >= 0.88 and mean.idxmax() == "CMDPC"
    results.add("Mean adjusted Rand index, 12 sets", means(tuned), "0.88, and the best", met)
    results.add("The same on 4 sets of real measurements", means(others))
    results.note(
        "Adjusted Rand index: 1 is perfect and 0 is chance. CMDPC's defaults were tuned on the "
        "first 12 sets, which come from the clustering suite of Gagolewski (2022), so those "
        "flatter it. The last 4 come with scikit-learn and were not used in tuning. The other "
        "methods get raw columns, and all are told the number of clusters unless it says not."
    )
    results.note(as_markdown(pd.concat([tuned, others])))


def likelihoods(results):
    import pandas as pd

    from privnb.preference import irt

    cases = json.loads((SHARED / "expected" / "preference.json").read_text())["irt"]
    for case in (cases["lsat"], cases["science"]):
        found = irt(pd.read_csv(DATA / case["file"]), case["model"]).log_likelihood
        wanted = case["log_likelihood"]
        what = f"Log-likelihood, {case['model']} on {case['file']}"
        results.add(what, f"{found:.3f}", f"{wanted:.3f}", abs(found - wanted) < 0.01)


def clustering_cost(results, peers):
    ours, theirs = run(cmdpc_job, 10_000), run(pydpc_job, 10_000, python=peers)
    ratio, share = theirs["seconds"] / ours["seconds"], ours["peak"] / theirs["peak"]
    results.add(
        "CMDPC on 10,000 points, time",
        f"{ours['seconds']:.2f} s; pydpc {theirs['seconds']:.1f} s: {ratio:.0f} times faster",
        "3 times",
        ratio >= 3,
    )
    results.add(
        "The same, peak memory of the process",
        f"{ours['peak']:.0f} MB, {ours['added']:.0f} of them from the call; pydpc "
        f"{theirs['peak']:.0f} MB, {theirs['added']:.0f} from the call",
        "a fifth",
        share <= 0.2,
    )
    large = run(cmdpc_job, 100_000)
    results.add("CMDPC on 100,000 points", f"{large['seconds']:.0f} s, {large['peak']:.0f} MB")


def fitting_cost(results, peers):
    for items in (11, 20):
        ours, theirs = run(irt_job, 100_000, items), run(girth_job, 100_000, items, python=peers)
        ratio = theirs["seconds"] / ours["seconds"]
        results.add(
            f"2PL on 100,000 users and {items} items",
            f"{ours['seconds']:.3f} s; girth {theirs['seconds']:.1f} s: {ratio:.0f} times faster. "
            f"Mean error in slopes {ours['error']:.3f}; girth {theirs['error']:.3f}",
            "50 times",
            ratio >= 50,
        )
    large = run(irt_job, 1_000_000, 11)
    results.add("2PL on a million users and 11 items", f"{large['seconds']:.2f} s")


def scoring_cost(results):
    small, large = run(score_job, 100_000), run(score_job, 1_000_000)
    results.add(
        "Fit and score a million users (11 million rows)",
        f"{large['seconds']:.1f} s, {large['peak']:,.0f} MB with the input",
        "under 2 GB",
        large["peak"] < 2000,
    )
    growth = large["seconds"] / small["seconds"]
    results.add("Time for ten times the users", f"{growth:.1f} times", "linear: 12", growth <= 12)
    spread = run(dask_job, 1_000_000, 10)
    results.add(
        "A million users from 10 Parquet files, on Dask's threads",
        f"{spread['seconds']:.1f} s, {spread['peak']:,.0f} MB",
    )


def main():
    results = Results("Privacy scores")
    peers = peer_python("preference", ["girth==0.8.0", "pydpc==0.2.1"])
    likelihoods(results)
    accuracy(results)
    clustering_cost(results, peers)
    fitting_cost(results, peers)
    scoring_cost(results)
    results.note(
        "Times are processor seconds on generated data, after imports. The peers are pydpc 0.2.1 "
        "and `twopl_mml` of girth 0.8.0, with their defaults. Our fit takes time in proportion to "
        "the distinct patterns of answers, so its lead narrows as items are added."
    )
    results.finish()


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1].endswith("_job"):
        print(json.dumps(globals()[sys.argv[1]](*map(int, sys.argv[2:]))))
    else:
        main()
