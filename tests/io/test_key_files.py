import os
import stat

import pandas as pd
import pytest

import privnb
from privnb._io._key_files import make_key_file, read_key
from privnb.errors import InputError

TEXT = "une clé d'exemple, not a real one"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["", "\n", "\r\n", "\n\n"])
def test_a_key_file_gives_the_tokens_of_its_text_however_it_was_saved(tmp_path, encoding, ending):
    (tmp_path / "key").write_bytes((TEXT + ending).encode(encoding))
    ids = pd.DataFrame({"id": ["a", "b"]})

    from_file = privnb.table.pseudonymize(ids, "id", key=read_key(tmp_path / "key"))

    assert from_file.equals(privnb.table.pseudonymize(ids, "id", key=TEXT))


def test_the_environment_serves_only_where_no_file_is_named(tmp_path, monkeypatch):
    monkeypatch.delenv("PRIVNB_KEY", raising=False)
    assert read_key() is None
    monkeypatch.setenv("PRIVNB_KEY", f"\ufeff{TEXT}\r\n")
    assert read_key() == TEXT.encode()
    (tmp_path / "key").write_bytes(random_bytes := bytes(range(200, 232)) + b"\n")
    assert read_key(tmp_path / "key") == random_bytes


@pytest.mark.parametrize(
    ("held", "cause"),
    [("", "under 16"), ("hunter2\n", "under 16"), (f"{TEXT}\n{TEXT}", "one line")],
)
def test_what_is_no_key_is_refused_unquoted(tmp_path, held, cause):
    (tmp_path / "key").write_text(held, "utf-8")
    with pytest.raises(InputError, match=cause) as refusal:
        read_key(tmp_path / "key")
    assert "hunter2" not in str(refusal.value)
    assert TEXT not in str(refusal.value)


def test_a_key_typed_as_the_file_is_not_quoted():
    with pytest.raises(InputError, match="cannot be read") as refusal:
        read_key(TEXT)
    assert TEXT not in str(refusal.value)


def test_a_new_key_is_random_private_and_never_replaces_a_file(tmp_path):
    key = make_key_file(tmp_path / "key")
    assert key != make_key_file(tmp_path / "other")
    with pytest.raises(InputError, match="exists already"):
        make_key_file(tmp_path / "key")
    assert read_key(tmp_path / "key") == key
    assert os.name == "nt" or stat.S_IMODE((tmp_path / "key").stat().st_mode) == 0o600
