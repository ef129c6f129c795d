"""Running commands in this process, in a folder of their own."""

import shlex
import shutil

import pytest
from typer.testing import CliRunner

from nanlearn.cli.main import app


@pytest.fixture
def run(tmp_path, monkeypatch, colic_path):
    """Runs a command line beside `colic.csv`, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    shutil.copy(colic_path, "colic.csv")

    def invoke(line, status=0, stdin=None):
        result = CliRunner().invoke(app, shlex.split(line), input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result

    return invoke


@pytest.fixture
def refused(run, tmp_path):
    """Checks that a command line is refused with these words, and leaves no file behind."""

    def check(line, *words):
        before = set(tmp_path.iterdir())
        error = run(line, status=2).stderr
        assert all(word in error for word in words), error
        assert set(tmp_path.iterdir()) == before

    return check
