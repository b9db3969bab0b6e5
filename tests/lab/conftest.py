from types import SimpleNamespace

import pytest

from privnb.lab._cli import main


@pytest.fixture
def privnb_command(capsys, monkeypatch, tmp_path):
    """Run the command in a temporary folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
