"""What the benchmarks share: timing, peak memory, the peers' environments, and targets."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
_PEERS = ROOT / "benchmarks" / ".peers"


def cpu_seconds(job: Callable[[], object], repeat: int = 3) -> float:
    """The least processor time, over all threads, of `repeat` runs."""
    times = []
    for _ in range(repeat):
        started = time.process_time()
        job()
        times.append(time.process_time() - started)
    return min(times)


def peak_megabytes() -> float:
    """The most memory that this process has held. Measure in a fresh one, with `run_json`."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def run_json(*arguments: object, python: Path | str = sys.executable) -> Any:
    """Run Python in a fresh process, from the project's root, and read its last line as JSON."""
    command = [str(python), *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def peer_python(name: str, requirements: Sequence[str], version: str | None = None) -> Path:
    """The interpreter of an environment that holds a peer, made on first use."""
    home = _PEERS / name
    python, stamp = home / "bin" / "python", home / "requirements.txt"
    if not stamp.exists() or stamp.read_text() != "\n".join(requirements):
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "-p", version or sys.executable, home], check=True)
        subprocess.run([*uv, "pip", "install", "-p", python, *requirements], check=True)
        stamp.write_text("\n".join(requirements))
    return python


class Results:
    """Prints figures beside their targets. docs/benchmarks.md quotes those that users need."""

    def __init__(self, heading: str) -> None:
        self._verdicts: list[bool] = []
        print(f"## {heading}\n\n| What | Measured | Target | |\n|---|---|---|---|", flush=True)

    def add(self, what: str, measured: str, target: str = "", met: bool | None = None) -> None:
        verdict = "" if met is None else "met" if met else "**missed**"
        if met is not None:
            self._verdicts.append(bool(met))
        print(f"| {what} | {measured} | {target} | {verdict} |", flush=True)

    def note(self, markdown: str) -> None:
        """A paragraph or a further table: the method, or why a target is missed."""
        print(f"\n{markdown}\n", flush=True)

    def finish(self) -> None:
        print(f"{sum(self._verdicts)} of {len(self._verdicts)} targets met.")
