"""The dossier: any results on one page, in plain words, for the person who signs."""

from privnb._dossier._compile import dossier
from privnb._dossier._report import Dossier

__all__ = ["Dossier", "dossier"]
