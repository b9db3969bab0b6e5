"""Refusals that a choice would settle, in a form that a screen can offer as buttons."""

from typing import Any

from privnb.errors import InputError


def question(cause: str, advice: str, *answers: dict[str, Any]) -> InputError:
    """Make the error, with its ``cause`` and ``answers`` as attributes.

    Each answer holds arguments of ``Study`` or ``anonymize``, to be added to those in use.
    """
    error = InputError(f"{cause} {advice}".strip())
    vars(error).update(cause=cause, answers=answers)
    return error
