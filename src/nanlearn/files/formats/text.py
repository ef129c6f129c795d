"""Bytes to text."""

import gzip
import io
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import chardet

from nanlearn.errors import InputError
from nanlearn.files.limits import MAX_LINE_LENGTH, check_unpacked

BLOCK_LENGTH = 8_000_000
_EXAMINED_BYTES = 16_000_000
# Given every encoding to choose from, detectors take a short Western file for Thai or Chinese.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


class TextFile(ExitStack):
    """A text file, gzipped or not, read in blocks of whole lines."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        super().__init__()
        self._path, self._given = path, encoding

    def __enter__(self) -> "TextFile":
        with ExitStack() as opened:
            self._packed = opened.enter_context(self._path.open("rb"))
            zipped = self._packed.peek(2).startswith(b"\x1f\x8b")
            self._bytes: Any = gzip.GzipFile(fileobj=self._packed) if zipped else self._packed
            self.encoding = self._given or self._detect()
            try:
                self._text = opened.enter_context(
                    io.TextIOWrapper(self._bytes, self.encoding, newline="")
                )
            except LookupError:
                raise InputError(
                    f"--encoding {self.encoding!r} is unknown. Try utf-8, cp1252 or utf-16."
                ) from None
            self.push(opened.pop_all())
        return self

    def _detect(self) -> str:
        found = chardet.detect(
            self._bytes.read(_EXAMINED_BYTES),
            max_bytes=_EXAMINED_BYTES,
            include_encodings=_ENCODINGS,
            compat_names=False,
            no_match_encoding=None,
        )["encoding"]
        self._bytes.seek(0)
        if found is None:
            raise InputError(
                "it is not text in UTF-8, UTF-16 or Windows-1252. "
                "Give its --encoding, or its --format if it is not text."
            )
        return "utf-8" if found == "ascii" else found  # Only the start was examined.

    @property
    def notes(self) -> list[str]:
        """A note on the encoding, if it was a guess."""
        if self._given or self.encoding.startswith("utf-8"):
            return []
        return [f"Read the text as {self.encoding} (--encoding)."]

    def block(self, length: int = 0) -> str:
        """The next lines, at least `length` characters of them, or nothing at the end."""
        first = self._bytes.tell() == 0
        try:
            block = self._text.read(max(length, BLOCK_LENGTH))
            rest = self._text.readline(MAX_LINE_LENGTH)
        except UnicodeError as error:
            raise InputError(
                f"it is not {self.encoding} text ({getattr(error, 'reason', error)}). "
                "Give its --encoding, such as cp1252."
            ) from None
        if len(rest) == MAX_LINE_LENGTH:
            raise InputError(f"a line is longer than the limit of {MAX_LINE_LENGTH:,} characters.")
        check_unpacked(self._bytes.tell(), self._packed.tell())
        return (block.removeprefix("\ufeff") if first else block) + rest

    def lines(self) -> Iterator[str]:
        """Every remaining line."""
        while block := self.block():
            yield from split_lines(block)


def split_lines(block: str) -> Iterator[str]:
    """Lines with their ends. `str.splitlines` would also split at form feeds and the like."""
    return io.StringIO(block, newline="")
