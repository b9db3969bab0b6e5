"""The text that a reader could get out of each part of a notebook, a table's row to a line."""

import base64
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from privnb.lab._notebooks import Notebook, joined

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|[nrt])")
_EMBEDDED_TEXT = re.compile(
    r"data:(?:image/svg|text/|application/json)[^,\s]*;base64,([A-Za-z\d+/]+)"
)
_ENCODED = re.compile(r"[A-Za-z\d+/]{200,}")
_TAG = re.compile(r"<[a-zA-Z][^<>]*>")
_PICTURE = re.compile(r"image/(png|jpeg|gif|webp)|application/pdf")
_LINE_TAGS = {"tr", "div", "p", "br", "li", "pre", "table", "text"}
# The other attributes hold layout, whose numbers would match the data by chance.
_TEXT_ATTRIBUTES = ("alt", "aria-label", "data-", "href", "srcdoc", "title", "value")
_OWN_METADATA = {"execution", "jupytext", "kernelspec", "language_info", "widgets"}


class _Markup(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.shown: list[str] = []
        self.hidden: list[str] = []
        self._open = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._open = tag
        self.shown.append("\n" if tag in _LINE_TAGS else " ")
        self.hidden += [text for name, text in attrs if text and name.startswith(_TEXT_ATTRIBUTES)]

    def handle_data(self, data: str) -> None:
        if self._open != "style":
            self.shown.append(data.replace("\n", " ") if self._open in ("tr", "td", "th") else data)

    def handle_endtag(self, tag: str) -> None:
        if tag == "style":
            self._open = ""

    def handle_comment(self, data: str) -> None:
        # matplotlib draws a label as outlines, and keeps its words in a comment.
        self.hidden.append(data)


def _plain(text: str) -> str:
    text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text)
    return _ENCODED.sub(" ", _COLOUR.sub("", text))


def _unmarked(text: str) -> str:
    """The words of what may be HTML or SVG, with those of the files embedded in it."""
    if not _TAG.search(text):
        return _plain(text)
    markup = _Markup()
    markup.feed(text)
    markup.close()
    embedded = [
        base64.b64decode(f"{code[: -1 if len(code) % 4 == 1 else None]}==").decode(errors="replace")
        for code in _EMBEDDED_TEXT.findall(text)
    ]
    return "\n".join([_plain("".join(markup.shown)), *map(_unmarked, markup.hidden + embedded)])


def _flattened(node: Any) -> str:
    """JSON as text. The plain members of a list or an object may be a row, so they share a line."""
    if not isinstance(node, dict | list):
        return _unmarked(str(node))
    if isinstance(node, dict) and "output_type" in node:  # an Output widget holds outputs
        return _output_text(node)
    members = [*node, *node.values()] if isinstance(node, dict) else node
    plain = [member for member in members if not isinstance(member, dict | list)]
    nested = [member for member in members if isinstance(member, dict | list)]
    return "\n".join([" ".join(map(_flattened, plain)), *map(_flattened, nested)])


def _bundle_text(bundle: Any) -> Iterator[str]:
    for kind, content in bundle.items() if isinstance(bundle, dict) else ():
        if kind.endswith("json"):
            yield _flattened(content)
        elif kind in ("text/html", "image/svg+xml"):
            yield _unmarked(joined(content))
        elif not _PICTURE.fullmatch(kind):
            yield _plain(joined(content))


def _output_text(output: dict[str, Any]) -> str:
    said = [joined(output.get(field, "")) for field in ("text", "evalue")]
    said += map(str, output.get("traceback") or ())
    return "\n".join([*map(_plain, said), *_bundle_text(output.get("data"))])


def _metadata_text(part: dict[str, Any]) -> str:
    metadata = part.get("metadata", {})
    return _flattened([value for name, value in metadata.items() if name not in _OWN_METADATA])


def places(notebook: Notebook) -> Iterator[tuple[str, str]]:
    """Each place in the notebook, by name, with its text. Cells are numbered from 1."""
    for number, cell in enumerate(notebook["cells"], 1):
        yield f"cell {number} (source)", _plain(joined(cell.get("source", "")))
        yield f"cell {number} (output)", "\n".join(map(_output_text, cell.get("outputs", [])))
        yield f"cell {number} (metadata)", _metadata_text(cell)
    yield "the widget state", _flattened(notebook.get("metadata", {}).get("widgets", ""))
    yield "the notebook's metadata", _metadata_text(notebook)


def cells_with_pictures(notebook: Notebook) -> list[int]:
    """The cells whose outputs include pixels, which no search for text can read."""
    return [
        number
        for number, cell in enumerate(notebook["cells"], 1)
        if any(_PICTURE.search(str(output.get("data"))) for output in cell.get("outputs", []))
    ]
