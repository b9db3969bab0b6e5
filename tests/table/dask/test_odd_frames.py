"""Generated frames of every column type, cut at random, give what pandas gives."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from tests.table import oracle
from tests.table.dask.frames import cut

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def outcome(frame, k, qi, **options):
    """The audit's figures and the release's classes, as sets of row numbers."""
    audit = frame.priv.audit(qi, sensitive="secret", person=options["person"])
    figures = [audit.k, audit.classes, audit.uniques, audit.l, round(audit.t, 9)]
    try:
        release = frame.priv.kanon(k, qi, sensitive="secret", keep="row", **options)
    except privnb.Infeasible:
        return figures, None
    release = release.compute() if hasattr(release, "compute") else release
    rows = oracle.cells(release, "row")
    return figures, {frozenset(rows[at] for at in each) for each in oracle.classes(release, qi)}


@settings(max_examples=25)
@given(
    data=st.data(),
    k=st.integers(2, 4),
    options=st.fixed_dictionaries(
        {
            "person": st.sampled_from([None, "who"]),
            "t": st.sampled_from([None, 0.3]),
            "method": st.sampled_from(["mondrian", "lattice"]),
        }
    ),
)
def test_partitions_change_neither_figures_nor_classes(data, k, options):
    frame, qi, _ = data.draw(oracle.odd_tables())
    frame = frame.reset_index(drop=True)
    places = sorted(data.draw(st.lists(st.integers(0, len(frame)), max_size=3)))
    assert outcome(cut(frame, *places), k, qi, **options) == outcome(frame, k, qi, **options)
