"""Reading a command's table, and taking its label out."""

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


def split(file: Any, target: str | None) -> tuple[Any, Any]:
    """Every column but the label, and the labels."""
    labels = None if target is None else column(file, target, "--target")
    if set(file.frame.columns) <= {target, *file.ignored}:
        raise InputError("No column is left to learn from, besides the label and identifiers.")
    return file.frame.loc[:, file.frame.columns != target], labels


def reading_for(model: Any, file: Any) -> dict[str, Any]:
    """How the file was read, without the levels of columns that the model does not use."""
    used = {file.reading["target"], *model.schema_.names}
    levels = {name: known for name, known in file.reading["levels"].items() if name in used}
    found = set(model.structure_.identifiers)
    kinds = [
        "id" if name in found and kind == "categorical" else kind
        for name, kind in file.kinds.items()
    ]
    return file.reading | {"levels": levels, "kinds": kinds}
