"""Trajectories: how many people each attack finds, and what the defences change."""

import json
import warnings

import pandas as pd

import privnb
from benchmarks.harness import SHARED, Results
from privnb import trajectory
from privnb.trajectory._linkage._link import CLASSICS, MIXTURES

EXPECTED = json.loads((SHARED / "expected" / "trajectories.json").read_text())
ROUNDING = 0.001  # the reference has three decimals
NOISE_KM = (0, 1, 2, 4, 8, 10)
NOISE_SEEDS = (11, 12, 13)


def load(case):
    folder = SHARED / "data" / "trajectories" / case
    known, release = (
        pd.read_csv(folder / f"{side}.csv.gz", parse_dates=["time"])
        for side in ("known", "release")
    )
    return known, release, pd.read_csv(folder / "truth.csv.gz")


def markdown(corner, rows):
    header = list(next(iter(rows.values())))
    lines = [[corner, *header], ["---"] * (len(header) + 1)]
    lines += [[name, *row.values()] for name, row in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def attacks(results, case, known, release, truth):
    scores = trajectory.compare(known, release, truth, seed=0).hit_precision
    wanted = pd.Series(EXPECTED["hit_precision_at_10"][case])
    reached = scores >= wanted[scores.index] - ROUNDING
    what = f"`{case}`: attacks that reach their reference hit-precision"
    results.add(what, f"{reached.sum()} of {len(scores)}", "all", reached.all())
    rival = scores.drop("auto")
    results.add(
        f"`{case}`: `auto`, and the next best",
        f"{scores['auto']:.3f}; `{rival.idxmax()}` {rival.max():.3f}",
        f"best, and {wanted['auto']:.3f}",
        scores["auto"] > rival.max() and reached["auto"],
    )
    classic, mixture = scores[list(CLASSICS)], scores[list(MIXTURES)]
    results.add(
        f"`{case}`: gain over the best classic, `{classic.idxmax()}`",
        f"`gm` {scores['gm'] / classic.max() - 1:+.0%}; the best of the paper's four, "
        f"`{mixture.idxmax()}`, {mixture.max() / classic.max() - 1:+.0%}",
        "the paper reports +17%",
    )
    return scores.map("{:.3f}".format).to_dict()


def with_exact_times(traces, km, seed):
    release = trajectory.perturb(traces, 2 / km, keep_ids=True) if km else traces
    return trajectory.simulate(traces, seed=seed), release


def with_late_times(traces, km, seed):
    return trajectory.simulate(traces, delay="2h", displacement=1000 * km, seed=seed), traces


def noise_sweep(results, name, add_noise):
    traces = privnb.datasets.city(300, seed=10)
    row, leads, spreads = {}, [], []
    for km in NOISE_KM:
        runs = [trajectory.compare(*add_noise(traces, km, seed), seed=0) for seed in NOISE_SEEDS]
        for run in runs:
            scores = run.to_frame()
            leads += list(scores.loc["auto"] - scores.drop("auto").max())
        found = pd.DataFrame([run.found for run in runs])
        auto, rival = found["auto"], found.drop(columns="auto").max(axis=1)
        spreads.append(auto.max() - auto.min())
        row[f"{km} km"] = f"{auto.min():.0%} to {auto.max():.0%} ({rival.max():.0%})"
    what = f"Noise from {name}: `auto`'s least lead, in hit-precision or people found"
    results.add(what, f"{min(leads):+.3f}", "-0.03", min(leads) >= -0.03)
    what = f"Noise from {name}: widest gap between runs, in people found"
    results.add(what, f"{max(spreads):.2f}", "0.15", max(spreads) <= 0.15)
    return row


def variants(known, release, truth):
    even = truth["user"] % 2 == 0
    first_order = trajectory.link(known, release, "gm", order=1).hit_precision(truth)
    row = {"gm, order 1": f"{first_order:.3f}"}
    for method in ("gm", "gm-b"):
        runs = (trajectory.link(known, release, method, pairs=each) for each in (None, truth[even]))
        figures = (f"{links.hit_precision(truth[~even]):.3f}" for links in runs)
        row[f"{method}, without / with pairs"] = " / ".join(figures)
    return row


def defences(known, release, truth):
    rotated, owners = trajectory.rotate_ids(release, return_owners=True)
    releases = {
        "coarsen 1 day, 5 km": trajectory.coarsen(release, slot="1D", cell=5000, keep_ids=True),
        **{
            f"perturb, eps {eps}": trajectory.perturb(release, eps, keep_ids=True)
            for eps in (2, 0.4, 0.1)
        },
        **{f"kanon, k {k}": trajectory.kanon(release, k, keep_ids=True) for k in (2, 5)},
        "rotate daily": rotated,
    }
    row = {}
    for name, after in releases.items():
        links = trajectory.link(known, after, seed=0)
        row[name] = f"{links.hit_precision(truth, owners=owners if after is rotated else None):.2f}"
        if name.startswith("kanon"):
            cost = trajectory.utility(release, after)
            row[name] += (
                f" ({cost.records_kept:.0%}, {cost.median_error_km:.0f} km, "
                f"{cost.median_error_hours:.0f} h)"
            )
    return row


def main():
    warnings.simplefilter("ignore", privnb.PrivnbWarning)
    results = Results("Trajectories: attacks and defences")
    cases = {case: load(case) for case in EXPECTED["hit_precision_at_10"]}
    scores = {f"`{case}`": attacks(results, case, *data) for case, data in cases.items()}
    noises = {"`perturb`": with_exact_times, "`simulate`": with_late_times}
    sweeps = {name: noise_sweep(results, name, add_noise) for name, add_noise in noises.items()}
    results.note(
        "People whom `auto` ranks first in `city(300)` from four known records, over three runs. "
        "In brackets is the best run of any other attack. `perturb` leaves times exact, and "
        "`simulate` makes them two hours late on average."
    )
    results.note(markdown("noise", sweeps))
    results.note(
        "Hit-precision at 10, with the defaults; sampling error is about 0.02. "
        "`foursquare_twitter` is the same 385 people on two sites (Zhang, Kong and Yu, 2014). The "
        "others are made from Gowalla check-ins in New York (Cho, Myers and Leskovec, 2011): "
        "`gowalla_noisy` is two imperfect views of the same visits, and `gowalla_disjoint` has no "
        "visit in common. The reference is an earlier implementation of the same formulas. These "
        "cases, with generated ones, informed the design of `auto`, so they are not held out."
    )
    results.note(markdown("case", scores))
    results.note("Pairs are the even known users, and both figures are for the odd ones.")
    results.note(markdown("case", {f"`{case}`": variants(*data) for case, data in cases.items()}))
    results.note(
        "`auto` after each defence. In brackets are the records that `kanon` covers and its median "
        "box. `perturb` draws fresh noise on each run."
    )
    results.note(markdown("case", {f"`{case}`": defences(*data) for case, data in cases.items()}))
    results.finish()


if __name__ == "__main__":
    main()
