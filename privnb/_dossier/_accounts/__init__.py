"""The account of each kind of result."""

from privnb._dossier._account import Account
from privnb._dossier._accounts import _dp, _study, _table
from privnb._dossier._words import without_code
from privnb._reporting._provenance import subjects_of
from privnb._reporting._report import Report
from privnb.errors import InputError

_WRITERS = {**_table.WRITERS, **_study.WRITERS, **_dp.WRITERS}


def account_of(result: object) -> Account:
    for kind, write in _WRITERS.items():
        if isinstance(result, kind):
            return write(result)
    if not isinstance(result, Report):
        raise InputError(
            f"A dossier takes privnb's results, not a {type(result).__name__}. Pass the release "
            "that df.priv.anonymize(k) gives, or an audit, attack, comparison or budget."
        )
    summary = result._summary()
    area = type(result).__module__
    role = "attack" if "._attacks." in area else "cost" if "._compare." in area else "background"
    finding = " ".join(without_code([summary.headline])) or "No model can be fitted."
    return Account(
        role,  # type: ignore[arg-type]
        summary.title,
        finding if role != "cost" or not summary.exposed else "A conclusion changed.",
        summary.exposed,
        fingerprints=subjects_of(result),
    )
