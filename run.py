"""Set privnb up in .venv, with the locked versions, and run it.

python3 run.py lab [OPTIONS]     open JupyterLab on this folder, at the first lesson
python3 run.py test [OPTIONS]    run the tests; the options go to pytest
python3 run.py setup             only install, with the tools for development
"""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)


def python(*arguments: object, interpreter: object = PYTHON, cwd: Path = ROOT) -> None:
    status = subprocess.call([str(each) for each in (interpreter, *arguments)], cwd=cwd)
    if status:
        sys.exit(status)


def install(group: str) -> None:
    """Install once, and again when the dependencies or the built extension change."""
    sources = [ROOT / "pyproject.toml", ROOT / "requirements.lock"]
    sources += sorted(ROOT.glob("privnb/lab/built/package.json"))
    fingerprint = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    stamp = ENVIRONMENT / f"installed-{group}"
    if stamp.exists() and stamp.read_text() == fingerprint:
        return
    print("Installing privnb into .venv. This takes a minute or two, once.", flush=True)
    python("-m", "venv", ENVIRONMENT, interpreter=sys.executable)
    python("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
    python(
        *("-m", "uv", "pip", "install", "--quiet", "--python", PYTHON),
        *("--constraint", "requirements.lock", "--reinstall-package", "privnb"),
        *("--editable", ".[dask,reconstruct]"),
        *(("--group", "dev") if group == "dev" else ()),
    )
    stamp.write_text(fingerprint)


def main() -> None:
    job, *options = sys.argv[1:] or [""]
    if job not in ("lab", "test", "setup"):
        sys.exit(__doc__)
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("privnb needs Python 3.11 or newer. Run this file with one.")
    install("lab" if job == "lab" else "dev")
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the child to answer
    if job == "lab":
        # Paths start from where the user stands. -P keeps their own .py files from being imported.
        python("-P", "-m", "privnb", "lab", *options, cwd=Path.cwd())
    elif job == "test":
        python("-m", "pytest", "--numprocesses=2", "--dist=loadfile", *options)


if __name__ == "__main__":
    main()
