"""The accounts of audits, attacks and comparisons of tables."""

from collections import Counter
from collections.abc import Iterator

from privnb import table
from privnb._dossier._account import Finding, Writers
from privnb._dossier._words import listed, named, notes_from, people, whose_rows
from privnb._reporting._notices import count_of, percent
from privnb._reporting._provenance import subjects_of

_NO_SAFETY = "so that does not show safety"
_MISFIT = "fit no released cell"


def _audit(audit: table.Audit) -> Finding:
    found = [
        f"{audit.uniques:,} of {people(audit.people)} can be singled out by {named(audit.qi)}."
        if audit.uniques
        else f"At least {people(audit.k)} share each combination of {named(audit.qi)}."
    ]
    if audit.below_k > audit.uniques:
        found.append(f"{audit.below_k:,} are in groups of under {audit.threshold}.")
    if wider := audit.uniques_with_unlisted > audit.uniques:
        found.append(
            f"{audit.uniques_with_unlisted:,} can be singled out by anyone who also knows "
            f"{named(audit.unlisted)}."
        )
    if by_rows := (audit.uniques_by_rows or 0) > audit.uniques:
        found.append(f"{audit.uniques_by_rows:,} can be singled out by their rows taken together.")
    if audit.unique_households:
        found.append(f"{audit.unique_households:,} households can be singled out by their members.")
    if audit.homogeneous:
        found.append(f"A sensitive value is revealed for {people(audit.homogeneous)}.")
    if audit.identifiers:
        found.append(f"{named(audit.identifiers)} may identify people directly.")
    others = (audit.unique_households, audit.homogeneous, audit.identifiers)
    return Finding(
        "audit",
        "Audit",
        " ".join(found),
        any((audit.uniques, audit.below_k, wider, by_rows, *others)),
        f"A table of {count_of(audit.rows, 'row')} about {people(audit.people)}. "
        + whose_rows(audit.person),
        notes=notes_from(
            (each for each in audit.notices if "may identify people directly" not in each),
            "Counted people by",
        ),
    )


def _linkage(attack: table.LinkageAttack) -> Finding:
    misfit = any(_MISFIT in each for each in attack.notices)
    alarming = attack._exposed or (None if misfit else attack._exposed)
    if attack.singled_out:
        result = f"matched {attack.singled_out:,} of them with a single row"
        if attack.singled_out_right is not None:
            result += f", which for {attack.singled_out_right:,} also fits in the other columns"
        elif not alarming:
            result += ", which may or may not be theirs"
    elif alarming is None:
        result = f"singled out nobody, but could not place everybody, {_NO_SAFETY}"
    else:
        result = f"singled out nobody: each match left at least {attack.fewest_candidates:,} people"
    text = f"An attacker who knew {named(attack.on)} of {people(attack.known)} {result}."
    alarming = bool(attack.singled_out) or alarming
    notes = notes_from(attack.notices, *["Matches were checked"] * (not attack.singled_out))
    return Finding("attack", "Looking people up", text, alarming, notes=notes)


def _homogeneity(attack: table.HomogeneityAttack) -> Finding:
    secret, alarming = named(attack.sensitive), bool(attack.disclosed or attack.likely)
    result = f"could guess nobody's {secret} with 80% certainty"
    if alarming:
        result = (
            f"learns a value of {secret} for certain for {attack.disclosed:,} of "
            f"{people(attack.people)}, and is at least 80% sure of {attack.likely:,} more"
        )
    text = f"An attacker who knows {named(attack._qi)} {result}."
    text = " ".join([text, *notes_from(attack.notices)])  # what the attacker was taken to know
    return Finding("attack", "Guessing from the group", text, alarming)


def _order(attack: table.OrderAttack) -> Finding:
    verdict = "gives people away" if attack.leaks else "does no better than luck"
    text = (
        f"The order {verdict}: "
        f"it pairs {attack.matched:,} of {people(attack.known)} with a row that fits, against "
        f"{attack.by_chance:,.0f} by chance."
    )
    return Finding(
        "attack", "Using the row order", text, attack.leaks, notes=notes_from(attack.notices)
    )


def _complementary(attack: table.ComplementaryAttack) -> Finding:
    text = (
        f"With both tables, an attacker narrows {attack.below_k:,} of {people(attack.known)} to "
        f"under {attack.k} rows, and singles out {attack.singled_out:,} "
        f"({attack.singled_out_alone:,} with either alone)."
    )
    if attack.disclosed is not None:
        text += f" A sensitive value is revealed for {attack.disclosed:,}."
    if (alarming := attack._summary().exposed) is None:
        text += f" The attack could not place everybody, {_NO_SAFETY}."
    notes = notes_from(attack.notices)
    return Finding("attack", "Combining two releases", text, alarming, notes=notes)


def _sparse(attack: table.SparseAttack) -> Finding:
    result = f"finds the whole record of {attack.right} of them"
    if attack.right is None:
        result = f"claims a record for {attack.claimed:,} of them, rightly or wrongly"
    text = f"An attacker who knows a few entries of {people(attack.targets)} {result}."
    alarming = bool(attack.claimed if attack.right is None else attack.right)
    if attack.right is not None and attack.claimed > 2 * attack.right:
        text += f" It claims {attack.claimed:,}; more may be right, if people were given new ids."
        alarming = True
    return Finding("attack", "Finding a history", text, alarming, notes=notes_from(attack.notices))


def _crosstab(attack: table.CrosstabAttack) -> Finding:
    text, alarming = attack._verdict()
    if attack.lone_members:
        text += (
            f" {count_of(attack.lone_members, 'hidden cell')} may hold just one person, who could "
            "then work out another."
        )
    return Finding(
        "attack",
        "Working back hidden cells",
        text,
        bool(attack.recovered_by_rule or attack.narrowed or attack.lone_members)
        or (alarming if attack.hidden else False),
        f"Published figures, in {count_of(attack.cells, 'cell')}.",
        notes=notes_from(attack.notices),
    )


def prediction_cost(target: object, original: float, released: float) -> str:
    return (
        f"A model that predicts {named([target])} scores {released:.2f}, against {original:.2f} "
        "from the original (0.5 is guessing, 1 is perfect)."
    )


def _changes(comparison: table.AnalysisComparison) -> Iterator[str]:
    """Count terms and never name them: their names, and the notices, hold values of the data."""
    if (terms := comparison.coefficients) is not None:
        changes = Counter(terms["change"][terms["change"] != ""])
        if terms["released"].isna().all():
            yield "The regression that was tried cannot be fitted to the release."
        else:
            known = ("changes sign", "is no longer significant", "becomes significant")
            how = [f"one that {kind}" for kind in known if changes[kind]]
            yield (
                f"In a regression, {changes.total():,} of {count_of(len(terms), 'effect')} changed "
                f"enough to matter{', including ' * bool(how)}{listed(how)}."
            )
    if comparison.auc:
        original, released = comparison.auc["raw"], comparison.auc["released"]
        yield (
            prediction_cost(comparison.target, original, released)
            if released == released
            else f"No model of {named([comparison.target])} can be fitted to the release."
        )
    moved = [f"{n:,} of {of:,} {name}" for name, (n, of) in comparison._moved().items() if of]
    if moved:
        yield f"{listed(moved)} moved beyond the margin of error."
    if comparison.labelled:
        yield f"Figures for {named(comparison.labelled, 3)} are rough, as they are ranges or sets."
    if comparison.lost:
        yield f"The release lacks {named(comparison.lost, 3)}."


def _comparison(comparison: table.AnalysisComparison) -> Finding:
    verdict = {
        True: "A conclusion changed.",
        False: "No conclusion changed in the analysis that was tried.",
        None: "It could not be told whether the conclusions hold.",
    }[comparison.changed]
    original, released = subjects_of(comparison, "df"), subjects_of(comparison, "released")
    return Finding(
        "cost",
        "Beside the original",
        " ".join([verdict, *_changes(comparison)]),
        comparison.changed is not False,
        subjects=[None]
        if original == released
        else released,  # a table beside itself shows nothing
    )


def _tradeoff(tradeoff: table.Tradeoff) -> Finding:
    first, last = tradeoff.curve.iloc[0], tradeoff.curve.iloc[-1]
    text = (
        f"Smallest groups of {first['k']:,.0f} to {last['k']:,.0f} people were considered. The "
        f"average chance of picking a person's row would be {percent(first['marketer_risk'])} to "
        f"{percent(last['marketer_risk'])}."
    )
    return Finding("background", "Options considered", text)


WRITERS: Writers = {
    table.Audit: _audit,
    table.LinkageAttack: _linkage,
    table.HomogeneityAttack: _homogeneity,
    table.OrderAttack: _order,
    table.ComplementaryAttack: _complementary,
    table.SparseAttack: _sparse,
    table.CrosstabAttack: _crosstab,
    table.AnalysisComparison: _comparison,
    table.Tradeoff: _tradeoff,
}
