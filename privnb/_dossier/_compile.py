"""Putting the accounts of some results together, each under the release that it is about."""

import datetime
import os
from typing import Any

from privnb import __version__
from privnb._dossier._accounts import account_of
from privnb._dossier._files import list_files
from privnb._dossier._report import Dossier
from privnb._io._saving import as_path
from privnb.errors import InputError


def _check_text(text: Any, name: str) -> str | None:
    if not isinstance(text, str | None):
        raise InputError(f"{name} must be text, not a {type(text).__name__}.")
    return (text or "").strip() or None


def dossier(*results: Any, purpose: str | None = None, recipient: str | None = None) -> Dossier:
    """Put results on one page, in plain words, for the person who must approve a release.

    Parameters
    ----------
    results
        Releases, audits, attacks, comparisons and budgets. The files that they have saved are
        listed with their hashes, so save them first. A path names a further file or folder.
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
    paths = [as_path(each) for each in results if isinstance(each, str | os.PathLike)]
    given = [*{id(each): each for each in results}.values()]
    given = [each for each in given if not isinstance(each, str | os.PathLike)]
    if not given:
        raise InputError("A dossier needs a result, as in privnb.dossier(df.priv.anonymize(5)).")
    return Dossier(
        purpose=_check_text(purpose, "purpose"),
        recipient=_check_text(recipient, "recipient"),
        date=datetime.datetime.now().astimezone().date(),
        version=__version__,
        files=tuple(list_files(given, paths)),
        _accounts=tuple(map(account_of, given)),
    )
