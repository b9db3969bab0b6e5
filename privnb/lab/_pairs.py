"""The files that Jupytext writes together with a notebook. The extension asks through a kernel."""

import os
from pathlib import Path

from privnb.errors import InputError

_NEW_NOTEBOOK = {"metadata": {"language_info": {"name": "python", "file_extension": ".py"}}}


def paired_files(path: str) -> list[str]:
    """``path`` and the files paired with it, whether or not they exist yet.

    A pair may differ in its folder, prefix and suffix, and be declared in the notebook or in any
    folder above it. All paths start from the current folder, and none leads out of it.
    """
    import jupytext
    from jupytext.config import load_jupytext_config, notebook_formats
    from jupytext.paired_paths import InconsistentPath, find_base_path_and_format, paired_paths

    top = Path.cwd()
    file = top / path
    if not file.parent.is_dir():
        raise InputError("The python3 kernel does not start in JupyterLab's top folder.")
    config = load_jupytext_config(str(file))
    notebook = jupytext.read(file, config=config) if file.is_file() else _NEW_NOTEBOOK
    formats = notebook_formats(notebook, config, str(file))
    try:
        _, own_format = find_base_path_and_format(str(file), formats)
    except InconsistentPath:  # the pairing is for other notebooks, and Jupytext drops it
        return [path]
    pairs = [
        Path(os.path.normpath(pair)) for pair, _ in paired_paths(str(file), own_format, formats)
    ]
    return [pair.relative_to(top).as_posix() for pair in pairs if pair.is_relative_to(top)]
