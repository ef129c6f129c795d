"""Running a `nanlearn` command in this process, for its time."""

import time

from typer.testing import CliRunner


def run_command(*words: object) -> float:
    """The seconds that a command takes, imports included if they are the first."""
    start = time.perf_counter()
    from nanlearn.cli.main import app

    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    if result.exit_code:
        raise RuntimeError(result.stderr)
    return time.perf_counter() - start
