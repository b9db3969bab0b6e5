"""The ``redact=`` argument."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from privnb._checks import check_columns
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.study._release._columns._cells import (
    cells_at,
)
from privnb.study._release._treatment import (
    place_name,
)
from privnb.study._structure._schema import Place, Schema


def check_redact(schema: Schema, redact: Any) -> set[Place]:
    """Columns by their name in any table, as ``table.column``, or in a mapping from table."""
    if isinstance(redact, Mapping):
        if unknown := [table for table in redact if table not in schema.tables]:
            raise InputError(
                f"redact names {list_names(unknown)}, but the study has no such table. Choose "
                f"from {list_names(schema.tables, 20)}."
            )
        redact = [
            (table, name)
            for table, names in redact.items()
            for name in check_columns(schema.tables[table], names, "redact")
        ]
    single = isinstance(redact, str) or not isinstance(redact, Iterable)
    single = single or (isinstance(redact, tuple) and redact in schema.roles)
    places = set()
    for name in [] if redact is None else [redact] if single else redact:
        found = [
            p
            for p in schema.roles
            if isinstance(name, Hashable) and name in (p, p[1], place_name(p))
        ]
        if not found:
            texts = [place_name(place) for place, role in schema.roles.items() if role == "text"]
            fix = f"The free text is in {list_names(texts)}." if texts else "It has no free text."
            what = repr(name) if isinstance(name, str | tuple | int) else "something else"
            raise InputError(f"redact names {what}, but the study has no such column. {fix}")
        places.update(found)
    for place in places:
        if schema.roles[place] in ("key", "date") or cells_at(schema, place).dtype.kind in "biufmM":
            raise InputError(
                f"{place_name(place)!r} is not free text, so it cannot be redacted. Take it out "
                "of redact=."
            )
    return places
