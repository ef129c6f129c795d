"""SPSS, Stata and SAS files. Declared missing codes arrive as holes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyreadstat

from nanlearn.errors import InputError
from nanlearn.files.cells.grid import CellGrid, Declared
from nanlearn.files.limits import check_shape
from nanlearn.files.request import Request

_READERS: dict[str, Any] = {
    "sav": pyreadstat.read_sav,
    "por": pyreadstat.read_por,
    "dta": pyreadstat.read_dta,
    "sas7bdat": pyreadstat.read_sas7bdat,
    "xpt": pyreadstat.read_xport,
}


def _catalogue_labels(path: Path, about: Any, notes: list[str]) -> dict[str, dict[Any, str]]:
    """Value labels from a SAS catalogue beside the file: SAS keeps them apart from the data."""
    for catalogue in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalogue.is_file():
            sets = pyreadstat.read_sas7bcat(str(catalogue))[1].value_labels
            notes.append(f"Took value labels from {catalogue.name} (--numeric keeps the codes).")
            return {name: sets[key] for name, key in about.variable_to_label.items() if key in sets}
    return {}


def read_statistical(path: Path, request: Request, format: str) -> Iterator[CellGrid]:
    """The file's columns, with their value labels."""
    read, encoding = _READERS[format], request.options.encoding
    settings = {"encoding": encoding} if encoding and format != "por" else {}
    notes: list[str] = []
    try:
        about = read(str(path), metadataonly=True, **settings)[1]
        check_shape(about.number_rows or 0, about.number_columns)
        frame, about = read(str(path), **settings)
        labelled = about.variable_value_labels
        if format == "sas7bdat":
            labelled = _catalogue_labels(path, about, notes)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as e:
        raise InputError(
            f"it cannot be read as a .{format} file ({e}). Check --format and --encoding."
        ) from None
    columns, declared = [], {}
    for j, (name, values) in enumerate(frame.items()):
        column, labels = pa.array(values, from_pandas=True), labelled.get(name)
        if column.type in (pa.string(), pa.large_string(), pa.null()):
            column = column.cast(pa.string())
            if labels:
                column = pa.array([labels.get(c, c) for c in column.to_pylist()], pa.string())
                declared[j] = Declared(tuple(dict.fromkeys(labels.values())))
            column = pc.if_else(pc.equal(column, ""), None, column)
        elif labels:
            codes = {float(c): text for c, text in labels.items() if not isinstance(c, str)}
            ordered = about.variable_measure.get(name) == "ordinal"
            declared[j] = Declared(ordered=ordered, labels=codes)
        columns.append(column)
    lines = np.arange(1, len(frame) + 1)
    yield CellGrid(list(frame.columns), columns, lines, declared=declared, notes=notes)
