import pickle
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_matrix
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingRegressor, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.impute import KNNImputer
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from privnb import InputError
from privnb.memorization import membership_attack
from privnb.memorization._membership._contents import stored_rows
from tests.support import check_report


def draw(rows, seed, shift=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(shift, 1, (rows, 4))
    return X, (X[:, 0] + 2 * rng.normal(size=rows) > 0).astype(int)


def joined(*pairs):
    return tuple(np.concatenate(parts) for parts in zip(*pairs, strict=True))


def tree(rows):
    return DecisionTreeClassifier(random_state=0).fit(*rows)


def attack(model, members=None, outsiders=None, **options):
    return membership_attack(model, members or MEMBERS, outsiders or OUTSIDERS, seed=0, **options)


MEMBERS, OUTSIDERS, OTHERS = (draw(400, seed) for seed in range(3))


class Lookup(ClassifierMixin, BaseEstimator):
    """Knows the label of one training row in four, and guesses 0 for any other row."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.known_ = {row[0]: label for row, label in zip(X, y, strict=True) if row[1] > 0.67}
        return self

    def predict(self, X):
        return np.array([self.known_.get(row[0], 0) for row in X])


def test_exactly_the_rows_that_a_model_gives_away_are_found():
    X, y = MEMBERS
    given_away = (X[:, 1] > 0.67) & (y == 1)

    found = attack(Lookup().fit(X, y))

    assert (found.record_risk > 0.99).tolist() == given_away.tolist()
    assert found.found == pytest.approx(given_away.mean(), abs=0.015)
    assert found.record_risk.mean() == pytest.approx(found.auc)
    assert f"confirm {round(found.found * 400)} of 400 training rows (" in repr(found)


@pytest.mark.parametrize("outsiders", [400, 60, 3_000])
def test_a_tree_leaks_however_many_outsiders_there_are(outsiders):
    found = attack(tree(MEMBERS), MEMBERS, draw(outsiders, 5))

    assert found.leaks
    assert found.auc > 0.72
    assert found.outsiders == min(outsiders, 2_000)
    assert "min_samples_leaf" in found.advice[0]


def test_advice_goes_beyond_the_setting_in_use():
    model = DecisionTreeClassifier(min_samples_leaf=6, random_state=0).fit(*MEMBERS)

    assert "min_samples_leaf=24" in attack(model).advice[0]


def test_a_model_that_saw_neither_set_scores_a_half():
    found = attack(tree(OTHERS))

    assert found.leaks is False
    assert found.auc == pytest.approx(0.5, abs=0.05)
    assert "check that the members are" in found.notices[0]


def test_members_may_be_part_of_the_training_set():
    found = attack(tree(joined(MEMBERS, draw(2_000, 9))))

    assert found.leaks
    assert "fitted to 2,400 rows" in found.notices[0]


def test_a_model_that_saw_both_sets_is_not_cleared():
    found = attack(tree(joined(MEMBERS, OUTSIDERS)))

    assert (found.leaks, found.on_copy, found.members, len(found.record_risk)) == (1, 1, 400, 400)
    assert attack(tree(joined(MEMBERS, OUTSIDERS, OTHERS))).leaks is None


def test_too_few_rows_clear_nothing():
    members = draw(30, 0)

    found = attack(GaussianNB().fit(*members), members, draw(30, 1))

    assert found.leaks is None
    assert "No verdict" in repr(found)


@pytest.mark.parametrize("flipped", [True, False])
def test_outsiders_who_are_harder_or_easier_to_predict_raise_no_alarm(flipped):
    X, _ = OUTSIDERS

    found = attack(GaussianNB().fit(*MEMBERS), MEMBERS, (X, ((X[:, 0] > 0) ^ flipped).astype(int)))

    assert found.on_copy
    assert not found.leaks


def test_a_split_by_date_gives_the_figure_of_a_random_split():
    members = draw(800, 0)

    found = attack(tree(members), members, draw(400, 1, shift=3))

    assert (found.leaks, found.on_copy, found.members) == (True, True, 800)
    assert found.auc == pytest.approx(attack(tree(members), members).auc, abs=0.06)
    assert "A copy of the DecisionTreeClassifier" in repr(found)


def test_a_copy_does_not_convict_a_model_that_saw_other_rows():
    X, _ = OUTSIDERS

    assert not attack(tree(OTHERS), MEMBERS, (X, (X[:, 0] < 0).astype(int))).leaks


@pytest.mark.parametrize("shift", [0, 3])
def test_mislabelled_rows_are_the_most_at_risk(shift):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(900, 2)), index=rng.permutation(900) // 2)
    X.iloc[600:, 1] += shift
    odd = rng.random(900) < 0.04
    y = (X[0] > 0).to_numpy() ^ odd
    members = X[:600], y[:600]

    risk = attack(tree(members), members, (X[600:], y[600:])).record_risk

    assert risk.index.equals(members[0].index)
    assert risk[odd[:600]].min() > 0.95
    assert risk[~odd[:600]].mean() < 0.7


def test_oversampling_hides_no_leak():
    X, y = MEMBERS
    members = joined(MEMBERS, *[(X[y == 1], y[y == 1])] * 4)

    found = attack(tree(members), members)

    assert found.auc == pytest.approx(attack(tree(MEMBERS)).auc, abs=0.08)


def test_weights_that_the_copies_lack_hide_no_leak():
    members, outsiders = draw(1_000, 0), draw(1_000, 1)
    model = RandomForestClassifier(3, min_samples_leaf=8, bootstrap=False, random_state=0)
    declared = clone(model).set_params(class_weight={0: 1, 1: 30}).fit(*members)
    model.fit(*members, sample_weight=1 + 29 * members[1])

    found = attack(model, members, outsiders)

    assert found.auc > attack(declared, members, outsiders).auc - 0.03 > 0.55


@pytest.mark.parametrize(("seen", "leaks"), [([0], True), ([0, 1], True), ([2], False)])
def test_stored_rows_count_only_if_they_are_the_members(seen, leaks):
    rows = joined(*[(MEMBERS, OUTSIDERS, OTHERS)[at] for at in seen])

    found = attack(make_pipeline(StandardScaler(), KNeighborsRegressor(20)).fit(*rows))

    assert (found.leaks, bool(found.stored_rows)) == (leaks, leaks)


def test_sets_may_list_different_categories():
    class ByCode(DecisionTreeClassifier):
        def fit(self, X, y):
            return super().fit(X.assign(job=X["job"].cat.codes), y)

        def predict_proba(self, X):
            return super().predict_proba(X.assign(job=X["job"].cat.codes))

    members, outsiders = (
        (pd.DataFrame({"x": X[:, 0], "job": pd.Categorical([job] + ["a"] * 399)}), y)
        for (X, y), job in ((MEMBERS, "b"), (OUTSIDERS, "c"))
    )

    assert attack(ByCode().fit(*members), members, outsiders).leaks


class EarlyStopper(DecisionTreeClassifier):
    """Needs an ``eval_set`` to stop early, and then records its best round, as XGBoost does."""

    get_booster = None

    def __init__(self, n_estimators=99, early_stopping_rounds=5, callbacks=None):
        super().__init__(random_state=0)
        self.n_estimators, self.callbacks = n_estimators, callbacks
        self.early_stopping_rounds = early_stopping_rounds

    def fit(self, X, y, eval_set=None):
        assert eval_set or (self.n_estimators, self.early_stopping_rounds) == (7, None)
        self.best_iteration = 6
        return super().fit(X, y)


def test_copies_of_a_booster_grow_the_trees_that_it_kept():
    assert attack(EarlyStopper().fit(*MEMBERS, eval_set=[OTHERS])).leaks


def test_swapped_sets_are_refused():
    with pytest.raises(InputError, match="swapped"):
        attack(tree(OUTSIDERS))


def coarse(seed, levels):
    X = np.random.default_rng(seed).integers(levels, size=(400, 3))
    return X[:, :2], X[:, 2] % 2


@pytest.mark.parametrize("levels", [2, 8, 40])
def test_rows_alike_by_chance_are_no_overlap_but_the_same_rows_are(levels):
    members = coarse(0, levels)

    assert attack(tree(coarse(2, levels)), members, coarse(1, levels)).leaks is False
    with pytest.raises(InputError, match="overlap"):
        attack(tree(members), members, members)


def test_dropping_the_members_duplicates_makes_no_overlap():
    X, y = coarse(0, 16)
    once = np.sort(np.unique(np.column_stack([X, y]), axis=0, return_index=True)[1])
    members = X[once], y[once]

    assert attack(tree(members), members, coarse(1, 16)).members == len(once)


def test_a_small_overlap_is_found_by_value_or_by_index():
    with pytest.raises(InputError, match="share 20 rows"):
        attack(tree(MEMBERS), MEMBERS, joined(OUTSIDERS, [part[:20] for part in MEMBERS]))
    X, y = coarse(0, 3)
    X = pd.DataFrame(X)
    with pytest.raises(InputError, match="share 10 rows"):
        attack(tree((X, y)), (X[:200], y[:200]), (X[190:], y[190:]))


def visits(seed):
    X, y = (part.repeat(6, axis=0) for part in draw(80, seed))
    X += np.random.default_rng(seed).normal(0, 0.01, X.shape)
    ids = pd.Index(np.arange(80).repeat(6) + 1_000 * seed, name="patient_id")
    return pd.DataFrame(X, ids, list("abcd")), y


def test_people_with_several_rows_count_once():
    members, outsiders = visits(1), visits(2)
    bare = [(X.to_numpy(), y) for X, y in (members, outsiders)]

    found = attack(tree(members), members, outsiders)

    assert (found.person, found.members, found.leaks) == ("patient_id", 80, True)
    assert found.record_risk.groupby("patient_id").nunique().max() == 1
    assert not attack(tree(visits(3)), members, outsiders).leaks
    assert attack(tree(bare[0]), *bare, person=(members[0].index, outsiders[0].index)).leaks
    assert attack(tree(bare[0]), *bare).leaks is not False


def test_a_person_on_both_sides_is_an_overlap():
    X, y = visits(1)
    members, outsiders = (X[::2], y[::2]), (X[1::2], y[1::2])

    with pytest.raises(InputError, match="80 people"):
        attack(tree(members), members, outsiders)


def rare_labels(X, y):
    return X, np.where(X[:, 1] > 2.4, "rare", np.array(["no", "yes"])[y])


def texts(X, y):
    return [" ".join(f"w{round(300 * value)}".replace("-", "m") for value in row) for row in X], y


@pytest.mark.parametrize(
    ("model", "form"),
    [
        (DecisionTreeClassifier(), rare_labels),
        (DecisionTreeClassifier(), lambda X, y: (coo_matrix(X), y.astype(bool))),
        (DecisionTreeClassifier(), lambda X, y: (X.tolist(), np.column_stack([y, 1 - y]))),
        (DecisionTreeRegressor(), lambda X, y: (pd.DataFrame(X), pd.Series(y * 1e9))),
        (DecisionTreeRegressor(), lambda X, y: (X[:, :2], X[:, 2:])),
        (make_pipeline(CountVectorizer(), MultinomialNB()), texts),
        (
            make_pipeline(RBFSampler(gamma=5, random_state=0), RidgeClassifier(alpha=0.01)),
            rare_labels,
        ),
    ],
)
def test_every_form_of_data_and_model_shows_its_leak(model, form):
    members, outsiders = form(*MEMBERS), form(*OUTSIDERS)

    assert attack(model.fit(*members), members, outsiders).membership.low > 0.55


def test_copies_cope_with_a_class_or_category_that_they_lack():
    def rows(seed):
        X, _ = draw(40, seed)
        return pd.DataFrame({"x": X[:, 0], "job": ["a"] * 40}), np.zeros(40, int)

    members, outsiders = rows(0), rows(1)
    members[0].loc[0, "job"], members[1][1] = "b", 1
    coded = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")

    assert attack(make_pipeline(coded, SVC()).fit(*members), members, outsiders).members == 40


def test_a_search_is_attacked_as_its_winner():
    folds = KFold(2).split(MEMBERS[0])
    search = GridSearchCV(tree(MEMBERS), {"max_depth": [None]}, cv=folds).fit(*MEMBERS)

    assert attack(search).auc == attack(tree(MEMBERS)).auc


def test_a_frozen_step_hides_nothing_and_is_not_refitted():
    frozen = find_spec("sklearn.frozen") and import_module("sklearn.frozen")  # from version 1.6
    inner = tree(MEMBERS)
    wrapped = {"estimator": frozen.FrozenEstimator(inner)} if frozen else {"estimator": inner}
    model = CalibratedClassifierCV(**wrapped, cv=2 if frozen else "prefit").fit(*OTHERS)
    before = pickle.dumps(inner)

    assert attack(model).leaks
    assert pickle.dumps(inner) == before


def test_model_data_and_global_state_are_unchanged_and_a_seed_repeats(capsys, tmp_path):
    state = np.random.RandomState(0)
    forest = RandomForestClassifier(2, warm_start=True, random_state=state)
    model = make_pipeline(StandardScaler(copy=False), forest, memory=str(tmp_path), verbose=True)
    model.fit(MEMBERS[0].copy(), MEMBERS[1])
    capsys.readouterr()

    def everything():
        return pickle.dumps((model, MEMBERS, OUTSIDERS, sorted(tmp_path.rglob("*"))))

    before = everything()
    first, second = attack(model), attack(model)

    assert everything() == before
    assert first.record_risk.equals(second.record_risk)
    assert capsys.readouterr().out == ""


class Hoarder(LinearRegression):
    def fit(self, X, y):
        self.anything = np.float32(X)[::2]
        return super().fit(X, y)


@pytest.mark.parametrize(
    ("step", "stored"),
    [
        ([GaussianProcessClassifier(optimizer=None)], {"GaussianProcessClassifier": 80}),
        ([KNNImputer(), Ridge()], {"KNNImputer": 80}),
        ([Nystroem(n_components=9), Ridge()], {"Nystroem": 9}),
        (
            [BaggingRegressor(KNeighborsRegressor(), 2, bootstrap=False)],
            {"KNeighborsRegressor": 80},
        ),
        ([Hoarder()], {"Hoarder": 40}),
        ([KMeans(30, n_init=1), Ridge()], {}),
        ([RBFSampler(n_components=4), GaussianNB()], {}),
    ],
)
def test_stored_rows_are_found_behind_a_scaler(step, stored):
    X, y = draw(80, 0)

    assert stored_rows(make_pipeline(StandardScaler(), *step).fit(X, y), X) == stored


def test_the_report_starts_with_stored_rows_and_shows_no_cell(tmp_path):
    members, outsiders = (
        (pd.DataFrame(X, [f"SECRET{x}" for x in X[:, 0]]), np.array(["SECRET-A", "SECRET-B"])[y])
        for X, y in (draw(100, 0), draw(100, 1))
    )
    model = SVC().fit(*members)

    found = attack(model, members, outsiders)

    assert found.leaks
    assert f"attack: The model holds at least {len(model.support_)} training" in repr(found)
    assert found.record_risk.index.equals(members[0].index)
    check_report(found, tmp_path, secrets=["SECRET"])


class Unclonable(GaussianNB):
    def __init__(self, depth=1):
        super().__init__()
        self.depth = depth + 1


class Fragile(GaussianNB):
    failure = None

    def fit(self, X, y):
        if self.failure:
            raise self.failure
        return super().fit(X, y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((GaussianNB(),), "not fitted"),
        ((GaussianNB,), "must be a fitted"),
        ((Unclonable().fit(*MEMBERS),), "cannot be cloned"),
        ((StandardScaler().fit(MEMBERS[0]),), "cannot predict"),
        ((tree(MEMBERS), [MEMBERS[0]]), "must be a pair"),
        ((tree(MEMBERS), (MEMBERS[0], MEMBERS[1][1:])), "one outcome"),
        ((tree(MEMBERS), (MEMBERS[0][:, :2], MEMBERS[1])), "same columns"),
        ((tree(MEMBERS), (MEMBERS[0], np.full(400, "SECRET"))), "classes_"),
        ((tree(MEMBERS), (np.full((400, 4), "SECRET"), MEMBERS[1])), "cannot predict these"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError, match=message) as error:
        attack(*arguments)

    assert "SECRET" not in str(error.value)


@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (ValueError, InputError)]
)
def test_an_interrupt_or_a_failing_copy_stops_the_attack(monkeypatch, failure, raised):
    model = Fragile().fit(*MEMBERS)
    monkeypatch.setattr(Fragile, "failure", failure)

    with pytest.raises(raised):
        attack(model)
