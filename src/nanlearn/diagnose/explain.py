"""What a row's holes leave open about its prediction, and which one is worth measuring."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr

from nanlearn.classify.base import Classifier
from nanlearn.errors import InputError
from nanlearn.evaluate.scores import decide, decision_class
from nanlearn.impute.mixture import MixtureImputer
from nanlearn.kernels.threads import blocks
from nanlearn.table.schema import Floats, Ints, Mask, Table
from nanlearn.table.settings import SEED, draw_seed, whole

_RANGE = (0.05, 0.95)
_BLOCK_CELLS = 1 << 21
_DRAWS_PER_BIN = 20


def _hole_model(model: Classifier, background: Any, seed: int) -> MixtureImputer:
    if background is not None:
        imputer = MixtureImputer(random_state=seed, n_jobs=getattr(model, "n_jobs", None))
        return imputer.fit(model._encode(background).table)
    if getattr(model, "hole_model_", None) is None:
        raise InputError(
            f"This {type(model).__name__} has no model of its missing cells. Fit it with "
            "nanlearn.train, or pass its training rows to explain as background."
        )
    return model.hole_model_  # type: ignore[attr-defined]


def _bins(cells: Floats, categorical: Mask) -> Ints:
    """For each hole (a row) and draw: its level, or its quantile bin. Ties share a bin."""
    n_draws = cells.shape[1]
    count = max(2, n_draws // _DRAWS_PER_BIN)
    cuts = np.sort(cells, axis=1)[:, np.arange(1, count) * n_draws // count]
    # Both comparisons, so that a value on a cut, such as a flag's 0, has a bin to itself.
    ranks = sum((cells >= cut[:, None]) * 1 + (cells > cut[:, None]) for cut in cuts.T)
    return np.where(categorical[:, None], cells, ranks).astype(np.int64)


def information(bins: Ints, proba: Floats) -> Floats:
    """How far knowing each hole's bin lowers the entropy of the class.

    `bins` is holes by draws, and `proba` holes by draws by classes.
    """
    holes, n_draws = bins.shape
    width = bins.max() + 1
    slots = (bins + width * np.arange(holes)[:, None]).ravel()
    sizes = np.bincount(slots, minlength=holes * width)
    within = np.zeros(holes * width)
    for k in range(proba.shape[2]):
        sums = np.bincount(slots, proba[:, :, k].ravel(), holes * width)
        within += sizes * entr(sums / np.maximum(sizes, 1))
    doubt = entr(proba.mean(axis=1)).sum(axis=1)
    explained = doubt - within.reshape(holes, -1).sum(axis=1) / n_draws
    # Random bins would explain this share of the spread between draws, which favours many levels.
    by_chance = (np.count_nonzero(sizes.reshape(holes, -1), axis=1) - 1) / (n_draws - 1)
    return explained - by_chance * (doubt - entr(proba).sum(axis=2).mean(axis=1))


def _best_holes(draws: Floats, proba: Floats, holes: Mask, categorical: Mask) -> Ints:
    """Each row's hole that tells most about its class."""
    rows, columns = np.nonzero(holes)
    worth = np.full(holes.shape, -np.inf)
    for part in blocks(len(rows), 1 + _BLOCK_CELLS // proba[:, 0].size):
        at = rows[part], columns[part]
        bins = _bins(draws[:, *at].T, categorical[at[1]])
        worth[at] = information(bins, proba[:, at[0]].swapaxes(0, 1))
    # Rounded, so that the last bits of a sum cannot settle a tie differently in another batch.
    return worth.round(10).argmax(axis=1)


def explain(
    model: Classifier,
    X: Any,
    *,
    threshold: float | None = None,
    positive: Any = None,
    background: Any = None,
    n_draws: int = 128,
    random_state: Any = 0,
) -> Any:
    """Say how each row's prediction could change if its missing cells were measured.

    The holes are drawn jointly, given the row's other cells, from a mixture of Gaussians that was
    fitted at training time, and the model predicts every completed row. A row's answer does not
    depend on the other rows.

    Parameters
    ----------
    model : classifier
        One of nanlearn's, fitted.
    X : table
        The rows to explain.
    threshold, positive : optional
        Predict `positive` where its probability reaches `threshold`, as `nanlearn predict` does.
    background : table, optional
        Training rows to fit the mixture to. `AutoClassifier`, and any model from `train`, has
        its own.
    n_draws : int, default 128
        Completions of each row.
    random_state : int, default 0

    Returns
    -------
    frame
        A row for each of `X`: a polars frame for a polars frame, and otherwise a pandas one.
        `p_low` and `p_high` are the 90% range of the predicted class's probability, `could_flip`
        is the share of completions with another decision, and `measure_next` is the missing
        column that tells most about the class. For a complete row the range is the probability
        itself, and nothing is named.
    """
    if not isinstance(model, Classifier):
        raise InputError(
            f"explain needs one of nanlearn's classifiers, not a {type(model).__name__}. "
            "nanlearn.train(X, y, estimator).model makes one from any of scikit-learn's."
        )
    whole(20).check(n_draws, "n_draws")
    SEED.check(random_state, "random_state")
    seed = random_state if isinstance(random_state, int) else draw_seed(random_state)
    encoded = model._encode(X)
    table, code = encoded.table, decision_class(model, positive, threshold)
    mixture = _hole_model(model, background, seed)
    # A level that training never saw has been measured, and a column that it never saw is no help.
    holes = encoded.holes() & (np.array(table.schema.kinds) != "empty")
    given = model.predict_proba(table)
    decisions = decide(given, code, threshold)
    ends = np.tile(given[np.arange(len(table)), decisions], (2, 1))
    flips, best = np.zeros(len(table)), np.full(len(table), -1)
    holey = np.flatnonzero(holes.any(axis=1))
    for block in blocks(
        len(holey), 1 + _BLOCK_CELLS // (n_draws * max(*given.shape[1:], len(table.schema)))
    ):
        rows = holey[block]
        draws = mixture.sample(table.values[rows], n_draws, seed)
        np.copyto(draws, table.values[rows], where=~holes[rows])
        proba = model.predict_proba(Table(draws.reshape(-1, draws.shape[2]), table.schema))
        flips[rows] = (decide(proba, code, threshold).reshape(n_draws, -1) != decisions[rows]).mean(
            0
        )
        proba = proba.reshape(n_draws, len(rows), -1)
        own = proba[:, np.arange(len(rows)), decisions[rows]]
        # These quantiles leave a further draw 5% on each side, however few the draws.
        ends[:, rows] = np.quantile(own, _RANGE, axis=0, method="weibull")
        best[rows] = _best_holes(draws, proba, holes[rows], table.schema.categorical)
    names = np.array([*table.schema.names, None], dtype=object)[best]
    return _frame_like(X, {"p_low": ends[0], "p_high": ends[1], "could_flip": flips}, names)


def _frame_like(X: Any, numbers: dict[str, Floats], names: Any) -> Any:
    if type(X).__module__.startswith("polars"):
        import polars as pl

        named = pl.Series(names.tolist(), dtype=pl.String)
        return pl.DataFrame({**numbers, "measure_next": named})
    index = X.index if isinstance(X, pd.DataFrame) else None
    return pd.DataFrame(numbers | {"measure_next": pd.array(names, dtype="string")}, index=index)
