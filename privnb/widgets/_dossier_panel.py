"""The controls that save a dossier, which the explorers of tables and of studies share."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets

import privnb
from privnb._io._saving import as_path
from privnb.errors import InputError
from privnb.widgets._controls import path_field, row
from privnb.widgets._files import SavedFiles
from privnb.widgets._panel import Action


class DossierPanel(widgets.VBox):
    """Boxes for the recipient, the purpose and the file's name, and "Save dossier".

    ``results`` gives what the dossier is of, or raises an ``InputError`` that says what to do
    first. ``run`` runs the button's action and shows what it says, as ``Panel._run_callback`` does.
    """

    def __init__(self, results: Callable[[], Sequence[Any]], run: Callable[[Action], None]) -> None:
        self._results, self._files = results, SavedFiles()
        self._recipient = path_field("", "Who gets it?", 460)
        self._purpose = path_field("", "What for?", 460)
        self._path = path_field("dossier.html", "Dossier to", 260)
        self._recipient.placeholder = "such as: the university's health economics unit"
        self._purpose.placeholder = "such as: to study waiting times by region"
        self.fields = {
            "recipient": self._recipient,
            "purpose": self._purpose,
            "dossier path": self._path,
        }
        for field in self.fields.values():
            field.style.description_width = "84px"
        self.button = widgets.Button(description="Save dossier", layout={"width": "auto"})
        self.button.on_click(lambda _: run(self._save))
        super().__init__([self._recipient, self._purpose, row(self._path, self.button)])

    def saved_names(self) -> list[str]:
        return [path.name for path in self._files.intact()]

    def _arguments(self) -> dict[str, str]:
        """The keywords of ``privnb.dossier`` that are filled in."""
        typed = {name: self.fields[name].value.strip() for name in ("purpose", "recipient")}
        return {name: text for name, text in typed.items() if text}

    def _save(self) -> str:
        path = as_path(self._path.value.strip())
        if path.suffix.lower() not in (".html", ".htm"):
            raise InputError("Type a name for the dossier that ends in .html.")
        dossier = privnb.dossier(*self._results(), **self._arguments())
        self._files.save(path, dossier, dossier.save)
        return f"Saved the dossier to {path}. It is for whoever signs, and not for the recipient."
