"""The random forest."""

from typing import Any

from sklearn.ensemble import RandomForestClassifier

from nanlearn.classify.base.tree_average import TreeAverage
from nanlearn.runtime.threads import thread_count
from nanlearn.structure.intake import StructureSetting
from nanlearn.table.arrays import Floats
from nanlearn.table.rows import Rows
from nanlearn.table.settings import draw_seed
from nanlearn.table.target import Target

# Below this many cells a tree's fit is mostly Python, which threads only slow down.
_THREADED_CELLS = 20_000
# By default each of a forest's trees draws at most this many rows, which bounds time and size.
_MOST_DRAWS = 100_000


class ForestClassifier(TreeAverage):
    """scikit-learn's random forest (Breiman, 2001). Each split learns which side its holes take.

    A bootstrap draws at most 100,000 rows.

    Parameters
    ----------
    n_estimators, criterion, max_depth, min_samples_split, min_samples_leaf, max_features, \
max_leaf_nodes, bootstrap, class_weight
        As in `sklearn.ensemble.RandomForestClassifier`, with the same defaults.
    categorical : list, optional
        Columns whose numbers are category codes.
    structure : "auto", Structure or None, default "auto"
        The table's subjects, time and rules: discovered, declared in part, or not looked for.
    random_state : int, optional
        Seeds the draws of rows and columns.
    n_jobs : int, optional
        Threads; all cores by default.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the fall in impurity.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_features: Any = "sqrt",
        max_leaf_nodes: int | None = None,
        bootstrap: bool = True,
        class_weight: Any = None,
        categorical: Any = None,
        structure: StructureSetting = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.bootstrap = bootstrap
        self.class_weight = class_weight
        self.categorical = categorical
        self.structure = structure
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit_design(self, design: Floats, rows: Rows, target: Target) -> None:
        forest = RandomForestClassifier(
            max_samples=_MOST_DRAWS if self.bootstrap and len(design) > _MOST_DRAWS else None,
            random_state=draw_seed(self.random_state),
            n_jobs=thread_count(self.n_jobs) if design.size > _THREADED_CELLS else 1,
            **self._settings(),
        ).fit(design, target.codes, rows.weights)
        self._keep(forest, forest.estimators_)
