"""``dossier``: check the arguments, and take each result's account and files."""

import datetime
import os
from dataclasses import replace
from typing import Any

from privnb import __version__
from privnb._dossier._account import Finding, Handover
from privnb._dossier._accounts import account_of
from privnb._dossier._files import list_files
from privnb._dossier._outline import outline
from privnb._dossier._report import Dossier
from privnb._io._saving import as_path
from privnb._reporting._provenance import fingerprint, subjects_of
from privnb.errors import InputError


def _check_text(text: Any, name: str) -> str | None:
    if not isinstance(text, str | None):
        raise InputError(f"{name} must be text, not a {type(text).__name__}.")
    return (text or "").strip() or None


def _account(result: object) -> Finding | Handover:
    account = account_of(result)
    if isinstance(account, Finding) and not account.subjects:
        # A release knows the audits that it holds by their own fingerprints.
        return replace(account, subjects=[*subjects_of(result), fingerprint(result)])
    return account


def dossier(*results: Any, purpose: str | None = None, recipient: str | None = None) -> Dossier:
    """Put results on one page, in plain words, for the person who must approve a release.

    An attack or comparison counts for a release only if it was run on that very data. The page
    holds no row, seed or key, and claims no compliance with any law. It describes the original
    data, so it is not for the recipient.

    Parameters
    ----------
    results
        Releases, audits, attacks, comparisons and budgets; and noisy answers, synthetic or masked
        tables and traces, just as privnb returned them. The files that they have saved are listed
        with their hashes, so save them first. A path names a further file or folder.
    purpose, recipient
        Why the data is shared, and with whom. Without them, the page has lines to fill in.

    Returns
    -------
    Dossier
        ``save("dossier.html")`` writes the page.

    Examples
    --------
    >>> import privnb
    >>> release = privnb.datasets.people(200, seed=1).priv.anonymize(5, ["birth_date", "sex"])
    >>> dossier(release, recipient="The county's health office").recipient
    "The county's health office"
    """
    if any(isinstance(each, str) and not each.strip() for each in results):
        raise InputError("Text among the results names a file to list, and one is empty.")
    paths = [as_path(each) for each in results if isinstance(each, str | os.PathLike)]
    given = [*{id(each): each for each in results}.values()]
    given = [each for each in given if not isinstance(each, str | os.PathLike)]
    if not given:
        raise InputError("A dossier needs a result, as in privnb.dossier(df.priv.anonymize(5)).")
    purpose, recipient = _check_text(purpose, "purpose"), _check_text(recipient, "recipient")
    accounts, files = [*map(_account, given)], list_files(given, paths)
    return Dossier(
        purpose=purpose,
        recipient=recipient,
        date=datetime.datetime.now().astimezone().date(),
        version=__version__,
        files=tuple(files),
        _outline=outline(accounts, files),
        _columns=tuple(c for each in accounts if isinstance(each, Handover) for c in each.columns),
    )
