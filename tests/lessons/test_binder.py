"""The Binder files, short of an image. `benchmarks/lessons.py` runs the course through them."""

import asyncio
import os
import re
import runpy
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from traitlets.config import Config

from tests.support import ROOT

BINDER = ROOT / "binder"
# A kernel's file name and the number of threads, on a host with this CPU and this many cores.
ON_A_HOST = """
import os, sys, llvmlite.binding as llvm
llvm.get_host_cpu_name = lambda: sys.argv[1]
llvm.get_host_cpu_features = lambda: llvm.FeatureMap({sys.argv[2]: True})
os.sched_getaffinity = lambda _: range(int(sys.argv[3]))
from numba.core.registry import cpu_target
from privnb._kernel_cache import KernelCache
from privnb._threads import thread_count
cache = KernelCache(thread_count, print)
print(cache._file_name((), cpu_target.target_context.codegen()), thread_count())
"""


def settings(path=BINDER / "jupyter_server_config.py"):
    return runpy.run_path(str(path), {"get_config": Config})


def test_the_python_and_the_extras_are_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    version = (BINDER / "runtime.txt").read_text().strip().removeprefix("python-")
    (extras,) = re.fullmatch(r"-e \.\[(.*)\]\n", (BINDER / "requirements.txt").read_text()).groups()
    needed = re.findall(r"`(\w+)` extra", (ROOT / "notebooks" / "index.py").read_text("utf-8"))

    assert f"Programming Language :: Python :: {version}" in project["classifiers"]
    assert set(extras.split(",")) == set(needed) <= set(project["optional-dependencies"])


def test_a_session_on_a_larger_and_older_host_finds_the_builds_kernels_and_uses_one_thread():
    command = ["bash", BINDER / "start", sys.executable, "-c", ON_A_HOST]

    build, session = (
        subprocess.check_output([*command, *host], cwd=ROOT, text=True).split()
        for host in (["znver3", "avx2", "2"], ["nehalem", "sse4.2", "64"])
    )

    assert build == session and session[1] == "1"


def test_post_build_copies_the_course_and_compiles_under_the_sessions_settings(tmp_path):
    (tmp_path / "binder").symlink_to(BINDER)
    # This stands in for the compiling, which takes a minute.
    (tmp_path / "python").write_text('#!/bin/sh\nprintf "$NUMBA_CPU_NAME\\n$2" > asked\n')
    (tmp_path / "python").chmod(0o755)
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"HOME": str(tmp_path), "PATH": path}

    subprocess.run(["bash", "binder/postBuild"], cwd=tmp_path, env=env, check=True)

    course = settings(tmp_path / ".jupyter" / "jupyter_server_config.py")["COURSE"]
    assert (tmp_path / course.removeprefix("/lab/tree/")).is_file()
    cpu, code = (tmp_path / "asked").read_text().splitlines()
    ran = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("privnb.lab._warm_up.STEPS", [lambda: ran.append(cpu)])
        exec(code)
    assert ran == ["generic"]


@pytest.mark.parametrize(
    ("running", "opened", "left"),
    [
        ("ab", "x", "abx"),
        ("dcba", "x", "dcbx"),
        ("Abcd", "x", "Acdx"),
        ("ABCD", "x", "ABCDx"),
        ("abcd", "xyz", "dxyz"),
    ],
)
def test_a_new_kernel_stops_the_one_used_longest_ago_and_never_a_busy_one(
    running, opened, left, monkeypatch
):
    """The alphabet gives the order of last use, and a capital is a busy kernel."""

    def kernel(name):
        state = "busy" if name.isupper() else "idle"
        return SimpleNamespace(execution_state=state, last_activity=name.lower())

    async def start(self, path):
        await asyncio.sleep(0)
        self._kernels[path] = kernel(path)

    async def stop(self, name):
        await asyncio.sleep(0)
        del self._kernels[name]

    async def open_together():
        await asyncio.gather(*(manager.start_kernel(path=name) for name in opened))

    monkeypatch.setattr(AsyncMappingKernelManager, "start_kernel", start)
    monkeypatch.setattr(AsyncMappingKernelManager, "shutdown_kernel", stop)
    manager = settings()["c"].ServerApp.kernel_manager_class()
    manager._kernels.update({name: kernel(name) for name in running})

    with ThreadPoolExecutor(1) as thread:  # this one may be running Playwright's loop
        thread.submit(asyncio.run, open_together()).result()

    assert "".join(manager.list_kernel_ids()) == left
