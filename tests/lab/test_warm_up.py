import os
import subprocess
import sys

import pytest

from privnb.lab import _warm_up
from tests.support import ROOT


@pytest.fixture
def started(monkeypatch):
    """The processes that the command starts, each of which would otherwise run for a minute."""
    processes, start = [], subprocess.Popen
    monkeypatch.setattr(_warm_up, "_COMMAND", (sys.executable, "-c", "import time; time.sleep(60)"))
    monkeypatch.setattr("privnb.lab._commands._lab.copy_lessons", lambda folder: [])

    def record(command, *arguments, **options):
        process = start(command, *arguments, **options)
        if command is _warm_up._COMMAND:  # JupyterLab looks for Node.js
            processes.append(process)
        return process

    monkeypatch.setattr(_warm_up.subprocess, "Popen", record)
    return processes


def test_it_runs_at_the_lowest_priority_for_as_long_as_the_server(
    privnb_command, started, monkeypatch
):
    seen = []

    def serve(_server, _arguments):
        seen.extend((each.poll(), os.getpriority(os.PRIO_PROCESS, each.pid)) for each in started)

    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", classmethod(serve))
    privnb_command("lab", "--copy-only")
    assert started == []

    privnb_command("lab")

    assert seen == [(None, 19)] and started[0].poll() is not None


def test_the_server_starts_even_if_it_cannot(privnb_command, started, monkeypatch):
    arguments = []
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", arguments.extend)
    monkeypatch.setattr(_warm_up, "_COMMAND", ("./no-such-python",))

    done = privnb_command("lab")

    assert done.status == 0 and arguments and "no-such-python" not in done.err


def test_it_stops_when_the_server_is_gone(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}

    subprocess.run(_warm_up._COMMAND, input=b"", env=environment, check=True)

    assert list(tmp_path.rglob("*.nbc")) == []


def test_it_compiles_every_kernel():
    command = [sys.executable, "-m", "tests.lab.missed_kernels"]

    missed = subprocess.check_output(command, cwd=ROOT, text=True).split()

    assert missed == [], "add a small public call that needs these to privnb/lab/_warm_up.py"
