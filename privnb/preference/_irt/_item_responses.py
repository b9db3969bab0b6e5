"""Item response theory on any table of ordered answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_frame, check_option
from privnb._reporting._charts import PROTECTED
from privnb._reporting._notices import count_of, list_names, warn
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.preference._checks import in_memory
from privnb.preference._irt._graded import STEEPEST, convergence_notices, fit_graded
from privnb.preference._irt._patterns import count_patterns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CATEGORIES = {"2pl": 2, "graded": 30}
_NUMERIC = {"boolean", "decimal", "empty", "floating", "integer", "mixed-integer-float"}
_ITEMS_DRAWN = 20


@dataclass(frozen=True, eq=False)
class ItemResponses(Report):
    """A fitted item response model.

    ``items`` has one row per item: ``discrimination``, then ``difficulty`` for the 2PL or
    ``difficulty_1``, ``difficulty_2``, ... for the graded model. ``abilities`` is each person's
    posterior mean, on the input's index.
    """

    model: str
    log_likelihood: float
    items: pd.DataFrame
    abilities: pd.Series = field(repr=False)
    notices: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        """The item parameters."""
        return self.items.copy()

    def _item_table(self) -> pd.DataFrame:
        return self.items.set_axis(pd.Index(map(str, self.items.index), name="item")).reset_index()

    def _aggregates(self) -> Mapping[str, Any]:
        return {
            "model": self.model,
            "people": len(self.abilities),
            "log_likelihood": self.log_likelihood,
            "items": self._item_table(),
            "notices": self.notices,
        }

    def _summary(self) -> Summary:
        return Summary(
            title="Item response model",
            headline=f"{count_of(len(self.abilities), 'person', 'people')} and "
            f"{count_of(len(self.items), 'item')} placed on one scale.",
            facts={"Model": self.model, "Log-likelihood": f"{self.log_likelihood:,.3f}"},
            tables={"Items": self._item_table()},
            notices=self.notices,
        )

    def _draw(self, ax: "Axes") -> None:
        slopes = self.items["discrimination"].nlargest(_ITEMS_DRAWN)[::-1]
        ax.barh(range(len(slopes)), slopes, color=PROTECTED, tick_label=[*map(str, slopes.index)])
        ax.set(title="Items that best tell people apart", xlabel="discrimination")


def _rank_answers(column: pd.Series, model: str) -> np.ndarray:
    """Give each answer its place among the item's distinct answers, or -1 for a blank."""
    ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    try:
        codes, answers = pd.factorize(column)
        values = answers.codes if ordered else np.array(list(answers), dtype=object)
        usable = pd.api.types.infer_dtype(values) in _NUMERIC
    except (TypeError, NotImplementedError):
        usable = False
    if not (usable and np.isfinite(values.astype(float)).all()):
        raise InputError(
            f"Item {list_names([column.name])} holds something other than finite numbers, so its "
            "answers have no order. Use numbers or an ordered Categorical, and NaN for a blank."
        )
    if len(answers) > _MOST_CATEGORIES[model]:
        fix = "Use model='graded'." if model == "2pl" else "Group them first, as with pd.qcut."
        raise InputError(
            f"Item {list_names([column.name])} has {len(answers):,} different answers, but "
            f"model={model!r} takes at most {_MOST_CATEGORIES[model]}. {fix}"
        )
    return np.append(values.argsort().argsort(), -1).astype(np.int8)[codes]


def irt(responses: Any, model: str = "2pl") -> ItemResponses:
    """Place people and items on one hidden scale, by item response theory.

    A person of ability ``t`` answers an item with category ``k`` or above with probability
    ``1 / (1 + exp(-discrimination * (t - difficulty_k)))``. For privacy settings, read ability as
    openness. Abilities are taken to be standard normal, there is no factor of 1.7, and
    discriminations stay within -8 and 8. One scale is assumed; that is not tested.

    Parameters
    ----------
    responses
        A DataFrame or a 2-D array: one row per person, one column per item, NaN for no answer.
        An item's categories are its distinct answers, in order.
    model
        ``"2pl"`` for two categories, or ``"graded"`` for up to 30.

    Returns
    -------
    ItemResponses
        Each item's parameters and each person's ability.

    Examples
    --------
    >>> answers = [[0, 0, 0]] * 5 + [[1, 0, 0], [1, 1, 0], [1, 1, 1]] * 3 + [[0, 1, 0], [1, 0, 1]]
    >>> fitted = irt(pd.DataFrame(answers, columns=["town", "job", "phone"]))
    >>> fitted.items["difficulty"].idxmax()
    'phone'

    References
    ----------
    Samejima (1969), "Estimation of latent ability using a response pattern of graded scores".
    Bock and Aitkin (1981), "Marginal maximum likelihood estimation of item parameters".
    """
    model = check_option(model, "model", _MOST_CATEGORIES)
    responses = in_memory(responses, "irt")
    if isinstance(responses, np.ndarray | list | tuple):
        if np.asarray(responses, dtype=getattr(responses, "dtype", object)).ndim != 2:
            raise InputError("responses must have one row per person and one column per item.")
        responses = pd.DataFrame(responses)
    check_frame(responses, "responses")
    codes = np.array([_rank_answers(column, model) for _, column in responses.items()]).T
    if (codes < 0).all():
        raise InputError("responses holds only blanks. Check the file or the filter that made it.")

    patterns, places = count_patterns(codes)
    fit = fit_graded(patterns)
    steps = range(1, fit.thresholds.shape[1] + 1)
    names = ["difficulty"] if model == "2pl" else [f"difficulty_{step}" for step in steps]
    items = pd.DataFrame(
        np.column_stack([fit.slopes, fit.difficulties()]),
        index=responses.columns,
        columns=["discrimination", *names],
    )
    notices = convergence_notices(fit)
    warn(*notices)
    if (steep := np.abs(fit.slopes) > STEEPEST - 1e-6).any():
        notices.append(f"Discrimination stopped at its bound for {list_names(items.index[steep])}.")
    abilities = pd.Series(fit.abilities[places], index=responses.index, name="ability")
    return ItemResponses(model, fit.log_likelihood, items, abilities, tuple(notices))
