"""One result of every kind that privnb gives, made from generated data with secrets planted."""

import html
import re
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

import privnb
from privnb import datasets, dp, graph, memorization, preference, table, trajectory

KEY, SEED, OUTLIER = "zq-key-zq-key-zq-key-zq-key", 918273, 7654321
KNOWN = ["age", "job"]
SECRETS = ("zq", SEED, f"{SEED:,}", OUTLIER, f"{OUTLIER:,}")


def staff(rows=200):
    """Every text cell starts with "zq", and one person's pay is far above the rest."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "name": [f"zqAnn zq{n}" for n in range(rows)],
            "age": rng.integers(20, 70, rows),
            "job": rng.choice(["zqcook", "zqvet", "zqnurse"], rows),
            "illness": rng.choice(["zqflu", "zqgout"], rows),
            "pay": [OUTLIER, *rng.integers(100, 900, rows - 1)],
        }
    )


def release_of(df, k=5, **options):
    return df.priv.anonymize(k, KNOWN, **{"sensitive": "illness", "seed": SEED, **options})


def hospital():
    tables = datasets.hospital(60)
    tables["diagnoses"]["code"] = "zq" + tables["diagnoses"]["code"].astype(str)
    return privnb.Study(tables)


def text_of(dossier):
    """What a reader of the page sees, one block to a line."""
    page = re.sub(r"</(div|td|li|h\d)>", "\n", dossier._repr_html_())
    return html.unescape(re.sub(r"<[^>]*>", "", page))


def said(dossier, topic):
    summary = dossier.to_frame()
    return " ".join(summary["text"][summary["topic"] == topic])


def _tables():
    df = staff()
    labels, typed = release_of(df), release_of(df, output="typed", l=2)
    counts = df.priv.crosstab(["job", "age"], values="pay")
    yield [
        labels,
        df.priv.audit(),
        table.audit(labels),
        table.linkage_attack(labels, df, KNOWN),
        table.homogeneity_attack(labels, KNOWN, "illness", ruled_out=["zqflu"]),
        table.order_attack(labels, df[KNOWN], KNOWN, seed=SEED),
        df.priv.compare(labels, "pay ~ age"),
        df.priv.tradeoff([2, 5], KNOWN),
    ]
    yield [typed, df.priv.compare(typed, "illness ~ age + C(job) + pay")]
    yield [labels, typed, table.complementary_attack(labels, typed, df, KNOWN, sensitive="illness")]
    yield [df.priv.kanon(5, KNOWN, sensitive="illness", seed=SEED)]
    yield [counts, table.crosstab_attack(counts)]
    yield [datasets.survey(80).priv.anonymize(3, ["region", "age", "sex"], household="household")]
    yield [table.sparse_attack(datasets.ratings(30, 50), seed=SEED)]
    yield [df.priv.generalize(widths={"age": 10}).priv.pram("job", seed=SEED)]
    yield [df.priv.swap("pay"), df.priv.pseudonymize("name", KEY)]
    yield [df.priv.suppress(k=2, qi=KNOWN), df.priv.perturb(1, {"age": (20, 70)})]
    study = hospital()
    yield [study.anonymize(3, KEY, redact="note"), study.audit()]


def _noise():
    df, budget = staff()[["age", "job"]], privnb.Budget(20, delta=1e-6)
    jobs = {"by": "job", "keys": ["zqcook"], "bounds": {"age": (20, 70)}}
    yield [
        budget,
        df.priv.laplace(1, ["mean", "p90"], budget=budget, name="zq (a)", **jobs),
        df.priv.histogram(1, "job", keys=["zqvet"], budget=budget),
    ]
    made = df.priv.synthesize(5, domain={"age": (20, 70)}, budget=privnb.Budget(5, delta=1e-6))
    yield [made, dp.audit_synthetic(df, made, target="job")]
    record = pd.DataFrame({"pay": [OUTLIER]})
    yield [
        dp.Reconstruction(1, (record,), True, record, False),  # the attack needs an extra
        dp.differencing_attack(103, 102),
        dp.averaging_attack(OUTLIER + np.random.default_rng(0).laplace(0, 0.1, size=200)),
        dp.audit(lambda count, size: np.full(size, count), 0, OUTLIER, trials=1000, claimed=1),
        dp.running_total,
    ]


def _networks():
    G = nx.relabel_nodes(nx.karate_club_graph(), lambda node: f"zq{node}")
    release = graph.anonymize(G, k=2, d=0, seed=SEED)
    yield [
        release,
        graph.audit(G),
        graph.degree_attack(release, G, "zq0"),
        graph.reidentify(release, G, d=0),
        graph.link_attack(release, G, d=0),
        graph.seed_attack(release, G, dict([*release.mapping.items()][:5])),
    ]
    yield [graph.private_edge_count(G, 1), graph.perturb(G)]


def _traces():
    traces = datasets.city(20, seed=1)
    traces["user"] = "zq" + traces["user"].astype(str)
    coarse = trajectory.coarsen(traces, slot="1h", cell=1000, keep_ids=True)
    known = trajectory.simulate(traces, seed=1)
    yield [
        coarse,
        trajectory.audit(traces, seed=SEED),
        trajectory.utility(traces, coarse),
        trajectory.evaluate(traces, coarse, method="hist", seed=SEED),
        trajectory.link(known, coarse, "hist"),
        trajectory.compare(known, coarse, methods=["hist"]),
    ]
    yield [
        trajectory.kanon(traces, 2),
        trajectory.perturb(traces, 1),
        trajectory.rotate_ids(traces),
    ]


def _models():
    X, y = make_classification(200, flip_y=0.3, random_state=0)
    tree = DecisionTreeClassifier(random_state=0).fit(X[:100], y[:100])
    yield [memorization.membership_attack(tree, (X[:100], y[:100]), (X[100:], y[100:]), seed=0)]
    model = memorization.ngram(["zq pin 271", "my cat"])
    yield [
        model,
        memorization.exposure(model, "zq pin {digits:3}", ["zq pin 271"]),
        memorization.extract(model, "zq pin {digits:3}", ["zq pin 271"]),
    ]
    answers = [[0, 0, 0]] * 5 + [[1, 0, 0], [1, 1, 0], [1, 1, 1]] * 3 + [[0, 1, 0], [1, 0, 1]]
    shown = pd.DataFrame(answers, columns=["town", "job", "phone"])
    yield [
        preference.irt(shown),
        preference.fit(shown, cells="flags"),
        preference.score(shown, cells="flags"),
        preference.decision_graph([0, 1, 1, 3, 8, 10, 10, 10]),
    ]


@cache
def every_kind():
    """Lists of results that belong in one dossier."""
    return [*_tables(), *_noise(), *_networks(), *_traces(), *_models()]
