"""Gradient boosting of leaf-wise trees on columns of at most 255 bins and one for holes.

A row's gradient and hessian are whole numbers in the two halves of one word, so a histogram costs
one addition a row, and its sums are exact.
"""

from typing import Any, NamedTuple

import numpy as np

from nanlearn.engines.primitives import uniform, unsigned
from nanlearn.runtime.compile import kernel

HOLE = 255
LANES = 4
NODE = np.dtype(
    [(name, np.int64) for name in ("column", "cut", "hole_side", "child", "start", "stop", "word")]
    + [("gain", np.float64), ("value", np.float64)]
)
"""Bins over `cut` go to the node after `child`, as do holes if `hole_side`. A leaf's child is 0."""

_HALF = 32
_LOW_HALF = (1 << _HALF) - 1
_FULL_SCALE = float(1 << 29)


class Boosting(NamedTuple):
    """How to boost. Each tree sees a `share` of the rows, and each node `tries` some columns.

    A leaf's value is shrunk to 0 by `penalty`, and to its parent's as if by `smoothing` rows.
    """

    rate: float
    leaves: int
    share: float
    tries: int
    random_cuts: bool
    min_rows: float
    min_hessian: float
    penalty: float
    smoothing: float


class Binned(NamedTuple):
    """`cells[column, row]` is below `sizes[column]`, or else `HOLE`. `means` are bins too."""

    cells: Any
    sizes: Any
    means: Any


class Space(NamedTuple):
    """The rows in the order of their nodes, their words, and room to work. `sums` starts as 0."""

    rows: Any
    words: Any
    slopes: Any
    columns: Any
    sums: Any
    under: Any
    occupied: Any
    state: Any


@kernel
def _add_histograms(bins: Any, first: int, node: Any, space: Space) -> None:
    """Add up a node's words by bin, for the `LANES` columns from place `first` on.

    Taken together, their additions overlap. Past the last column they go round to the first.
    """
    rows, words, sums, columns = space.rows, space.words, space.sums, space.columns
    a, b = unsigned(columns[first]), unsigned(columns[(first + 1) % len(columns)])
    c, d = (
        unsigned(columns[(first + 2) % len(columns)]),
        unsigned(columns[(first + 3) % len(columns)]),
    )
    for at in range(unsigned(node["start"]), unsigned(node["stop"])):
        row, word = rows[at], words[at]
        sums[0, bins[a, row]] += word
        sums[1, bins[b, row]] += word
        sums[2, bins[c, row]] += word
        sums[3, bins[d, row]] += word


@kernel
def _best_cut(
    sums: Any, size: int, total: int, terms: Any, chance: float, space: Space
) -> tuple[float, int, int]:
    """Empty a histogram, and return its best score, cut and side for holes (-1 without any).

    A `chance` from 0 to 1 picks the cut.
    """
    under = space.under
    holes, sums[HOLE], running, count = sums[HOLE], 0, 0, unsigned(0)
    for code in range(unsigned(size)):
        word, sums[code] = sums[code], 0
        running += word
        under[count], space.occupied[count] = running, code
        count += unsigned(word != 0)
    space.occupied[count] = 2 * HOLE  # The last cut parts the holes from all the rest.
    first, stop = 0, np.int64(count) - (holes == 0)
    if chance >= 0:
        first = max(0, int(chance * stop))
        stop = min(stop, first + 1)
    pull, prior, least = terms
    best, place, hole_side = 0.0, 0, 1
    for side in range(1, -1 if holes else 0, -1):
        for at in range(first, stop):
            low = under[unsigned(at)] + (0 if side else holes)
            low_slope, high_slope = (low >> _HALF) - pull, (total - low >> _HALF) - pull
            low_mass, high_mass = (low & _LOW_HALF) + prior, (total - low & _LOW_HALF) + prior
            score = low_slope * low_slope * high_mass + high_slope * high_slope * low_mass
            if score > best * low_mass * high_mass and min(low_mass, high_mass) >= least:
                best, place, hole_side = score / (low_mass * high_mass), at, side
    cut = (space.occupied[place] + space.occupied[place + 1] - 1) >> 1
    return best, min(cut, HOLE - 1), hole_side if holes else -1


@kernel
def _plan(node: Any, tries: int, bins: Binned, unit: float, how: Boosting, space: Space) -> None:
    """Shrink a new node's value from its parent's, and find its best split in `tries` columns."""
    slope, mass = float(node["word"] >> _HALF), float(node["word"] & _LOW_HALF)
    a_row, penalty = mass / (how.share * (node["stop"] - node["start"])), how.penalty / unit
    weight = how.smoothing * a_row
    shrunk = weight if node["gain"] else 0.0
    value = node["value"] = (shrunk * node["value"] - slope) / (mass + penalty + shrunk)
    least = max(how.min_hessian / unit, (how.min_rows - 0.5) * a_row)
    node["gain"], node["child"] = 0.0, 0
    if mass < 2 * least:
        return
    terms, columns = (weight * value, penalty + weight, least + penalty + weight), space.columns
    unsplit = value * (value * (2 * weight - mass - penalty) - 2 * slope)
    for drawn in range(tries):
        pick = drawn + int(uniform(space.state) * (len(columns) - drawn))
        columns[pick], columns[drawn] = columns[drawn], columns[pick]
    for drawn in range((tries + LANES - 1) // LANES * LANES):
        if drawn % LANES == 0:
            _add_histograms(bins.cells, drawn, node, space)
        j, sums = columns[drawn % len(columns)], space.sums[drawn % LANES]
        chance = uniform(space.state) if how.random_cuts else -1.0
        score, cut, hole_side = _best_cut(sums, bins.sizes[j], node["word"], terms, chance, space)
        if drawn < tries and score > 0 and score - unsplit > node["gain"]:
            node["gain"], node["column"] = score - unsplit, j
            # A split that met no hole sends one where the column's mean goes.
            node["cut"], node["hole_side"] = (
                cut,
                bins.means[j] > cut if hole_side < 0 else hole_side,
            )


@kernel
def _grow(tree: Any, bins: Binned, unit: float, how: Boosting, space: Space) -> int:
    """Split the leaf that gains most until there are enough, and return the tree's size."""
    rows, words, planned, size = space.rows, space.words, 0, 1
    while True:
        tries = how.tries if size < len(tree) else 0
        for new in range(planned, size):
            _plan(tree[new], tries, bins, unit, how, space)
        best = 0
        for node in range(size):
            best = node if tree[node]["gain"] > tree[best]["gain"] else best
        parent, planned = tree[best], size
        if not tries or parent["gain"] <= 0:
            return size
        cells, cut, middle = bins.cells[parent["column"]], parent["cut"], unsigned(parent["start"])
        holes_under, low = parent["hole_side"] == 0, 0
        for at in range(middle, unsigned(parent["stop"])):
            row, word = rows[at], words[at]
            under = (cells[row] <= cut) | (holes_under & (cells[row] == HOLE))
            rows[at], words[at] = rows[middle], words[middle]
            rows[middle], words[middle] = row, word
            middle, low = middle + unsigned(under), low + word * under
        for side in range(2):
            child = tree[size + side]
            child["start"] = np.int64(middle) if side else parent["start"]
            child["stop"] = parent["stop"] if side else np.int64(middle)
            child["word"] = parent["word"] - low if side else low
            child["gain"], child["value"] = parent["gain"], parent["value"]
        parent["child"], parent["gain"] = size, 0.0
        size += 2


@kernel
def boost(
    bins: Binned,
    codes: Any,
    weights: Any,
    scores: Any,
    how: Boosting,
    space: Space,
    trees: Any,
    tree_sizes: Any,
) -> None:
    """Grow `trees`, a round for each row of `scores` in turn, and add them to those scores.

    One row of `scores` is the log odds of the second of two classes.
    """
    n_outputs, count = scores.shape
    slopes = space.slopes
    for t in range(len(trees)):
        k = t % n_outputs
        for i in range(count if k == 0 else 0):
            top = scores[0, i] if n_outputs > 1 else max(scores[0, i], 0.0)
            for other in range(1, n_outputs):
                top = max(top, scores[other, i])
            total = 0.0 if n_outputs > 1 else np.exp(-top)
            for other in range(n_outputs):
                slopes[other, i] = np.exp(scores[other, i] - top)
                total += slopes[other, i]
            for other in range(n_outputs):
                slopes[other, i] /= total
            slopes[n_outputs, i] = weights[i] * (uniform(space.state) < how.share)
        label, bend = (k, n_outputs / (n_outputs - 1)) if n_outputs > 1 else (1, 1.0)
        spread = 1e-100
        for i in range(count):
            spread += slopes[n_outputs, i] * bend * abs(slopes[k, i] - (codes[i] == label))
        root, unit, total_word = trees[t, 0], spread / _FULL_SCALE, 0
        for i in range(count):
            chance, weight = slopes[k, i], slopes[n_outputs, i] / unit
            slope = np.int64(weight * (chance - (codes[i] == label)))
            mass = np.int64(weight * bend * chance * (1 - chance)) + (weight > 0)
            space.rows[i], space.words[i] = i, (slope << _HALF) + mass
            total_word += space.words[i]
        root["start"], root["stop"], root["word"], root["gain"] = 0, count, total_word, 0.0
        tree_sizes[t] = _grow(trees[t], bins, unit, how, space)
        for node in range(tree_sizes[t]):
            leaf = trees[t, node]
            leaf["value"] *= how.rate
            for at in range(leaf["start"], leaf["start"] if leaf["child"] else leaf["stop"]):
                scores[k, space.rows[at]] += leaf["value"]
