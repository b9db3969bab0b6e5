"""What typed values, averaged weights and households mean, for the notices and for a paper."""

from collections import defaultdict
from collections.abc import Hashable, Mapping

from privnb._reporting._notices import count_of, inflect, list_names
from privnb.table._hierarchy._labels import RARE
from privnb.table._kanon._search import ReleasePlan
from privnb.table._kanon._typed._column import TypedColumn

_MOSTLY = 0.5


def _typed_columns(plan: ReleasePlan) -> dict[Hashable, TypedColumn]:
    pairs = zip(plan.roles.qi, plan.recoding.columns, strict=True)
    return {name: column for name, column in pairs if isinstance(column, TypedColumn)}


def _surprises(plan: ReleasePlan) -> list[str]:
    """Say where the values are other than a reader of the column would expect."""
    columns, notices = _typed_columns(plan), []
    if names := [name for name, column in columns.items() if column.lost_outliers]:
        notices.append(
            f"Rare extremes of {list_names(names, 100)} were top- or bottom-coded, so as not to "
            f"give them away, and {inflect(len(names), 'its total is', 'their totals are')} "
            "not kept."
        )
    if names := [name for name, column in columns.items() if column.merged]:
        notices.append(f"Rare values of {list_names(names, 100)} count as the nearest common one.")
    by_placeholder = defaultdict(list)
    for name, column in columns.items():
        if column.placeholder not in (None, RARE):
            by_placeholder[column.placeholder].append(name)
    for placeholder, names in by_placeholder.items():
        notices.append(f"In {list_names(names, 100)}, {placeholder} stands for the rare values.")
    return notices


def typed_notices(plan: ReleasePlan) -> list[str]:
    notices, columns = _surprises(plan), _typed_columns(plan)
    if codes := [
        n for n, each in columns.items() if each.placeholder not in (None, RARE, "missing")
    ]:
        notices.append(
            f"Took the numbers in {list_names(codes)} as codes. Make them text to keep a prefix of "
            "the rare ones, or rename a column that holds amounts."
        )
    chosen = {name for name, column in columns.items() if not column.averaged}
    losses = zip(plan.roles.qi, plan.costs.by_column, strict=True)
    if changed := [name for name, loss in losses if name in chosen and loss > _MOSTLY]:
        notices.append(
            f"Most rows have another member's value of {list_names(changed)}, so only the shares "
            "can be relied on. To keep more, merge values first with `df.priv.generalize`, or "
            "list fewer columns in `qi=`."
        )
    return notices


def _moved(moves: Mapping[Hashable, float]) -> str:
    return (
        f"Averaging the weights moved weighted estimates of {list_names(list(moves), 100)} by up "
        f"to {max(moves.values()):.0f} standard errors."
    )


def weight_notices(weights: Hashable, moves: Mapping[Hashable, float]) -> list[str]:
    if not moves:
        return []
    return [
        f"{_moved(moves)} To keep them, form classes by the weight too: add {weights!r} to `qi=`, "
        "with `weights=False, output='typed'`."
    ]


def describe_changes(plan: ReleasePlan, moves: Mapping[Hashable, float]) -> tuple[str, ...]:
    """Sentences for a methods section: what the recipient must know of values and weights."""
    columns, sentences = _typed_columns(plan), []
    weighted = "" if plan.roles.weights is None else "weighted "
    if means := [name for name, column in columns.items() if column.averaged]:
        sentences.append(
            f"Each value of {list_names(means, 100)} is its class's {weighted}mean, taken after "
            "rare values were replaced by the means of their bins."
        )
    if chosen := [name for name, column in columns.items() if not column.averaged]:
        sentences.append(
            f"Each class was given one of its members' values of {list_names(chosen, 100)}, never "
            f"a rare one, chosen so as to keep the {weighted}shares."
        )
    if columns:
        sentences.append("A row's values therefore need not be its person's own.")
    if weighted:
        sentences.append(
            f"The sampling weight {list_names([plan.roles.weights])} was averaged within each "
            f"class{' of households' * plan.weighs_households}, which keeps the class's total."
        )
    if moves:
        sentences.append(_moved(moves))
    if plan.roles.household is not None:
        sentences.append(f"Households ({list_names([plan.roles.household])}) were renumbered.")
    if shared := [plan.roles.qi[place] for place in plan.shared]:
        sentences.append(
            f"Housemates have the same {list_names(shared, 100)}, in a combination that at least "
            f"{count_of(plan.request.guarantee.k, 'household')} share."
        )
    return (*sentences, *_surprises(plan))
