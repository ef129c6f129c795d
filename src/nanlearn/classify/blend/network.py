"""A small neural network, which finds smooth interactions as the rows grow."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from nanlearn.classify.blend.features import Views
from nanlearn.classify.blend.sampling import class_prior, row_weights
from nanlearn.classify.blend.training import Training
from nanlearn.table.part import Part
from nanlearn.table.schema import Floats

_MOST_CELLS = 1 << 25
_TALL = 4000
_RATE, _DECAY = 0.004, 0.1
_FIRST_STEPS, _MOST_STEPS, _MOST_PASSES = 20, 6000, 40
# Noise of this spread is added to the inputs of up to _NOISY_ROWS rows, and less to more.
_NOISE, _NOISY_ROWS = 0.3, 500


def _forward(inputs: Any, layers: list[Any]) -> list[Any]:
    """The input of each layer, and then the scores. A layer's last row is its bias."""
    signals = [inputs]
    for layer in layers:
        signal = signals[-1] @ layer[:-1]
        signal += layer[-1]
        signals.append(signal if layer is layers[-1] else np.maximum(signal, 0, out=signal))
    return signals


def _backward(signals: list[Any], errors: Any, layers: list[Any], gradients: list[Any]) -> None:
    """Write each layer's gradient, given that of the scores."""
    for depth in reversed(range(len(layers))):
        np.matmul(signals[depth].T, errors, out=gradients[depth][:-1])
        errors.sum(axis=0, out=gradients[depth][-1])
        if depth:
            errors = errors @ layers[depth][:-1].T
            errors *= signals[depth] > 0


@dataclass(frozen=True, eq=False)
class Network(Part, name="blend_network"):
    """Layers of rectified linear units on the dense view."""

    layers: list[Floats]

    def __call__(self, views: Views) -> Floats:
        return _forward(views.dense, self.layers)[-1]


def network(training: Training) -> Iterator[Network]:
    """The running average of the weights under AdamW, after ever more steps."""
    rng, rows = training.rng(), training.table_rows
    units, batch = (128, 256) if rows > _TALL else (64, 128)
    dense, target = training.dense(_MOST_CELLS // len(training.source))
    scales = (training.scales(0.25) * dense.shape[1] ** 0.5).astype(np.float32)
    shapes = [(a + 1, b) for a, b in pairwise([dense.shape[1], units, units, target.n_classes])]
    ends = np.cumsum([a * b for a, b in shapes])

    def as_layers(flat: Any) -> list[Any]:
        return [
            part.reshape(shape) for part, shape in zip(np.split(flat, ends), shapes, strict=False)
        ]

    weights, gradient, momentum, power, average = np.zeros((5, ends[-1]), dtype=np.float32)
    layers, gradients = as_layers(weights), as_layers(gradient)
    for layer in layers[:-1]:
        layer[:-1] = rng.normal(size=layer[:-1].shape) * 0.8 / len(layer) ** 0.5
    layers[-1][-1] = np.log(class_prior(target))
    # Batches take windows of one block of noise, which is much cheaper than drawing it anew.
    noise = rng.standard_normal((8 * batch, dense.shape[1]), dtype=np.float32)
    noise *= _NOISE * min(1.0, _NOISY_ROWS / rows) ** 0.5
    row_weight, within = row_weights(target).astype(np.float32)[:, None], np.arange(batch)
    due = _FIRST_STEPS
    for step in range(1, min(max(_MOST_PASSES * rows // batch, 500), _MOST_STEPS) + 1):
        drawn, window = rng.integers(len(dense), size=batch), rng.integers(7 * batch)
        signals = _forward(dense[drawn] * scales + noise[window : window + batch], layers)
        errors = np.exp(signals[-1] - signals[-1].max(axis=1, keepdims=True))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[within, target.codes[drawn]] -= 1
        # Errors too small to matter would become subnormal numbers, which are very slow.
        errors *= row_weight[drawn] * (np.abs(errors) > 1e-7)
        _backward(signals, errors, layers, gradients)
        gradient += 1e-12
        momentum += max(0.1, 1 / step) * (gradient - momentum)
        power += max(0.02, 1 / step) * (gradient * gradient - power)
        weights -= _RATE * (momentum / (np.sqrt(power) + 1e-6) + _DECAY * weights)
        average += min(1.0, 5 / step) * (weights - average)
        if step == due:
            due += due // 2
            kept = as_layers(average.astype(np.float64))
            kept[0][:-1] *= scales[:, None]
            yield Network(kept)
