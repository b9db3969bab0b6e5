"""JupyterLab's server, as ``privnb lab`` starts it."""

from contextlib import suppress
from typing import Any

import nbformat
from jupyterlab.labapp import LabApp


def _work(notebook: Any) -> list[tuple[str, int | None]]:
    return [(cell["source"], cell.get("execution_count")) for cell in notebook["cells"]]


def keep_language_info(model: dict[str, Any], path: str, contents_manager: Any, **_: Any) -> None:
    """Leave a notebook that was only opened as it is.

    JupyterLab writes the kernel's version of Python into every notebook that it opens, so reading
    a lesson would change a file of the clone.
    """
    if model.get("type") != "notebook" or not path.endswith(".ipynb"):
        return
    with suppress(OSError, ValueError, KeyError):  # a new or damaged file has nothing to keep
        stored = nbformat.read(f"{contents_manager.root_dir}/{path}", nbformat.NO_CONVERT)
        opened = model["content"]
        same_kernel = stored["metadata"]["kernelspec"] == opened["metadata"]["kernelspec"]
        if same_kernel and _work(stored) == _work(opened):
            opened["metadata"]["language_info"] = stored["metadata"]["language_info"]


class Lab(LabApp):
    @classmethod
    def get_extension_package(cls) -> str:
        return "jupyterlab"

    @classmethod
    def initialize_server(cls, *arguments: Any, **options: Any) -> Any:
        server = super().initialize_server(*arguments, **options)
        # Added to the user's own hooks, which an option on the command line would replace.
        server.contents_manager.register_pre_save_hook(keep_language_info)
        return server
