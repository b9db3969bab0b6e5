"""Notebook files: reading them, and removing what running them left behind."""

import json
import re
from pathlib import Path
from typing import Any

from privnb._io._saving import write_text
from privnb._reporting._notices import count_of
from privnb.errors import InputError

Notebook = dict[str, Any]

_TYPED_KEY = re.compile(
    r"""(?ix)
    (key|secret|password|token) \s*=\s* b?["'][^"']
    | pseudonymize\( .* , \s* b?["'][^"']+["'] \s* \)
    """
)


def load(path: Path) -> Notebook:
    """Read plain JSON, not through nbformat, so that a scrub changes only what it removes."""
    try:
        notebook = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the name.") from None
    except (ValueError, RecursionError):
        notebook = None
    if not (
        _is_part(notebook)
        and notebook.get("nbformat") == 4
        and isinstance(notebook.get("cells"), list)
        and all(_is_cell(cell) for cell in notebook["cells"])
    ):
        raise InputError(
            f"{str(path)!r} is not a notebook in format 4, or is damaged. "
            "Open it in JupyterLab and save it again."
        )
    return dict(notebook)


def _is_part(part: Any) -> bool:
    return isinstance(part, dict) and isinstance(part.get("metadata", {}), dict)


def _is_cell(cell: Any) -> bool:
    outputs = cell.get("outputs", []) if _is_part(cell) else None
    if not isinstance(outputs, list):
        return False
    return all(isinstance(part, dict) for part in [*outputs, cell.get("attachments") or {}])


def save(notebook: Notebook, path: Path) -> None:
    text = json.dumps(notebook, indent=1, ensure_ascii=False)
    # Half of a surrogate pair has no UTF-8 form; its backslash form is also JSON's.
    write_text(path, text.encode(errors="backslashreplace").decode() + "\n")


def join_lines(text: Any) -> str:
    """Return text that a notebook stores either whole or as a list of lines."""
    return "".join(map(str, text)) if isinstance(text, list) else str(text)


def scrub(notebook: Notebook) -> list[str]:
    """Remove outputs, execution counts and widget state in place, and say which there were."""
    with_outputs, with_counts = 0, 0
    for cell in notebook["cells"]:
        timings = cell.get("metadata", {}).pop("execution", None)
        with_outputs += bool(cell.get("outputs"))
        if cell.get("cell_type") == "code":
            with_counts += bool(timings) or cell.get("execution_count") is not None
            cell.update(outputs=[], execution_count=None)
        else:  # on prose, even empty fields of these names make the notebook invalid
            with_counts += bool(timings) or "execution_count" in cell
            cell.pop("outputs", None)
            cell.pop("execution_count", None)
    removed = {
        f"the outputs of {count_of(with_outputs, 'cell')}": with_outputs,
        count_of(with_counts, "execution count"): with_counts,
        "widget state": notebook.get("metadata", {}).pop("widgets", None),
    }
    return [name for name, present in removed.items() if present]


def scrub_file(path: Path) -> list[str]:
    """Scrub a notebook on disk, read it back, and say what was removed."""
    notebook = load(path)
    removed = scrub(notebook)
    if removed:
        save(notebook, path)
        if scrub(load(path)):
            raise InputError(
                f"Something wrote {str(path)!r} during the scrub. Close it, and scrub it again."
            )
    return removed


def checkpoint_of(path: Path) -> Path:
    return path.parent / ".ipynb_checkpoints" / f"{path.stem}-checkpoint.ipynb"


def cautions(notebook: Notebook) -> list[str]:
    """What a scrub leaves, because only the author can tell whether it matters."""
    found = []
    for number, cell in enumerate(notebook["cells"], 1):
        source = join_lines(cell.get("source", ""))
        if _TYPED_KEY.search(source):
            found.append(
                f"cell {number} seems to have a key typed into it. Read keys from os.environ."
            )
        if cell.get("attachments") or "data:image/" in source:
            found.append(f"cell {number} has a pasted picture. Check what it shows.")
    return found


def holds_outputs(path: Path) -> bool:
    try:
        return bool(scrub(load(path)))
    except InputError:
        return False
