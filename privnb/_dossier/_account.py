"""What one result tells a signer. Each area's are written in ``_accounts``."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Exposure = Literal["unchanged", "altered", "removed"]


class ColumnFate(NamedTuple):
    """What was done to a column. ``table`` is empty unless the release has several."""

    name: str
    exposure: Exposure
    treatment: str
    table: str = ""


@dataclass(frozen=True)
class Account:
    """Sentences without code, and without a value of the data.

    A ``release`` is something that is handed over. Any other result has one ``finding``, with
    ``notes`` to qualify it. ``fingerprints`` are of the data that a release hands over, or that
    another result examined; ``sources`` of what a release was made from.
    """

    role: Literal["release", "audit", "attack", "cost", "background"]
    title: str
    finding: str
    exposed: bool | None = None
    data: str = ""
    done: str = ""
    columns: Sequence[ColumnFate] = ()
    checks: Sequence[str] = ()
    risks: Sequence[str] = ()
    costs: Sequence[str] = ()
    limits: Sequence[str] = ()
    notes: Sequence[str] = ()
    fingerprints: Collection[str | None] = ()
    sources: Collection[str | None] = ()
