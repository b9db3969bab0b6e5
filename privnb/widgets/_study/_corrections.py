"""What the user has said of a study's tables, as the arguments that say the same."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from privnb.study import Study, StudySource

Place = tuple[str, Hashable]  # a table and one of its columns


def _by_table(places: Mapping[Place, Any]) -> dict[str, dict[Hashable, Any]]:
    nested: dict[str, dict[Hashable, Any]] = {}
    for (table, column), value in places.items():
        nested.setdefault(table, {})[column] = value
    return nested


@dataclass
class Corrections:
    source: StudySource
    person: dict[str, Any] = field(default_factory=dict)
    roles: dict[Place, str] = field(default_factory=dict)
    redact: list[Place] = field(default_factory=list)
    leave_out: list[str] = field(default_factory=list)
    dayfirst: bool | None = None

    @classmethod
    def of(cls, study: Study) -> "Corrections":
        """Those that the study was made with."""
        given = {name: each for name, each in study._corrections.items() if each is not None}
        person, source = given.get("person", {}), study.source
        if not isinstance(person, Mapping):  # it serves every table that has it
            wanted = set(person if isinstance(person, list) else [person])
            tables = {source.names[label]: table for label, table in source.tables.items()}
            given["person"] = {
                name: person
                for name, table in tables.items()
                if table is not None and wanted <= set(table)
            }
        if isinstance(given.get("leave_out"), str):
            given["leave_out"] = [given["leave_out"]]
        corrections = cls(source)
        corrections.add(given)
        return corrections

    def add(self, arguments: Mapping[str, Any]) -> None:
        """Take over whichever of these are arguments of ``Study``."""
        self.person.update(arguments.get("person", {}))
        for table, roles in arguments.get("roles", {}).items():
            self.roles.update({(table, column): role for column, role in roles.items()})
        self.leave_out += [n for n in arguments.get("leave_out", ()) if n not in self.leave_out]
        self.dayfirst = arguments.get("dayfirst", self.dayfirst)

    def _of_kept_tables(self, by_table: Mapping[str, Any]) -> dict[str, Any]:
        kept = {name for label, name in self.source.names.items() if label not in self.leave_out}
        return {table: each for table, each in by_table.items() if table in kept}

    def for_study(self) -> dict[str, Any]:
        arguments = {
            "person": self._of_kept_tables(self.person),
            "roles": self._of_kept_tables(_by_table(self.roles)),
            "leave_out": list(self.leave_out),
        }
        dayfirst = {} if self.dayfirst is None else {"dayfirst": self.dayfirst}
        return {name: each for name, each in arguments.items() if each} | dayfirst

    def for_release(self) -> dict[str, Any]:
        redact = self._of_kept_tables(_by_table(dict.fromkeys(self.redact)))
        return {"redact": {table: list(names) for table, names in redact.items()}} if redact else {}
