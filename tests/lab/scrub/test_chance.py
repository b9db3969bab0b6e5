"""Short numbers fit some row of a survey by chance. Its real rows are found all the same."""

import numpy as np
import pandas as pd
import pytest

from privnb.lab._scrub._search import LeakFinder

RNG = np.random.default_rng(0)
ITEMS = pd.DataFrame(RNG.integers(1, 6, (500, 30))).add_prefix("q")
ITEMS.iloc[-5:] = np.arange(1, 6)[:, None]  # some people tick one box throughout
FINDER = LeakFinder(ITEMS, [])
SOME = ["q20", "q3", "q11", "q7", "q28", "q15"]

CHANCE = {
    "prose": "We compare questions 1, 2 and 3 with questions 3, 4 and 5.",
    "scales": "Scale: 1 2 3 4 5; epochs 1 2 3 4 5",
    "description": ITEMS.describe().to_string(),
    "wrapped description": ITEMS.describe().to_string(line_width=80),
    "transposed description": ITEMS.describe().T.to_string(),
    "correlations": ITEMS.corr().round(2).to_string(),
    "counts": ITEMS.apply(pd.Series.value_counts).to_string(),
    **{
        f"digits {shape}": str(RNG.integers(1, 6, shape))
        for shape in [(5, 10), (9, 9), (10, 10), (30, 30), (100, 8), 900]
    },
}
ROWS = {
    "head": repr(ITEMS.head()),
    "one row's values": str(ITEMS.iloc[7].tolist()),
    "array": repr(ITEMS.head(2).to_numpy()),
    "some neighbouring columns": str(ITEMS.iloc[:5, 9:19].to_numpy()),
    "some columns in another order": ITEMS[SOME].head().to_string(),
    "those as CSV": ITEMS[SOME].head().to_csv(),
    "those as bytes": str(ITEMS[SOME].head().to_csv(index=False).encode()).replace("\\n", " "),
    "those split": str(ITEMS[SOME].head().to_dict("split")),
    "those transposed": ITEMS[SOME].head().T.to_string(),
    "those as records": str(ITEMS[SOME].head().to_dict("records")),
    "after a description": f"{ITEMS.describe().to_string()}\n{ITEMS.head(1).to_numpy()}",
}


@pytest.mark.parametrize("text", CHANCE)
def test_digits_that_fit_by_chance_pass(text):
    assert FINDER.columns_in(CHANCE[text]) == []


@pytest.mark.parametrize("text", ROWS)
def test_real_rows_of_digits_are_found(text):
    assert FINDER.columns_in(ROWS[text])


def test_rows_with_skipped_questions_are_found_without_their_header():
    patchy = ITEMS.mask(np.random.default_rng(1).random(ITEMS.shape) < 0.2)

    assert LeakFinder(patchy, []).columns_in(patchy.head(1).to_csv(header=False))


def test_statistics_by_group_are_not_taken_for_the_other_columns():
    rng = np.random.default_rng(0)
    levels = {
        "age": range(20, 60),
        "sex": ["female", "male"],
        "region": ["East", "West", "North"],
        "smoker": ["yes", "no"],
        "children": range(5),
    }
    table = pd.DataFrame({name: rng.choice(each, 400) for name, each in levels.items()})
    finder = LeakFinder(table, [])
    summary = table.groupby(["sex", "region", "smoker"])["age"].agg(["count", "median"])

    assert finder.columns_in(str(summary)) == []
    assert finder.columns_in(str(summary.reset_index())) == []
    assert finder.columns_in(f"{summary}\n{table.head(1)}")
    assert finder.columns_in(str(table.head().assign(count=7)))
    assert finder.columns_in(str(table.head().rename(columns={"children": "count"})))
