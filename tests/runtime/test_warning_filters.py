"""No method leaves the process's warning filters changed."""

import warnings

import pytest

import nanlearn
from nanlearn.runtime.warning_filters import filtered
from tests.samples import correlated


def test_filters_that_overlap_end_separately():
    with warnings.catch_warnings(action="error"):
        before = list(warnings.filters)
        first, second = filtered("ignore", "quiet"), filtered("ignore", "quiet")
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        warnings.warn("quiet still", stacklevel=1)
        second.__exit__(None, None, None)
        assert warnings.filters == before
        with pytest.raises(UserWarning):
            warnings.warn("quiet no longer", stacklevel=1)


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_networks_fitted_on_threads_stay_quiet_and_leave_no_filter(solver):
    with warnings.catch_warnings(record=True, action="always") as caught:
        before = list(warnings.filters)
        pipelines = [f"mlp:max_iter=10:solver={solver}"]
        nanlearn.compare(*correlated()[1:], pipelines, n_jobs=2, repeats=2)
        assert (warnings.filters, caught) == (before, [])
