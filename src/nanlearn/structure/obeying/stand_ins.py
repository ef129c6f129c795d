"""What a cell that does not apply holds, for a next step that cannot take holes."""

import numpy as np

from nanlearn.structure.obeying.rulebook import Rulebook
from nanlearn.table.arrays import Floats
from nanlearn.table.sources.base import date_text


def put_stand_ins(book: Rulebook, obeyed: Floats) -> list[str]:
    """Fill the holes that `obey` left, in place. Returns phrases such as "0 in 'cigarettes'"."""
    phrases = []
    for column in np.flatnonzero(np.isnan(obeyed[:, book.columns]).any(axis=0)).tolist():
        cells, value = obeyed[:, book.columns[column]], book.stand_in(column)
        cells[np.isnan(cells)] = value
        phrases.append(f"{_shown(book, column, value)} in {book.schema.names[column]!r}")
    return phrases


def _shown(book: Rulebook, column: int, value: float) -> str:
    if levels := book.schema.levels[column]:
        return repr(levels[int(value)])
    if book.schema.kinds[column] == "date":
        return date_text(np.array([value]))[0]
    return f"{value:.6g}"
