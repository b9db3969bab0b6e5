"""Risk against loss over several values of k, to choose from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from privnb._checks import check_count
from privnb._data._codes import totals
from privnb._reporting._charts import PROTECTED
from privnb._reporting._notices import count_of, percent
from privnb._reporting._progress import Progress
from privnb._reporting._release import CheckedRelease
from privnb._reporting._report import Report
from privnb._reporting._views import Summary, shown
from privnb.errors import InputError
from privnb.table._core._roles import check_table
from privnb.table._kanon._input import count_input
from privnb.table._kanon._request import check_request
from privnb.table._kanon._search import ReleasePlan, plan_release
from privnb.table._kanon._wording import UNPROVEN

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_USUAL_KS = (1, 2, 3, 5, 10, 20, 50, 100)


@dataclass(frozen=True, eq=False)
class Tradeoff(Report):
    """What each k would cost and buy.

    ``curve`` has a row for each ``k``: its ``loss`` in ``measure``, the highest risk
    (``prosecutor_risk``), the average risk (``marketer_risk``), the ``classes``, and how many rows
    would be ``suppressed``.
    """

    curve: pd.DataFrame
    method: str
    measure: str
    notices: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """The curve."""
        return self.curve.copy()

    def _aggregates(self) -> Mapping[str, Any]:
        return {name: getattr(self, name) for name in ("method", "measure", "curve", "notices")}

    def _summary(self) -> Summary:
        points = list(self.curve.round({"loss": 4}).itertuples())
        first, last = points[0], points[-1]
        return Summary(
            "Trade-off",
            f"From k={first.k} to k={last.k}, the average risk goes from "
            f"{percent(first.marketer_risk)} to {percent(last.marketer_risk)} and the loss "
            f"({self.measure}) from {shown(first.loss)} to {shown(last.loss)}.",
            facts={
                f"k={point.k}": f"loss {shown(point.loss)}, average risk "
                f"{percent(point.marketer_risk)}, highest {percent(point.prosecutor_risk)}"
                + (f", {count_of(point.suppressed, 'row')} left out" if point.suppressed else "")
                for point in points[:: -(-len(points) // 20)]
            },
            advice=["Take the largest k whose loss you can bear, and pass it to `anonymize`."],
            notices=self.notices,
        )

    def _draw(self, ax: "Axes") -> None:
        risks = 100 * self.curve["marketer_risk"]
        ax.plot(self.curve["loss"], risks, marker="o", color=PROTECTED)
        for k, *place in zip(self.curve["k"], self.curve["loss"], risks, strict=True):
            ax.annotate(f"k={k}", tuple(place), xytext=(4, 4), textcoords="offset points")
        ax.set(
            xlabel=f"Loss ({self.measure})", ylabel="Average risk (%)", title="Risk against loss"
        )
        ax.set_yscale("log")
        ax.margins(0.12)


def _point(plan: ReleasePlan) -> dict[str, float]:
    keys = plan.costs.released[0]
    classes, count = keys.classes()
    sizes, rows = keys.sizes(classes, count), totals(classes, count, keys.rows)
    return {
        "k": plan.request.guarantee.k,
        "loss": plan.costs.loss,
        "prosecutor_risk": 1 / sizes.min(),
        "marketer_risk": (rows / sizes).sum() / rows.sum(),
        "classes": count,
        "suppressed": plan.costs.rows_left_out,
    }


def tradeoff(
    df: pd.DataFrame | CheckedRelease[Any],
    ks: Iterable[int] | None = None,
    qi: Any = None,
    **options: Any,
) -> Tradeoff:
    """Find the risk and the loss of a release for each of several values of k.

    It releases nothing, so you can look at many and then make one: two releases of the same
    people are not k-anonymous together. See Duncan, Keller-McNulty and Stokes (2001), "Disclosure
    risk vs. data utility: the R-U confidentiality map".

    Parameters
    ----------
    ks
        By default 1, 2, 3, 5, 10, 20, 50 and 100, as far as the table has people.
    df, qi, options
        As in ``anonymize``, but for ``seed``.

    Returns
    -------
    Tradeoff

    Examples
    --------
    >>> staff = pd.DataFrame({"age": [31, 33, 52, 58]})
    >>> staff.priv.tradeoff([1, 2, 4]).curve[["k", "loss", "marketer_risk"]].round(2)
       k  loss  marketer_risk
    0  1   0.0           1.00
    1  2   0.2           0.50
    2  4   1.0           0.25
    """
    check_table(df)
    known = (check_request.__kwdefaults__ or {}).keys() - {"seed"}
    if unknown := sorted(options.keys() - known):
        raise InputError(
            f"tradeoff has no option {unknown[0]}. It takes ks, and anonymize's options but seed."
        )
    request = check_request(df, 1, qi, **options)
    if ks is not None:
        ks = sorted({check_count(k, "k") for k in (ks if isinstance(ks, Iterable) else [ks])})
        if not ks:
            raise InputError("ks is empty. List the values of k to try, such as [2, 5, 10].")
    roles, *_, keys, _ = count_input(df, request)
    most = keys.sizes(*keys.one_class())[0]
    ks = ks or [k for k in _USUAL_KS if k <= max(most, 1)]
    points, notices = [], dict.fromkeys(roles.notices)
    with Progress("Trying each k", total=len(ks)) as progress:
        for k in reversed(ks):  # the largest first, since it is the one that may be refused
            plan = plan_release(
                keys, roles, replace(request, guarantee=replace(request.guarantee, k=k))
            )
            points.append(_point(plan))
            if plan.recoding.optimal is False:
                notices[UNPROVEN] = None
            progress.advance()
    return Tradeoff(
        pd.DataFrame(points[::-1]), request.method.name, request.measure, tuple(notices)
    )
