"""Outputs that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nanlearn.errors import InputError

_unfinished: set[Path] = set()


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse an output path that cannot work, before any time is spent on its contents."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"Cannot write {target}: it is a folder. Name a file.")
    if not target.resolve().parent.is_dir() and not target.exists():
        raise InputError(f"Cannot write {target}: the folder {target.parent} does not exist.")


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path that replaces `path` once the block has finished without error."""
    check_writable(path)
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A device or a pipe cannot be replaced.
        return
    target = Path(path).resolve()
    with _beside(target, path) as temporary:
        temporary.touch()
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("ab") as written:
            os.fsync(written.fileno())
        temporary.replace(target)


@contextmanager
def atomic_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary folder that becomes `path`, which must be new, once the block has finished."""
    target = Path(path).resolve()
    if target.exists():
        raise InputError(f"Cannot write the folder {path}: it exists. Name a new one.")
    with _beside(target, path) as temporary:
        temporary.mkdir()
        yield temporary
        for leftover in temporary.glob(".*.partial"):  # Of a worker that was killed.
            leftover.unlink()
        temporary.rename(target)


def discard_unfinished() -> None:
    """Delete what is being written, for a process that is about to end without unwinding."""
    for temporary in list(_unfinished):
        _discard(temporary)


@contextmanager
def unfinished(temporary: Path) -> Iterator[Path]:
    """A file or folder that is deleted when the block ends, or by `discard_unfinished`."""
    _unfinished.add(temporary)
    try:
        yield temporary
    finally:
        _discard(temporary)
        _unfinished.discard(temporary)


@contextmanager
def _beside(target: Path, shown: str | os.PathLike[str]) -> Iterator[Path]:
    """A hidden, unfinished name in the target's folder."""
    try:
        with unfinished(target.with_name(f".{secrets.token_hex(6)}.partial")) as temporary:
            yield temporary
    except OSError as error:
        raise InputError(f"Cannot write {shown}: {error.strerror or error}.") from error


def _discard(temporary: Path) -> None:
    shutil.rmtree(temporary, ignore_errors=True)
    with suppress(OSError):
        temporary.unlink()
