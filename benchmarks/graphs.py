"""Network audits, defences and attacks, on six public networks and one generated one."""

import json
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np

import privnb
from benchmarks.harness import SHARED, Results, cpu_seconds, peak_megabytes, run_json
from privnb.graph import anonymize, audit, seed_attack
from privnb.graph._defences._editing._degree_targets import kmeans_targets

# The shares of edges edited, by (d, k), that a plain implementation of the same methods reached.
# For ca-GrQc at d=1 the targets are tighter: it reached 16% and 21%.
BASELINE = {
    "polbooks": {(1, 2): 0.31, (1, 5): 0.33, (2, 2): 0.37, (2, 5): 0.60},
    "ca-GrQc": {(1, 2): 0.10, (1, 5): 0.16, (2, 2): 0.36, (2, 5): 0.50},
    "email-Eu-core": {(1, 2): 0.39, (1, 5): 0.39, (2, 2): 0.54, (2, 5): 0.72},
}
LOOSER = {("ego-Facebook", 5): 2.0, ("karate", 5): 1.8, ("ego-Facebook", 10): 0, ("karate", 10): 0}


def load(name: str) -> nx.Graph:
    if name == "karate":
        return nx.karate_club_graph()
    if name == "generated":
        return privnb.datasets.social_network(200_000, contacts=18)
    return nx.read_edgelist(SHARED / "data" / "graphs" / f"{name}.txt.gz", nodetype=int)


def timed(job: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    started = time.process_time()
    return job(*arguments, **options), time.process_time() - started


def audit_alone(name: str) -> None:
    """Run in a fresh process, so that the peak memory is this job's."""
    audit(load("polblogs"))
    G = load(name)
    seconds = [timed(audit, G, d)[1] for d in (1, 2)]
    print(json.dumps([*seconds, peak_megabytes()]))


def audits(results: Results, graphs: dict[str, nx.Graph], reference: dict[str, Any]) -> None:
    agree = [
        (found.k, found.classes, found.uniques, found.below_k) == tuple(counts.values())
        for name, G in graphs.items()
        for d, counts in reference[name]["audit"].items()
        for found in [audit(G, int(d))]
    ]
    results.add("Audits equal to igraph's", f"{sum(agree)} of {len(agree)}", "all", all(agree))

    G = graphs["ca-GrQc"]
    ours = cpu_seconds(lambda: audit(G, d=2))
    sample = list(G)[::5]
    hashing = cpu_seconds(
        lambda: [nx.weisfeiler_lehman_graph_hash(nx.ego_graph(G, node, 2)) for node in sample], 1
    ) * (len(G) / len(sample))
    results.add(
        "ca-GrQc audit, d=2, against networkx's hash of each ego graph (timed on every fifth)",
        f"{ours:.2f} s against {hashing:.1f} s: {hashing / ours:.0f} times faster",
        "10 times",
        hashing >= 10 * ours,
    )
    for name, label in (
        ("email-Enron", "email-Enron"),
        ("generated", "1.8 million generated edges"),
    ):
        one, two, megabytes = run_json("-m", "benchmarks.graphs", "--audit", name)
        limited = name == "email-Enron"
        results.add(
            f"Audit of {label}, d=1 and d=2",
            f"{one:.1f} s and {two:.1f} s, {megabytes:,.0f} MB",
            "2,000 MB" if limited else "",
            megabytes < 2000 if limited else None,
        )


def degrees(results: Results, graphs: dict[str, nx.Graph], reference: dict[str, Any]) -> None:
    worst = 0.0
    for name, G in graphs.items():
        sequence = np.array([degree for _, degree in G.degree])
        for k in (5, 10):
            costs = reference[name]["degree_cost"][str(k)]
            moved = np.abs(kmeans_targets(sequence, k) - sequence).sum()
            worst = max(worst, moved / costs["both_ways"])
            release, seconds = timed(anonymize, G, k, seed=0)
            edits, limit = release.added + release.removed, LOOSER.get((name, k), 1.5)
            ratio = edits / costs["edit_bound"]
            results.add(
                f"{name}, degree, k={k}",
                f"{edits:,} edits, {ratio:.2f} times the bound, {seconds:.1f} s",
                f"{limit} times" if limit else "",
                ratio <= limit if limit else None,
            )
    what = "K-means grouping: degrees moved, worst of those cases"
    results.add(what, f"{worst:.2f} times the optimum", "2 times", bool(worst <= 2))


def neighbourhoods(results: Results, graphs: dict[str, nx.Graph]) -> dict[str, Any]:
    """Gives the releases of email-Eu-core, to be attacked."""
    to_attack = {}
    for name, targets in BASELINE.items():
        G = graphs[name]
        for (d, k), target in targets.items():
            release, seconds = timed(anonymize, G, k, d, seed=0)
            share = (release.added + release.removed) / G.size()
            old, new = nx.transitivity(G), nx.transitivity(release.graph)
            results.add(
                f"{name}, d={d}, k={k}",
                f"{share:.1%} edited by {release.method}, transitivity {old:.2f} to {new:.2f}, "
                f"{seconds:.1f} s",
                f"{target:.0%}",
                share <= target,
            )
            if name == "email-Eu-core":
                to_attack[f"d={d}, k={k}"] = release

    release, seconds = timed(anonymize, graphs["ca-GrQc"], 2, 1, max_edits=1200, seed=0)
    left = release.after.uniques
    measured = f"{release.before.uniques} unique nodes to {left}, {seconds:.1f} s"
    results.add("ca-GrQc, d=1, k=2, `max_edits=1200`", measured, "100", left <= 100)
    release, seconds = timed(
        anonymize, privnb.datasets.social_network(150, seed=1), 5, 2, max_edits=90, seed=0
    )
    hidden = release.before.below_k - release.after.below_k
    what = "150 generated people, d=2, k=5, `max_edits=90`"
    results.add(what, f"{hidden} hidden, {seconds:.1f} s", "37, as by cutting off", hidden >= 37)
    release, seconds = timed(anonymize, graphs["email-Enron"], 2, 2, seed=0)
    share = (release.added + release.removed) / release.before.edges
    results.add("email-Enron, d=2, k=2", f"{share:.1%} edited, {seconds:.0f} s")
    return to_attack


def matching(results: Results, G: nx.Graph, defended: dict[str, Any]) -> None:
    def attack(release: Any, seeds: int, trial: int = 0) -> Any:
        rng = np.random.default_rng(trial)
        known = nx.Graph(edge for edge in G.edges if rng.random() < 0.8)
        known.add_nodes_from(G)
        chosen = rng.choice(list(G), seeds, replace=False).tolist()
        return seed_attack(release, known, {node: release.mapping[node] for node in chosen})

    unnamed = anonymize(G, 1, seed=0)
    trials = [attack(unnamed, 30, trial) for trial in range(5)]
    recall, precision = min(each.recall for each in trials), min(each.precision for each in trials)
    results.add(
        "Seed attack on email-Eu-core, 30 seeds and 80% of the edges, worst of 5",
        f"{recall:.1%} found at {precision:.1%} precision",
        "85% at 98%",
        recall >= 0.85 and precision >= 0.98,
    )
    releases = {"names removed": unnamed, "degree, k=5": anonymize(G, 5, seed=0), **defended}
    rows = [["Seeds", *releases], ["---"] * (len(releases) + 1)]
    for seeds in (30, 150):
        rows.append(
            [str(seeds), *(f"{attack(each, seeds).recall:.0%}" for each in releases.values())]
        )
    results.note("The share of email-Eu-core that one seed attack identifies, after each defence:")
    results.note("\n".join(f"| {' | '.join(row)} |" for row in rows))


def main() -> None:
    results = Results("Graphs")
    reference = json.loads((SHARED / "expected" / "graphs.json").read_text())["graphs"]
    graphs = {name: load(name) for name in reference}
    anonymize(graphs["polbooks"], 2, 1)  # compiles the kernels
    audits(results, graphs, reference)
    degrees(results, graphs, reference)
    matching(results, graphs["email-Eu-core"], neighbourhoods(results, graphs))
    results.note(
        "Times are CPU seconds for the whole call, audits and check included. Edits are a share "
        "of the original edges, and their targets are what a plain implementation of the same "
        "methods reached, or less. "
        "The degree bound ignores whether a graph with those degrees is within "
        "reach: an edit serves two nodes only if both need it, which a few very large hubs rule "
        "out. The networks come from SNAP (Leskovec and Krevl) and M. Newman's collection; "
        "polbooks is by V. Krebs, polblogs by Adamic and Glance, and karate by Zachary."
    )
    results.finish()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if "--audit" in sys.argv:
        audit_alone(sys.argv[-1])
    else:
        main()
