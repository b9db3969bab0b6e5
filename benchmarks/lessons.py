"""The course as Binder runs it: each lesson's memory, and whether any has to compile.

    python -m benchmarks.lessons [BIN]

Runs `binder/postBuild` with no kernel compiled, starts JupyterLab through `binder/start`, and runs
every lesson in Chromium without ever stopping a kernel. BIN is the `bin` folder of an environment
that has `binder/requirements.txt`; the default is this one. It takes about ten minutes.
"""

import contextlib
import os
import resource
import runpy
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright
from traitlets.config import Config

from benchmarks.harness import ROOT, Results
from tests.browser.lab import Lab
from tests.jupyter import serving

LIMIT_MB = 2_000
SETTINGS = "jupyter_server_config.py"
CLOSE_TAB = "jupyterapp.shell.currentWidget.dispose()"  # which leaves its kernel running


def megabytes(process: psutil.Process) -> float:
    """Resident in a process and all below it. A library that they share counts in each."""
    total = 0
    with contextlib.suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                total += each.memory_info().rss
    return total / 1e6


@contextlib.contextmanager
def peaks(**processes: psutil.Process):
    """The most memory that each held during the block, sampled ten times a second."""
    most, done = dict.fromkeys(processes, 0.0), threading.Event()

    def sample() -> None:
        while not done.wait(0.1):
            for name, process in processes.items():
                most[name] = max(most[name], megabytes(process))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield most
    finally:
        done.set()
        sampler.join()


def take_the_course(lab: Lab, server: psutil.Process, cache: Path, lessons: list[str]):
    """For each lesson: its peak, the whole session's peak, and the kernels that it compiled."""
    for lesson in lessons:
        before = set(cache.rglob("*.nbc"))
        lab.open(f"privnb-lessons/{lesson}.ipynb")
        kernel = max(server.children(), key=psutil.Process.create_time)
        with peaks(lesson=kernel, session=server) as most:
            lab.run_all()
        lab.page.evaluate(CLOSE_TAB)
        compiled = sorted(path.name.rsplit(".", 2)[0] for path in {*cache.rglob("*.nbc")} - before)
        yield lesson, most["lesson"], most["session"], compiled


def main(programs: Path) -> None:
    results = Results("The course on Binder")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        home = Path(folder)
        shutil.copytree(ROOT / "binder", home / "binder")
        env = os.environ | {"HOME": folder, "NUMBA_CACHE_DIR": str(home / "kernels")}
        env["PATH"] = f"{programs}{os.pathsep}{env['PATH']}"
        subprocess.run("binder/postBuild", cwd=home, env=env, stdin=subprocess.DEVNULL, check=True)
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        results.add("postBuild", f"{used.ru_utime:.0f} s of CPU, {used.ru_maxrss / 977:.0f} MB")

        lessons = sorted(path.stem for path in home.glob("privnb-lessons/[0-9]*.ipynb"))
        command = [home / "binder/start", "jupyter-lab", "--allow-root"]
        command += [f"--config={home / '.jupyter' / SETTINGS}", f"--ServerApp.root_dir={home}"]
        with serving(command, home, env) as address:
            (server,) = (p for p in psutil.Process().children() if "jupyter-lab" in p.name())
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
            lab, rows = Lab(browser.new_page(), address), []
            for row in take_the_course(lab, server, home / "kernels", lessons):
                rows.append(row)
                compiled = f"; compiled {', '.join(row[3])}" if row[3] else ""
                results.add(row[0], f"{row[1]:.0f} MB{compiled}")
            alone = server.memory_info().rss / 1e6

    _, sizes, sessions, compiled = zip(*rows, strict=True)
    largest = sorted(sizes, reverse=True)
    fit = sum(alone + sum(largest[: n + 1]) < LIMIT_MB for n in range(len(largest)))
    kept = runpy.run_path(str(ROOT / "binder" / SETTINGS), {"get_config": Config})["MOST_KERNELS"]
    results.add("The server", f"{alone:.0f} MB")
    for what, size in [
        ("The server and the largest lesson", alone + largest[0]),
        ("The whole course, with no kernel stopped by hand", max(sessions)),
    ]:
        results.add(what, f"{size:,.0f} MB", f"under {LIMIT_MB:,}", size < LIMIT_MB)
    results.add("Lessons that fit at once, largest first", str(fit), f"{kept} kept", fit >= kept)
    results.add("Lessons that compile", str(sum(map(bool, compiled))), "0", not any(compiled))
    results.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute() if sys.argv[1:] else Path(sys.executable).parent)
