"""A saved release as a study, with the roles that its dictionary states."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

from privnb._io._reading import read
from privnb._io._reading._folders import Tables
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
from privnb.study._structure._schema import Place, Role, Schema

OWN_FILES = (NOTE, DICTIONARY, MANIFEST)


class Stated(NamedTuple):
    """What a saved release says of itself."""

    files: dict[str, str]
    person: dict[str, Any]
    roles: dict[Place, Role]


def read_stated(source: Any) -> Stated | None:
    """None for any source but a folder that ``save`` wrote."""
    if not isinstance(source, str | os.PathLike):
        return None
    folder = as_path(source)
    try:
        manifest = read_manifest(folder)
        with collected_notices():
            listed = read(folder / DICTIONARY)[["table", "column", "kind"]].astype(str)
        kinds = {(table, name): RELEASED_ROLES[kind] for table, name, kind in listed.to_numpy()}
        return Stated(file_names(manifest["tables"]), dict(manifest["person"]), kinds)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def read_back(
    release: Stated,
    found: Tables,
    notices: list[str],
    person: Any,
    roles: Any,
    dayfirst: bool | None,
) -> Schema:
    """Whatever else was ``found`` in the folder counts too, as it would be shared with the rest."""
    files, whose, kinds = release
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
    schema = find_schema(tables, notices, person or None, roles, dayfirst, stated)
    intact = not found and len(stated) == sum(frame.shape[1] for frame in tables.values())
    return replace(schema, is_release=intact)
