"""The networks' gradients and steps, against finite differences and plain Adam."""

import numpy as np
import pytest

from nanlearn.engines.network.perceptron import ELU, RELU, SIGMOID, Trainer, forward


@pytest.mark.parametrize(
    ("activation", "dropout"), [(RELU, False), (SIGMOID, False), (ELU, False), (ELU, True)]
)
def test_gradients_match_finite_differences(activation, dropout):
    rng = np.random.default_rng(0)
    trainer = Trainer([rng.normal(size=s) for s in [(4, 5), (6, 5), (6, 2)]], activation, 50)
    inputs, errors = rng.normal(size=(7, 3)), rng.normal(size=(7, 2))
    masks = list(2.0 * (rng.random((2, 7, 5)) < 0.5)) if dropout else []
    signals = forward(inputs, trainer.layers, activation, masks)
    trainer.backward(signals, errors, masks)
    for _ in range(5):
        nudges = [1e-7 * rng.normal(size=layer.shape) for layer in trainer.layers]
        moved = forward(inputs, list(map(np.add, trainer.layers, nudges)), activation, masks)[-1]
        expected = np.vdot(moved - signals[-1], errors)
        assert sum(map(np.vdot, trainer.gradients, nudges)) == pytest.approx(expected, rel=1e-4)


def test_steps_follow_running_means_of_the_gradient_and_its_square():
    rng = np.random.default_rng(0)
    weights, mean, square = rng.normal(size=(3, 4)), 0.0, 0.0
    trainer = Trainer([weights], RELU, memory=20)
    for step in range(1, 40):
        gradient = trainer.gradients[0][:] = rng.normal(size=weights.shape)
        trainer.descend([0.01], decay=0.1)
        mean += (gradient - mean) / min(step, 10)
        square += (gradient**2 - square) / min(step, 20)
        weights -= 0.01 * (mean / np.sqrt(square) + 0.1 * weights)
    np.testing.assert_allclose(trainer.layers[0], weights, atol=1e-4)
