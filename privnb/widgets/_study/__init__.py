"""``study.explore()``: one screen from linked tables to a saved release and its dossier."""

import os
from typing import Any

from privnb._checks import check_count
from privnb._io._saving import PathLike
from privnb.errors import InputError
from privnb.study import Study, StudySource
from privnb.widgets._study._corrections import Corrections
from privnb.widgets._study._explorer import StudyExplorer
from privnb.widgets._study._secret import SecretKey


def explore(
    tables: Any, *, k: int = 5, key_file: PathLike | None = None, previous: PathLike | None = None
) -> StudyExplorer:
    """Open the study explorer, which asks on screen whatever ``Study`` would refuse to guess.

    No cell is shown until you ask, and the secret key never is.

    Parameters
    ----------
    tables
        A `Study`, or whatever one can be made of, such as a folder or a workbook.
    k, previous
        Where the controls start; as for ``Study.anonymize``, but ``previous`` is a folder.
    key_file
        The file that holds the secret key, which the first save makes if need be. By default the
        key is that in ``PRIVNB_KEY``, or else in a file in ``~/.privnb/keys``.

    Returns
    -------
    StudyExplorer
        A widget. Its ``release`` is the one on screen, and ``code`` reproduces it.

    Examples
    --------
    >>> import privnb
    >>> explorer = privnb.study.explore(privnb.datasets.hospital(100))
    >>> explorer.roles["visits", "cost"].value = "identifier"
    >>> "roles={'visits': {'cost': 'identifier'}}" in explorer.code
    True
    """
    if not isinstance(previous, str | os.PathLike | None):
        raise InputError("previous must be the folder that the last release was saved to.")
    study = tables if isinstance(tables, Study) else None
    corrections = Corrections(StudySource(tables)) if study is None else Corrections.of(study)
    key = SecretKey(key_file, corrections.source.path)
    return StudyExplorer(corrections, study, key, check_count(k, "k"), os.fspath(previous or ""))
