"""Installs as a stranger makes them: a fresh environment outside the checkout, and no Node."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.jupyter import private_folders, serving
from tests.support import ROOT, require, require_module

pytestmark = pytest.mark.install

UV = [sys.executable, "-m", "uv"]
LESSONS = sorted(path.stem for path in (ROOT / "notebooks").glob("*.py"))

MAIN_JOB = """
import sys
import privnb

assert privnb.__file__.startswith(sys.prefix), privnb.__file__
people = privnb.datasets.people(300, seed=1)
assert people.priv.audit().k == 1
people.priv.anonymize(5, ["birth_date", "sex", "postal_code"]).save("release.csv")
assert len(people.priv.laplace(1.0, "count")) == 1
"""
NEEDS_EXTRA = {
    "dask": "import privnb.dask",
    "reconstruct": "import privnb; privnb.dp.reconstruct_table([{'count': 2}], {'age': (0, 9)})",
}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A new repository of the files that git would take, so that uncommitted work is tested."""
    require_module("uv")
    require(shutil.which("git") and (ROOT / ".git").exists(), "this is not a git checkout")
    copy = tmp_path_factory.mktemp("repository")
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"]
    git = ["git", *(part for setting in settings for part in ("-c", setting))]
    for step in (["init"], ["add", "."], ["commit", "-m", "Copy the checkout"]):
        run(*git, *step, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def without_node(tmp_path_factory):
    """Variables under which git and a shell's basics can be found, and nothing else."""
    tools = tmp_path_factory.mktemp("tools")
    for tool in ("git", "git-upload-pack", "sh", "basename", "sed", "uname"):
        if found := shutil.which(tool):
            (tools / tool).symlink_to(found)
    ours = ("PYTHONPATH", "VIRTUAL_ENV", "JUPYTER_PATH", "PYTHONDONTWRITEBYTECODE")
    env = {name: value for name, value in os.environ.items() if name not in ours}
    return {**env, **private_folders(tmp_path_factory.mktemp("home")), "PATH": str(tools)}


@pytest.fixture(scope="module")
def wheel(repository, without_node, tmp_path_factory):
    """Built by way of the source archive, as a package index would hold it."""
    folder = tmp_path_factory.mktemp("dist")
    run(*UV, "build", "-p", sys.executable, "-o", folder, cwd=repository, env=without_node)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module", params=["wheel", "git"])
def scripts(request, repository, wheel, without_node, tmp_path_factory):
    """The folder of commands of a fresh environment that holds privnb and no extra."""
    home = tmp_path_factory.mktemp(request.param)
    source = wheel if request.param == "wheel" else f"privnb @ git+{repository.as_uri()}"
    run(*UV, "venv", "-p", sys.executable, "env", cwd=home, env=without_node)
    run(*UV, "pip", "install", "-p", "env", source, cwd=home, env=without_node)
    yield home / "env" / "bin"
    shutil.rmtree(home)


def test_the_wheel_is_small_and_holds_only_what_runs(wheel):
    names = [name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name]
    package = [name for name in names if name.startswith("privnb/")]
    others = set(names) - set(package)

    assert wheel.stat().st_size < 2_000_000
    assert [name for name in package if not name.endswith(".py")] == ["privnb/py.typed"]
    assert sorted(Path(name).stem for name in package if "/lab/lessons/" in name) == LESSONS
    assert all("/share/jupyter/labextensions/privnb/" in name for name in others), others
    assert {Path(name).suffix for name in others} == {".js", ".json"}


def test_the_main_job_runs(scripts, without_node, tmp_path):
    run(scripts / "python", "-c", MAIN_JOB, cwd=tmp_path, env=without_node)

    audit = ["audit", "release.csv", "--qi", "birth_date,sex,postal_code", "--min-k", "5"]
    run(scripts / "privnb", *audit, "-o", "audit.json", cwd=tmp_path, env=without_node)
    assert json.loads((tmp_path / "audit.json").read_text())["k"] >= 5


def test_jupyterlab_lists_the_extension_as_enabled(scripts, without_node, tmp_path):
    listing = run(scripts / "jupyter-labextension", "list", cwd=tmp_path, env=without_node)

    assert re.search(r"privnb v[\d.]+ enabled OK", re.sub(r"\x1b\[\d+m", "", listing)), listing


def test_privnb_lab_opens_the_lessons(scripts, without_node, tmp_path):
    with serving([scripts / "privnb", "lab"], tmp_path, without_node) as server:
        address, page = server.get("/")
        _, folder = server.get("/api/contents/privnb-lessons")
        _, first = server.get("/api/contents/privnb-lessons/00-start.ipynb")

    assert "/lab/tree/privnb-lessons/00-start.ipynb" in address
    assert '"name": "privnb"' in page
    assert sorted(Path(item["name"]).stem for item in json.loads(folder)["content"]) == LESSONS
    cells = json.loads(first)["content"]["cells"]
    assert cells and not any(cell.get("outputs") for cell in cells)


@pytest.mark.parametrize("extra", NEEDS_EXTRA)
def test_a_missing_extra_is_named(scripts, without_node, tmp_path, extra):
    done = subprocess.run(
        [scripts / "python", "-c", NEEDS_EXTRA[extra]],
        cwd=tmp_path,
        env=without_node,
        capture_output=True,
        text=True,
    )

    assert "MissingExtra" in done.stderr.splitlines()[-1]
    assert f"privnb[{extra}]" in done.stderr.splitlines()[-1]
