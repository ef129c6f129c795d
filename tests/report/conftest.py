"""One result of each kind, from a table whose names and values are hostile."""

import numpy as np
import pytest

import nanlearn
from nanlearn.evaluate.fill_report import FillTally, expected_errors
from nanlearn.table.encode import encode
from tests.samples import patients

HOSTILE = {
    "income": "<script>document.title='run'</script>",
    "ratio": "[red]x[/blue]\x1b[2J\u202e",
    "marker": r"$\nosuch{$ & _cost",
    "age": "_" + "very long name " * 30,
}


def _imputation(frame):
    imputer, table = nanlearn.MeanModeImputer().fit(frame), encode(frame).table
    tally = FillTally(imputer)
    tally.add(np.isnan(table.values), imputer.transform_table(table).values)
    return tally.result(expected_errors(imputer, table), method="mean", seed=0)


@pytest.fixture(scope="session")
def hostile_table():
    frame, labels = patients(rows=80)
    frame = frame[[*HOSTILE, "site"]].rename(columns=HOSTILE)
    frame["site"] = frame.site.cat.rename_categories(list(HOSTILE.values())[:3])
    frame["patient"] = [f"secret{row}" for row in range(len(frame))]
    return frame, labels.map({"ill": HOSTILE["income"], "well": HOSTILE["marker"]})


@pytest.fixture(scope="session")
def results(hostile_table):
    frame, labels = hostile_table
    names, features = list(HOSTILE.values()), frame.drop(columns="patient")
    return {
        "inspect": nanlearn.inspect(frame.assign(outcome=labels), "outcome"),
        "impute": _imputation(features),
        "train": nanlearn.train(frame, labels, "nb", n_folds=2),
        "compare": nanlearn.compare(
            dict.fromkeys(names[:2], frame),
            dict.fromkeys(names[:2], labels),
            dict(zip(names[1:], ["nb", "tree", "logistic"], strict=True)),
            rates=[0, 0.3],
            n_folds=2,
            repeats=1,
            n_jobs=1,
        ),
        "compare-imputers": nanlearn.compare_imputers(
            features, dict(zip(names[:2], ["mean", "svd"], strict=True)), repeats=2, n_jobs=1
        ),
    }


@pytest.fixture(scope="session")
def pages(results):
    return {name: result.to_html() for name, result in results.items()}
