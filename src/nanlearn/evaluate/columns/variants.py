"""A model's predictions for the same rows with one column changed."""

import numpy as np

from nanlearn.classify.base import Classifier
from nanlearn.runtime.threads import blocks
from nanlearn.table.arrays import Floats, Ints
from nanlearn.table.table import Table

# A call to a model has a fixed cost, so variants share one, up to this many cells of copies.
_BATCH_CELLS = 1 << 18


def predict_variants(model: Classifier, table: Table, columns: Ints, cells: Floats) -> Floats:
    """Probabilities by variant, row and class. Variant v has `cells[v]` in column `columns[v]`."""
    rows, width = table.values.shape
    size = min(len(columns), max(1, _BATCH_CELLS // table.values.size))
    copies = np.tile(table.values, (size, 1, 1))
    proba = np.empty((len(columns), rows, len(model.classes_)))
    for batch in blocks(len(columns), size):
        changed = columns[batch]
        places = np.arange(len(changed))
        copies[places, :, changed] = cells[batch]
        variants = Table(copies[: len(changed)].reshape(-1, width), table.schema)
        proba[batch] = model.predict_proba(variants).reshape(len(changed), rows, -1)
        copies[places, :, changed] = table.values[:, changed].T
    return proba
