"""A small sigmoid autoencoder in NumPy, whose loss skips holes."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit

Layers = list[Any]
"""For each layer, its weights with its biases as a last row."""

_BATCH = 64
_RATE = 0.03


def activations(layers: Layers, inputs: Any) -> list[Any]:
    """The inputs, and then each layer's outputs."""
    outputs = [inputs]
    for layer in layers:
        outputs.append(expit(outputs[-1] @ layer[:-1] + layer[-1]))
    return outputs


def gradients(layers: Layers, inputs: Any, seen: Any) -> Layers:
    """The gradient of half the squared error of restoring the `seen` cells."""
    outputs = activations(layers, inputs)
    error, result = (outputs[-1] - inputs) * seen, []
    for depth in reversed(range(len(layers))):
        error = error * outputs[depth + 1] * (1 - outputs[depth + 1])
        result.append(np.vstack([outputs[depth].T @ error, error.sum(axis=0)]))
        if depth:
            error = error @ layers[depth][:-1].T
    return result[::-1]


def train_encoder(
    inputs: Any, seen: Any, widths: list[int], steps: int, rng: np.random.Generator
) -> Layers:
    """Encoding layers of these widths, trained by Adam together with a mirrored decoder."""
    sizes = [inputs.shape[1], *widths, *widths[-2::-1], inputs.shape[1]]
    layers = [
        rng.standard_normal((fan_in + 1, fan_out), dtype=np.float32) * (2 / fan_in**0.5)
        for fan_in, fan_out in pairwise(sizes)
    ]
    inputs = inputs.astype(np.float32)
    moments = [np.zeros((2, *layer.shape), dtype=np.float32) for layer in layers]
    for step in range(1, steps + 1):
        batch = rng.integers(len(inputs), size=_BATCH)
        slopes = gradients(layers, inputs[batch], seen[batch])
        unbiased = (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for layer, slope, (mean, square) in zip(layers, slopes, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            # Adam moves every weight alike, which would saturate a unit with many inputs.
            layer -= unbiased * min(_RATE, 1 / len(layer)) * mean / (np.sqrt(square) + 1e-8)
    return [layer.astype(np.float64) for layer in layers[: len(widths)]]
