"""Applying a saved model to a file batch by batch, or to a folder of Parquet files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from nanlearn.cli.cluster import cluster
from nanlearn.cli.console import about, note, progress_bar
from nanlearn.errors import InputError

# Given a batch as it was read, the changes that `TableWriter.write` is to make to it.
Change = Callable[[Any], dict[str, Any]]


def open_model(path: Path, method: str, jobs: int | None) -> Any:
    """Load a model that has this method: `predict` or `fill_values`."""
    from nanlearn.persistence.model_file import load

    model = load(path)
    if not hasattr(model, method):
        wanted = (
            "a classifier saved by train"
            if method == "predict"
            else "an imputer saved by impute --save"
        )
        raise InputError(f"{path} holds a {type(model).__name__}, but this command needs {wanted}.")
    model.use_threads(jobs)
    return model


def _rewrite_file(change: Change, file: Path, output: Path, reading: Any, like: Any) -> int:
    from nanlearn.files.read import read_batches
    from nanlearn.files.write import TableWriter

    rows = 0
    with TableWriter(output) as writer:
        for batch in read_batches(file, reading, like=like):
            for guess in batch.notes:
                note(guess)
            with about(file):
                changes = change(batch)
            writer.write(batch, **changes)
            rows += len(batch.frame)
    return rows


def rewrite(
    change: Change, file: Path, output: Path, reading: Any, like: Any, dask: str | None
) -> int:
    """Write `file` to `output` with the changes, and return how many rows it had.

    A folder of Parquet files becomes a new folder with a file for each.
    """
    if not file.is_dir():
        if dask is not None:
            raise InputError(
                f"--dask shares out a folder of Parquet files, and {file} is not a folder."
            )
        return _rewrite_file(change, file, output, reading, like)

    from joblib import Parallel, delayed

    from nanlearn.files.atomic import atomic_folder

    parts = sorted(file.resolve().glob("*.parquet"))
    if not parts:
        raise InputError(f"The folder {file} holds no .parquet file.")
    rows = 0
    with cluster(dask), atomic_folder(output) as folder, progress_bar("Files") as progress:
        tasks = (delayed(_rewrite_file)(change, p, folder / p.name, reading, like) for p in parts)
        for done, count in enumerate(Parallel(batch_size=1, return_as="generator")(tasks), 1):
            rows += count
            progress(done, len(parts))
    return rows
