"""``audit_synthetic``: compare any synthetic table with the real one, and attack it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from privnb._checks import check_column, check_columns, check_frame, check_seed
from privnb._data._column_names import reads_as_direct_identifier, reads_as_identifier
from privnb._reporting._charts import NEUTRAL, Chart
from privnb._reporting._membership import (
    SUSPICIOUS,
    Membership,
    chance_of_excess,
    draw_membership,
    membership_facts,
)
from privnb._reporting._notices import count_of, list_names
from privnb._reporting._provenance import about
from privnb._reporting._release import unwrap_release
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.dp._synthetic._audit._coding import HOLDOUT, REAL, code_column
from privnb.dp._synthetic._audit._membership import copied_rows, infer_membership, nearer_share
from privnb.dp._synthetic._audit._utility import classifier_scores, guess_target, marginal_errors
from privnb.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEW_OUTSIDERS = 200
_PAIRS_SHOWN = 5


@dataclass(frozen=True, eq=False)
class SyntheticAudit(Report):
    """What a synthetic table keeps of the real one, and what it gives away.

    ``one_way`` has each column's error and ``two_way`` each pair's, from 0 to 1. ``auc`` has
    that of a classifier of ``target`` trained on ``"real"`` and on ``"synthetic"`` rows, as in
    `compare`. So has ``accuracy``, with that of the best ``"guess"``, but a rare outcome flatters
    it. ``copied`` marks the real rows that reappear whole, and ``copies`` counts them.

    The rest needs a holdout: ``copies_by_chance``; ``nearer``, the share of synthetic rows
    nearer to a member than to an outsider; ``membership``, with ``auc``, ``low``, ``high`` and
    ``found``; ``identifiers``, the columns such as names in which members' own values reappear
    beyond chance; and the verdict, ``leaks``.
    """

    one_way: pd.Series
    two_way: pd.DataFrame
    target: Hashable | None
    auc: Mapping[str, float]
    accuracy: Mapping[str, float]
    copied: pd.Series
    copies_by_chance: float | None
    nearer: float | None
    membership: Membership | None
    identifiers: tuple[Hashable, ...]
    leaks: bool | None
    notices: tuple[str, ...]

    @property
    def copies(self) -> int:
        return int(self.copied.sum())

    def _aggregates(self) -> Mapping[str, Any]:
        attack = {
            f"membership_{name}": getattr(self.membership, name, None)
            for name in ("auc", "low", "high", "found", "found_low", "found_high")
        }
        return {
            "real_rows": len(self.copied),
            "one_way_error": self.one_way.mean(),
            "two_way_error": self.two_way["error"].mean(),
            "target": self.target,
            **{f"auc_{name}": value for name, value in self.auc.items()},
            **{f"accuracy_{name}": value for name, value in self.accuracy.items()},
            "copies": self.copies,
            "copies_by_chance": self.copies_by_chance,
            "nearer": self.nearer,
            **attack,
            "identifiers": self.identifiers,
            "leaks": self.leaks,
            "one_way": self.one_way,
            "two_way": self.two_way,
            "notices": self.notices,
        }

    def _headline(self) -> str:
        copies = f"{self.copies:,} of {count_of(len(self.copied), 'real row')}"
        if self.membership is None:
            return f"It holds {copies} whole. The other attacks need a holdout."
        if not self.leaks:
            return "These attacks cannot tell the people behind this table from outsiders."
        if self.identifiers:
            return f"It names people who were in the real table, in {list_names(self.identifiers)}."
        if self.membership.chance < SUSPICIOUS:
            return (
                "It shows who was in the real table: an attacker tells a member from an outsider "
                f"{self.membership.auc:.0%} of the time, where a coin scores 50%."
            )
        if self.membership.found_chance < SUSPICIOUS and self.copies <= (
            self.copies_by_chance or 0
        ):
            return "It shows that some people were in the real table: it has rows very like theirs."
        return f"It copies {copies} whole, where chance explains {self.copies_by_chance:,.0f}."

    def _facts(self) -> dict[str, str]:
        facts = {"Error in one column, mean": f"{self.one_way.mean():.3f}"}
        if len(self.two_way):
            error, unrelated = self.two_way[["error", "if_unrelated"]].mean()
            facts["Error in a pair, mean"] = f"{error:.3f} ({unrelated:.3f} if shuffled apart)"
        if self.auc:
            facts[f"AUC for {self.target}"] = (
                "{synthetic:.2f} ({real:.2f} from real rows, 0.5 by guessing)"
            ).format(**self.auc)
        chance = "" if self.membership is None else f" ({self.copies_by_chance:,.0f} by chance)"
        facts["Real rows that reappear whole"] = f"{self.copies:,}{chance}"
        if attack := self.membership:
            facts["Rows nearer to a member"] = f"{self.nearer:.0%} (50% by chance)"
            facts |= membership_facts(attack)
        return facts

    def _summary(self) -> Summary:
        advice = []
        if self.membership is None:
            advice.append("Set some real people aside before synthesising; pass them as `holdout`.")
        if self.leaks:
            advice.append("Do not share it. `df.priv.synthesize(eps)` bounds what any attack gets.")
        worst = self.two_way.head(_PAIRS_SHOWN).round(3)
        worst.columns = ["Column", "With", "Error", "If shuffled apart"]
        return Summary(
            "Audit of a synthetic table",
            self._headline(),
            exposed=self.leaks or None,
            facts=self._facts(),
            tables={"The pairs kept worst": worst} if len(worst) else {},
            advice=advice,
            notices=[
                *self.notices,
                "An error is the share of rows that would have to move for the counts to agree.",
                "A failed attack proves nothing. This report reads the real table, so it is not "
                "itself differentially private.",
            ],
        )

    def _draw_attack(self, ax: "Axes") -> None:
        assert self.membership is not None
        draw_membership(ax, self.membership, "Who was in the real table?")

    def _draw_errors(self, ax: "Axes") -> None:
        worst = self.one_way.sort_values().tail(12)
        ax.barh(
            range(len(worst)), worst, color=NEUTRAL, tick_label=[f"{c!s:.24}" for c in worst.index]
        )
        ax.set(title="Error in each column", xlim=(0, max(0.1, 1.05 * worst.max())))

    def _draw(self, ax: "Axes") -> None:
        (self._draw_attack if self.membership else self._draw_errors)(ax)

    def _charts(self) -> Sequence[Chart]:
        size = (3.6, 2.6)
        errors = Chart(self._draw_errors, "The error in each column", size)
        attack = Chart(self._draw_attack, f"Chart: {self._headline()}", size)
        return [attack, errors] if self.membership else [errors]


def _shared_columns(
    real: pd.DataFrame, synthetic: pd.DataFrame
) -> tuple[list[Hashable], list[str]]:
    """The columns to compare. A fresh id or a blanked column would hide a copied row."""
    common = [name for name in real.columns if name in synthetic.columns]
    blank = [name for name in common if synthetic[name].isna().all()]
    names = [name for name in common if name not in blank and not reads_as_identifier(name)]
    notices = []
    if skipped := [name for name in real.columns if name not in names]:
        notices.append(
            f"Not compared: {list_names(skipped)}, being identifiers, or absent or empty in the "
            "synthetic table. Choose with `columns=`."
        )
    return names, notices


def _reused_identifiers(
    real: pd.DataFrame, synthetic: pd.DataFrame, holdout: pd.DataFrame | None
) -> tuple[tuple[Hashable, ...], list[str]]:
    """Find the columns that name members more than outsiders; invented names hit both alike."""
    telling, notices = [], []
    for name in filter(reads_as_direct_identifier, real.columns):
        if name not in synthetic.columns:
            continue
        shown = synthetic[name].dropna().astype(str)
        if reused := shown.isin(real[name].astype(str)).sum():
            notices.append(
                f"A real value of {name!r} is in {count_of(int(reused), 'synthetic row')}."
            )
        if holdout is not None and name in holdout.columns:
            named = (table[name].astype(str).isin(shown).to_numpy() for table in (real, holdout))
            if chance_of_excess(*named) < SUSPICIOUS:
                telling.append(name)
    return tuple(telling), notices


@about("synthetic")
def audit_synthetic(
    real: Any,
    synthetic: Any,
    holdout: Any = None,
    *,
    columns: Any = None,
    target: Hashable | None = None,
    seed: int | None = 0,
) -> SyntheticAudit:
    """Compare a synthetic table, made by any tool, with the real one, and attack it.

    A table leaks if it resembles its members more than outsiders. A failed attack is no guarantee,
    and the report reads the real table without noise. See Stadler, Oprisanu and Troncoso (2022),
    "Synthetic data: anonymisation groundhog day", and Platzer and Reutterer (2021), "Holdout-based
    empirical assessment of mixed-type synthetic data".

    Parameters
    ----------
    real, synthetic : each a DataFrame or a `Release`.
    holdout : other people from the same source, chosen at random, whom the synthesiser never saw.
    columns : those to compare; by default all that the tables share, but for identifiers.
    target : what a classifier learns from each table; guessed if left out. A column of many numbers
        is predicted as above or below its median.
    seed : for the sampling of rows and for the classifier.

    Returns
    -------
    A `SyntheticAudit`. Its errors are total variation distances.

    Examples
    --------
    >>> from privnb.datasets import people
    >>> patients = people(600)[["birth_date", "sex", "income"]]
    >>> real, holdout = patients[:300], patients[300:]
    >>> jittered = real.assign(income=real["income"] + 100)
    >>> audit = audit_synthetic(real, jittered, holdout)
    >>> audit.copies, audit.leaks, audit.membership.auc > 0.9
    (0, True, True)
    """
    real, synthetic, holdout = map(unwrap_release, (real, synthetic, holdout))
    tables = {"real": real, "synthetic": synthetic}
    tables |= {} if holdout is None else {"holdout": holdout}
    for label, table in tables.items():
        check_frame(table, label)
    rng = check_seed(seed)
    names = check_columns(real, columns, "columns")
    notices: list[str] = []
    if columns is None:
        names, notices = _shared_columns(real, synthetic)
    if not names:
        raise InputError("The tables share no column to compare. Name some with columns=.")
    for label, table in tables.items():
        if absent := [name for name in names if name not in table.columns]:
            raise InputError(
                f"{label} lacks {list_names(absent)}. Add them, or choose with columns=."
            )
    if target is not None:
        target = check_column(real, target, "target")
        if target not in names or len(names) < 2:
            raise InputError(
                f"target must be one of two or more compared columns: {list_names(names)}."
            )

    coded = {
        name: code_column(name, {label: table[name] for label, table in tables.items()})
        for name in names
    }
    auc: dict[str, float] = {}
    accuracy: dict[str, float] = {}
    if len(names) > 1 and len(real) > 1:
        if target is None:
            target = guess_target(coded)
            notices.append(f"The classifier predicts {target!r}. Choose another with `target=`.")
        absent = [] if columns is not None else [name for name in real if name not in synthetic]
        lost = [table[[name for name in absent if name in table]] for table in tables.values()]
        auc, accuracy = classifier_scores(coded, target, lost, rng)
        if not auc:
            notices.append(f"Too few rows differ in {target!r} to train and test a classifier.")
        elif holdout is None:
            notices.append(
                "With no holdout, the AUC is rough: it is tested on real rows that the synthesiser "
                "saw, each held out together with the synthetic row most like it."
            )
    identifiers, reused = _reused_identifiers(real, synthetic, holdout)
    notices += reused
    every = list(coded.values())
    copied = copied_rows(every)
    by_chance = nearer = membership = leaks = None
    if holdout is not None:
        by_chance = float(copied[HOLDOUT].mean() * len(real))
        nearer, membership = nearer_share(every, rng), infer_membership(every, rng)
        copies = chance_of_excess(copied[REAL], copied[HOLDOUT]) < SUSPICIOUS
        leaks = membership.beats_chance or copies or bool(identifiers)
        if min(len(real), len(holdout)) < _FEW_OUTSIDERS:
            notices.append("With so few members or outsiders, only a gross leak can show.")
        if copied[HOLDOUT].all() and copied[REAL].all():
            notices.append("Every held-out row reappears too. Check that they are other people.")
        elif not leaks and copied[REAL].any() and not by_chance:
            notices.append("Some real rows reappear and no held-out row does. See `.copied`.")
    one_way, two_way = marginal_errors(coded)
    return SyntheticAudit(
        one_way=one_way,
        two_way=two_way,
        target=target,
        auc=auc,
        accuracy=accuracy,
        copied=pd.Series(copied[REAL], real.index, name="copied"),
        copies_by_chance=by_chance,
        nearer=nearer,
        membership=membership,
        identifiers=identifiers,
        leaks=leaks,
        notices=tuple(notices),
    )
