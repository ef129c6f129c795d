"""Fixtures for data that lives outside the repository. Tests that need it skip without it."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks.tables import load_table

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def folder(variable, default):
    path = Path(os.environ.get(variable, default))
    if not path.is_dir():
        pytest.skip(f"set {variable} to run this test")
    return path


@pytest.fixture(scope="session")
def data_dir():
    """The public tables, in `papers/`, `dev/` and `wild/`."""
    return folder("NANLEARN_DATA", ROOT.parent / "shared" / "data")


@pytest.fixture(scope="session")
def public_table(data_dir):
    """Loads a public table by name, as features and labels."""
    return lambda name: load_table(data_dir, name)


@pytest.fixture(scope="session")
def reference():
    """Loads the full output of an outside program by name."""
    path = folder("NANLEARN_REFERENCE", ROOT.parent / "shared" / "reference")
    return lambda name: json.loads((path / f"{name}.json").read_text())


@pytest.fixture(scope="session")
def weka_examples():
    """The ARFF files of Debian's weka package."""
    return folder("WEKA_EXAMPLES", "/usr/share/doc/weka/examples")


@pytest.fixture(scope="session")
def colic_path():
    return ROOT / "examples" / "colic.csv"
