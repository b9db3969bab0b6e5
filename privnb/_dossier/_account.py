"""What one result tells a signer. Each area's are written in ``_accounts``."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Fate = Literal["unchanged", "altered", "removed"]


class ColumnFate(NamedTuple):
    """What was done to a column, and how much. ``table`` is empty unless there are several."""

    name: str
    fate: Fate
    treatment: str
    table: str = ""
    amount: str = ""
    slight: bool = False  # altered so little that the recipient can read nearly every value


@dataclass(frozen=True)
class Finding:
    """The account of an audit, attack or comparison: sentences with no code and no cell.

    ``subjects`` are the fingerprints of what it examined, which ``data`` describes. ``cost`` is
    what an attack also measured of the data's use. An attack's ``alarming`` is None if it reached
    no verdict.
    """

    role: Literal["audit", "attack", "cost", "background"]
    title: str
    text: str
    alarming: bool | None = None
    data: str = ""
    cost: str = ""
    notes: Sequence[str] = ()
    subjects: Collection[str | None] = ()


@dataclass(frozen=True)
class Handover:
    """The account of something that is given to the recipient, or of a budget for such things.

    ``parts`` names its tables by their fingerprints, and ``sources`` are those of what it was made
    from. ``ledger`` is equal for a budget and whatever was charged to it.
    """

    title: str
    data: str
    done: str
    checks: Sequence[str]
    limits: Sequence[str]
    risks: Sequence[str] = ()
    costs: Sequence[str] = ()
    columns: Sequence[ColumnFate] = ()
    notes: Sequence[str] = ()
    parts: Mapping[str | None, str] = field(default_factory=dict)
    sources: Collection[str | None] = ()
    ledger: object = None
    is_budget: bool = False


Account = Finding | Handover
Writers = dict[Any, Callable[[Any], Account]]
