"""Where a release stands among others, so that two which undo each other are not both saved.

A release does not keep the secret key, so all this can be compared without it.
"""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from privnb.study._release._keyed import marks_of, seal
from privnb.study._release._stored._memory import Memory


@dataclass(frozen=True, eq=False)
class Lineage:
    """The marks are keyed and sorted, so they say nothing of anyone's token or birth."""

    releases: tuple[str, ...]  # a name for each of the series, up to this one
    people: np.ndarray  # a mark for each id
    births: np.ndarray  # and for each id together with its year of birth, if that is known

    def forks_from(self, other: "Lineage") -> bool:
        """Whether both are of one series, and neither led to the other."""
        in_line = self.releases[-1] in other.releases or other.releases[-1] in self.releases
        return not in_line and self.releases[0] == other.releases[0]

    def undoes(self, other: "Lineage") -> bool:
        """Whether the two may give one person's token two sets of labels."""
        if self.releases[0] == other.releases[0]:
            return self.forks_from(other)
        shared = len(np.intersect1d(self.people, other.people))
        # Two studies may both number their people from 1. Then the births disagree.
        unknown = sum(len(each.people) - len(each.births) for each in (self, other))
        alike = len(np.intersect1d(self.births, other.births)) + unknown
        return shared > 0 and 4 * alike >= shared

    def to_json(self) -> dict[str, Any]:
        marks = {"people": self.people, "births": self.births}
        texts = {name: base64.b64encode(each.tobytes()).decode() for name, each in marks.items()}
        return {"releases": self.releases, **texts}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Lineage":
        first, *later = map(str, saved["releases"])
        marks = (np.frombuffer(base64.b64decode(saved[at]), "<u8") for at in ("people", "births"))
        return cls((first, *later), *marks)


def name_release(memory: Memory, secret: bytes) -> str:
    """A name that two releases share just if they follow the same one and label people alike."""
    labels = sorted((name, each.tolist()) for name, each in memory.labels.items())
    said = [memory.releases, memory.tokens, memory.cohorts.tolist(), memory.shown.tolist(), labels]
    return hashlib.sha256(seal(json.dumps(said).encode(), secret)).hexdigest()[:20]


def trace_lineage(
    releases: tuple[str, ...], ids: np.ndarray, born: np.ndarray, secret: bytes
) -> Lineage:
    """``ids`` are those of the released people, and ``born`` their days of birth, or NaN."""
    known = ~np.isnan(born)
    years = born[known].astype(np.int64).view("M8[D]").astype("M8[Y]").view(np.int64)
    births = [f"{year} {each}" for year, each in zip(years.tolist(), ids[known], strict=True)]
    return Lineage(
        releases,
        marks_of(pa.array(ids, pa.large_string()), "person", secret),
        marks_of(pa.array(births, pa.large_string()), "birth", secret),
    )
