"""Model files of every released format still open, and give what they gave when saved.

`format-1.zip` holds a model file for each registered name, the rows in `rows.csv`, and each model's
output for them. Never regenerate it: a change that breaks this test needs a migration.
`python -m tests.persistence.stored.test_stored` adds the estimators that it lacks.
"""

import io
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

import nanlearn
from nanlearn import registry
from tests.common.registered import build, each
from tests.samples import patients

ARCHIVE = Path(__file__).with_name("format-1.zip")


def output(model, rows):
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)
    return model.transform_table(model.encode(rows).table).values


def stored_rows(archive):
    return pd.read_csv(io.BytesIO(archive.read("rows.csv")))


@each()
def test_a_stored_model_gives_its_stored_output(entry, tmp_path):
    name = f"{entry.family}-{entry.name}"
    with zipfile.ZipFile(ARCHIVE) as archive:
        model = nanlearn.load(archive.extract(f"{name}.nanlearn", tmp_path))
        expected = np.load(io.BytesIO(archive.read(f"{name}.npy")))
        assert np.allclose(
            output(model, stored_rows(archive)), expected, rtol=1e-4, atol=1e-5, equal_nan=True
        )


def add_missing_models():
    with (
        zipfile.ZipFile(ARCHIVE, "a", zipfile.ZIP_DEFLATED) as archive,
        tempfile.TemporaryDirectory() as folder,
    ):
        if "rows.csv" not in archive.namelist():
            archive.writestr(
                "rows.csv", patients(rows=12, holes=0.3, seed=1)[0].to_csv(index=False)
            )
        for entry in registry.ENTRIES:
            path = Path(folder, f"{entry.family}-{entry.name}.nanlearn")
            if path.name in archive.namelist():
                continue
            model = build(entry)
            if entry.family == "resample":
                model = nanlearn.Pipeline([("step", model), ("tree", nanlearn.C45Classifier())])
            nanlearn.save(model.fit(*patients(rows=50)), path)
            np.save(path.with_suffix(".npy"), output(model, stored_rows(archive)))
            for file in (path, path.with_suffix(".npy")):
                archive.write(file, file.name)


if __name__ == "__main__":
    add_missing_models()
