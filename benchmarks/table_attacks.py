"""How the table attacks and masking methods grow with the table."""

import warnings
from collections.abc import Callable

import pandas as pd

import privnb
from benchmarks.harness import Results, cpu_seconds
from privnb import table

ROWS = 20_000
USERS = 2_000
MOST_GROWTH = 12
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
    results.note(
        f"CPU seconds on {ROWS:,} generated patients and then on {10 * ROWS:,}; for "
        f"`sparse_attack`, on the ratings of {USERS:,} and {10 * USERS:,} users. The attacker "
        "knows every patient's birth date, sex, postal code and occupation."
    )
    results.finish()


if __name__ == "__main__":
    main()
