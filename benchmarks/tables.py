"""Audits and releases of tables: quality against ARX's figures, and speed beside the peers."""

import json
import warnings
from functools import partial

import numpy as np
import pandas as pd

import privnb
from benchmarks.harness import SHARED, Results, cpu_seconds, peer_python, run_json

TABLES = SHARED / "data" / "tables"
PEERS = ["anjana==1.2.3", "anonypy==0.2.1", "pycanon==1.3.5"]
IMPORT = """
import time, pandas
started = time.process_time()
import privnb
print(time.process_time() - started)
"""


def generated(rows: int, kind: str) -> pd.DataFrame:
    """Five discrete columns; ten, of which three are nearly unique; or ten of measurements."""
    rng = np.random.default_rng(0)
    if kind == "continuous":
        return pd.DataFrame({f"x{i}": rng.lognormal(size=rows) for i in range(10)})

    def words(count: int) -> pd.Series:
        shares = 1 / np.arange(1, count + 1)
        chosen = rng.choice(count, rows, p=shares / shares.sum())
        return pd.Series([f"kind {i}" for i in range(count)]).take(chosen).reset_index(drop=True)

    frame = pd.DataFrame({"age": rng.integers(18, 90, rows), "sex": words(2), "region": words(10)})
    frame = frame.assign(education=words(6), children=rng.poisson(1.2, rows))
    if kind == "discrete":
        return frame
    return frame.assign(
        job=words(40),
        town=words(300),
        hired=pd.Timestamp("1990") + pd.to_timedelta(rng.integers(12_000, size=rows), "D"),
        pay=rng.lognormal(10, 0.6, rows).round(),
        commute=rng.exponential(12, rows),
    )


def tree_gcp(adult: pd.DataFrame, release: pd.DataFrame, trees: dict[str, pd.DataFrame]) -> float:
    """Measured from the raw values of each class, with no help from privnb."""
    raw = adult.iloc[release["row"]].reset_index(drop=True)
    classes = release.groupby(list(trees)).ngroup()
    ages = raw["age"].groupby(classes)
    costs = [(ages.transform("max") - ages.transform("min")) / np.ptp(adult["age"])]
    for name in trees.keys() - {"age"}:
        tree, leaves = trees[name], pd.Series(np.nan, raw.index)
        for _, level in tree.items():
            labels = raw[name].map(dict(zip(tree["level0"], level, strict=True)))
            shared = labels.groupby(classes).transform("nunique") == 1
            leaves = leaves.fillna(labels.map(level.value_counts()).where(shared))
        costs.append((leaves - 1) / (len(tree) - 1))
    return float(np.mean(costs))


def quality(results: Results, adult: pd.DataFrame, trees: dict[str, pd.DataFrame]) -> None:
    expected = json.loads((SHARED / "expected" / "tables.json").read_text())
    own = {name: trees[name] for name in expected["adult_mondrian"]["qi"]}
    local = partial(adult.assign(row=range(len(adult))).priv.anonymize, 10, list(own), keep="row")
    gcp = local().loss
    results.add(
        "Adult, k=10: GCP, set form", f"{gcp:.4f}", "at most 0.0445; ARX 0.0522", gcp <= 0.0445
    )
    for what, given in (("categories", own.keys() - {"age"}), ("all columns", own)):
        gcp = tree_gcp(adult, local(hierarchies={c: own[c] for c in given}).data, own)
        what = f"GCP, tree form, with ARX's hierarchies for {what}"
        results.add(what, f"{gcp:.4f}", "under ARX's 0.0776", gcp < 0.0776)
    score = local(loss="discernibility").loss
    results.add("Discernibility", f"{score:,}", "under ARX's 438,422", score < 438_422)

    search = partial(adult.priv.anonymize, qi=list(adult), method="lattice", hierarchies=trees)
    cases = expected["adult_lattice"]["optima"]
    reached = sum(
        abs(search(case["k"], suppress=case["suppress"], loss=case["loss"]).loss - case["score"])
        < 1e-6
        for case in cases
    )
    results.add(
        "Adult's exact lattice optima", f"{reached} of {len(cases)}", "all", reached == len(cases)
    )
    for (name, case), most in zip(
        expected["mdav"]["sets"].items(), (5.70, 16.94, 0.49), strict=True
    ):
        frame = pd.read_csv(TABLES / f"{name}.csv")
        lost = frame.priv.anonymize(3, case["columns"], method="mdav").variance_lost
        what = f"MDAV, k=3, `{name}`: variance lost"
        results.add(what, f"{lost:.3f}%", f"at most {most:.2f}%", lost <= most)


def beside_peers(results: Results, adult: pd.DataFrame, trees: dict[str, pd.DataFrame]) -> None:
    qi = list(adult.columns.drop("salary-class"))
    peers = run_json("-m", "benchmarks.tables_peers", python=peer_python("tables", PEERS))
    mondrian = partial(adult.priv.kanon, 10, qi)
    lattice = partial(
        mondrian, method="lattice", suppress=0.05, hierarchies={c: trees[c] for c in qi}
    )
    for what, job, peer, least in (
        ("`kanon(10)` on Adult", mondrian, "anjana", 10),
        ("`kanon(10)` on Adult", mondrian, "anonypy", 100),
        ("Optimal lattice, k=10, 5% suppressed", lattice, "anjana", 10),
        ("Audit with t", lambda: adult.priv.audit(qi, sensitive="salary-class").t, "pycanon", 50),
    ):
        ours, (version, theirs) = cpu_seconds(job, 5), peers[peer]
        measured = f"{ours:.3f} s; {peer} {version} {theirs:.1f} s: {theirs / ours:.0f}x"
        results.add(what, measured, f"{least}x faster", theirs >= least * ours)


def beside_groupby(results: Results, adult: pd.DataFrame) -> None:
    text = generated(250_000, "discrete")
    codes = text.apply(lambda column: column.factorize()[0])
    cases = [("Adult: an audit's counts", adult, partial(adult.priv.audit, list(adult)), 3)]
    for kind, frame in (("text and numbers", text), ("integers", codes)):
        what = f"250,000 rows of {kind}"
        cases.append((f"{what}: `audit()`", frame, frame.priv.audit, 8))
        cases.append((f"{what}: `kanon(10)`", frame, partial(frame.priv.kanon, 10), 20))
    for what, frame, job, most in cases:
        groupby = cpu_seconds(lambda f=frame: f.groupby(list(f), dropna=False).size(), 7)
        ours = cpu_seconds(job, 7)
        measured = f"{ours:.3f} s: {ours / groupby:.1f} groupbys"
        results.add(what, measured, f"at most {most}", ours <= most * groupby)


def main() -> None:
    warnings.simplefilter("ignore", privnb.PrivnbWarning)
    results = Results("Tables")
    adult = pd.read_csv(TABLES / "adult.csv.gz")
    trees = {name: pd.read_csv(TABLES / f"adult_hierarchy_{name}.csv") for name in adult}
    quality(results, adult, trees)
    beside_peers(results, adult, trees)
    beside_groupby(results, adult)
    seconds = min(run_json("-c", IMPORT) for _ in range(3))
    results.add("`import privnb`, after pandas", f"{seconds:.3f} s", "under 0.2 s", seconds < 0.2)
    results.note(
        "Times are CPU seconds with the kernels compiled. The peers were timed in the same run: "
        "anjana's heuristic with 5% suppression, anonypy's partitioning without writing the "
        "release, and pycanon's t alone. ARX was not run; its figures are those recorded for ARX "
        "3.9.2's local recoding. The tree form of GCP is measured from each class's raw values."
    )
    results.finish()


if __name__ == "__main__":
    main()
