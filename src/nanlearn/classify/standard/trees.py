"""The CART decision tree and the random forest."""

from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from nanlearn.classify.base import WeightedClassifier
from nanlearn.classify.importances import RatesColumns
from nanlearn.classify.standard.base import StandardClassifier
from nanlearn.classify.tree_sum import Nodes, TreeSum
from nanlearn.classify.weighting import CLASS_WEIGHT
from nanlearn.runtime.threads import thread_count
from nanlearn.table.schema import Floats
from nanlearn.table.settings import FLAG, NONE, Rule, draw_seed, number, one_of, whole
from nanlearn.table.target import Target

_SHARE = Rule(lambda value: isinstance(value, float) and 0 < value <= 1, "a share up to 1.0")
# Below this many cells a tree's fit is mostly Python, which threads only slow down.
_THREADED_CELLS = 20_000
# By default each of a forest's trees draws at most this many rows, which bounds time and size.
_MOST_DRAWS = 100_000


def _read_tree(nodes: Any) -> Nodes:
    children = np.column_stack([nodes.children_left, nodes.children_right])
    children = np.where(children < 0, np.arange(len(children))[:, None], children)
    hole_side = nodes.missing_go_to_left == 0
    return Nodes(nodes.feature, nodes.threshold, hole_side, children, nodes.value[:, 0])


class _TreeAverage(StandardClassifier, WeightedClassifier, RatesColumns):
    _ranks_levels = True
    _rules: ClassVar[dict[str, Rule]] = {
        "n_estimators": whole(1),
        "criterion": one_of("gini", "entropy", "log_loss"),
        "max_depth": whole(1) | NONE,
        "min_samples_split": whole(2) | _SHARE,
        "min_samples_leaf": whole(1) | number(0, 1, exclusive=True),
        "max_features": whole(1) | _SHARE | one_of("sqrt", "log2", None),
        "max_leaf_nodes": whole(2) | NONE,
        "min_weight_fraction_leaf": number(0, 0.5),
        "ccp_alpha": number(0),
        "bootstrap": FLAG,
        "class_weight": CLASS_WEIGHT,
    }

    def _keep(self, model: Any, members: list[Any]) -> None:
        nodes = Nodes.join([_read_tree(member.tree_) for member in members])
        self.trees_ = TreeSum.of(nodes, len(self.design_), len(self.present_))
        self.column_use_ = np.add.reduceat(model.feature_importances_, self.design_.starts[:-1])

    def _predict_design(self, design: Floats) -> Floats:
        votes = self.trees_(design)
        return votes / votes.sum(axis=1, keepdims=True)


class TreeClassifier(_TreeAverage):
    """scikit-learn's CART decision tree. Each split learns which side its holes take.

    Parameters
    ----------
    criterion, max_depth, min_samples_split, min_samples_leaf, max_features, max_leaf_nodes, \
min_weight_fraction_leaf, ccp_alpha, class_weight
        As in `sklearn.tree.DecisionTreeClassifier`, with the same defaults.
    categorical : list, optional
        Columns whose numbers are category codes.
    random_state : int, optional
        Seeds the choice between equally good splits.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the fall in impurity.
    """

    def __init__(
        self,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_features: Any = None,
        max_leaf_nodes: int | None = None,
        min_weight_fraction_leaf: float = 0.0,
        ccp_alpha: float = 0.0,
        class_weight: Any = None,
        categorical: Any = None,
        random_state: Any = None,
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.ccp_alpha = ccp_alpha
        self.class_weight = class_weight
        self.categorical = categorical
        self.random_state = random_state

    def _fit_design(self, design: Floats, target: Target) -> None:
        tree = DecisionTreeClassifier(random_state=draw_seed(self.random_state), **self._settings())
        self._keep(tree.fit(design, target.codes, target.weights), [tree])


class ForestClassifier(_TreeAverage):
    """scikit-learn's random forest (Breiman, 2001). Each split learns which side its holes take.

    A bootstrap draws at most 100,000 rows.

    Parameters
    ----------
    n_estimators, criterion, max_depth, min_samples_split, min_samples_leaf, max_features, \
max_leaf_nodes, bootstrap, class_weight
        As in `sklearn.ensemble.RandomForestClassifier`, with the same defaults.
    categorical : list, optional
        Columns whose numbers are category codes.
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
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit_design(self, design: Floats, target: Target) -> None:
        forest = RandomForestClassifier(
            max_samples=_MOST_DRAWS if self.bootstrap and len(design) > _MOST_DRAWS else None,
            random_state=draw_seed(self.random_state),
            n_jobs=thread_count(self.n_jobs) if design.size > _THREADED_CELLS else 1,
            **self._settings(),
        ).fit(design, target.codes, target.weights)
        self._keep(forest, forest.estimators_)
