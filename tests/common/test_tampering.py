"""No tampered model file can make a kernel read out of bounds."""

import os
import subprocess
import sys

import nanlearn
from tests.common.registered import APPLIED, TESTS, build, each
from tests.samples import patients


@each(*APPLIED)
def test_kernels_follow_only_checked_indices(entry, tmp_path):
    path = tmp_path / f"{entry.name}.nanlearn"
    nanlearn.save(build(entry).fit(*patients(rows=40)), path)
    result = subprocess.run(
        [sys.executable, "-m", "tests.common.tamper", path],
        cwd=TESTS.parent,
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
