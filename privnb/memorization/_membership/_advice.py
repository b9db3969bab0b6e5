"""What would make a model leak less, read from the settings that it has."""

from typing import Any

from privnb.memorization._membership._contents import parts_of

# The first line whose setting an estimator has speaks for it.
_BY_SETTING = {
    "max_bins": "Raise `min_samples_leaf`, lower `max_iter`, or set `early_stopping=True`.",
    "subsample": "Lower `max_depth`, `n_estimators` or `learning_rate`.",
    "min_samples_leaf": "Make each leaf hold many people: try `min_samples_leaf=20`.",
    "hidden_layer_sizes": "Raise `alpha`, use smaller layers, or set `early_stopping=True`.",
    "n_neighbors": "Raise `n_neighbors`, with `weights='uniform'`.",
    "C": "Regularise more, with a lower `C`, and merge rare categories.",
    "alpha": "Regularise more, with a higher `alpha`, and merge rare categories.",
}
_OTHERWISE = "Use fewer features or more rows, merge rare categories, or regularise."


def advise(model: Any, stores_rows: bool, leaks: bool) -> tuple[str, ...]:
    advice = []
    parts = list(parts_of(model))
    if stores_rows:
        advice.append(
            "Do not share the fitted object: no setting takes the rows out. Use a kind that keeps "
            "none, such as a linear model or boosted trees, and `SimpleImputer` for gaps."
        )
    if leaks:
        settings = (vars(part) for part in parts if hasattr(part, "predict"))
        lines = (next((_BY_SETTING[s] for s in _BY_SETTING if s in has), "") for has in settings)
        advice += [*filter(None, dict.fromkeys(lines))][:2] or [_OTHERWISE]
    if any(hasattr(part, "vocabulary_") and vars(part).get("min_df") == 1 for part in parts):
        advice.append("Its vocabulary lists words that only one person wrote. Try `min_df=5`.")
    if leaks or stores_rows:
        advice.append(
            "Then attack it again. For a guarantee, fit it to `df.priv.synthesize(eps)` instead."
        )
    return tuple(advice)
