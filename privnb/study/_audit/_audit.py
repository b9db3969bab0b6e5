"""The audit of a study, or of its release."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb._data._codes import group
from privnb._reporting._progress import Progress
from privnb.study._audit._knowledge import gather_knowledge, places_with
from privnb.study._audit._report import StudyAudit
from privnb.study._audit._search import count_singled_out, draw_events
from privnb.study._structure._schema import Place, Schema

_LEAST_WORK = 10_000_000  # candidates that a count may try, however small the study


def _titles(places: Iterable[Place]) -> tuple[str, ...]:
    return tuple(f"{table}.{column}" for table, column in places)


def audit_schema(schema: Schema, knows: int = 3) -> StudyAudit:
    """Count who is singled out. Only people who have a row count."""
    knows = check_count(knows, "knows", least=0)
    present = np.zeros(len(schema.person_ids) + 1, bool)
    for whose in schema.people.values():
        present[-1 if whose is None else whose] = True
    present = present[:-1]
    nobody = np.zeros(int(present.sum()), np.intp)

    def classes_by(traits: Iterable[np.ndarray]) -> np.ndarray:
        return group([nobody, *(codes[present] for codes in traits)])[0]

    with Progress("Auditing", total=4) as progress:
        found = gather_knowledge(schema)
        classes = classes_by([*found.traits.values(), *found.listed])
        people = (np.cumsum(present) - 1)[found.people]
        rng = np.random.default_rng(0)
        longest = int(np.bincount(people).max(initial=0))
        depth = min(knows, longest)
        known, order = draw_events(people, len(nobody), depth, rng), rng.permutation(len(nobody))
        attackers = {"events": (nobody, found.kinds), "traits and events": (classes, found.kinds)}
        if found.days is not None:
            dated = found.kinds.astype(np.int64) * (int(found.days.max(initial=0)) + 1) + found.days
            attackers["traits and dated events"] = classes, dated
        curve, untried = {}, 0
        for name, (within, events) in attackers.items():
            progress.advance()
            work = max(_LEAST_WORK, len(people))
            curve[name], left = count_singled_out(within, people, events, known, order, work)
            untried = max(untried, left)
    counts = pd.DataFrame(curve).rename_axis("knows")
    counts = counts.cummax(axis=1)  # knowing more cannot find fewer, though an estimate may
    sizes = np.bincount(classes)
    by_table = {
        table: classes_by(codes for place, codes in found.traits.items() if place[0] == table)
        for table in dict.fromkeys(table for table, _ in found.traits)
    }
    return StudyAudit(
        people=len(nobody),
        knows=knows,
        k=int(sizes.min()) if len(sizes) else 0,
        by_traits=int((sizes == 1).sum()),
        by_events=int(counts["traits and events"].iloc[-1]),
        by_dated_events=int(counts.iloc[-1, -1]),
        curve=counts,
        by_table={table: int((np.bincount(each) == 1).sum()) for table, each in by_table.items()},
        events=len(people),
        targets=len(nobody) - untried,
        traits=_titles(found.traits),
        identifiers=_titles(places_with(schema, "identifier")),
        texts=_titles(places_with(schema, "text")),
        notices=schema.notices,
        _drawn=longest > knows,
        _of_release=schema.is_release,
    )
