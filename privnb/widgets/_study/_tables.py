"""The explorer's left side: whose rows each table holds, and what becomes of each column."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import ipywidgets as widgets

from privnb._reporting._notices import count_of
from privnb._reporting._views import caption_html, escape_html
from privnb.study import Study, StudyRelease
from privnb.widgets._controls import with_label
from privnb.widgets._panel import View
from privnb.widgets._study._corrections import Corrections, Place

CHOICES = {
    "identifier": "drop it",
    "key": "an id: give tokens",
    "trait": "others know it: blur",
    "date": "a date: move it",
    "code": "a label: pool rare ones",
    "measure": "a number: keep it",
    "text": "free text: drop it",
    "redact": "free text: redact it",
}
LEAVE_OUT, NOBODY = "leave this table out", "they are about nobody"
_CHOICE_FOR = {"token": "key", "redacted": "redact", "dropped": "identifier"}
_COLUMNS_UNFOLDED = 60  # each takes several widgets, so the rest wait until they are asked for
_MOST_COLUMNS = 500


class _Column(NamedTuple):
    choice: str
    remark: str
    is_fixed: bool


def _remark(reason: str, role: str, treatment: str, hidden: int) -> str:
    if treatment == "dropped" and role not in ("identifier", "text"):
        return "dropped: see the notes"
    if treatment == "detail":
        return "kept in rows that k people lead to"
    if treatment == "empty":
        return "blank already"
    if hidden and treatment in ("code", "measure", "date"):
        return (
            f"{reason}; {count_of(hidden, 'cell')} {'pooled' if treatment == 'code' else 'blank'}"
        )
    return reason


def _route(study: Study, name: str) -> str:
    if name in study.person:
        return str(study.person[name])
    about = study.people
    if name not in about:
        return "nobody's"
    links = study.links
    onward = links[(links["table"] == name) & links["to_table"].isin(list(about))]
    return f"through {onward['to_table'].iloc[0]}" if len(onward) else "through its links"


class _Section(widgets.Accordion):
    """One table. Its lines are made when it is first unfolded."""

    def __init__(self, label: str, picker: "TablePicker") -> None:
        source = picker.corrections.source
        self.label, self.name, self.table = label, source.names[label], source.tables[label]
        self.columns: dict[Hashable, _Column] = {}
        self._picker = picker
        self._lines: dict[Hashable, tuple[widgets.HBox, View, widgets.Dropdown]] = {}
        self._meanings: list[Any] = []
        self.whose = with_label(widgets.Dropdown(), "whose rows", 340)
        self._body = widgets.VBox()
        super().__init__([widgets.VBox([self.whose, self._body])], layout={"flex": "none"})
        self.whose.observe(self._on_whose, "index")
        self.observe(lambda _: picker.quietly(self.show_columns), "selected_index")

    def _on_whose(self, _: Any) -> None:
        if self._picker.is_quiet:
            return
        said, meaning = self._picker.corrections, self._meanings[self.whose.index]
        said.leave_out = [label for label in said.leave_out if label != self.label]
        said.person.pop(self.name, None)
        if meaning is LEAVE_OUT:
            said.leave_out.append(self.label)
        elif meaning is not None:
            said.person[self.name] = meaning
        self._picker.changed()

    def show_whose(self, study: Study | None) -> None:
        said = self._picker.corrections
        is_out, named = self.label in said.leave_out, said.person.get(self.name)
        route = "" if study is None or is_out else _route(study, self.name)
        found = f"as found: {route}" if route and named is None else "find out"
        options: list[tuple[str, Any]] = [(found, None), (LEAVE_OUT, LEAVE_OUT)]
        if self.table is not None:
            options += [(NOBODY, False), *((str(name), name) for name in self.table.columns)]
        if isinstance(named, list):
            options.append((" + ".join(map(str, named)), named))
        self._meanings = [meaning for _, meaning in options]
        # False equals a column called 0.
        alike = [(each is False, each) == (named is False, named) for each in self._meanings]
        self.whose.options = [(text, at) for at, (text, _) in enumerate(options)]
        self.whose.index = 1 if is_out else alike.index(True) if True in alike else 0
        facts = "unreadable" if self.table is None else count_of(len(self.table), "row")
        if study is not None and not is_out:
            people = study.people.get(self.name)
            whom = "nobody" if people is None else count_of(people, "person", "people")
            facts += f", on {whom}"
        self.titles = [f"{self.label}: {'left out' if is_out else facts}"]
        self._body.layout.display = "none" if is_out else None

    def show_columns(self) -> None:
        if self.selected_index is None:
            return
        names = list(self.columns)[:_MOST_COLUMNS]
        for name in names:
            if name not in self._lines:
                self._lines[name] = self._make_line(name)
            _, label, dropdown = self._lines[name]
            dropdown.value, remark, dropdown.disabled = self.columns[name]
            label.show(
                f'<div style="overflow-wrap:anywhere;line-height:1.2"><b>{escape_html(str(name))}'
                f'</b><div style="opacity:.75;font-size:.82em">{escape_html(remark)}</div></div>'
            )
        lines: list[widgets.Widget] = [self._lines[name][0] for name in names]
        if more := len(self.columns) - len(names):
            lines.append(widgets.Label(f"and {more:,} more: correct those in the line of code"))
        self._body.children = lines

    def _make_line(self, name: Hashable) -> tuple[widgets.HBox, View, widgets.Dropdown]:
        label = View(layout={"flex": "1 1 0", "min_width": "0", "margin": "0"})
        options = [(text, choice) for choice, text in CHOICES.items()]
        dropdown = widgets.Dropdown(options=options, layout={"width": "175px"})
        place = self.name, name
        dropdown.observe(lambda change: self._picker.choose(place, change.new), "value")
        self._picker.dropdowns[place] = dropdown
        return widgets.HBox([label, dropdown], layout={"flex": "none"}), label, dropdown


class TablePicker(widgets.VBox):
    """Writes what the user chooses into ``corrections``, and then calls ``changed``.

    A column's dropdown shows what the release does to it, which its role does not always say.
    """

    def __init__(self, corrections: Corrections, changed: Callable[[], None]) -> None:
        self.corrections, self.changed = corrections, changed
        self.is_quiet = False
        self.dropdowns: dict[Place, widgets.Dropdown] = {}
        self._guesses: dict[Place, str] = {}  # each column's choice before it was corrected
        self._sections = [_Section(label, self) for label in corrections.source.tables]
        self.whose = {section.label: section.whose for section in self._sections}
        self._is_arranged = False
        heading = View()
        count = len(self._sections)
        more = f" Scroll for all {count} tables." if count > 1 else ""
        heading.show(caption_html(f"What happens to each column?{more}"))
        self._list = widgets.VBox(layout={"max_height": "560px", "overflow": "hidden auto"})
        super().__init__([heading, self._list], layout={"width": "410px"})

    def quietly(self, action: Callable[[], None]) -> None:
        """Set controls without taking that for the user's doing."""
        was_quiet, self.is_quiet = self.is_quiet, True
        try:
            action()
        finally:
            self.is_quiet = was_quiet

    def choose(self, place: Place, choice: str) -> None:
        if self.is_quiet:
            return
        said, guess = self.corrections, self._guesses.get(place)
        for section in self._sections:  # or folding it would bring the old choice back
            if section.name == place[0] and place[1] in section.columns:
                section.columns[place[1]] = section.columns[place[1]]._replace(choice=choice)
        said.roles.pop(place, None)
        said.redact = [each for each in said.redact if each != place]
        if choice != guess:
            said.redact += [place] * (choice == "redact")
            if (choice, guess) != ("redact", "text"):
                said.roles[place] = "text" if choice == "redact" else choice
        self.changed()

    def overruled(self, *guesses: str) -> list[Place]:
        """The columns that were guessed to be one of these, and whose values now are shown."""
        roles = self.corrections.for_study().get("roles", {})
        return [
            (table, name)
            for table, by_column in roles.items()
            for name, role in by_column.items()
            if role in ("code", "measure") and self._guesses.get((table, name)) in guesses
        ]

    def show(self, study: Study | None, release: StudyRelease | None) -> None:
        """Without a study, the columns stay as they were, so that a bad choice can be undone."""
        columns = {} if study is None else self._describe(study, release)
        for section in self._sections:
            section.columns = columns.get(section.name, section.columns)
        if not self._is_arranged:
            self._arrange(study)
        for section in self._sections:
            self.quietly(lambda: section.show_whose(study))  # noqa: B023  (called at once)
            if study is not None:
                self.quietly(section.show_columns)

    def _describe(
        self, study: Study, release: StudyRelease | None
    ) -> dict[str, dict[Hashable, _Column]]:
        said, person = self.corrections, study.person
        fates = [] if release is None else release.columns.itertuples(index=False)
        treated = {(table, name): fate for table, name, *fate in fates}
        described: dict[str, dict[Hashable, _Column]] = {}
        for (table, name), role, reason in study.roles().itertuples():
            place = table, name
            treatment, hidden = treated.get((table, str(name)), ("", 0))
            choice = _CHOICE_FOR.get(treatment, treatment if treatment in CHOICES else role)
            if (role, treatment) == ("text", "dropped"):
                choice = role
            if place in said.redact or place in said.roles:
                choice = "redact" if place in said.redact else said.roles[place]
            else:
                self._guesses[place] = choice
            remark = _remark(reason, role, treatment, hidden)
            if treatment and place in said.roles and release is not None and release.number > 1:
                actual = _CHOICE_FOR.get(treatment, treatment)
                if actual in CHOICES and actual != choice and treatment != "dropped":
                    remark = f"as in the last release, {CHOICES[actual]!r}"
            is_fixed = table in person and person[table] == name and place not in said.roles
            described.setdefault(table, {})[name] = _Column(choice, remark, is_fixed)
        return described

    def _arrange(self, study: Study | None) -> None:
        """The people's table first. Once there is a study, nothing moves again."""
        order = [] if study is None else list(study._summary().facts)
        self._sections.sort(key=lambda s: order.index(s.name) if s.name in order else len(order))
        self._list.children, self._is_arranged = self._sections, study is not None
        columns = 0
        for section in self._sections:
            is_open = columns < _COLUMNS_UNFOLDED
            columns += len(section.columns)
            section.selected_index = 0 if is_open else None
