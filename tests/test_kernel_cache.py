"""A kernel gives its answer whatever state the disk is in."""

import os
import runpy
import sys

import pytest
from numba.core import config

from privnb import _jit

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's folders and limits")

SOURCE = "from privnb._jit import kernel\n@kernel\ndef grow(x):\n    return x + {}\n"


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    _jit._say_once.cache_clear()
    path = tmp_path / "tiny.py"
    path.write_text(SOURCE.format(1))
    return path


def session(source, x=1):
    """The answer of a kernel that is defined afresh, and whether it came from the disk."""
    grow = runpy.run_path(str(source), run_name=__name__)["grow"]
    return grow(x), bool(grow.stats.cache_hits)


def block(folder):
    """A file in the folder's place stops root too, as permissions would not."""
    folder.touch()


def test_each_signature_is_kept_until_the_source_changes(source):
    assert [session(source), session(source, 0.5)] == [(2, False), (1.5, False)]
    assert [session(source), session(source, 0.5)] == [(2, True), (1.5, True)]
    source.write_text(SOURCE.format(2))
    assert session(source) == (3, False)
    assert len(list(source.parent.rglob("*.nbc"))) == 2


def test_a_read_only_install_uses_the_home(source, capsys):
    block(source.parent / "__pycache__")
    assert [session(source), session(source)] == [(2, False), (2, True)]
    assert "cannot save" not in capsys.readouterr().err


def test_with_nowhere_to_write_it_works_and_says_so_once(source, capsys):
    block(source.parent / "__pycache__")
    block(source.parent / "home")
    assert [session(source), session(source)] == [(2, False), (2, False)]
    assert capsys.readouterr().err.count("NUMBA_CACHE_DIR") == 1


def test_a_full_disk_leaves_no_litter_and_never_revives_old_code(source):
    import resource

    session(source)
    source.write_text(SOURCE.format(2))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    _jit._say_once(_jit._UNSAVED)  # while pytest's capture file can still grow
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        answer = session(source)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [answer, session(source)] == [(3, False), (3, False)]
    assert not list(source.parent.rglob("*.tmp"))


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-100], lambda b: b[:500] + b"\xff" * 50 + b[550:]]
)
def test_a_damaged_file_is_replaced(source, damage):
    session(source)
    (file,) = source.parent.rglob("*.nbc")
    file.write_bytes(damage(file.read_bytes()))
    assert [session(source), session(source)] == [(2, False), (2, True)]


def test_a_strangers_file_is_not_loaded(source):
    if os.geteuid():
        pytest.skip("only root can give a file away")
    session(source)
    (file,) = source.parent.rglob("*.nbc")
    os.chown(file, 54321, -1)
    assert session(source) == (2, False)
