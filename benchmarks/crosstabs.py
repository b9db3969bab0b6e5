"""Published tables: cells hidden against the proven optimum, and time, beside ACRO's."""

import json
import time

import pandas as pd

import privnb
from benchmarks.harness import SHARED, Results, peer_python, run_json

ADULT = SHARED / "data" / "tables" / "adult.csv.gz"
THRESHOLD = 5


def timed(rows: pd.DataFrame, by: list, **options) -> tuple[privnb.table.Crosstab, float]:
    started = time.process_time()
    table = rows.priv.crosstab(by, **options)
    return table, time.process_time() - started


def with_truth(rows: pd.DataFrame, data: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Add each cell's true count, and its non-empty inner cells, by plain pandas."""
    shown = {name: rows[name].where(rows[name].isin(data[name]), "(rare)") for name in by}
    inner = pd.DataFrame(shown).value_counts().reset_index()
    under = [
        inner.loc[((inner[by] == cell) | (cell == "Total")).all(axis=1), "count"]
        for cell in data[by].to_numpy(object)
    ]
    return data.assign(true=[each.sum() for each in under], least=[len(each) for each in under])


def reference_table(results: Results, adult: pd.DataFrame, case: dict) -> None:
    by, name = case["by"], " by ".join(case["by"])
    table, seconds = timed(adult, by)
    cells = with_truth(adult, table.data, by)
    is_small = cells["true"].between(1, THRESHOLD - 1)
    small = cells[is_small].merge(privnb.table.crosstab_attack(table).intervals, "left", on=by)
    narrowed = (~((small["low"] <= small["least"]) & (small["high"] >= THRESHOLD))).sum()
    naive = cells[by].assign(count=cells["true"].mask(is_small))
    given_back = privnb.table.crosstab_attack(naive, by).recovered
    measured = f"{narrowed} of {len(small)}; hidden alone, {given_back} are recovered"
    results.add(f"{name}: primary cells narrowed", measured, "0", narrowed == 0)
    secondary, most = table.hidden - len(small), 1.15 * case["optimum"]
    target = f"within 15% of {case['optimum']}"
    results.add(f"{name}: secondary cells", f"{secondary}", target, secondary <= most)

    python = peer_python("acro", ["acro==1.1.0"])
    peer = run_json("benchmarks/crosstabs_peer.py", ADULT, *by, python=python)
    total = table.data["count"].iloc[-1]
    measured = f"{total:,} in {seconds:.1f} s; ACRO {peer['total']:,.0f} in {peer['seconds']:.1f} s"
    results.add(f"{name}: grand total", measured, f"{len(adult):,}", total == len(adult))


def main() -> None:
    results = Results("Published tables")
    adult = pd.read_csv(ADULT)
    adult.priv.crosstab("sex")
    for case in json.loads((SHARED / "expected" / "surveys.json").read_text())["crosstabs"]:
        reference_table(results, adult, case)
    for by in (["age", "native-country"], ["age", "occupation", "sex"]):
        table, seconds = timed(adult, by)
        hidden = f"{table.primary:,} primary, {table.hidden - table.primary} secondary"
        what = f"{' by '.join(by)}: {len(table.data):,} cells, with the check"
        results.add(what, f"{seconds:.1f} s; {hidden}", "30 s", seconds < 30)
    for copies in (10, 100):
        rows = adult.sample(copies * len(adult), replace=True, random_state=0, ignore_index=True)
        rows = rows.assign(who=rows.index // 3)
        _, seconds = timed(rows, ["education", "race"], values="age", person="who")
        results.add(f"Counts and sums of {len(rows):,} rows, three to a person", f"{seconds:.1f} s")
    results.note(
        "Times are processor time, in one run. The optima leave out that a lone member must learn "
        "no other cell, which can take more cells. ACRO hides no secondary cell: it takes the "
        "hidden ones out of its totals."
    )
    results.finish()


if __name__ == "__main__":
    main()
