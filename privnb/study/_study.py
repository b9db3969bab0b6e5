"""``privnb.Study``: linked tables, taken as one."""

import importlib
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from privnb._io._saving import PathLike
from privnb._reporting._charts import Chart
from privnb._reporting._notices import count_of, warn
from privnb._reporting._provenance import about
from privnb._reporting._views import Summary, as_html, as_text
from privnb.study._audit._audit import audit_schema
from privnb.study._audit._report import StudyAudit
from privnb.study._compare import compare
from privnb.study._release._anonymize import anonymize
from privnb.study._source import Readable, StudySource
from privnb.study._structure._diagram import diagram, outline
from privnb.study._structure._schema import Link, Role


class Study:
    """Linked tables about people, with their keys, links and roles found.

    Each column gets one role, from its name and its values. A **key** is the id of a person or a
    thing, and an **identifier** gives a person away by itself. A **trait** is fixed within a
    person, in whichever table it stands. A **date**, **code** or **measure** belongs to an event,
    and **text** is what somebody wrote. These are guesses, so read ``roles()``.

    Parameters
    ----------
    tables
        A folder, a workbook, a dict from a table's name to its frame or file, or one frame or file
        of events. Files are opened with `privnb.read`. Your frames are not changed. A folder that
        a release was saved to has the roles that its dictionary states.
    person
        Table -> the column, or the list of columns, that says whose each row is, where the guess
        is wrong; False for a table that is about nobody. A bare column name serves every table.
    roles
        Table -> column -> role, where the guess is wrong.
    leave_out
        Tables that are no part of the study.
    dayfirst
        Whether 01/02/2024 is in February, for columns in which it could be either.

    Attributes
    ----------
    links : DataFrame
        Each ``table`` and ``column`` that points to a ``to_table`` and ``to_column``, and how many
        of its cells are ``unmatched`` there.
    person : dict
        The column that holds the person's id, in each table that has one.
    source : StudySource
        The tables as they were read. ``Study`` takes it, to try other corrections.

    Examples
    --------
    >>> import privnb
    >>> study = privnb.Study(privnb.datasets.hospital(100), roles={"visits": {"cost": "code"}})
    >>> study.links[["table", "column", "to_table"]]
           table      column  to_table
    0     visits  patient_id  patients
    1  diagnoses    visit_id    visits
    >>> study.roles().loc["visits", "role"].tolist()
    ['key', 'key', 'key', 'date', 'date', 'code', 'code', 'text']
    """

    def __init__(
        self,
        tables: Readable | StudySource,
        *,
        person: Mapping[str, Any] | Hashable | list[Hashable] | None = None,
        roles: Mapping[str, Mapping[Any, str]] | None = None,
        leave_out: str | list[str] | None = None,
        dayfirst: bool | None = None,
    ) -> None:
        self.source = tables if isinstance(tables, StudySource) else StudySource(tables)
        self._schema = self.source._find_schema(person, roles, leave_out, dayfirst)
        self._corrections: dict[str, Any] = {
            "person": person,
            "roles": roles,
            "leave_out": leave_out,
            "dayfirst": dayfirst,
        }
        warn(*self._schema.notices)

    @property
    def links(self) -> pd.DataFrame:
        """Each column that points to an id."""
        return pd.DataFrame(self._schema.links, columns=Link._fields)

    @property
    def person(self) -> dict[str, Hashable]:
        """The column that holds the person's id, in each table that has one."""
        return dict(self._schema.person_columns)

    @property
    def people(self) -> dict[str, int]:
        """How many people have a row in each table that is about people."""
        whose = ((name, each) for name, each in self._schema.people.items() if each is not None)
        return {name: int(np.count_nonzero(np.bincount(each + 1)[1:])) for name, each in whose}

    def roles(self) -> pd.DataFrame:
        """Say what each column is taken to be, and why.

        Returns
        -------
        DataFrame
            ``"role"`` and ``"reason"``, by table and column.

        Examples
        --------
        >>> import privnb
        >>> privnb.Study(privnb.datasets.hospital(100)).roles().loc[("patients", "sex"), "role"]
        'trait'
        """
        schema = self._schema
        rows = [(*place, role, schema.reasons[place]) for place, role in schema.roles.items()]
        frame = pd.DataFrame(rows, columns=["table", "column", "role", "reason"])
        return frame.set_index(["table", "column"])

    @about("self")
    def audit(self, knows: int = 3) -> StudyAudit:
        """Count the people who are singled out by their traits, and by a few of their events.

        Traits are joined across all the tables. The attacker also knows the codes of ``knows`` of
        the person's events, drawn at random, either without or with their days. A person is
        singled out if nobody else fits. See Narayanan and Shmatikov (2008), "Robust
        de-anonymization of large sparse datasets".

        Parameters
        ----------
        knows
            How many of a person's events the attacker knows.

        Returns
        -------
        StudyAudit

        Examples
        --------
        >>> import privnb
        >>> audit = privnb.Study(privnb.datasets.hospital(100)).audit()
        >>> audit.people, audit.by_traits, audit.identifiers
        (100, 100, ('patients.name', 'patients.phone'))
        """
        return audit_schema(self._schema, knows)

    anonymize = anonymize
    compare = compare

    def explore(
        self, *, k: int = 5, key_file: PathLike | None = None, previous: PathLike | None = None
    ) -> Any:
        """Open the explorer: correct the guesses, choose k, and save the release and a dossier.

        ``privnb.study.explore(tables)`` opens it for tables that ``Study`` refuses.

        Parameters
        ----------
        k, previous
            Where the controls start; as for ``anonymize``, but ``previous`` is a folder.
        key_file
            The file that holds the secret key, which the first save makes if need be. By default
            the key is that in ``PRIVNB_KEY``, or else in a file in ``~/.privnb/keys``.

        Returns
        -------
        StudyExplorer
            A widget. Its ``release`` is the one on screen, and ``code`` reproduces it.

        Examples
        --------
        >>> import privnb
        >>> explorer = privnb.Study(privnb.datasets.hospital(100)).explore()
        >>> explorer.controls["k"].value = 10
        """
        explore = importlib.import_module("privnb.study").explore
        return explore(self, k=k, key_file=key_file, previous=previous)

    def _diagram(self) -> Chart:
        return diagram(self._schema)

    def _summary(self) -> Summary:
        schema = self._schema
        people = count_of(len(schema.person_ids), "person", "people")
        return Summary(
            title="Study",
            headline=f"{people} in {count_of(len(schema.tables), 'table')}.",
            facts=outline(schema),
            advice=[
                "Check `.roles()`, and correct any with `roles={table: {column: role}}`. "
                "Then see who is exposed with `.audit()`, or do it all on screen with `.explore()`."
            ],
            notices=schema.notices,
        )

    def __repr__(self) -> str:
        return as_text(self._summary())

    def _repr_html_(self) -> str:
        found = self.roles().reset_index().astype({"column": str})
        listed = found.groupby(["table", "role"], sort=False)["column"].agg(", ".join).unstack()
        order = [role for role in get_args(Role) if role in listed]
        listed = listed.reindex(index=list(outline(self._schema)), columns=order).reset_index()
        summary = replace(self._summary(), facts={}, tables={"Columns, by role": listed})
        return as_html(summary, [self._diagram()])
