"""The course, written out as notebooks that the user may change."""

from pathlib import Path

from privnb._io._saving import PathLike, as_path, write_text
from privnb.errors import InputError

# The extension's launcher card looks in the same place.
FOLDER = "privnb-lessons"


def _scripts() -> dict[str, Path]:
    """Each lesson's script by name: inside the package if installed, beside it in a clone."""
    here = Path(__file__).resolve().parent
    home = here / "lessons" if (here / "lessons").is_dir() else here.parents[1] / "notebooks"
    return {script.stem: script for script in sorted(home.glob("*.py"))}


def find_lesson(wanted: str) -> str:
    """The file name of the lesson with this name, this number or this part of a name.

    One digit is a part of the course, and gives its first lesson.
    """
    names = list(_scripts())
    stem = wanted.removesuffix(".ipynb").lower()
    if stem.isdecimal():
        start = stem if len(stem) == 1 else f"{stem}-"
        found = [name for name in names if name.startswith(start)][:1]
    else:
        found = [stem] if stem in names else [name for name in names if stem in name]
    if len(found) != 1:
        raise InputError(
            f"{'Several lessons match' if found else 'No lesson matches'} {wanted!r}. "
            f"Choose from {', '.join(found or names)}."
        )
    return f"{found[0]}.ipynb"


def copy_lessons(folder: PathLike = FOLDER) -> list[Path]:
    """Write the lessons to ``folder`` as notebooks without outputs.

    A file that is already there is never replaced. Delete a lesson to get a fresh copy of it.

    Parameters
    ----------
    folder
        Made if it does not exist.

    Returns
    -------
    list of Path
        The notebooks that were written.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     first, second = copy_lessons(folder), copy_lessons(folder)
    >>> first[0].name, second
    ('00-start.ipynb', [])
    """
    home = as_path(folder)
    try:
        home.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {str(home)!r}: {error.strerror}. "
            "Choose a place that you may write to."
        ) from None
    written = []
    for name, script in _scripts().items():
        target = home / f"{name}.ipynb"
        if not target.exists():
            write_text(target, _as_notebook(script))
            written.append(target)
    return written


def _as_notebook(script: Path) -> str:
    import jupytext
    import nbformat

    notebook = jupytext.reads(script.read_text(encoding="utf-8"), fmt="py:percent")
    # Left paired, the copy would grow a script beside it on every save.
    notebook.metadata.pop("jupytext", None)
    return f"{nbformat.writes(notebook)}\n"
