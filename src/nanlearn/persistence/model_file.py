"""Model files: a zip of JSON and `.npy` arrays, with no pickle."""

import json
import os
import zipfile
import zlib
from typing import Any

import numpy as np

from nanlearn import __version__
from nanlearn.base.estimator import TableEstimator
from nanlearn.errors import InputError, ModelFileError, require
from nanlearn.files.atomic import atomic_path
from nanlearn.persistence.state import StateReader, StateWriter
from nanlearn.table.table import Table

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 8 << 30
_MANIFEST = "model.json"
# What reading can raise when the bytes or the structure are not what `save` wrote.
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError, SyntaxError,
    ValueError, TypeError, LookupError, AttributeError, ArithmeticError,
)  # fmt: skip


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted nanlearn estimator to a model file, whole or not at all.

    An estimator from another library, alone or inside one of ours, is refused: use joblib.
    """
    writer = StateWriter()
    state = writer.describe(model)
    if not isinstance(model, TableEstimator) or not model.__sklearn_is_fitted__():
        raise InputError("Only a fitted estimator can be saved. Call fit first.")
    manifest = {"format": "nanlearn", "version": FORMAT_VERSION, "written_by": __version__}
    with (
        atomic_path(path) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with archive.open(_MANIFEST, "w") as member:
            member.write(json.dumps(manifest | {"model": state}, allow_nan=False).encode())
        for number, array in enumerate(writer.arrays):
            with archive.open(f"arrays/{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model file. No code from the file runs, and its indices are checked first."""
    if not os.path.isfile(path):
        raise ModelFileError(f"There is no model file at {path}. Check the path.")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _manifest(archive)
            if manifest["version"] <= FORMAT_VERSION:
                return _model(archive, manifest)
    except _DAMAGE as error:
        raise ModelFileError(
            f"{path} is not a nanlearn model file, or is truncated or damaged ({error}). "
            "Copy it again, or train the model again."
        ) from error
    raise ModelFileError(
        f"{path} has format version {manifest['version']}, and this nanlearn reads up to "
        f"{FORMAT_VERSION}. Upgrade nanlearn to open this newer file."
    )


def _manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    require(sum(member.file_size for member in archive.infolist()) <= MAX_UNPACKED_BYTES, "size")
    manifest = json.loads(archive.read(_MANIFEST))
    require(manifest["format"] == "nanlearn" and manifest["version"] >= 1, "format")
    return manifest


def _model(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> Any:
    def read_array(number: int) -> Any:
        with archive.open(f"arrays/{number:d}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            require(not member.read(1), "array")  # Reaching the end is what tests the checksum.
        return array

    model = StateReader(read_array).build(manifest["model"])
    require(isinstance(model, TableEstimator), "model")
    # One trial row finds state that is absent or misshapen now, rather than at first use.
    blank = Table(np.full((1, len(model.schema_)), np.nan), model.schema_)
    for method in ("predict_proba", "transform_table"):
        if hasattr(model, method):
            getattr(model, method)(blank)
    return model
