"""The accounts of noisy answers and synthetic tables."""

from collections.abc import Callable
from typing import Any

from privnb._dossier._account import Account
from privnb.dp import Budget


def _budget(budget: Budget) -> Account:
    return Account("background", "Privacy budget", budget._summary().headline)


WRITERS: dict[type, Callable[[Any], Account]] = {Budget: _budget}
