"""The public names: lazy at run time, and typed for checkers and editors."""

import re
import subprocess
import sys
from importlib import import_module

import nanlearn
from nanlearn import registry

PROGRAM = """\
import nanlearn
from nanlearn.impute import KNNImputer

nanlearn.AutoClasifier()
nanlearn.AutoClassifier(no_such=1)
KNNImputer(n_neighbors="three")
nanlearn.train([[0.0]], [0]).no_such
folds: int | None = nanlearn.AutoClassifier(n_folds=3).fit([[0.0]], [0]).n_folds
"""


def test_each_family_offers_its_estimators():
    for entry in (*registry.ENTRIES, registry.PIPELINE):
        family = import_module(f"nanlearn.{entry.family}")
        assert getattr(family, entry.class_name) is getattr(nanlearn, entry.class_name)
        assert entry.class_name in dir(family)
    assert not hasattr(nanlearn.impute, "AutoClassifier")


def test_importing_loads_no_library():
    code = "import sys, nanlearn.impute, nanlearn.classify; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_mypy_finds_a_users_mistakes_and_nothing_else(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "program.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    errors = re.findall(r"program.py:(\d+): error: .*\[(.*)\]", result.stdout)
    kinds = ["attr-defined", "call-arg", "arg-type", "attr-defined"]
    assert errors == list(zip("4567", kinds, strict=True))
