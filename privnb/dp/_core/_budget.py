"""The privacy budget, and ``charge``, the one way in which any area spends it."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from privnb._checks import check_option, check_positive, check_share
from privnb._io._saving import PathLike, as_path
from privnb._reporting._charts import INK, NEUTRAL, PROTECTED, Chart
from privnb._reporting._notices import count_of, warn
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.dp._core._accounting import Cost, epsilon_of_rho, float_below, pure_cost, rho_of_epsilon
from privnb.dp._core._ledger import BudgetLimits, FileLedger, MemoryLedger, is_ledger, read_limits
from privnb.dp._core._noise import exact
from privnb.errors import BudgetExceeded, InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CHARGES_SHOWN = 20
_FIRST_REMINDERS, _REMINDER_PERIOD = (10, 30), 100  # in calls with no budget
_NEARLY_EXACT = 10  # an eps at which one answer leaves no noise to average away


@dataclass(frozen=True, eq=False)
class Budget(Report):
    """A limit on the privacy that all answers about one set of people may cost together.

    Pass it as ``budget=``. A query is charged before the data is read, with no refund; one that
    does not fit raises `privnb.BudgetExceeded` and costs nothing. Sums are exact.

    Parameters
    ----------
    epsilon, delta : the limits.
    path : a SQLite ledger that outlives the kernel, and that kernels may share. It guards against
        accidents, not against its owner. Two copies, as a synced folder makes, are two budgets.
    accounting : ``"basic"`` adds up eps and delta. ``"zcdp"`` adds up rho, which allows many more
        small queries and no large one; it needs a delta, half of which is kept for group
        thresholds. See Bun and Steinke (2016), "Concentrated differential privacy".

    Examples
    --------
    >>> budget = Budget(0.3)
    >>> ages = pd.Series([34, 51, 29])
    >>> answers = [ages.priv.laplace(eps, "count", budget=budget) for eps in (0.1, 0.2)]
    >>> budget.spent, budget.remaining
    (0.3, 0.0)
    """

    epsilon: float
    delta: float = 0.0
    path: PathLike | None = None
    _: KW_ONLY
    accounting: str = "basic"
    _ledger: MemoryLedger | FileLedger = field(init=False)

    def __post_init__(self) -> None:
        limits = self._check_limits()
        # Resolved now, so that a later change of folder cannot lead to another ledger.
        path = None if self.path is None else as_path(self.path).resolve()
        ledger = MemoryLedger(limits) if path is None else FileLedger(limits, path)
        for name, value in {**limits._asdict(), "path": path, "_ledger": ledger}.items():
            object.__setattr__(self, name, value)

    @staticmethod
    def open(path: PathLike) -> "Budget":
        """Return the budget in the existing ledger at ``path``, with the limits that it holds."""
        epsilon, delta, accounting = read_limits(as_path(path).resolve())
        return Budget(epsilon, delta, path, accounting=accounting)

    @staticmethod
    def ledgers_in(folder: PathLike) -> list[Path]:
        """Return the ledgers in ``folder``, told by their headers. No database is opened."""
        return sorted(filter(is_ledger, as_path(folder).iterdir()))

    def _check_limits(self) -> BudgetLimits:
        limits = BudgetLimits(
            check_positive(self.epsilon, "epsilon"),
            check_share(self.delta, "delta", one=False),
            check_option(self.accounting, "accounting", ("basic", "zcdp")),
        )
        if limits.accounting == "zcdp" and limits.delta / 2 == 0:
            raise InputError("accounting='zcdp' needs a delta above 0. Try delta=1e-6.")
        return limits

    @property
    def spent(self) -> float:
        """The epsilon of everything charged so far, taken together."""
        return float(self._epsilon_of(self._total()))

    @property
    def remaining(self) -> float:
        """The epsilon that is left. Under basic accounting, one query can spend all of it."""
        return self._left_after(self._total())

    def history(self) -> pd.DataFrame:
        """One row for each charge: time, query, epsilon and delta, and under zCDP also rho."""
        with self._ledger.open() as ledger:
            charges = ledger.charges()
        history = pd.DataFrame(
            [
                (time, query, float(cost.eps), float(self._delta_of(cost)), self._rho_of(cost))
                for time, query, cost in charges
            ],
            columns=["time", "query", "epsilon", "delta", "rho"],
        ).astype({"time": "datetime64[s, UTC]", "epsilon": float, "delta": float, "rho": float})
        return history if self.accounting == "zcdp" else history.drop(columns="rho")

    def to_frame(self) -> pd.DataFrame:
        """The history."""
        return self.history()

    def _total(self) -> Cost:
        with self._ledger.open() as ledger:
            return ledger.spent()

    def _rho_of(self, cost: Cost) -> float:
        return float(cost.rho) if self.accounting == "zcdp" else math.nan

    def _epsilon_of(self, total: Cost) -> Fraction:
        if self.accounting == "basic":
            return total.eps
        return exact(min(epsilon_of_rho(float(total.rho), self.delta / 2), self.epsilon))

    def _left_after(self, total: Cost) -> float:
        return float_below(exact(self.epsilon) - self._epsilon_of(total))

    def _delta_of(self, cost: Cost) -> Fraction:
        return cost.threshold_delta if self.accounting == "zcdp" else cost.delta

    def _delta_left(self, total: Cost) -> Fraction:
        return exact(self.delta) / (2 if self.accounting == "zcdp" else 1) - self._delta_of(total)

    def _rho_left(self, total: Cost) -> Fraction:
        return rho_of_epsilon(self.epsilon, self.delta / 2) - total.rho

    def _zcdp_room(self, total: Cost) -> str:
        rho = self._rho_left(total)
        eps = math.sqrt(2 * rho) * (1 - 1e-3)  # so that it still fits when rounded to four figures
        return f"rho={float(rho):.4g} is left, enough for one laplace call at eps={eps:.4g}"

    def _refusal(self, total: Cost, cost: Cost, without_delta: str) -> str | None:
        if self.accounting == "zcdp" and cost.rho > self._rho_left(total):
            return (
                f"eps={float(cost.eps)!r} is more than this zCDP budget can pay: "
                f"{self._zcdp_room(total)}."
            )
        if self.accounting == "basic" and total.eps + cost.eps > exact(self.epsilon):
            left = self._left_after(total)
            fix = f"Ask with eps={left!r} or less." if left else "Reuse the answers that you have."
            return (
                f"This query costs eps={float(cost.eps)!r}, but the budget has {left!r} of "
                f"{self.epsilon!r} left. {fix}"
            )
        if self._delta_of(cost) > self._delta_left(total):
            left = float_below(self._delta_left(total))
            if left:
                fix = "Ask with a smaller delta."
            elif self.delta:
                fix = "Reuse the answers that you have."
            else:
                fix = "Start a budget that has a delta, such as privnb.Budget(1.0, delta=1e-6)."
            return (
                f"This query costs delta={float(self._delta_of(cost))!r}, but the budget has "
                f"{left!r} left. {fix} {without_delta}"
            ).strip()
        return None

    def _notices_after(self, cost: Cost) -> list[str]:
        return []

    def _aggregates(self) -> Mapping[str, Any]:
        total = self._total()
        return {
            "epsilon": self.epsilon,
            "delta": self.delta,
            "accounting": self.accounting,
            "spent": float(self._epsilon_of(total)),
            "remaining": self._left_after(total),
            "delta_spent": float(self._delta_of(total)),
            "history": self.history(),
        }

    def _history_table(self) -> dict[str, pd.DataFrame]:
        history = self.history()
        latest = history.tail(_CHARGES_SHOWN)
        caption = "History" if len(latest) == len(history) else f"The last {len(latest)} charges"
        times = latest["time"].dt.strftime("%Y-%m-%d %H:%M UTC")
        return {caption: latest.assign(time=times)} if len(latest) else {}

    def _summary(self) -> Summary:
        total = self._total()
        left = self._left_after(total)
        notices = []
        if self.accounting == "zcdp":
            notices.append(f"Under zCDP, costs do not add up as epsilon: {self._zcdp_room(total)}.")
        if self.path is None:
            notices.append("A restart of the kernel forgets this budget. Pass `path=` to keep it.")
        return Summary(
            title="Privacy budget",
            headline=f"{float(self._epsilon_of(total)):.4g} of epsilon {self.epsilon:.4g} is "
            f"spent, and {f'{left:.4g}' if left else 'nothing'} is left.",
            facts={
                "Queries": len(self.history()),
                "Delta spent": float(self._delta_of(total)),
                "Delta left": float(self._delta_left(total)),
                "Accounting": self.accounting,
                "Kept in": as_path(self.path).name if self.path else "memory",
            },
            tables=self._history_table(),
            notices=notices,
        )

    def _charts(self) -> list[Chart]:
        return [Chart(self._draw, f"Meter: {self._summary().headline}", size=(5.2, 1.2))]

    def _draw(self, ax: "Axes") -> None:
        spent, left = self.spent, self.remaining
        ax.barh(0, spent, color=PROTECTED, label=f"spent: {spent:.4g}")
        if math.isfinite(left):
            style: dict[str, Any] = {"color": "none", "edgecolor": NEUTRAL, "hatch": "//"}
            ax.barh(0, left, left=spent, label=f"left: {left:.4g}", **style)
        ax.set(xlim=(0, self.epsilon if math.isfinite(left) else spent or 1), yticks=[])
        ax.set_xlabel("epsilon", color=INK)
        ax.spines["left"].set_visible(False)
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)


class _RunningTotal(Budget):
    """What this process has spent in calls that named no budget. It has no limit."""

    _noisy_calls = 0

    def _check_limits(self) -> BudgetLimits:
        return BudgetLimits(math.inf, math.inf, "basic")

    def _left_after(self, total: Cost) -> float:
        return math.inf

    def _refusal(self, total: Cost, cost: Cost, without_delta: str) -> None:
        return None

    def _notices_after(self, cost: Cost) -> list[str]:
        if cost.eps >= _NEARLY_EXACT:
            return []
        self._noisy_calls = calls = self._noisy_calls + 1
        if (calls not in _FIRST_REMINDERS and calls % _REMINDER_PERIOD) or self.spent < 1:
            return []
        return [
            f"{self._summary().headline} Costs add up, and repeated answers average to the truth. "
            "Pass budget=privnb.Budget(epsilon, path=...) to set a limit, and name= to replay an "
            "answer for nothing. privnb.dp.running_total lists the calls."
        ]

    def _summary(self) -> Summary:
        queries = count_of(len(self.history()), "query", "queries")
        return Summary(
            title="Running total",
            headline=f"This kernel has spent epsilon {self.spent:.4g} on {queries} with no budget.",
            facts={"Delta spent": float(self._total().delta)},
            tables=self._history_table(),
            advice=["To set a limit, pass `budget=privnb.Budget(epsilon, path=...)` to each call."],
            notices=["It adds up calls on all tables, and a restart of the kernel clears it."],
        )


running_total: Budget = _RunningTotal(math.inf)


def check_budget(budget: Any) -> Budget:
    """The budget that a ``budget=`` argument stands for."""
    if budget is None:
        return running_total
    if not isinstance(budget, Budget):
        raise InputError(
            f"budget must be a privnb.Budget, not a {type(budget).__name__}. "
            "Make one with privnb.Budget(1.0), and pass the same one to every call."
        )
    return budget


def charge(
    budget: Budget | None, query: str, cost: Cost | float, *, without_delta: str = ""
) -> None:
    """Pay for a call, or raise ``BudgetExceeded`` and charge nothing.

    Call it once, after every argument is checked and before any value is read. ``budget`` is
    the user's argument; ``None`` stands for ``running_total``. ``query`` is the line in the
    history: it may name columns and arguments, never data. ``cost`` is a pure eps, or comes from
    ``pure_cost(eps, delta)`` or ``gaussian_cost(eps, delta, thresholds=...)``.
    ``without_delta`` is a sentence for a refusal, on how this call could do with no delta.

    >>> from privnb.dp._core._accounting import gaussian_cost
    >>> budget = Budget(2, delta=1e-6)
    >>> charge(budget, "perturb 'age'", 0.5)
    >>> cost = gaussian_cost(1, 1e-9, thresholds=True)  # gives .rho and .threshold_delta to use
    >>> charge(budget, "synthesize", cost)
    >>> budget.spent
    1.5
    """
    budget = check_budget(budget)
    cost = cost if isinstance(cost, Cost) else pure_cost(cost)
    with budget._ledger.open(write=True) as ledger:
        if refusal := budget._refusal(ledger.spent(), cost, without_delta):
            raise BudgetExceeded(f"{refusal} Nothing was charged.")
        ledger.add(query, cost)
    warn(*budget._notices_after(cost))
