"""What the explorer says: its headline, its figures, and the library's advice in its own words."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from privnb._reporting._notices import count_of, inflect, list_names, reworded
from privnb._reporting._views import headline_html, table_html
from privnb.errors import InputError
from privnb.study import StudyRelease
from privnb.widgets._study._corrections import Place
from privnb.widgets._study._tables import CHOICES

_DROP, _CODE = repr(CHOICES["identifier"]), repr(CHOICES["code"])
_REWORDED = {
    r"Name it with person=.*anonymize\(k\)\.": (
        "Choose it under a table's 'whose rows'. If each row of one table is a different person, "
        "right-click that table's file instead."
    ),
    r"Name another column with person=": "Choose another column under 'whose rows'",
    r"name the right column with person=": "choose the right column under 'whose rows'",
    r"name their column with `person=`": "choose their column under its 'whose rows'",
    r"Name its person's column with person=.*, or": "Choose its person's column, or",
    r"so its role is 'key'": f"so it must be {CHOICES['key']!r}",
    r"drop it with the role 'identifier'": f"choose {_DROP}",
    r"with the role 'identifier'": f"by choosing {_DROP}",
    r" The role 'date' has it moved all the same\.": "",
    r"Take it out of roles=, or": "Choose what it was, or",
    r"Take it out of redact=( to have it dropped)?": "Choose something else for it",
    r"`redact=` releases it redacted": f"{CHOICES['redact']!r} releases it redacted",
    r"say so with `roles=`": f"choose {_CODE} for it",
    r"(give|keep it by giving) Study roles=.*(?=\. A kept)": (
        f"choose {_CODE} or {CHOICES['measure']!r}"
    ),
    r"leave out previous=": "empty 'last release'",
    r"^previous names": "'last release' names",
    r"Pass the folder that the last": "Type the folder that the last",
    r"use another secret key": "type a new name under 'key file', to make another secret key",
    r"Pass that one\.": "Type its file's name under 'key file'.",
    r" (Pass|Say which with) dayfirst=True or dayfirst=False\.": "",
    r"pass encoding=\. That is an option.*": "save it as 'CSV UTF-8', and run this cell again.",
    r"Check what you passed\.": "Open a folder of tables, such as CSV or Excel files.",
    r"Use \.save\(.*\)\.": "Type a name without that ending.",
}


def in_screen_words(message: str) -> str:
    """Reword a message of the library for the explorer's controls.

    >>> in_screen_words("'id' has no ids. Name another column with person=.")
    "'id' has no ids. Choose another column under 'whose rows'."
    """
    return reworded(message, _REWORDED)


def answer_label(answer: Mapping[str, Any]) -> str:
    """Word an answer to a refusal for its button.

    >>> answer_label({"person": {"staff": False}}), answer_label({"k": 5})
    ("'staff' is about nobody", 'Use k = 5')
    """
    ((argument, value),) = answer.items()
    if argument == "person":
        *others, (table, column) = value.items()
        if column is False:
            return f"{table!r} is about nobody"
        if others:
            return f"{column!r} in {table!r} holds the same people's ids"
        return f"Protect the people of {f'{table}.{column}'!r}"
    if argument == "roles":
        if any("date" in roles.values() for roles in value.values()):
            return "Move them anyway: true dates may be known"
        names = _named([(table, name) for table, roles in value.items() for name in roles])
        keeps = any("code" in roles.values() for roles in value.values())
        return f"{names} holds no dates" if keeps else f"Drop {names}"
    if argument == "leave_out":
        return f"Leave out {list_names(value, 3)}"
    if argument == "dayfirst":
        return f"01/02 is {'1 February' if value else 'January 2'}"
    return f"Continue from {value!r}" if argument == "previous" else f"Use {argument} = {value}"


def _question(cause: str, *answers: Mapping[str, str]) -> InputError:
    refusal = InputError()
    vars(refusal).update(cause=f"{cause}: two made afresh undo each other.", answers=answers)
    return refusal


def earlier_is_beside(folders: Sequence[Path]) -> InputError:
    return _question(
        f"Nothing was saved yet, as {str(folders[0])!r} holds an earlier release. If it is of the "
        "same people, continue from it",
        *({"previous": str(each)} for each in folders[:3]),
        {"afresh": "Those are other people: save"},
    )


def earlier_has_gone() -> InputError:
    return _question(
        "Nothing was saved yet, as an earlier release seems to have been made here, and is now "
        "elsewhere. If it is of the same people, type its folder under 'last release'",
        {"afresh": "It is of other people, or was never shared: save"},
    )


def _named(places: Sequence[Place]) -> str:
    return list_names((f"{table}.{name}" for table, name in places), 3)


def headline(release: StudyRelease, names: Sequence[Place], traits: Sequence[Place]) -> str:
    """``names`` and ``traits`` are the columns of those kinds that the user has chosen to show."""
    before, after = release.before, release.after
    said = (
        f"{before.by_traits:,} of {count_of(before.people, 'person', 'people')} can be singled out "
        f"by their traits. In this release, each shares theirs with at least "
        f"{count_of(min(release.k, after.k) - 1, 'other')}"
    )
    if not before.traits:
        said = f"No traits, such as age or sex, were found for these {before.people:,} people"
    risks = []
    if names:
        risks.append(f"{_named(names)}, which you chose to show, may identify people directly")
    if traits:
        verb = inflect(len(traits), "is", "are")
        risks.append(f"{_named(traits)} {verb} no longer blurred, nor counted as a trait")
    if after.events and after.by_events:
        risks.append(
            f"someone who knows {after.knows} of their events can still single out "
            f"{after._roughly(after.by_events)}"
        )
    but = f", but {', and '.join(risks)}" if risks else ""
    return headline_html(f"{said}{but}.", exposed=bool(risks) or None)


def figures_html(release: StudyRelease) -> str:
    before, after = release.before, release.after
    lines: list[tuple[str, ...]] = [
        ("their traits", f"{before.by_traits:,}", f"{after.by_traits:,}")
    ]
    if after.events:
        counts = (audit._roughly(audit.by_events) for audit in (before, after))
        lines.append((f"and {after.knows} of their events", *counts))
    if before.curve.shape[1] > 2:
        lines.append(
            ("and those events' dates", before._roughly(before.by_dated_events), "not counted")
        )
    found = pd.DataFrame(lines, columns=["The attacker knows", "Before", "After"])
    return table_html(found, "People whom an attacker singles out")


def contents(release: StudyRelease) -> str:
    """One line on who and what is in the release."""
    rows, turnover = sum(map(len, release.tables.values())), release.turnover
    said = [
        f"Checked: {count_of(release.people, 'person', 'people')}, in {count_of(rows, 'row')} of "
        f"{count_of(len(release.tables), 'table')}."
    ]
    if release.number > 1:
        said.append(
            f"Release {release.number}: {turnover.returning:,} returning, {turnover.new:,} new, "
            f"{turnover.waiting + turnover.withheld:,} held back, {turnover.left:,} gone."
        )
    for fate, treatment in (("Kept as they are", "measure"), ("Redacted", "redacted")):
        chosen = release.columns[release.columns["treatment"] == treatment]
        if len(chosen):
            said.append(
                f"{fate}: {_named(list(zip(chosen['table'], chosen['column'], strict=True)))}."
            )
    return " ".join(said)
