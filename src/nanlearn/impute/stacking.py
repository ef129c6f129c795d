"""For one column: forests that build on the joint models, and the weights that blend them all."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from nanlearn.errors import require
from nanlearn.impute.bins import Binned
from nanlearn.impute.trees import Forest, Growth
from nanlearn.table.part import Part, require_array
from nanlearn.table.schema import Floats, Ints

N_FORESTS = 2
# The weight of the whole table's blend in each column's, and of an equal blend in the table's.
PRIOR_ROWS = 15
_ROUNDS = 40


@dataclass(frozen=True, eq=False)
class ColumnForests(Part, name="column-forests"):
    """Forests on the design columns `predictors`, as the joint models filled them.

    `direct` predicts the column, and `residual` the joint models' error in it, which lets a
    forest follow a linear trend. A category of over two levels has no `residual`.
    """

    predictors: Ints
    direct: Forest
    residual: Forest | None

    @classmethod
    def learn(
        cls,
        predictors: Ints,
        binned: Binned,
        targets: Floats,
        guesses: Floats,
        n_levels: int,
        growth: Growth,
        scored: slice,
        rng: np.random.Generator,
    ) -> tuple["ColumnForests", list[Floats]]:
        """The forests, and each one's out-of-bag predictions for the `scored` rows."""
        ordered = np.zeros(len(binned), dtype=bool)

        def grow(goal: Floats, classes: int, how: Growth) -> tuple[Forest, Floats]:
            given = binned, ordered, np.arange(len(binned)), np.arange(len(goal)), goal
            forest, taken = Forest.grow(*given, classes, how, rng)
            return forest, forest.average(forest.leaves(binned[:, scored]), ~taken[:, scored])

        if n_levels > 2:
            direct, shares = grow(targets, n_levels, growth)
            return cls(predictors, direct, None), [shares, shares]
        direct, means = grow(targets, 0, growth)
        residual, errors = grow(targets - guesses[:, 0], 0, growth._replace(min_leaf=3))
        return cls(predictors, direct, residual), [means, guesses[scored] + errors]

    def predict(self, binned: Binned, guesses: Floats) -> list[Floats]:
        """Each forest's predictions, from the bins of `predictors` and the joint models' guesses."""
        direct = self.direct.average(self.direct.leaves(binned))
        if self.residual is None:
            return [direct, direct]
        return [direct, guesses + self.residual.average(self.residual.leaves(binned))]

    def require_fit(self, width: int, n_levels: int) -> None:
        """Refuse loaded forests that read past `width` columns, or have other levels."""
        require_array(self.predictors, "predictors", np.int64, None, within=(0, width))
        require((self.residual is None) == (n_levels > 2), "forests")
        self.direct.require_fit(len(self.predictors), n_levels if n_levels > 2 else 0)
        if self.residual is not None:
            self.residual.require_fit(len(self.predictors), 0)


def least_squares_blend(products: Floats, prior: Floats) -> Floats:
    """For each matrix, the shares w that minimise w'Pw plus a penalty for leaving `prior`."""
    weights = np.broadcast_to(prior, products.shape[:2]).copy()
    products = products + PRIOR_ROWS * np.eye(products.shape[1])
    for _ in range(_ROUNDS):
        for a, b in combinations(range(products.shape[1]), 2):
            contrast = products[:, a] - products[:, b]
            slope = (contrast * weights).sum(axis=1) - PRIOR_ROWS * (prior[a] - prior[b])
            move = np.clip(slope / (contrast[:, a] - contrast[:, b]), -weights[:, b], weights[:, a])
            weights[:, a] -= move
            weights[:, b] += move
    return weights


def blend_weights(errors: list[Floats], categorical: list[bool]) -> Floats:
    """Each column's shares for its members, whose errors are members by rows by outputs.

    The last member is the column's mean. A column has few cells to learn from, so its shares
    are drawn towards those that suit all the numbers, or all the categories.
    """
    products = np.array([np.einsum("aik,bik->ab", each, each, dtype=float) for each in errors])
    typical = np.median(np.einsum("jaa->ja", products), axis=1) + 1e-12
    products *= (np.array([each.shape[1] for each in errors]) / typical)[:, None, None]
    equal = np.append(np.ones(products.shape[1] - 1), 0) / (products.shape[1] - 1)
    weights = np.empty(products.shape[:2])
    for kind in set(categorical):
        alike = np.equal(categorical, kind)
        shared = least_squares_blend(products[alike].sum(axis=0, keepdims=True), equal)[0]
        weights[alike] = least_squares_blend(products[alike], shared)
    return weights
