"""Taking new rows down fitted trees."""

from typing import Any

import numpy as np

from nanlearn.runtime.compile import kernel


@kernel
def add_distributions(
    values: Any,
    roots: Any,
    column: Any,
    threshold: Any,
    first: Any,
    width: Any,
    weight: Any,
    distribution: Any,
    hard: bool,
    pending: Any,
    total: Any,
) -> None:
    """Add each tree's class distribution for each row to `total`, or if `hard`, its vote.

    A node branches on a code where its threshold is NaN. A hole takes every branch, by weight.
    `pending` has room for the nodes that wait their turn.
    """
    shares, mixed = np.empty(len(pending)), np.empty(total.shape[1])
    for root in roots:
        for row in range(len(values)):
            for label in range(len(mixed)):
                mixed[label] = 0.0
            pending[0], shares[0], waiting = root, 1.0, 1
            while waiting:
                waiting -= 1
                node, share = pending[waiting], shares[waiting]
                while width[node]:
                    cell = values[row, column[node]]
                    if cell != cell:
                        break
                    cut = threshold[node]
                    node = first[node] + (int(cell > cut) if cut == cut else int(cell))
                for child in range(first[node], first[node] + width[node]):
                    if weight[child] > 0:
                        pending[waiting] = child
                        shares[waiting] = share * weight[child] / weight[node]
                        waiting += 1
                if not width[node]:
                    for label in range(len(mixed)):
                        mixed[label] += share * distribution[node, label]
            likeliest = 0
            for label in range(len(mixed)):
                if not hard:
                    total[row, label] += mixed[label]
                elif mixed[label] > mixed[likeliest]:
                    likeliest = label
            total[row, likeliest] += hard
