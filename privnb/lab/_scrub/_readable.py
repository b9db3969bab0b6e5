"""The text that a reader could get out of each part of a notebook, a table's row to a line."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from typing import Any

from privnb.lab._notebooks import Notebook, join_lines
from privnb.lab._scrub._embedded import Unsearchable, array_text, embedded_text
from privnb.lab._scrub._phrases import without_web_escapes

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|([/'\"])|[nrt])")
_ESCAPED_BYTE = re.compile(r"\\x(?=[\da-f]{2})")
_LONG_CODE = 200
_LONGEST_WORD = 64
_BASE64 = re.compile(
    r"""(?x)
    (?: data: (?P<type> [^,\s]{0,200} ) ;base64, (?:b')? | (?<![\w+/-]) (?=[\w+/-]{16}) )
    (?P<code> (?: (?: [\w+/-]{76} | [\w+/-]{64} ) \s{1,2} )* [\w+/-]+ )
    """,
    re.ASCII,
)
_PLOTLY_ARRAY = re.compile(
    r"""\{(?=[^{}]*"dtype":\s*"([iu][124]|f[48])")[^{}]*"bdata":\s*"([A-Za-z\d+/]+)[^{}]*\}"""
)
_MEDIA_TYPE = re.compile(r"image/|audio/|video/|font")
_TAG = re.compile(r"<[a-zA-Z][^<>]*>")
_PICTURE = re.compile(r"image/(png|jpeg|gif|webp)|application/pdf")
_LINE_TAGS = {"tr", "div", "p", "br", "li", "pre", "table", "text"}
_CELL_TAGS = {"td", "th"}
# The other attributes hold layout, whose numbers would match the data by chance.
_TEXT_ATTRIBUTES = (
    *("alt", "aria-label", "content", "data", "download", "href"),
    *("label", "on", "placeholder", "src", "title", "value", "xlink:href"),
)
_OWN_METADATA = {"execution", "jupytext", "kernelspec", "language_info"}


@dataclass(frozen=True)
class Place:
    name: str
    text: str
    has_unsearchable_file: bool


class _MarkupParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.shown: list[str] = []
        self.hidden: list[str] = []
        self._open = ""
        self._in_row = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._open = tag
        self._in_row = self._in_row and tag not in ("tr", "table")
        self._add("\n" if tag in _LINE_TAGS else "\t" if tag in _CELL_TAGS else " ")
        self._in_row = self._in_row or tag == "tr"
        self.hidden += [text for name, text in attrs if text and name.startswith(_TEXT_ATTRIBUTES)]

    def handle_data(self, data: str) -> None:
        if self._open != "style":
            self._add(data)

    def handle_endtag(self, tag: str) -> None:
        if tag == "style":
            self._open = ""
        if tag in ("tr", "table"):
            self._in_row = False

    def handle_comment(self, data: str) -> None:
        # matplotlib draws a label as outlines, and keeps its words in a comment.
        self.hidden.append(data)

    def _add(self, text: str) -> None:
        self.shown.append(text.replace("\n", " ") if self._in_row else text)


def _from_base64(code: str) -> bytes:
    code = re.sub(r"[^\w+/-]", "", code, flags=re.ASCII)
    return base64.b64decode(f"{code[: -1 if len(code) % 4 == 1 else None]}==", altchars="-_")


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else escape[2] or " "


class _Extractor:
    """Turns one place into text, and notes whether it met a file that it could not open."""

    def __init__(self) -> None:
        self.met_unsearchable_file = False

    def plain(self, text: str) -> str:
        text = _ESCAPE.sub(_unescape, _COLOUR.sub("", text))
        text = without_web_escapes(_ESCAPED_BYTE.sub("%", text))
        text = _PLOTLY_ARRAY.sub(lambda array: array_text(_from_base64(array[2]), array[1]), text)
        return _BASE64.sub(self._decode, text)

    def _decode(self, found: re.Match[str]) -> str:
        code, kind = found["code"], found["type"]
        if kind is None and code in (code.lower(), code.upper()):  # a word, a hash or a ruled line
            return code
        is_file = kind is not None or max(map(len, re.split(r"[\s_-]", code))) >= _LONG_CODE
        text = self._file(_from_base64(code), kind is not None and not _MEDIA_TYPE.search(kind))
        if is_file:
            return f" {text} "
        # A short run may be no code at all, but somebody's id.
        return f"{code} {text} " if text else code

    def _file(self, content: bytes, must_open: bool) -> str:
        try:
            text = embedded_text(content)
        except Unsearchable:
            # A word can start like an archive by chance, but is shorter than one.
            text, must_open = None, must_open or len(content) > _LONGEST_WORD
        self.met_unsearchable_file |= must_open and text is None and bool(content)
        return self.markup(text) if text else ""

    def markup(self, text: str) -> str:
        """The words of what may be HTML or SVG. In other XML, the tags name the columns."""
        if not _TAG.search(text) or (text.startswith("<?xml") and "<svg" not in text):
            return self.plain(text)
        parser = _MarkupParser()
        parser.feed(text)
        parser.close()
        return "\n".join([self.plain("".join(parser.shown)), *map(self.markup, parser.hidden)])

    def json(self, node: Any) -> str:
        """Write out JSON. A list's or an object's plain members may be a row, so share a line."""
        if isinstance(node, list):
            return f"[{', '.join(map(self.json, node))}]\n"
        if not isinstance(node, dict):
            return self.markup(node) if isinstance(node, str) else str(node)
        if "output_type" in node:  # an Output widget holds outputs
            return self.output(node)
        if node.keys() >= {"encoding", "path", "data"}:
            return self._buffer(node)
        if node.keys() >= {"dtype", "bdata"}:
            return self.plain(f'{{"dtype": "{node["dtype"]}", "bdata": "{node["bdata"]}"}}') + "\n"
        members = sorted(node.items(), key=lambda member: isinstance(member[1], dict | list))
        pairs = (f'"{self.markup(key)}": {self.json(value)}' for key, value in members)
        return f"{{{', '.join(pairs)}}}\n"

    def _buffer(self, buffer: dict[str, Any]) -> str:
        """The bytes of a widget, such as an uploaded file."""
        decode = bytes.fromhex if buffer["encoding"] == "hex" else _from_base64
        try:
            content = decode(str(buffer["data"]))
        except ValueError:
            self.met_unsearchable_file = True
            return ""
        return f"{self._file(content, must_open=True)}\n"

    def bundle(self, bundle: Any) -> str:
        """One thing in several media types, as an output or an attachment has it."""
        texts = []
        for kind, content in bundle.items() if isinstance(bundle, dict) else ():
            if kind.endswith("json"):
                texts.append(self.json(content))
            elif kind in ("text/html", "image/svg+xml"):
                texts.append(self.markup(join_lines(content)))
            elif not _PICTURE.fullmatch(kind):
                texts.append(self.plain(join_lines(content)))
        return "\n".join(texts)

    def output(self, output: dict[str, Any]) -> str:
        said = [join_lines(output.get(field, "")) for field in ("text", "ename", "evalue")]
        said += map(str, output.get("traceback") or ())
        texts = [*map(self.plain, said), self.bundle(output.get("data"))]
        return "\n".join([*texts, self.json(output.get("metadata", ""))])


def _metadata(part: dict[str, Any], *but: str) -> dict[str, Any]:
    skipped = _OWN_METADATA.union(but)
    return {name: value for name, value in part.get("metadata", {}).items() if name not in skipped}


def places(notebook: Notebook) -> Iterator[Place]:
    """Each place in the notebook, with its text. Cells are numbered from 1."""

    def place(name: str, read: Callable[[_Extractor, Any], str], parts: Iterable[Any]) -> Place:
        reader = _Extractor()
        text = "\n".join(read(reader, part) for part in parts)
        return Place(name, text, reader.met_unsearchable_file)

    for number, cell in enumerate(notebook["cells"], 1):
        attachments = cell.get("attachments") or {}
        yield place(
            f"cell {number} (source)", _Extractor.plain, [join_lines(cell.get("source", ""))]
        )
        yield place(f"cell {number} (output)", _Extractor.output, cell.get("outputs", []))
        yield place(f"cell {number} (attachment)", _Extractor.bundle, attachments.values())
        yield place(f"cell {number} (metadata)", _Extractor.json, [_metadata(cell)])
    widgets = notebook.get("metadata", {}).get("widgets", "")
    yield place("the widget state", _Extractor.json, [widgets])
    yield place("the notebook's metadata", _Extractor.json, [_metadata(notebook, "widgets")])


def cells_with_pictures(notebook: Notebook) -> list[int]:
    """The cells whose outputs include pixels, which no search for text can read."""
    return [
        number
        for number, cell in enumerate(notebook["cells"], 1)
        if any(_PICTURE.search(str(output.get("data"))) for output in cell.get("outputs", []))
    ]
