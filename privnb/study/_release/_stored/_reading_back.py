"""A saved release as a study, with the roles that its dictionary states."""

import os
from dataclasses import replace
from typing import Any

from privnb._io._reading import read
from privnb._io._saving import as_path
from privnb._reporting._notices import collected_notices
from privnb.study._release._stored._folder import (
    DICTIONARY,
    MANIFEST,
    NOTE,
    file_names,
    read_manifest,
)
from privnb.study._release._treatment import RELEASED_ROLES
from privnb.study._structure._find import find_schema
from privnb.study._structure._schema import Schema
from privnb.study._structure._tables import load_tables


def read_back(source: Any, person: Any, roles: Any) -> Schema | None:
    """The study in a folder that ``save`` wrote, or None for any other source."""
    if not isinstance(source, str | os.PathLike):
        return None
    folder = as_path(source)
    try:
        manifest = read_manifest(folder)
        files, whose = file_names(manifest["tables"]), dict(manifest["person"])
        with collected_notices():
            listed = read(folder / DICTIONARY)[["table", "column", "kind"]].astype(str)
        kinds = {(table, name): RELEASED_ROLES[kind] for table, name, kind in listed.to_numpy()}
    except (OSError, ValueError, KeyError, TypeError):
        return None
    # Whatever else is there is read too, since it would be shared with the rest.
    found, notices = load_tables(folder, skip=(NOTE, DICTIONARY, MANIFEST))
    stems = {table: file.removesuffix(".csv") for table, file in files.items()}
    tables = {table: found.pop(stem) for table, stem in stems.items() if stem in found} | found
    own = tuple(f"In {stem!r}: " for stem in stems.values())  # of labels among numbers, as is meant
    notices = [notice for notice in notices if not notice.startswith(own)]
    stated = {
        (table, name): kinds[table, str(name)]
        for table, frame in tables.items()
        for name in frame.columns
        if (table, str(name)) in kinds
    }
    if person is None:
        person = {
            table: name
            for table, name in whose.items()
            if table in tables and (name is False or name in tables[table])
        }
    schema = find_schema(tables, person or None, roles, stated)
    intact = not found and len(stated) == sum(frame.shape[1] for frame in tables.values())
    return replace(schema, notices=(*notices, *schema.notices), is_release=intact)
