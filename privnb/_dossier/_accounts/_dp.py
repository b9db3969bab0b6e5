"""The accounts of budgets, noisy answers, synthetic tables, and attacks on those."""

import math
import re
from collections import Counter
from typing import Any

import pandas as pd

from privnb import dp
from privnb._dossier._account import ColumnFate, Finding, Handover, Writers
from privnb._dossier._accounts._table_findings import prediction_cost
from privnb._dossier._words import in_plain_words, listed, named, notes_from, people, whose_rows
from privnb._reporting._made import Origin, origin_of
from privnb._reporting._notices import count_of, percent
from privnb._reporting._provenance import fingerprint

_WEAK = math.log(99)  # an epsilon that lets an attacker be right 99% of the time
_MOST_QUESTIONS = 12
NOISE_LIMITS = (
    "Noise hides what one person adds. What is true of many people can still be learnt, and may "
    "be true of that person.",
    "Each further answer about the same people adds to the privacy loss.",
    "privnb's noise has had no outside review.",
)
_STATISTICS = {"count": "counts", "people": "counts of people", "var": "variances"}
# A charge's line may start with a name of the user's, which is left out: it could hold a value.
_QUESTION = re.compile(r"(?:laplace|gaussian): ([\w., ]+?)((?: of | by ).*?)?\)?$")
_CHARGES = {
    r"histogram of (['\"\d].*?)\)?$": r"A histogram of \1",
    r"^synthesize (.*)": r"A synthetic table of \1",
    r"^perturb (.*)": r"Noise in each cell of \1",
    r"^ngram": "A model of text",
    r"a graph's": "Figures or links of a network",
}
_MEMBER = "one person is in the data"
# By the start of a question: how its promise falls short of hiding a person.
_WEAKER = {
    "Figures or links": "The answers about a network hide one link, not a person with all theirs.",
    "Noise in each cell": "Noise in cells hides their values, not that a person has a row.",
}


def privacy_loss(eps: float, delta: float, secret: str = _MEMBER) -> str:
    """Say what differential privacy promises, as the best odds of an attacker who starts at even.

    >>> privacy_loss(1, 0)[-58:]
    'is right at most 74% of the time, where a coin scores 50%.'
    """
    best = delta + (1 - delta) / (1 + math.exp(-eps))
    odds = (
        "may be right almost always"
        if best > 0.99
        else f"is right at most {math.ceil(100 * best)}% of the time"
    )
    slack = f", delta {delta:.2g}" if delta else ""
    return (
        f"The privacy loss is limited (differential privacy: epsilon {eps:.4g}{slack}). The best "
        f"possible guess at whether {secret} {odds}, where a coin scores 50%."
    )


def weak_noise(eps: float) -> list[str]:
    weak = f"A privacy loss of {eps:.4g} is so large that the guarantee promises little."
    return [weak] if eps > _WEAK else []


def ledger_of(budget: dp.Budget | None) -> object:
    budget = dp.running_total if budget is None else budget
    return budget.path or budget


def _statistics(names: Any) -> str:
    words = (
        "percentiles" if re.match(r"p\d", name) else _STATISTICS.get(name, f"{name}s")
        for name in names
    )
    return listed([*dict.fromkeys(words)]).capitalize()


def _question(line: str) -> str:
    if found := _QUESTION.search(line):
        return in_plain_words(_statistics(found[1].split(", ")) + (found[2] or ""))
    for pattern, words in _CHARGES.items():
        if found := re.search(pattern, line):
            return in_plain_words(found.expand(words))
    return "Another question"


def _budget(budget: dp.Budget) -> Handover:
    figures, history = budget.to_dict(), budget.history()
    spent = budget.spent
    asked = Counter(map(_question, history["query"])).most_common()
    notes = [f"Asked {count_of(times, 'time')}: {what}." for what, times in asked[:_MOST_QUESTIONS]]
    if others := sum(times for _, times in asked[_MOST_QUESTIONS:]):
        notes.append(f"And {count_of(others, 'other question')}.")
    limit = (
        "No limit was set." if math.isinf(budget.epsilon) else f"The limit is {budget.epsilon:.4g}."
    )
    delta = figures["delta_spent"] + (budget.delta / 2 if budget.accounting == "zcdp" else 0)
    limits = [*NOISE_LIMITS, "A budget counts only the answers that were charged to it."]
    secret = _MEMBER
    if weaker := [
        risk for mark, risk in _WEAKER.items() if any(each.startswith(mark) for each, _ in asked)
    ]:
        secret = "the one person, link or value that each answer protects is in the data"
    if budget.path is None:
        limits.append("This budget was not stored, so it knows nothing of earlier sessions.")
    return Handover(
        "Privacy budget",
        "A budget records the questions, and not the data that they were put to.",
        f"{count_of(len(history), 'answer')} with random noise used a privacy loss of {spent:.4g} "
        f"in all. {limit}",
        checks=[
            f"{privacy_loss(spent, delta, secret)} That is for all these answers together."
            if len(history)
            else "Nothing was charged to this budget, so it vouches for nothing."
        ],
        risks=[*weak_noise(spent), *weaker],
        limits=limits,
        notes=notes,
        ledger=ledger_of(budget),
        is_budget=True,
    )


def _noisy(table: pd.DataFrame, origin: Origin, title: str, done: str, **more: Any) -> Handover:
    figures = origin.figures
    return Handover(
        title,
        f"A table about people. {whose_rows(figures['person'])}",
        done,
        checks=[privacy_loss(figures["eps"], figures["delta"])],
        risks=weak_noise(figures["eps"]),
        limits=NOISE_LIMITS,
        parts={fingerprint(table): ""},
        ledger=ledger_of(figures["budget"]),
        **more,
    )


def _answer(table: pd.DataFrame) -> Handover:
    origin = origin_of(table)
    groups = origin.figures["by"]
    what = _statistics(origin.figures["stats"])
    what += f" of {named(origin.columns)}" * bool(origin.columns)
    what += f" by {named(groups)}" * bool(groups)
    return _noisy(
        table,
        origin,
        "Noisy statistics",
        f"{what}: {count_of(len(table), 'figure')}, with random noise. No row is released.",
        costs=["Each figure comes with a range for the error that the noise causes."],
        columns=[
            *(ColumnFate(str(name), "altered", "Labels the groups.") for name in groups),
            *(
                ColumnFate(str(name), "altered", "Given as noisy figures.")
                for name in origin.columns
            ),
        ],
    )


def _synthetic(table: pd.DataFrame) -> Handover:
    origin, made = origin_of(table), {*table.columns}
    return _noisy(
        table,
        origin,
        "Synthetic table",
        f"{count_of(len(table), 'invented row')} with {count_of(len(made), 'column')} were drawn "
        "from noisy counts of the original. A row may match a real person's by chance.",
        costs=["Weak links between columns are weakened or lost."],
        columns=[
            ColumnFate(str(name), "altered", "Invented, to resemble the original.")
            if name in made
            else ColumnFate(str(name), "removed", "Removed, as it may identify people directly.")
            for name in origin.columns
        ],
    )


def _synthetic_audit(audit: dp.SyntheticAudit) -> Finding:
    text = in_plain_words(audit._headline())
    if audit.membership is None:
        text = (
            f"{audit.copies:,} of {count_of(len(audit.copied), 'real row')} reappear whole, "
            "perhaps by chance. Whether it shows who was in the original was not tested."
        )
    cost = f"A column's counts are off by {percent(audit.one_way.mean())} of the rows on average"
    if len(audit.two_way):
        cost += f", and a pair's by {percent(audit.two_way['error'].mean())}"
    if audit.auc:
        cost += f". {prediction_cost(audit.target, audit.auc['real'], audit.auc['synthetic'])[:-1]}"
    return Finding(
        "attack",
        "Audit of a synthetic table",
        text,
        audit.leaks,
        f"A synthetic table, made from one of {count_of(len(audit.copied), 'row')}.",
        f"{cost}.",
        notes_from(audit.notices, "The classifier", "With no holdout"),
    )


def _reconstruction(attack: dp.Reconstruction) -> Finding:
    text = attack._summary().headline
    if not attack.solutions:
        text += " That does not show that they are safe."
    data = f"Published figures about {people(attack.people)}."
    return Finding("attack", "Rebuilding records from tables", text, len(attack.certain) > 0, data)


def _differencing(attack: dp.Differencing) -> Finding:
    summary = attack._summary()
    return Finding("attack", "Subtracting two counts", summary.headline, summary.exposed)


def _averaging(attack: dp.Averaging) -> Finding:
    text = attack._summary().headline
    if attack.spread:  # the headline has the true answer, which may be one person's value
        text = f"The average of {len(attack.running):,} answers removes much of their noise."
    return Finding("attack", "Repeating a question", text, attack.spread > 0)


def _mechanism(audit: dp.MechanismAudit) -> Finding:
    text = f"The method's privacy loss (epsilon) is at least {audit.epsilon_lower:.2f}."
    if audit.claimed is not None:
        verdict = "is false" if audit.refuted else "was not refuted, which does not prove it"
        text += f" The claim that it is {audit.claimed:g} {verdict}."
    return Finding("attack", "Test of a method of adding noise", text, audit.refuted)


WRITERS: Writers = {
    dp.Budget: _budget,
    "answer": _answer,
    "synthesize": _synthetic,
    dp.SyntheticAudit: _synthetic_audit,
    dp.Reconstruction: _reconstruction,
    dp.Differencing: _differencing,
    dp.Averaging: _averaging,
    dp.MechanismAudit: _mechanism,
}
