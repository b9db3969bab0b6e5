"""The account of a masked table, through every step of its masking."""

from collections.abc import Hashable

import pandas as pd

from privnb._data._roles import identifiers_among
from privnb._dossier._account import ColumnFate, Handover, Writers
from privnb._dossier._accounts._dp import NOISE_LIMITS, ledger_of, privacy_loss, weak_noise
from privnb._dossier._accounts._table import EARLIER, MEMBERSHIP, SECOND_RELEASE, identifier_risks
from privnb._dossier._words import named, people, tally
from privnb._reporting._made import Origin, origin_of
from privnb._reporting._notices import count_of
from privnb._reporting._provenance import fingerprint

_TREATMENTS = {
    "generalize": "Made less exact, by the preparer's rules; some values may be as recorded.",
    "pram": "Some values were changed at random; the others are as recorded.",
    "swap": "Its true values were dealt out again among the rows.",
    "pseudonymize": "Replaced by codes, which whoever holds the secret key can link to the values.",
    "suppress": "Blanked, in all rows or in some.",
    "perturb": "Changed at random; a value may by chance be as recorded.",
}
_MOSTLY = 0.9
UNCHECKED = "This method gives no guarantee: people may still be singled out."


def _steps(origin: Origin | None) -> list[Origin]:
    """The masking calls that led here, the first one first."""
    return [*_steps(origin.earlier), origin] if origin and origin.method in _TREATMENTS else []


def _fate(name: Hashable, table: pd.DataFrame, steps: list[Origin]) -> ColumnFate:
    if name not in [*table.columns]:
        return ColumnFate(str(name), "removed", "Removed.")
    if done := [_TREATMENTS[step.method] for step in steps if name in step.altered]:
        shares = (
            step.figures.get("intact", {}).get(name, 0) for step in steps if name in step.altered
        )
        slight = min(shares) >= _MOSTLY
        return ColumnFate(str(name), "altered", " ".join(dict.fromkeys(done)), slight=slight)
    return ColumnFate(str(name), "unchanged", "Released unchanged.")


def _masked(table: pd.DataFrame) -> Handover:
    steps = _steps(origin_of(table))
    first, last = steps[0], steps[-1].figures
    names = [*dict.fromkeys([*first.columns, *table.columns])]
    columns = [_fate(name, table, steps) for name in names]
    unchanged = [
        name for name, each in zip(names, columns, strict=True) if each.fate == "unchanged"
    ]
    risks = identifier_risks(identifiers_among(table, unchanged))
    limits = [MEMBERSHIP, SECOND_RELEASE]
    if last.get("k", 1) > 1:
        check = (
            f"Whoever knows a person's {named(last['qi'])} finds a group of at least "
            f"{people(last['k'])} who look the same. Other columns are not covered."
        )
        if others := [name for name in unchanged if name not in last["qi"]]:
            risks.append(
                f"People may be singled out by anyone who also knows their {named(others)}."
            )
    elif "eps" in last:
        check = privacy_loss(last["eps"], 0, "a person's noisy columns hold one value or another")
        if last["person"] is None:
            check += " Each row was taken to be a different person."
        risks, limits = [*risks, *weak_noise(last["eps"])], [MEMBERSHIP, *NOISE_LIMITS[1:]]
    else:
        check = "It was not checked that anybody is hidden."
        risks.append(UNCHECKED)
    if any(step.figures.get("seeded") for step in steps):
        risks.append(
            "The random changes can be undone by whoever learns the number that fixed them."
        )
    return Handover(
        "Masked table",
        f"A table of {count_of(first.rows or 0, 'row')}." + EARLIER * bool(first.earlier),
        f"{tally(columns)} {count_of(len(table), 'row is', 'rows are')} released.",
        checks=[check],
        risks=risks,
        limits=limits,
        columns=columns,
        parts={fingerprint(table): ""},
        sources=[first.source()],
        ledger=ledger_of(last["budget"]) if "eps" in last else None,
    )


WRITERS: Writers = dict.fromkeys(_TREATMENTS, _masked)
