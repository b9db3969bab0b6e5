"""What a release remembers for the next. It travels with the tables, sealed with the key.

The tables alone would not do: whoever is away this month has labels from an earlier one.
"""

import json
import zlib
from dataclasses import asdict, dataclass, field

import numpy as np

from privnb.errors import InputError
from privnb.study._release._keyed import seal, unseal
from privnb.study._release._treatment import Treatment

Name = tuple[str, str]  # a table, and a column as text


@dataclass(frozen=True, eq=False)
class Memory:
    """Everyone who has been in a release so far.

    A *cohort* is the people who have the same labels and were in the same releases.
    """

    k: int
    number: int  # of releases so far
    treatments: dict[Name, Treatment]
    tokens: list[str]  # those who were shown come first
    cohorts: np.ndarray  # by person, as are the next two
    shown: np.ndarray  # whether they were in the last release
    digests: dict[Name, np.ndarray]  # of their traits when they were labelled
    labels: dict[Name, np.ndarray]  # by cohort
    latest: list[int] = field(default_factory=list)  # the last day of each who was shown
    releases: tuple[str, ...] = ()  # the name of each so far


def seal_memory(memory: Memory, secret: bytes) -> bytes:
    columns = [
        {
            "table": name[0],
            "column": name[1],
            "treatment": asdict(treatment),
            "labels": memory.labels[name].tolist() if name in memory.labels else None,
            "digests": memory.digests[name].tolist() if name in memory.digests else None,
        }
        for name, treatment in memory.treatments.items()
    ]
    plain = {
        "k": memory.k,
        "number": memory.number,
        "columns": columns,
        "tokens": memory.tokens,
        "latest": memory.latest,
        "releases": memory.releases,
        "cohorts": memory.cohorts.tolist(),
        "shown": memory.shown.astype(int).tolist(),
    }
    return seal(zlib.compress(json.dumps(plain).encode(), 1), secret)


def open_memory(sealed: bytes, secret: bytes) -> Memory:
    packed = unseal(sealed, secret)
    if packed is None:
        raise InputError(
            "This is not the secret key that the previous release was made with, so nobody would "
            "keep their token. Pass that one. If it is lost, make no further release for the same "
            "recipient, since two that are made afresh undo each other."
        )
    plain = json.loads(zlib.decompress(packed))
    columns = {(each["table"], each["column"]): each for each in plain["columns"]}
    traits = {name: each for name, each in columns.items() if each["labels"] is not None}
    return Memory(
        k=plain["k"],
        number=plain["number"],
        treatments={name: _treatment(each["treatment"]) for name, each in columns.items()},
        tokens=plain["tokens"],
        latest=plain["latest"],
        releases=tuple(plain["releases"]),
        cohorts=np.array(plain["cohorts"], np.intp),
        shown=np.array(plain["shown"], bool),
        digests={name: np.array(each["digests"], int) for name, each in traits.items()},
        labels={name: np.array(each["labels"], object) for name, each in traits.items()},
    )


def _treatment(fields: dict) -> Treatment:
    days: dict = {name: tuple(fields[name]) for name in ("placeholders", "shared_days")}
    return Treatment(**fields | days)


def name_of(place: tuple[str, object]) -> Name:
    return place[0], str(place[1])
