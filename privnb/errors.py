"""The errors and the warning that privnb raises.

A message gives the cause, then a request that would work. It names columns and counts and never
quotes a cell, because tracebacks are saved in notebooks.
"""

__all__ = [
    "BudgetExceeded",
    "CheckFailed",
    "Infeasible",
    "InputError",
    "MissingExtra",
    "PrivnbError",
    "PrivnbWarning",
]


class PrivnbError(Exception):
    """The base of every error that privnb raises."""


class InputError(PrivnbError, ValueError):
    """An argument, a table or a file cannot be used as it is."""


class Infeasible(InputError):
    """No release meets the request. The message gives one that would work."""


class BudgetExceeded(PrivnbError):
    """The query costs more than the budget has left. Nothing was charged."""


class CheckFailed(PrivnbError):
    """A release failed its independent check and was withheld. This is a fault in privnb."""


class MissingExtra(PrivnbError, ImportError):
    """The call needs one of privnb's optional extras."""


class PrivnbWarning(UserWarning):
    """Something that a call guessed, left out or cannot promise."""
