"""No tampered model file can make a kernel read out of bounds."""

import os
import subprocess
import sys

import pytest

import nanlearn
from nanlearn.classify.auto.search import MEMBERS
from tests.common.registered import APPLIED, TESTS, build, each
from tests.samples import patients


def escapes(path, *setup):
    """What `tamper` prints for this file, after these statements."""
    code = "; ".join([*setup, "from tests.common.tamper import main", "main()"])
    result = subprocess.run(
        [sys.executable, "-c", code, path],
        cwd=TESTS.parent,
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def saved(model, folder):
    nanlearn.save(model, folder / "model.nanlearn")
    return folder / "model.nanlearn"


@each(*APPLIED)
def test_kernels_follow_only_checked_indices(entry, tmp_path):
    assert escapes(saved(build(entry).fit(*patients(rows=40)), tmp_path)) == ""


@pytest.mark.parametrize("member", MEMBERS)
def test_each_member_of_the_default_classifier_is_checked(member, tmp_path):
    model = nanlearn.AutoClassifier(members=[member], n_folds=2, random_state=0)
    assert model.fit(*patients(rows=40)).weights_.tolist() == [1]
    model.hole_model_ = nanlearn.MeanModeImputer().fit(patients(rows=40)[0])  # Tried on its own.
    assert (
        escapes(saved(model, tmp_path), "from tests.common import tamper; tamper.MOST_ARRAYS = 99")
        == ""
    )


def test_an_unchecked_array_is_noticed_in_the_boundarys_kernels_too(tmp_path):
    path = saved(nanlearn.EMImputer().fit(patients(rows=40)[0]), tmp_path)
    unchecked = "from nanlearn.table.design import Design; Design.check = lambda self: None"
    assert "out of bounds" in escapes(path, unchecked)
