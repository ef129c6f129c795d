"""Kernels run as plain Python too, which debuggers and coverage need, and give the same answers.

Uncompiled, NumPy's small integers overflow where Numba would have widened them.
"""

import os
import pickle
import subprocess
import sys

import numpy as np
from sklearn.base import clone

from nanlearn import registry
from tests.common.registered import APPLIED, TESTS, build
from tests.samples import patients


def outputs():
    """Every estimator's results, on columns with more values than a 32-bit word has bits."""
    X, y = patients(48)
    X = X[["ratio", "site", "visits"]]
    models = {(e.family, e.name): build(e) for e in registry.ENTRIES if e.family in APPLIED}
    models["impute", "multiple by cart"] = clone(models["impute", "multiple"]).set_params(
        method="cart"
    )
    results = {}
    for (family, name), model in models.items():
        table = model.fit(X, y).encode(X).table
        results[family, name] = (
            model.predict_proba(X) if family == "classify" else model.transform_table(table).values
        )
    return results


def test_estimators_give_the_same_results_with_the_compiler_off(tmp_path):
    path = tmp_path / "outputs.pickle"
    subprocess.run(
        [sys.executable, "-m", "tests.common.test_uncompiled", path],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        cwd=TESTS.parent,
        check=True,
    )
    uncompiled = pickle.loads(path.read_bytes())
    for name, compiled in outputs().items():
        np.testing.assert_allclose(uncompiled[name], compiled, 1e-4, 1e-6, err_msg=str(name))


if __name__ == "__main__":
    with open(sys.argv[1], "wb") as file:
        pickle.dump(outputs(), file)
