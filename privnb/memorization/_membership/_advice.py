"""What would make a model leak less, read from the settings that it has."""

from typing import Any

from privnb.memorization._membership._contents import parts_of

# The first line whose setting an estimator has speaks for it.
_BY_SETTING = {
    "num_leaves": "Raise `min_child_samples`, or lower `num_leaves` or `n_estimators`.",
    "min_child_weight": "Raise `min_child_weight`, or lower `max_depth` or `n_estimators`.",
    "_tree_count": "Lower `depth` or `iterations`, or raise `l2_leaf_reg`.",
    "max_bins": "Raise `min_samples_leaf`, lower `max_iter`, or set `early_stopping=True`.",
    "subsample": "Lower `max_depth`, `n_estimators` or `learning_rate`.",
    "min_samples_leaf": "Make each leaf hold many people: try `min_samples_leaf={leaf}`.",
    "hidden_layer_sizes": "Raise `alpha`, use smaller layers, or set `early_stopping=True`.",
    "n_neighbors": "Raise `n_neighbors`, with `weights='uniform'`.",
    "C": "Regularise more, with a lower `C`, and merge rare categories.",
    "alpha": "Regularise more, with a higher `alpha`, and merge rare categories.",
}
_OTHERWISE = "Use fewer features or more rows, merge rare categories, or regularise."


def _remedy(settings: dict[str, Any]) -> str:
    line = next((line for name, line in _BY_SETTING.items() if name in settings), "")
    leaf = settings.get("min_samples_leaf") or 1
    return line.format(leaf=max(20, 4 * leaf) if leaf >= 1 else min(4 * leaf, 0.5))


def advise(model: Any, stores_rows: bool, leaks: bool) -> tuple[str, ...]:
    advice = []
    parts = list(parts_of(model))
    if stores_rows:
        advice.append(
            "Do not share the fitted object: no setting takes the rows out. Use a kind that keeps "
            "none, such as a linear model or boosted trees, and `SimpleImputer` for gaps."
        )
    if leaks:
        # Unfitted parts are a search's or an ensemble's template, whose settings may have changed.
        parts = [part for part in parts if any(name.endswith("_") for name in vars(part))]
        lines = (_remedy(vars(part)) for part in parts if hasattr(part, "predict"))
        advice += [*filter(None, dict.fromkeys(lines))][:2] or [_OTHERWISE]
    if any(hasattr(part, "vocabulary_") and vars(part).get("min_df") == 1 for part in parts):
        advice.append("Its vocabulary lists words that only one person wrote. Try `min_df=5`.")
    if leaks or stores_rows:
        advice.append(
            "Then attack it again. For a guarantee, fit it to `df.priv.synthesize(eps)` instead."
        )
    return tuple(advice)
