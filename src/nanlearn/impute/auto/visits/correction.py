"""Moving a kriged guess by what the row's other columns did between the same visits."""

from dataclasses import dataclass

import numpy as np

from nanlearn.engines.gaussian.em import Gaussians, fit_gaussian
from nanlearn.engines.linear.correlation import best_predictors
from nanlearn.impute.auto.outputs import own_columns
from nanlearn.impute.auto.visits.series import Surroundings
from nanlearn.impute.auto.visits.view import Clues, View
from nanlearn.table.arrays import Floats, Ints
from nanlearn.table.folds import Folds
from nanlearn.table.part import Part

_MOST_OTHERS = 10
_PRIOR_ROWS = 10  # Of no relation. More steady a correction, and blunt an exact one.
_EM_ITERATIONS = 6


@dataclass(frozen=True, eq=False)
class Correction(Part, name="series-correction"):
    """`models` of a kriged guess's standardised error and of its signs, from columns `others`."""

    others: Ints
    models: list[Gaussians]

    def apply(self, clues: Clues) -> Floats:
        """The guess, moved by its expected error."""
        moves = [_expected_move(model, clues.signs) for model in self.models]
        return clues.guess + clues.spread * (np.mean(moves, axis=0) if moves else 0.0)


def _expected_move(model: Gaussians, signs: Floats) -> Floats:
    """The conditional mean of the model's first columns, given the rest."""
    width = model.means.shape[1] - signs.shape[1]
    return model.expect(np.pad(signs, ((0, 0), (width, 0)), constant_values=np.nan))[:, :width]


def related_columns(view: View) -> list[Ints]:
    """For each column, the design columns whose jumps from visit to visit go most with its own."""
    design, every_row = view.design, np.arange(len(view.rows))
    jumps = np.zeros(view.rows.shape)
    for j in range(len(design.n_levels)):
        own, around = own_columns(design, j), view.series.around(view.observed(j), every_row)
        guess = view.kriging(j, around).guess(view.completed[:, own])
        jumps[:, own] = (
            np.nan_to_num(view.departures[:, own] - guess) * (around.counts > 0)[:, None]
        )
    return [best[best >= 0] for best in best_predictors(jumps, _MOST_OTHERS, design.starts)]


def learn_correction(
    clues: Clues, truth: Floats, rows: Ints, around: Surroundings, others: Ints, folds: Folds
) -> tuple[Correction, Floats]:
    """A Gaussian for each fold, and each guess as that of its own fold moves it."""
    joint = np.hstack([(truth - clues.guess) / clues.spread, clues.signs])
    models, moved = [], clues.guess.copy()
    for _, held_rows in folds:
        held = np.isin(rows, held_rows)
        training = joint[~held & (around.counts > 0)]
        if len(training) > 3 * joint.shape[1]:
            model, _ = fit_gaussian(
                training, prior_rows=_PRIOR_ROWS, ridge=1e-4, max_iter=_EM_ITERATIONS
            )
            moved[held] += clues.spread[held] * _expected_move(model, clues.signs[held])
            models.append(model)
    return Correction(others, models), moved
