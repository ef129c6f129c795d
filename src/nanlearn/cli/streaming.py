"""Applying a saved model to a file batch by batch, or to a folder of Parquet files."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from nanlearn.cli.cluster import cluster
from nanlearn.cli.console import about, note, progress_bar
from nanlearn.cli.shifts import ShiftReview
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


def _joined(first: Any, second: Any) -> Any:
    return first + second if first and second else first or second


def _subject_rule(model: Any) -> Any:
    """The rule that names each row's subject, if the model's results depend on it."""
    subject = model.structure_ and model.structure_.subject
    return subject if subject and subject.column is not None and model.reads_subjects else None


def _batches(file: Path, reading: Any, like: Any, whole: bool) -> Iterable[Any]:
    from nanlearn.files.read import read_batches, read_file

    if whole:
        return [read_file(file, reading, like=like)]
    return read_batches(file, reading, like=like)


def _require_whole_subjects(parts: list[Path], subject: Any) -> None:
    """Refuse a folder in which a subject's rows are in several files."""
    import pandas as pd
    import pyarrow.parquet as pq

    from nanlearn.structure.subjects.keys import READINGS
    from nanlearn.table.sources.opening import open_source

    name = subject.column
    keyed = [part for part in parts if name in pq.read_schema(part).names]
    if len(keyed) < 2:
        return
    keys = pd.concat({part.name: pq.read_table(part, columns=[name]).to_pandas() for part in keyed})
    codes = READINGS[subject.reading](open_source(keys), 0)
    files = pd.Series(keys.index.get_level_values(0))[codes >= 0].groupby(codes[codes >= 0])
    if (parted := files.nunique() > 1).any():
        first, second = files.get_group(parted.idxmax()).unique()[:2]
        raise InputError(
            f"{first} and {second} hold rows of the same {name!r}, and this model fills a row "
            f"from its subject's other rows. Divide the folder by {name!r}, or give one file."
        )


def _rewrite_file(
    change: Change,
    file: Path,
    output: Path,
    reading: Any,
    like: Any,
    whole: bool,
    review: ShiftReview | None,
    is_whole_input: bool = False,
) -> tuple[int, Any]:
    """The number of rows, and the review's sample of them."""
    from nanlearn.files.write import TableWriter

    rows, sample = 0, None
    with TableWriter(output, hold=review is not None and review.may_refuse) as writer:
        for batch in _batches(file, reading, like, whole):
            for guess in batch.notes:
                note(guess)
            with about(file):
                changes = change(batch)
                sample = _joined(sample, review and review.sample(batch))
            writer.write(batch, **changes)
            rows += len(batch.frame)
        if review and is_whole_input:
            _judge(review, sample, file)
    return rows, sample


def _judge(review: ShiftReview, sample: Any, file: Path) -> None:
    try:
        review.judge(sample)
    except InputError as error:
        raise InputError(f"{'Standard input' if str(file) == '-' else file}: {error}") from None


def rewrite(
    change: Change,
    file: Path,
    output: Path,
    reading: Any,
    model: Any,
    dask: str | None,
    review: ShiftReview | None = None,
) -> int:
    """Write `file` to `output` with the changes, and return how many rows it had.

    A folder of Parquet files becomes a new folder with a file for each. A `review` judges all
    the rows together, before any output appears. A subject's rows may lie anywhere in a file, so
    the file is one batch if the `model` reads them together.
    """
    subject = _subject_rule(model)
    how = (reading, model.provenance_.reading, subject is not None, review)
    if not file.is_dir():
        if dask is not None:
            raise InputError(
                f"--dask shares out a folder of Parquet files, and {file} is not a folder."
            )
        return _rewrite_file(change, file, output, *how, is_whole_input=True)[0]

    from joblib import Parallel, delayed

    from nanlearn.files.atomic import atomic_folder

    parts = sorted(file.resolve().glob("*.parquet"))
    if not parts:
        raise InputError(f"The folder {file} holds no .parquet file.")
    if subject is not None:
        _require_whole_subjects(parts, subject)
    rows, sample, task = 0, None, delayed(_rewrite_file)
    with cluster(dask), atomic_folder(output) as folder, progress_bar("Files") as progress:
        tasks = (task(change, part, folder / part.name, *how) for part in parts)
        results = Parallel(batch_size=1, return_as="generator")(tasks)
        for done, (count, more) in enumerate(results, 1):
            rows, sample = rows + count, _joined(sample, more)
            progress(done, len(parts))
        if review:
            _judge(review, sample, file)
    return rows
