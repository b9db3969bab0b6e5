"""A real JupyterLab on loopback, started as a user starts it."""

import contextlib
import json
import os
import secrets
import socket
import subprocess
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"autosave": False},
    "notebook-extension/tracker": {"windowingMode": "none"},  # draw cells that are out of sight
}
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Server:
    url: str
    token: str
    root: Path

    def get(self, path):
        """The address that the request ended at, and the answer."""
        headers = {"Authorization": f"token {self.token}"}
        with _DIRECT.open(
            urllib.request.Request(self.url + path, headers=headers), None, 60
        ) as got:
            return got.url, got.read().decode()


def private_folders(home):
    """Variables that keep Jupyter away from the settings of whoever runs the tests."""
    for plugin, values in _SETTINGS.items():
        path = home / "JUPYTERLAB_SETTINGS_DIR" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    names = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    names += ["JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"]
    return {name: str(home / name) for name in names}


@contextlib.contextmanager
def serving(command, home, env=os.environ):
    """Run `command`, a form of `privnb lab`, in a new folder under `home`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = Server(f"http://127.0.0.1:{port}", secrets.token_hex(16), home / "work")
    server.root.mkdir()
    options = [
        *("--no-browser", "--ip=127.0.0.1", "--port", str(port), "--ServerApp.port_retries=0"),
        f"--IdentityProvider.token={server.token}",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    env = {**env, **private_folders(home), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    env.pop("MPLBACKEND", None)  # the tests' own choice would hide a notebook's figures
    log = home / "server.log"
    with log.open("w") as written:
        process = subprocess.Popen(
            [*command, *options],
            cwd=server.root,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=written,
            stderr=written,
        )
    try:
        deadline = time.monotonic() + 180
        while f"127.0.0.1:{port}" not in log.read_text() or not _answers(server):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield server
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()


def _answers(server):
    try:
        return bool(server.get("/api/status"))
    except OSError:
        return False
