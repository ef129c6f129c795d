"""The fast lane: columns that hold nothing but plain numbers and holes.

Columns are converted many at a time, since a table may have 55,000 short ones.
"""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nanlearn.files.grid import Cells, Floats, Mask, as_mask, contiguous, joined, matches
from nanlearn.files.holes import ANY_HOLE
from nanlearn.files.numbers import are_whole, plain_pattern, to_floats

_BLOCK_CELLS = 500_000
_FIRST_ROWS = 8


class PlainNumbers:
    """Converts text columns under one decimal mark, counting the words that marked holes."""

    def __init__(self, mark: str | None, codes: Sequence[str]) -> None:
        self.mark = mark  # None if the mark is in doubt, so that only integers are plain.
        self.holes = pa.array(sorted(ANY_HOLE.union(codes)))
        self.pattern = plain_pattern(mark) if mark else "[+-]?[0-9]+"
        self.markers: Counter[str] = Counter()

    def convert(self, columns: dict[int, Cells]) -> dict[int, tuple[Floats, bool]]:
        """For each column that is plain, its numbers and whether they are whole."""
        if not columns:
            return {}
        rows = len(next(iter(columns.values())))
        first = contiguous(joined([column[:_FIRST_ROWS] for column in columns.values()]))
        likely = self._screen(first, len(columns))[2]
        places = [place for place, plain in zip(columns, likely, strict=True) if plain]
        step = max(_BLOCK_CELLS // rows, 1)
        groups = [places[start : start + step] for start in range(0, len(places), step)]
        converted = {}
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            blocks = pool.map(self._block, ([columns[place] for place in g] for g in groups))
            for group, (numbers, plain, whole, markers) in zip(groups, blocks, strict=True):
                self.markers += markers
                for j in np.flatnonzero(plain).tolist():
                    converted[group[j]] = numbers[j], bool(whole[j])
        return converted

    def _screen(self, cells: Cells, count: int) -> tuple[Cells, Mask, Mask]:
        """The cells trimmed, which of them are numbers, and which columns are plain."""
        cells = pc.utf8_trim_whitespace(cells)
        numbers = matches(cells, self.pattern)
        holes = as_mask(pc.is_in(cells.fill_null(""), self.holes))
        return cells, numbers & ~holes, (numbers | holes).reshape(count, -1).all(axis=1)

    def _block(self, columns: list[Cells]) -> tuple[Floats, Mask, Mask, Counter[str]]:
        count = len(columns)
        cells = joined(columns) if count == 1 else contiguous(joined(columns))
        try:
            numbers = to_floats(cells).reshape(count, -1) if self.mark == "." else None
        except pa.ArrowInvalid:
            numbers = None
        if numbers is not None:
            spelled = int(np.count_nonzero(np.isnan(numbers))) - cells.null_count
            markers = Counter({"": cells.null_count, "NaN": spelled})
            return numbers, np.ones(count, bool), are_whole(numbers), markers
        cells, found, plain = self._screen(cells, count)
        bare = pc.if_else(pa.array(found), cells, None)
        bare = pc.replace_substring(bare, ",", ".") if self.mark == "," else bare
        numbers = to_floats(bare).reshape(count, -1)
        # Without a number beside it, `-` or `None` may be a word.
        plain &= found.reshape(count, -1).any(axis=1)
        words = cells.filter(pa.array(~found & np.repeat(plain, numbers.shape[1]))).fill_null("")
        markers = Counter({w["values"]: w["counts"] for w in pc.value_counts(words).to_pylist()})
        return numbers, plain, are_whole(numbers), markers
