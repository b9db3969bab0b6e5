"""How the table attacks and masking methods grow with the table."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

import privnb
from benchmarks.harness import Results, cpu_seconds
from privnb import table

ROWS = 20_000
USERS = 2_000
MOST_GROWTH = 12
CROSSTABS = [((72, 41), 30_000), ((25, 20, 5), 30_000), ((230, 130), 400_000)]
CROSSTAB_SECONDS = 10  # for each thousand hidden cells
QI = ["birth_date", "sex", "postal_code", "occupation"]


def jobs(scale: int) -> dict[str, Callable[[], object]]:
    patients = privnb.datasets.people(ROWS * scale, seed=1)
    known = patients[[*QI, "diagnosis"]]
    release = known.priv.kanon(5, QI, sensitive="diagnosis")
    second = known.priv.kanon(8, QI, sensitive="diagnosis")
    typed, retyped = (
        known.priv.kanon(k, QI, sensitive="diagnosis", output="typed") for k in (5, 8)
    )
    changed = known.priv.pram(["sex", "occupation"], change=0.2, keep=["birth_date", "postal_code"])
    blanked = known.priv.suppress(
        "occupation", where=patients["age"] > 70, keep=["birth_date", "postal_code"]
    )
    blanked["occupation"] = blanked["occupation"].mask(blanked["occupation"] == "*")
    films = privnb.datasets.ratings(USERS * scale, seed=1)
    facts = table.sample_knowledge(films, seed=1)
    return {
        "`linkage_attack`, raw table": lambda: table.linkage_attack(known, known, QI),
        "`linkage_attack`, 5-anonymous": lambda: table.linkage_attack(release, known, QI),
        "`linkage_attack`, typed": lambda: table.linkage_attack(typed, known, QI),
        "`linkage_attack`, after PRAM": lambda: table.linkage_attack(changed, known, QI),
        "`linkage_attack`, with blanks": lambda: table.linkage_attack(blanked, known, QI),
        "`homogeneity_attack`": lambda: table.homogeneity_attack(release, QI, "diagnosis"),
        "`order_attack`": lambda: table.order_attack(release, known, QI, seed=1),
        "`complementary_attack`": lambda: table.complementary_attack(
            release, second, known, QI, sensitive="diagnosis"
        ),
        "`complementary_attack`, typed": lambda: table.complementary_attack(
            typed, retyped, known, QI, sensitive="diagnosis"
        ),
        "`sparse_attack`, 500 targets": lambda: table.sparse_attack(films, facts),
        "`suppress`": lambda: patients.priv.suppress(k=5, qi=["age", "sex", "postal_code"]),
        "`generalize`": lambda: patients.priv.generalize(
            widths={"birth_date": "year", "income": 5_000}, prefixes={"postal_code": 3}
        ),
        "`swap`": lambda: patients.priv.swap("income", ranks=0.05),
        "`perturb`": lambda: patients.priv.perturb(
            1, {"age": (18, 100)}, categories={"sex": ["F", "M"]}
        ),
        "`split`": lambda: patients.priv.split("diagnosis", 4),
        "`pseudonymize`": lambda: patients.priv.pseudonymize("name", "a key for this benchmark"),
    }


def small_cells_hidden(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """A wide table with its totals, and a star for every count from 1 to 4."""
    counts = pd.crosstab([rows[name] for name in by[:-1]], rows[by[-1]], margins=True)
    return counts.astype(object).mask((counts > 0) & (counts < 5), "*")


def time_crosstab_attack(results: Results) -> None:
    rng = np.random.default_rng(1)
    for shape, people in CROSSTABS:
        shares = [1 / np.arange(3, size + 3) for size in shape]
        rows = pd.DataFrame(
            {f"v{at}": rng.choice(len(p), people, p=p / p.sum()) for at, p in enumerate(shares)}
        )
        published = small_cells_hidden(rows, list(rows))
        seconds = cpu_seconds(lambda: table.crosstab_attack(published))  # noqa: B023
        hidden = int((published == "*").to_numpy().sum())
        most = CROSSTAB_SECONDS * max(1, hidden // 1_000)
        results.add(
            f"`crosstab_attack`, {' by '.join(map(str, shape))}",
            f"{seconds:.1f} s for {hidden:,} hidden cells of {published.size:,}",
            f"at most {most} s",
            seconds <= most,
        )


def main() -> None:
    warnings.simplefilter("ignore", privnb.PrivnbWarning)
    results = Results("Table attacks and masking methods")
    seconds = pd.DataFrame(
        {scale: {name: cpu_seconds(job) for name, job in jobs(scale).items()} for scale in (1, 10)}
    )
    for name, small, large in seconds.itertuples():
        results.add(
            name,
            f"{small:.3f} s, then {large:.3f} s: {large / small:.1f} times",
            f"at most {MOST_GROWTH} times",
            large <= MOST_GROWTH * small,
        )
    time_crosstab_attack(results)
    results.note(
        f"CPU seconds on {ROWS:,} generated patients and then on {10 * ROWS:,}; for "
        f"`sparse_attack`, on the ratings of {USERS:,} and {10 * USERS:,} users. The attacker "
        "knows every patient's birth date, sex, postal code and occupation. The crosstabs are "
        "generated, with every count from 1 to 4 hidden."
    )
    results.finish()


if __name__ == "__main__":
    main()
