"""Bars, intervals, lines and counts: the plots that several reports use."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nanlearn.report.plots.canvas import (
    BLUE,
    COLOURS,
    FONT_SIZE,
    GREY,
    INK,
    MARKERS,
    ORANGE,
    SOFT,
    canvas,
    legend,
    listed,
    name_ticks,
    percent,
    shades,
)

Series = Sequence[tuple[str, Any, Any]]
"""Named points: (name, x, y)."""

REFERENCE = {"color": SOFT, "linewidth": 1, "linestyle": (0, (3, 3))}


def bars(title: str, values: Mapping[str, float], x: str, shares: bool = False) -> Any:
    """A bar for each name. Those below zero are grey."""
    axes, lengths = listed(title, list(values), x), np.array(list(values.values()))
    axes.barh(range(len(values)), lengths, 0.68, color=np.where(lengths < 0, GREY, BLUE))
    axes.locator_params(axis="x", nbins=5)
    if shares:
        axes.xaxis.set_major_formatter(percent)
    return axes.figure


def intervals(
    title: str,
    estimates: Sequence[tuple[str, float, float, float]],
    x: str,
    baselines: Sequence[float] = (),
) -> Any:
    """A point and its interval for each (name, value, low, high), beside the baselines if any."""
    names, values, lows, highs = zip(*estimates, strict=True)
    axes, places = listed(title, names, x), range(len(names))
    axes.hlines(places, lows, highs, color=BLUE, linewidth=2, alpha=0.55)
    points = axes.plot(values, places, "o", color=BLUE, markersize=6)
    axes.locator_params(axis="x", nbins=5)
    if baselines:
        points += axes.plot(baselines, places, "|", color=ORANGE, markersize=10, mew=2)
        legend(axes, points, ["Model", "Always the majority"])
    return axes.figure


def _draw_series(axes: Any, series: Series, markers: bool, joined: bool = True) -> None:
    handles = [
        axes.plot(
            x,
            y,
            color=COLOURS[k % len(COLOURS)],
            marker=MARKERS[(k + k // len(COLOURS)) % len(MARKERS)] if markers else "",
            markersize=5 if joined else 8,
            linewidth=1.7,
            linestyle="-" if joined else "",
            clip_on=False,
        )[0]
        for k, (_, x, y) in enumerate(series)
    ]
    legend(axes, handles, [name for name, _, _ in series])


def unit_curves(title: str, series: Series, x: str, y: str, markers: bool) -> Any:
    """Curves from 0 to 1 on both axes, with the diagonal."""
    axes = canvas(title, 3.5, x, y)
    axes.plot([0, 1], [0, 1], **REFERENCE)
    _draw_series(axes, series, markers)
    axes.set(xlim=(0, 1), ylim=(0, 1))
    return axes.figure


def against_rate(title: str, series: Series, y: str) -> Any:
    """A line for each name over the shares of cells that were hidden."""
    axes = canvas(title, 3.1, "Share of observed cells hidden", y)
    _draw_series(axes, series, markers=True)
    axes.xaxis.set_major_formatter(percent)
    axes.locator_params(nbins=6)
    return axes.figure


def against_time(title: str, series: Series, x: str, y: str) -> Any:
    """A point for each name, on a logarithmic axis of seconds."""
    axes = canvas(title, 3.1, x, y)
    axes.set_xscale("log")
    _draw_series(axes, series, markers=True, joined=False)
    powers = np.log10(np.maximum([time for _, time, _ in series], 1e-6))
    axes.set_xlim(10 ** np.floor(powers.min() - 0.05), 10 ** np.ceil(powers.max() + 0.05))
    axes.xaxis.set_major_formatter(lambda time, _: f"{time:g}")
    axes.minorticks_off()
    axes.margins(y=0.12)
    return axes.figure


def confusion(labels: Sequence[str], counts: Any) -> Any:
    """Counts by true and predicted class, shaded by their share of the true class."""
    axes = canvas(
        "Confusion", min(5.2, 2.2 + 0.25 * len(labels)), "Predicted class", "True class", ""
    )
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shades(shares), aspect="auto", interpolation="none")
    crowded = len(labels) * min(16, max(map(len, labels))) > 36
    name_ticks(axes.xaxis, labels, 16, rotation=90 if crowded else 0)
    name_ticks(axes.yaxis, labels, 16)
    size = min(FONT_SIZE + 1, 300 / (len(labels) * len(f"{counts.max():,}")))
    for (row, column), count in np.ndenumerate(counts):
        if size >= 5 and (count or len(labels) < 8):
            colour = "white" if shares[row, column] > 0.75 else INK
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour, size=size)
    return axes.figure


def _shares(counts: Sequence[int]) -> Any:
    return np.array(counts) / max(1, sum(counts))


def _key(axes: Any, handles: list[Any], observed: Sequence[int], filled: Sequence[int]) -> Any:
    legend(axes, handles, [f"Observed ({sum(observed):,})", f"Filled ({sum(filled):,})"])
    return axes.figure


def filled_numbers(
    name: str, edges: Sequence[float], observed: Sequence[int], filled: Sequence[int], dates: bool
) -> Any:
    """Histograms of a column's observed and filled cells, each summing to one."""
    axes = canvas(name, 1.9, grid="y")
    handles = [
        axes.stairs(_shares(observed), edges, fill=True, color=GREY, alpha=0.8),
        axes.stairs(_shares(filled), edges, color=ORANGE, linewidth=1.7),
    ]
    axes.yaxis.set_major_formatter(percent)
    axes.locator_params(nbins=3 if dates else 5)
    if dates:
        axes.xaxis.set_major_formatter(lambda day, _: str(np.datetime64(round(day), "D")))
    return _key(axes, handles, observed, filled)


def filled_levels(
    name: str, levels: Sequence[str], observed: Sequence[int], filled: Sequence[int]
) -> Any:
    """Each level's share of a column's observed and filled cells."""
    axes, places = listed(name, levels), np.arange(len(levels))
    axes.figure.set_figheight(max(1.9, axes.figure.get_figheight()))
    handles = [
        axes.barh(places - 0.19, _shares(observed), 0.36, color=GREY),
        axes.barh(places + 0.19, _shares(filled), 0.36, color=ORANGE),
    ]
    axes.xaxis.set_major_formatter(percent)
    axes.locator_params(axis="x", nbins=5)
    return _key(axes, handles, observed, filled)
