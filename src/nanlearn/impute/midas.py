"""Imputation by a denoising autoencoder."""

from itertools import pairwise
from typing import Any

import numpy as np

from nanlearn.errors import InputError, require
from nanlearn.impute.base import NumericImputer
from nanlearn.impute.low_rank import split_holes
from nanlearn.kernels.threads import blocks
from nanlearn.table.part import require_array
from nanlearn.table.schema import Floats, Ints
from nanlearn.table.settings import Rule, draw_seed, number, one_of, whole

_FEWEST_STEPS, _MOST_STEPS = 600, 10_000
_LARGEST_LOGIT = 30
_SHARE = number(0.01, 1)
_WIDTHS = Rule(
    lambda v: isinstance(v, list | tuple) and len(v) > 0 and all(map(whole(1).accepts, v)),
    "a list of layer widths, such as [256, 256]",
)


def _import_torch() -> Any:
    try:
        import torch
    except ImportError:
        raise InputError(
            'MIDASImputer needs PyTorch to train. In nanlearn\'s folder, run: pip install ".[deep]"'
        ) from None
    return torch


def _adam(parameters: Any, gradients: Any, moments: Any, rate: float, step: int) -> None:
    """One step of Adam. `torch.optim` would spend seconds loading PyTorch's compiler."""
    rate *= (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
    for parameter, gradient, (mean, square) in zip(parameters, gradients, moments, strict=True):
        mean.lerp_(gradient, 0.1)
        square.lerp_(gradient.square_(), 0.001)
        parameter.detach().addcdiv_(mean, square.sqrt().add_(1e-8), value=-rate)


class MIDASImputer(NumericImputer):
    """Fill from a network that learns to restore corrupted rows (Lall and Robinson, 2022).

    Training needs PyTorch, from the `deep` extra. A fitted imputer holds plain arrays and needs
    only NumPy. The paper's settings are `layers=(256, 256, 256)`, `hidden_keep=0.5`,
    `input_keep=0.8`, `learning_rate=1e-4` and `batch_size=16`.

    Parameters
    ----------
    layers : list of int, default=(128, 128)
        Widths of the encoder's ELU layers. The decoder mirrors them.
    epochs : "auto" or int, default="auto"
        Passes over the rows. "auto" is 100, but no fewer than 600 steps or more than 10,000.
    batch_size : int, default=64
    learning_rate : float, default=0.002
        Adam's first step size, which falls linearly to 0.
    input_keep, hidden_keep : float, default=0.7 and 0.9
        The chance that a cell, and a hidden unit, escape dropout.
    n_passes : int, default=10
        Fills are the mean of this many passes, each with a dropout mask fixed at `fit`.
    random_state : int or generator, optional
        Seeds weights, batches and dropout. PyTorch's own generator is left alone.
    scale : bool, default=True
        Standardise numbers first, so that units do not matter.
    clip : bool, default=True
        Keep fills inside the observed range.
    categorical : list of names or positions, optional
        Columns of numbers that are category codes.

    Attributes
    ----------
    weights_, biases_, masks_ : list of ndarray
        Each layer's parameters, and each hidden layer's masks.
    n_steps_ : int
    """

    _rules = {
        "layers": _WIDTHS,
        "epochs": whole(1) | one_of("auto"),
        "batch_size": whole(1),
        "learning_rate": number(0, 1, exclusive=True),
        "input_keep": _SHARE,
        "hidden_keep": _SHARE,
        "n_passes": whole(1),
    }

    def __init__(
        self,
        layers: Any = (128, 128),
        *,
        epochs: int | str = "auto",
        batch_size: int = 64,
        learning_rate: float = 0.002,
        input_keep: float = 0.7,
        hidden_keep: float = 0.9,
        n_passes: int = 10,
        random_state: Any = None,
        scale: bool = True,
        clip: bool = True,
        categorical: Any = None,
    ) -> None:
        self.layers = layers
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.input_keep = input_keep
        self.hidden_keep = hidden_keep
        self.n_passes = n_passes
        self.random_state = random_state
        self.scale = scale
        self.clip = clip
        self.categorical = categorical

    def _fit_numbers(self, design: Floats) -> None:
        torch, rng = _import_torch(), np.random.default_rng(draw_seed(self.random_state))
        widths = [design.shape[1], *self.layers, *self.layers[-2::-1], design.shape[1]]
        self.weights_ = [
            rng.normal(0, np.sqrt(2 / sum(shape)), shape).astype(np.float32)
            for shape in pairwise(widths)
        ]
        self.biases_ = [np.zeros(width, dtype=np.float32) for width in widths[1:]]
        self.masks_ = [self._dropout(rng, self.n_passes, width) for width in widths[1:-1]]
        batches = -(-len(design) // self.batch_size)
        if isinstance(self.epochs, str):
            self.n_steps_ = min(max(100 * batches, _FEWEST_STEPS), _MOST_STEPS)
        else:
            self.n_steps_ = self.epochs * batches
        with torch.inference_mode(False), torch.enable_grad():
            self._train(torch, design, rng)

    def _dropout(self, rng: np.random.Generator, *shape: int) -> Any:
        return (rng.random(shape, np.float32) < self.hidden_keep) / np.float32(self.hidden_keep)

    def _train(self, torch: Any, design: Floats, rng: np.random.Generator) -> None:
        """Update the weights in place: the tensors share their arrays' memory."""
        observed, batches = split_holes(design), blocks(len(design), self.batch_size)
        weights, biases = (
            [torch.from_numpy(array).requires_grad_() for array in arrays]
            for arrays in (self.weights_, self.biases_)
        )
        moments = [(torch.zeros_like(p), torch.zeros_like(p)) for p in weights + biases]
        owners = self.design_.column
        for step in range(self.n_steps_):
            if step % len(batches) == 0:
                order = rng.permutation(len(design))
            rows = order[batches[step % len(batches)]]
            # A dropped cell looks exactly like a hole, so it takes all its indicators with it.
            kept = (rng.random((len(rows), owners[-1] + 1)) < self.input_keep)[:, owners]
            units = torch.from_numpy((design[rows] * kept).astype(np.float32))
            for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
                mask = torch.from_numpy(self._dropout(rng, len(rows), len(bias)))
                units = torch.nn.functional.elu(torch.addmm(bias, units, weight)) * mask
            outputs = torch.addmm(biases[-1], units, weights[-1])
            # Copying a kept cell is easy and fills no hole, so it counts for little.
            importance = observed[rows] * np.where(kept & (self.input_keep < 1), 0.1, 1.0)
            # This is the gradient of squared error for numbers and cross-entropy for categories.
            errors = (self._decode(outputs.detach().numpy()) - design[rows]) * importance
            slopes = torch.from_numpy((errors / len(rows)).astype(np.float32))
            gradients = torch.autograd.grad(outputs, weights + biases, slopes)
            rate = self.learning_rate * (1 - step / self.n_steps_)
            for weight in weights:
                weight.detach().mul_(1 - rate / len(design))
            _adam(weights + biases, gradients, moments, rate, step + 1)

    def _decode(self, outputs: Any) -> Floats:
        """Outputs as design values. A category's are logits against its other levels' 0."""
        design = self.design_
        if not design.n_levels.any():
            return outputs
        odds = np.exp(np.minimum(outputs, _LARGEST_LOGIT))
        totals = 1 + np.add.reduceat(odds, design.starts[:-1], axis=1)
        return np.where(design.level < 0, outputs, odds / totals[:, design.column] - design.centre)

    def _fill_numbers(self, design: Floats) -> Floats:
        split_holes(design)
        layers = [
            (weight.astype(np.float64), bias)
            for weight, bias in zip(self.weights_, self.biases_, strict=True)
        ]
        passes = len(self.masks_[0])
        for rows in blocks(len(design), 512):
            first, total = design[rows] @ layers[0][0] + layers[0][1], np.zeros_like(design[rows])
            for masks in zip(*self.masks_, strict=True):
                units = first
                for (weight, bias), mask in zip(layers[1:], masks, strict=True):
                    units = np.maximum(units, np.exp(np.minimum(units, 0)) - 1)
                    units = (units * mask) @ weight + bias
                total += self._decode(units)
            design[rows] = total / passes
        return design

    def _check_method(self, n_levels: Ints) -> None:
        super()._check_method(n_levels)
        require(len(self.weights_) == len(self.biases_) == len(self.masks_) + 1 > 1, "layers")
        width = len(self.design_)
        for weight, bias in zip(self.weights_, self.biases_, strict=True):
            require_array(weight, "weights", np.float32, width, None)
            width = weight.shape[1]
            require_array(bias, "biases", np.float32, width)
        require(width == len(self.design_), "layers")
