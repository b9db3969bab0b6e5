import numpy as np
import pytest

import privnb
from privnb import trajectory
from privnb.widgets._trace_maps import Candidate, trace_maps

STREETS = np.array([[0, 0.02, 0.04, 0.01], [0, 0.03, 0.01, 0.06]])  # a few km apart
LISBON, HELSINKI, FIJI = np.array([[38.7, -9.1], [60.2, 24.9], [-17, 179.98]])[:, :, None]


def marks_told_apart(ax):
    """The candidate's records inside the axes, counting those that cover each other as one."""
    pixels = ax.transData.transform(ax.collections[0].get_offsets())
    return len({tuple(each // 8) for each in pixels if ax.bbox.contains(*each)})


@pytest.mark.parametrize(
    ("known", "own", "other"),
    [
        (LISBON + STREETS, LISBON + STREETS, HELSINKI + STREETS),
        (LISBON + STREETS, np.hstack([LISBON + STREETS, HELSINKI]), LISBON + STREETS),
        (np.hstack([HELSINKI, LISBON + STREETS]), LISBON + STREETS, LISBON + STREETS),
        (FIJI + STREETS, FIJI + STREETS - [[0], [360]], LISBON + STREETS),
    ],
    ids=["a far candidate", "a far record", "a far known point", "the date line"],
)
def test_far_places_get_a_second_map_and_do_not_collapse_the_first(known, own, other):
    close_up, whole = trace_maps(known, [Candidate("1", True, own), Candidate("2", False, other)])

    assert marks_told_apart(close_up._figure().axes[0]) == 4
    drawn = [len(ax.collections[0].get_offsets()) for ax in whole._figure().axes]
    assert drawn == [own.shape[1], other.shape[1]]


def test_one_city_needs_one_map():
    assert len(trace_maps(LISBON + STREETS, [Candidate("1", True, LISBON + STREETS)])) == 1


def test_the_evidence_is_what_the_matches_show_and_lists_no_empty_cell():
    traces = privnb.datasets.city(60, seed=1)
    known = trajectory.simulate(traces, 4, displacement=200, seed=1)

    links = trajectory.link(known, traces, seed=1)

    assert links.evidence.loc[0.25, "same visit"] > 0.9
    assert links.evidence.loc[64].sum() < 0.001
    page = links._repr_html_()
    assert "within about 0.25 km, on the same visit" in page and "64 km" not in page
