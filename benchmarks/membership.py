"""Who was in a model's training data: the attack's strength and speed, beside SACRO-ML.

    python -m benchmarks.membership [--sacroml DIR/bin/python]

Without the option, SACRO-ML is installed in an environment of its own, which takes some gigabytes.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve

from benchmarks.harness import SHARED, Results, cpu_seconds, peer_python, run_json
from privnb.memorization import membership_attack

ROWS = 4_000
SEEDS = range(3)


def adult_parts(rows):
    """Adult, one-hot and shuffled, as (X, y) pairs of so many rows."""
    adult = pd.read_csv(SHARED / "data" / "tables" / "adult.csv.gz").sample(frac=1, random_state=0)
    y = (adult.pop("salary-class") == ">50K").to_numpy(int)
    X = pd.get_dummies(adult).to_numpy(float)
    return [(X[at : at + rows], y[at : at + rows]) for at in range(0, len(y) - rows + 1, rows)]


def forest(rows, **options):
    return RandomForestClassifier(random_state=0, **options).fit(*rows)


def run_peer(python, members, outsiders):
    """Its AUC, the share found at 1% false alarms, and its CPU seconds."""
    names = ("X_train", "y_train", "X_test", "y_test")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "adult.npz"
        np.savez(path, **dict(zip(names, (*members, *outsiders), strict=True)))
        member, score, seconds = run_json("benchmarks/membership_peer.py", path, python=python)
    wrongly, rightly, _ = roc_curve(member, score)
    return roc_auc_score(member, score), np.interp(0.01, wrongly, rightly), seconds


def beside_the_peer(results, peer, members, outsiders):
    model, started = forest(members), time.process_time()
    runs = [membership_attack(model, members, outsiders, seed=seed) for seed in SEEDS]
    seconds = (time.process_time() - started) / len(runs)
    auc, found = np.mean([(run.auc, run.found) for run in runs], axis=0)
    results.add("A forest on Adult: AUC", f"{auc:.3f} against {peer[0]:.3f}", "0.78", auc >= 0.78)
    results.add(
        "Found at 1% false alarms", f"{found:.1%} against {peer[1]:.1%}", "12%", found >= 0.12
    )
    results.add(
        "Time",
        f"{seconds:.1f} s against {peer[2]:.0f} s ({peer[2] / seconds:.1f} times faster)",
        "5 times faster",
        peer[2] >= 5 * seconds,
    )


def other_models(results, members, outsiders, others):
    unseen = membership_attack(forest(others), members, outsiders, seed=0)
    results.add(
        "A forest that saw neither set",
        f"AUC {unseen.auc:.3f}, {unseen.found:.1%} found",
        "0.5, and no alarm",
        abs(unseen.auc - 0.5) < 0.02 and not unseen.leaks,
    )
    models = {
        "A forest with `min_samples_leaf=20`": forest(members, min_samples_leaf=20),
        "Logistic regression": LogisticRegression().fit(*members),
    }
    for name, model in models.items():
        attack = membership_attack(model, members, outsiders, seed=0)
        results.add(name, f"AUC {attack.auc:.3f}, {attack.found:.1%} found")


def growth(results):
    def seconds(rows):
        members, outsiders, *_ = adult_parts(rows)
        model = forest(members, n_estimators=20)
        return cpu_seconds(lambda: membership_attack(model, members, outsiders, seed=0), 1)

    small, large = seconds(1_500), seconds(15_000)
    results.add("20 trees, from 1,500 members to 15,000", f"{small:.1f} s to {large:.1f} s")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--sacroml", help="the Python of an environment that holds SACRO-ML")
    python = parser.parse_args().sacroml or peer_python("sacroml", ["sacroml==2.0.1"])
    members, outsiders, others, *_ = adult_parts(ROWS)
    results = Results("Membership in a model's training data")
    beside_the_peer(results, run_peer(python, members, outsiders), members, outsiders)
    other_models(results, members, outsiders, others)
    growth(results)
    results.note(
        f"{ROWS:,} members and as many outsiders. The first three rows are means of {len(SEEDS)} "
        "seeds, against one run of SACRO-ML 2.0.1's default LiRA. Times are CPU seconds."
    )
    results.finish()


if __name__ == "__main__":
    main()
