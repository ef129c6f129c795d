"""The model by which a chain weighs its proposals, so that its draws keep the formula's terms.

It is the formula's regression, widened so that the draws assume no more than the analysis does: the
auxiliaries join it as main effects, and subjects get random intercepts. Its parameters are drawn
from the normal approximation to their posterior (Bartlett and others, 2015).
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.linalg import cho_solve, solve_triangular

from nanlearn.analysis.bends import Bend
from nanlearn.analysis.likelihoods import likelihood_of
from nanlearn.analysis.model import Model
from nanlearn.analysis.newton import step_length
from nanlearn.analysis.sandwich import membership
from nanlearn.impute.multiple.analysis import DrawnModel
from nanlearn.table.arrays import Floats, Ints
from nanlearn.table.design import Design
from nanlearn.table.table import Table

# Prior precisions, for a standard deviation of a column. The first only keeps a fit finite. The
# second also keeps an auxiliary that gives the outcome away from silencing the other terms.
_TERM_RIDGE, _AUXILIARY_RIDGE = 0.01, 1.0
_MOST_STEPS = 20
_NEAR = 4.0  # Squared standard errors for each parameter: a step this short needs no other.
_WARM_UP = 8  # Rounds in which the variances settle, when a chain starts.


@dataclass(frozen=True)
class _Posterior:
    """Coefficients and subjects' intercepts: at the mode, and as drawn. Then the two variances."""

    mode: Floats
    subject_mode: Floats
    slopes: Floats
    intercepts: Floats
    dispersion: float
    between: float


class WorkingModel:
    """A study's `Analysis`, in the chains' sense."""

    def __init__(self, model: Model) -> None:
        study, self.model = model.study, model
        table, formula = study.table, study.formula
        names = table.schema.names
        self.outcomes = tuple(study.explained)
        # Auxiliaries keep their ordinary steps, which are quicker and have the outcome too.
        self.covariates = tuple(formula.read_by(*formula.factors.values(), *formula.offsets))
        self.auxiliaries = np.array([names.index(name) for name in study.auxiliaries], np.int64)
        self.design = Design.learn(table.select(self.auxiliaries))
        self._mains = Design.learn(table.select(np.array(model.matrix.reads, np.int64)))
        follow_up = study.outcome.follow_up
        self.family = study.outcome.true_family
        self.likelihood = likelihood_of(self.family, model.y(table.values), follow_up)
        self._intercept = follow_up is None
        # The spells of one follow-up multiply to its likelihood, and need no shared intercept.
        spells = follow_up is not None and np.isfinite(follow_up.start).any()
        self.groups: Ints | None = None
        if table.rows.groups is not None and not spells:
            self.groups = np.unique(table.rows.groups, return_inverse=True)[1]
            self._members = membership(self.groups)

    def drawn(self, table: Table, rng: Generator, previous: DrawnModel | None) -> "_Drawn":
        """Fit to a completed table, and draw the parameters from their posterior."""
        model, values = self.model, table.values
        terms, y, offset = model.design(values), model.y(values), model.offset(values)
        if isinstance(previous, _Drawn):
            centre, scale, posterior = previous.centre, previous.scale, previous.posterior
        else:
            centre, scale, posterior = terms.mean(axis=0), terms.std(axis=0), None
            scale[scale == 0] = 1.0
        auxiliaries = self.design.expand(values[:, self.auxiliaries], hole=0.0)
        constant = np.ones((len(y), int(self._intercept)))
        terms = (terms - centre) / scale
        matrix = np.hstack([terms, auxiliaries, constant])
        widths = len(scale), len(self.design), constant.shape[1]
        ridge = np.repeat([_TERM_RIDGE, _AUXILIARY_RIDGE, 0.0], widths)
        rounds = _WARM_UP if posterior is None and self.groups is not None else 1
        posterior = posterior or self._start(matrix, y, offset)
        for _ in range(rounds):
            posterior = self._update(posterior, matrix, y, offset, ridge, rng)
        by_row = np.zeros(len(y)) if self.groups is None else posterior.intercepts[self.groups]
        by_row += self.likelihood.baseline(matrix @ posterior.slopes + offset + by_row)
        of_terms, of_auxiliaries, level = np.split(posterior.slopes, np.cumsum(widths[:2]))
        by_row += level.sum()
        bend = None
        if len(self.auxiliaries) and model.matrix.bent:
            # The logarithm of a large count has a variance of about 1 over its mean.
            precision = max(y.mean(), 1.0) if self.family == "poisson" else 1.0
            index, unexplained = auxiliaries @ of_auxiliaries, posterior.dispersion / precision
            bend = Bend.drawn(self.mains(values), terms, index, unexplained, rng)
        return _Drawn(self, centre, scale, posterior, of_terms, of_auxiliaries, by_row, bend)

    def mains(self, cells: Floats) -> Floats:
        """The main effects of the columns that the terms read."""
        return self._mains.expand(cells[:, self.model.matrix.reads], hole=0.0)

    def _start(self, matrix: Floats, y: Floats, offset: Floats) -> _Posterior:
        mode, linear = np.zeros(matrix.shape[1]), self.family == "linear"
        if self._intercept:
            mode[-1] = self.likelihood.first_guess(y, offset).mean()
        subjects = np.zeros(0 if self.groups is None else self._members.shape[0])
        variance = float(np.var(y - offset)) if linear else 1.0
        return _Posterior(mode, subjects, mode, subjects, variance, variance / 2)

    def _update(
        self,
        last: _Posterior,
        matrix: Floats,
        y: Floats,
        offset: Floats,
        ridge: Floats,
        rng: Generator,
    ) -> _Posterior:
        """One round of Gibbs sampling: the coefficients and intercepts, and then the variances."""
        shrinkage = last.dispersion / last.between
        peak = _Peak(self, matrix, y, offset, ridge, shrinkage, last.mode, last.subject_mode)
        dispersion = self._dispersion(y, peak.eta, len(y) - peak.n_parameters, rng)
        slopes, intercepts = peak.drawn(np.sqrt(dispersion), rng)
        between = last.between
        if len(intercepts):
            # As if one more subject had been seen, which keeps the variance from sticking at 0.
            prior = 0.1 * dispersion
            between = float(intercepts @ intercepts + prior) / rng.chisquare(len(intercepts) + 1)
        return _Posterior(peak.mode, peak.subject_mode, slopes, intercepts, dispersion, between)

    def _dispersion(self, y: Floats, eta: Floats, df: float, rng: Generator) -> float:
        if self.family not in ("linear", "poisson"):
            return 1.0
        mean, variance = self.likelihood.moments(eta)
        pearson = float((np.square(y - mean) / variance).sum()) / rng.chisquare(max(df, 1.0))
        return max(pearson, np.finfo(float).tiny if self.family == "linear" else 1.0)

    def by_subject(self, by_row: Floats) -> Floats:
        """Sums over each subject's rows: none, if the rows have no random intercepts."""
        return by_row[:0] if self.groups is None else self._members @ by_row

    def by_row(self, by_subject: Floats) -> Floats | float:
        """Each row's subject's value."""
        return 0.0 if self.groups is None else by_subject[self.groups]


class _Peak:
    """The joint mode of coefficients and random intercepts, and the curvature there.

    The intercepts' block of the information is diagonal, so they are eliminated from each step.
    """

    def __init__(
        self,
        working: WorkingModel,
        matrix: Floats,
        y: Floats,
        offset: Floats,
        ridge: Floats,
        shrinkage: float,
        mode: Floats,
        subject_mode: Floats,
    ) -> None:
        self._working, self._matrix, self._y = working, matrix, y
        self._ridge, self._shrinkage = ridge, shrinkage
        self.mode, self.subject_mode = mode, subject_mode
        self.eta = matrix @ mode + offset + working.by_row(subject_mode)
        exact = working.family == "linear"
        for _ in range(_MOST_STEPS):
            if self._step(exact) < _NEAR * self.n_parameters or exact:
                break

    @property
    def n_parameters(self) -> float:
        """The coefficients, and the share of each intercept that its own rows decide."""
        return len(self.mode) + float((1 - self._shrinkage / self._precision).sum())

    def _step(self, exact: bool) -> float:
        """Take a Newton step, and return its squared length in standard errors."""
        working, matrix, likelihood = self._working, self._matrix, self._working.likelihood
        residuals, weights, information = likelihood.curvature(matrix, self._y, self.eta)
        self._precision = working.by_subject(weights) + self._shrinkage
        rows = matrix[:0]
        if working.groups is not None:
            rows = likelihood.centred(matrix, self.eta) * weights[:, None]
        cross = working.by_subject(rows)
        self._coupling = cross / self._precision[:, None]
        self._root = np.linalg.cholesky(
            information + np.diag(self._ridge) - cross.T @ self._coupling
        )
        gradient = residuals @ matrix - self._ridge * self.mode
        subject_gradient = working.by_subject(residuals) - self._shrinkage * self.subject_mode
        reduced = gradient - subject_gradient @ self._coupling
        step = cho_solve((self._root, True), reduced, check_finite=False)
        subject_step = subject_gradient / self._precision - self._coupling @ step
        change = matrix @ step + working.by_row(subject_step)

        def height(length: float) -> float:
            slopes, intercepts = (
                self.mode + length * step,
                self.subject_mode + length * subject_step,
            )
            penalty = self._ridge @ np.square(slopes) + self._shrinkage * intercepts @ intercepts
            return likelihood.total(self._y, self.eta + length * change) - penalty / 2

        before = 0.0 if exact else height(0.0)
        length = 1.0 if exact else step_length(lambda length: height(length) - before)
        self.mode = self.mode + length * step
        self.subject_mode = self.subject_mode + length * subject_step
        self.eta = self.eta + length * change
        return float(step @ gradient + subject_step @ subject_gradient)

    def drawn(self, spread: float, rng: Generator) -> tuple[Floats, Floats]:
        """Coefficients and intercepts from the normal approximation."""
        noise = spread * rng.standard_normal(len(self.mode))
        shift = solve_triangular(self._root, noise, lower=True, trans="T", check_finite=False)
        own = spread * rng.standard_normal(len(self.subject_mode)) / np.sqrt(self._precision)
        return self.mode + shift, self.subject_mode - self._coupling @ shift + own


@dataclass(frozen=True)
class _Drawn:
    """One draw of the parameters. `by_row` is what each row's predictor has besides its cells'."""

    working: WorkingModel
    centre: Floats
    scale: Floats
    posterior: _Posterior
    of_terms: Floats
    of_auxiliaries: Floats
    by_row: Floats
    bend: Bend | None

    def _predictor(self, cells: Floats, rows: Ints) -> tuple[Floats, Floats, Floats]:
        """The standardised terms, the auxiliaries' part of the linear predictor, and the whole."""
        working, model = self.working, self.working.model
        terms = model.matrix(cells)
        terms -= self.centre
        terms /= self.scale
        index = working.design.expand(cells[:, working.auxiliaries], hole=0.0) @ self.of_auxiliaries
        return terms, index, terms @ self.of_terms + index + model.offset(cells) + self.by_row[rows]

    def log_likelihood(self, cells: Floats, rows: Ints) -> Floats:
        working = self.working
        terms, index, eta = self._predictor(cells, rows)
        density = working.likelihood.log_density(working.model.y(cells), eta)
        density /= self.posterior.dispersion
        if self.bend is not None:
            density += self.bend.log_weight(working.mains(cells), terms, index)
        return np.where(np.isnan(density), -np.inf, density)

    def draw_outcomes(self, cells: Floats, rows: Ints, rng: Generator) -> Floats:
        working, eta = self.working, self._predictor(cells, rows)[2]
        y = working.likelihood.sample(eta, self.posterior.dispersion, rng)
        return working.model.study.outcome.encoded(y)[:, None]
