"""The graphical model, against a joint table that is written out in full."""

import functools

import numpy as np
import pytest

from privnb.dp._synthetic._model._fitting import MarkovField
from privnb.dp._synthetic._model._junction_tree import JunctionTree, count_cells
from privnb.dp._synthetic._model._sampling import sample_groups
from privnb.dp._synthetic._model._scores import MarginalScorer, scope_of
from privnb.dp._synthetic._model._views import CodedRows, Views

SIZES = (12, 2, 7, 3, 6)
CELLS = np.indices(SIZES).reshape(len(SIZES), -1)


def random_views(rng):
    return [Views(rng.random(size), apart=size % 2) for size in SIZES]


def random_scopes(views, rng):
    scopes = [((column, view.finest),) for column, view in enumerate(views)]
    for ways in (2, 2, 2, 2, 3, 3):
        columns = sorted(rng.choice(len(views), ways, replace=False).tolist())
        scopes.append(tuple((at, int(rng.integers(views[at].finest)) + 1) for at in columns))
    return list(dict.fromkeys(scopes))


def cell_in(scope, views, rows):
    parts = [views[at].cells(views[at].finest, level)[rows[at]] for at, level in scope]
    return np.ravel_multi_index(parts, [views[at].sizes[level] for at, level in scope])


def marginal(scope, views, weights):
    return np.bincount(cell_in(scope, views, CELLS), weights)


def random_joint(scopes, views, rng):
    thetas = [rng.normal(size=cell_in(scope, views, CELLS).max() + 1) for scope in scopes]
    logs = sum(t[cell_in(scope, views, CELLS)] for t, scope in zip(thetas, scopes, strict=True))
    return np.concatenate(thetas), np.exp(logs)


@pytest.mark.parametrize("seed", range(10))
def test_the_junction_tree_agrees_with_summing_every_cell(seed):
    rng = np.random.default_rng(seed)
    views = random_views(rng)
    scopes = random_scopes(views, rng)
    theta, weights = random_joint(scopes, views, rng)

    log_z, chances = JunctionTree(scopes, views).marginals(theta)

    exact = [marginal(scope, views, weights / weights.sum()) for scope in scopes]
    assert log_z == pytest.approx(np.log(weights.sum()))
    assert chances == pytest.approx(np.concatenate(exact))


def test_coarse_links_between_fine_columns_take_few_cells():
    views = [Views(np.ones(32))] * 8
    own = [((at, views[at].finest),) for at in range(8)]
    links = [((a, 1), (b, 1)) for a in range(8) for b in range(a)]

    assert count_cells(own + links, views) < 2**9 + 8 * 32


@pytest.mark.parametrize("seed", range(3))
def test_rows_dealt_from_a_fit_have_the_joint_distribution_more_closely_than_by_chance(seed):
    rng, rows = np.random.default_rng(seed), 20_000
    views = random_views(rng)
    scopes = random_scopes(views, rng)
    weights = random_joint(scopes, views, rng)[1]
    counts = weights / weights.sum() * rows
    model = MarkovField(views, rows)
    for column, scope in enumerate(scopes):
        table = marginal(scope, views, counts)
        if len(scope) == 1:
            model.add_column(column, table, np.full(len(table), 0.1))
        else:
            model.add_marginal(scope, table, 0.1, expected=np.zeros(len(table)))

    model.fit(steps=300)
    dealt = np.ravel_multi_index(sample_groups(model, rows, rng), SIZES)

    by_chance = np.abs(rng.multinomial(rows, counts / rows) - counts).sum()
    assert np.abs(np.bincount(dealt, minlength=len(counts)) - counts).sum() < 0.7 * by_chance


def test_dealing_makes_up_no_link_between_unrelated_columns():
    shares = np.random.default_rng(0).uniform(0.03, 0.5, 60)
    model = MarkovField([Views(np.ones(2))] * len(shares), 5_000)
    for column, share in enumerate(shares):
        model.add_column(column, 5_000 * np.array([1 - share, share]), np.ones(2))

    dealt = np.array(sample_groups(model, 5_000, np.random.default_rng(0)))

    assert dealt.mean(axis=1) == pytest.approx(shares, abs=0.002)
    assert np.abs(np.corrcoef(dealt) - np.eye(len(shares))).max() < 5 / 5_000**0.5


@pytest.mark.parametrize("columns", [(0, 2), (1, 3), (0, 2, 4)])
def test_a_misfit_is_the_distance_between_the_real_and_the_drawn_table(columns):
    rng = np.random.default_rng(0)
    views = random_views(rng)
    real, drawn = (CELLS[:, rng.integers(CELLS.shape[1], size=rows)] for rows in (900, 400))
    scorer = MarginalScorer(CodedRows(real, views), views)

    candidates, misfits = scorer.misfits(columns, CodedRows(drawn, views), weight=2.25)

    assert len(candidates) == np.prod([views[at].finest for at in columns])
    for candidate, misfit in zip(candidates, misfits, strict=True):
        count = functools.partial(np.bincount, minlength=candidate["cells"])
        one, other = (count(cell_in(scope_of(candidate), views, rows)) for rows in (real, drawn))
        assert misfit == int(np.abs(one - 2.25 * other).sum())
