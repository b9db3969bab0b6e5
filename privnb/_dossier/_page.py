"""The dossier as HTML. Its styles are inline, so that a notebook shows what is printed."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from privnb._dossier._files import CHECKED, ListedFile
from privnb._dossier._outline import Line, Outline, Rows
from privnb._reporting._charts import EXPOSED
from privnb._reporting._views import escape_html

_RULE = "border-top:1px solid rgba(128,128,128,.4)"
_CELL = f"padding:3px 10px 3px 0;text-align:left;vertical-align:top;line-height:inherit;{_RULE}"
_MARK = f'<span style="color:{EXPOSED}">▲</span>'
_BLANK = '<div style="height:1.9em;border-bottom:1px solid"></div>'
_LONG = 300  # characters of names, beyond which they take the whole width
_SPLITS = 1200  # characters of HTML, beyond which a row may run over the end of a sheet
_AUDIENCE = (
    "For whoever approves the release. It holds no person's record, but it describes the original "
    "data and the weak points of the release, so it is not for the recipient."
)
_STATUS = {
    "as saved": "As privnb wrote it.",
    "changed": "Changed since: this is the hash of what privnb wrote. Not checked.",
    "missing": "Moved or removed: this is the hash of what privnb wrote. Not checked.",
    "added": "Added to the folder. privnb did not write or check it.",
    "exported": "Saved by the preparer. It holds exactly the data that is described here.",
    "named": "Named by the preparer. privnb has not checked what it holds.",
}
_HOW_TO_VERIFY = (
    "A hash (SHA-256) changes if anything in the file does, even if it is only saved again in a "
    "spreadsheet. To verify a file, open a terminal in its folder, and type “certutil -hashfile "
    "NAME SHA256” on Windows, “shasum -a 256 NAME” on a Mac, or “sha256sum NAME” on Linux. "
    "The result must be the hash above."
)
_PRINT_STYLE = (
    "body{font:14px system-ui,sans-serif;color:#111;background:#fff;max-width:54em;"
    "margin:2em auto;padding:0 1em}"
    "@page{margin:15mm 16mm;@bottom-right{font:8pt system-ui,sans-serif;"
    'content:"Page " counter(page) " of " counter(pages)}}'
    "@media print{body{font-size:9.5pt;max-width:none;margin:0;padding:0}}"
)


def _text(text: str) -> str:
    return f'<span style="white-space:pre-wrap;unicode-bidi:isolate">{escape_html(text)}</span>'


def _line(line: Line) -> str:
    if not line.marked:
        return f'<div style="margin:1px 0">{_text(line.text)}</div>'
    return f'<div style="margin:1px 0;font-weight:600">{_MARK} {_text(line.text)}</div>'


def _heading(text: str) -> str:
    style = "font-size:1.2em;font-weight:600;margin:1em 0 .25em;break-after:avoid"
    return f'<h2 style="{style}">{_text(text)}</h2>'


def _paragraph(text: str) -> str:
    return f'<div style="margin:.4em 0;opacity:.8">{_text(text)}</div>'


def _table(rows: Iterable[Sequence[str]], *widths: int) -> str:
    """Cells are HTML. ``widths`` are percentages, of all columns but the last."""

    def row(cells: Sequence[str]) -> str:
        inside = "".join(f'<td style="{_CELL}">{cell}</td>' for cell in cells)
        split = "auto" if len("".join(cells)) > _SPLITS else "avoid"
        return f'<tr style="background:none;break-inside:{split}">{inside}</tr>'

    columns = "".join(f'<col style="width:{width}%">' for width in widths)
    return (
        '<table style="border-collapse:collapse;table-layout:fixed;width:100%;margin:0;'
        f'color:inherit;font-size:inherit">{columns}{"".join(map(row, rows))}</table>'
    )


def _labelled(rows: Rows) -> str:
    return _table(([_text(label), "".join(map(_line, lines))] for label, lines in rows.items()), 21)


def _columns(rows: Sequence[tuple[str, str, Line]]) -> str:
    parts = []
    for table, own in groupby(rows, key=lambda row: row[0]):
        if table:
            style = "font-weight:600;margin:.6em 0 .1em;break-after:avoid"
            parts.append(f'<div style="{style}">{_text(f"Table “{table}”")}</div>')
        for _, names, line in own:
            if len(names) > _LONG:
                small = f'<div style="font-size:.85em">{_text(names)}</div>'
                parts.append(
                    _table([[f'<div style="break-after:avoid">{_line(line)}</div>{small}']])
                )
            else:
                parts.append(_table([[_text(names), _line(line)]], 34))
    return "".join(parts)


def _file(file: ListedFile, titles: dict[int, str]) -> list[str]:
    status = _STATUS[file.status]
    if file.is_report:
        status = f"A report, and not the data. {status}"
    elif len(titles) > 1 and file.owner in titles:
        status = f"{titles[file.owner]}. {status}"
    digest = f'<div style="font:.92em ui-monospace,monospace">{file.sha256}</div>'
    return [_text(file.name), digest + _line(Line(status, file.status not in CHECKED))]


def _files(files: Sequence[ListedFile], titles: dict[int, str]) -> str:
    if not files:
        return _line(
            Line("No file was saved before this dossier was made, so it has no hash.", True)
        )
    return _table((_file(file, titles) for file in files), 30) + _paragraph(_HOW_TO_VERIFY)


def _approval(made: str, files: Sequence[ListedFile]) -> str:
    """It says which dossier it belongs to, since it may come to stand on a sheet of its own."""
    which = f"On the dossier above. {made}"
    if files:
        which += f" The first hash that it lists starts with {files[0].sha256[:12]}."

    def fields(*labels: str) -> str:
        cells = "".join(f'<div style="flex:1">{_BLANK}{label}</div>' for label in labels)
        return f'<div style="display:flex;gap:1.5em;margin-top:1em">{cells}</div>'

    return (
        f'<div style="break-inside:avoid">{_heading("Decision")}{_paragraph(which)}'
        "<div>☐ Approved &emsp; ☐ Approved on the conditions below &emsp; ☐ Not approved</div>"
        + fields("Conditions")
        + fields("Prepared by (name and role)", "Signature", "Date")
        + fields("Decided by (name and role)", "Signature", "Date")
        + "</div>"
    )


def body_html(
    outline: Outline, files: Sequence[ListedFile], made: str, asked: dict[str, str | None]
) -> str:
    """``asked`` are the labels of what only the user can say, with what they said."""
    parts = [
        '<h1 style="font-size:1.7em;font-weight:600;margin:0">Data release dossier</h1>',
        f"<div>{_text(made)} {_MARK} marks what to weigh before signing.</div>",
        _paragraph(_AUDIENCE),
        _table(([label, _text(text) if text else _BLANK] for label, text in asked.items()), 21),
    ]
    if outline.alerts:
        style = f"border:1.5px solid {EXPOSED};padding:4px 8px;margin:.6em 0;break-inside:avoid"
        parts.append(f'<div style="{style}">{"".join(map(_line, outline.alerts))}</div>')
    several = len(outline.summaries) > 1
    for title, rows in outline.summaries.items():
        parts += [_heading(title if several else "Summary"), _labelled(rows)]
    limits = "".join(f"<li>{_text(limit)}</li>" for limit in outline.limits)
    parts += [
        _heading("What is not covered"),
        f'<ul style="margin:0;padding-left:1.3em">{limits}</ul>',
    ]
    for title, columns in outline.columns.items():
        heading = _heading("What was done to each column" + f": {title}" * several)
        short = sum(len(names) + 40 for _, names, _ in columns) < 2 * _LONG
        split = "avoid" if short else "auto"
        parts.append(f'<div style="break-inside:{split}">{heading}{_columns(columns)}</div>')
    if outline.elsewhere:
        parts += [
            _heading("Other results, which are no evidence about the release"),
            _labelled(outline.elsewhere),
        ]
    if outline.notes:
        parts += [_heading("Notes"), _labelled(outline.notes)]
    parts += [
        _heading("Files and their hashes"),
        _files(files, outline.titles),
        _approval(made, files),
    ]
    style = "max-width:60em;line-height:1.38;overflow-wrap:anywhere"
    return f'<div style="{style}">{"".join(parts)}</div>'


def page_html(body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width"><title>Data release dossier</title>'
        f"<style>{_PRINT_STYLE}</style></head><body>{body}</body></html>\n"
    )
