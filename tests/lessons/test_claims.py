"""What a lesson's text says of results that rest on a search, which a change could move."""

import pytest

from tests.lessons.course import cells

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def test_20b_hides_and_gives_away_the_cells_that_it_says():
    names = {}
    for cell in cells("20b-published-tables"):
        if cell.cell_type == "code":
            exec(cell.source, names)
    first, again = (names[each].intervals.set_index(names["by"]) for each in ("attack", "again"))
    mara, change = again.loc["cancer", "18-34"], names["changes"]["cells hidden"]["65-79"].dropna()

    assert names["attack"].recovered == len(first) == 8
    assert first["how"]["HIV", "18-34"] == "chain"
    assert names["again"].recovered == 0 and mara["low"] == 1 and mara["high"] >= 5
    assert change[change != 0].drop("Total", errors="ignore").to_dict() == {"diabetes": 1}
    assert names["edited"].recovered >= 2
