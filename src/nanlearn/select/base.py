"""What all selectors share: the chosen columns pass through untouched."""

from typing import Any, Self

import numpy as np

from nanlearn.base.transformer import TableTransformer
from nanlearn.table.arrays import Ints
from nanlearn.table.encode import Encoded
from nanlearn.table.part import require_array
from nanlearn.table.table import Table
from nanlearn.table.target import Target, labelled_rows


class Selector(TableTransformer):
    """Base of the selectors. A subclass writes `_select`."""

    _supervised = True

    def _select(self, table: Table, target: Target) -> Ints:
        """The positions of the columns to keep: at least one."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, *, groups: Any = None) -> Self:
        """Choose columns from the rows that have a label."""
        encoded = self._learn_columns(X, y, groups)
        chosen = self._select(*labelled_rows(encoded.table, y))
        self.selected_ = np.sort(chosen).astype(np.int64)
        return self

    def _transform(self, encoded: Encoded) -> Any:
        return encoded.selected(self.selected_)

    def get_support(self, indices: bool = False) -> Any:
        """A mask of the input columns that are kept, or their positions."""
        self._require_fitted()
        kept = self.encoder_.positions[self.selected_]
        return kept if indices else np.isin(np.arange(self.n_features_in_), kept)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return self._input_names(input_features)[self.get_support()]

    def check_state(self) -> None:
        super().check_state()
        require_array(self.selected_, "selection", np.int64, None, within=(0, len(self.schema_)))
