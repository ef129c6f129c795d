"""Reading a command's table, and taking its label and groups out."""

from pathlib import Path
from typing import Any

from nanlearn.cli.console import note
from nanlearn.errors import InputError, column_named


def read(path: Path, reading: Any, **how: Any) -> Any:
    """Read a file, saying each guess aloud."""
    from nanlearn.files.read import read_file

    file = read_file(path, reading, **how)
    for guess in file.notes:
        note(guess)
    return file


def column(file: Any, name: str, option: str) -> Any:
    """The column that an option names."""
    return file.frame[column_named(name, file.frame.columns, option)]


def subgroups(file: Any, by: str | None, target: str) -> Any:
    """The column that --by names, if any."""
    if by == target:
        raise InputError("--by names the label. Name a column such as sex, centre or age.")
    return None if by is None else column(file, by, "--by")


def split(
    file: Any, target: str | None, group: str | None = None, *, say_group: bool = True
) -> tuple[Any, Any, Any]:
    """The columns that a model may see, the labels and the groups."""
    if group is None:
        group = file.group
        if group is not None and say_group:
            note(f"{group!r} repeats, so its rows stay together in folds and intervals (--group).")
    elif group == "none" and group not in file.frame.columns:
        group = None
    if group is not None and group == target:
        raise InputError("--group names the label. Name the column that identifies a patient.")
    labels = None if target is None else column(file, target, "--target")
    groups = None if group is None else column(file, group, "--group")
    left_out = {target, group, *file.ignored}
    features = file.frame.loc[:, [name not in left_out for name in file.frame.columns]]
    if not features.shape[1]:
        raise InputError("No column is left to learn from, besides the label and identifiers.")
    return features, labels, groups
