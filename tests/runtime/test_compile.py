"""Compiled kernels are cached, and never stale."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nanlearn

HEAD = "from nanlearn.runtime.compile import kernel\n"
INNER = HEAD + "@kernel\ndef inner():\n    return {}\n"
OUTER = HEAD + "from nanlearn.inner import inner\n@kernel\ndef outer():\n    return inner()\n"


def test_a_change_to_a_called_kernel_compiles_its_callers_again(tmp_path):
    package = tmp_path / "nanlearn"
    shutil.copytree(Path(nanlearn.__file__).parent, package, ignore=shutil.ignore_patterns("__py*"))
    (package / "outer.py").write_text(OUTER)

    def result_and_cache_hits(inner):
        (package / "inner.py").write_text(INNER.format(inner))
        code = "from nanlearn.outer import outer; print(outer(), len(outer.stats.cache_hits))"
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", code], env=environment).split()

    assert result_and_cache_hits(1) == [b"1", b"0"]
    assert result_and_cache_hits(1) == [b"1", b"1"]
    assert result_and_cache_hits(22) == [b"22", b"0"]
