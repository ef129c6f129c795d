"""The sections that score each group, or each subgroup, apart."""

from functools import partial
from typing import Any

from nanlearn.errors import listing
from nanlearn.evaluate.estimate import Interval
from nanlearn.evaluate.evaluation import Evaluation
from nanlearn.phrases import share
from nanlearn.report.plots import charts
from nanlearn.report.summary import Block, Grid, Note, Plot, Points, Section
from nanlearn.report.text import decimal, interval
from nanlearn.report.views.wording import SCORE_NAMES, score_grid

Parts = dict[str, dict[str, Any]]


def _summary(result: Evaluation, parts: Parts, noun: str) -> Grid:
    if result.positive is None:
        header = ("Accuracy", "Log loss")
        ends = [(decimal(part["accuracy"]), decimal(part["log_loss"])) for part in parts.values()]
    else:
        header = ("Observed", "Predicted")
        ends = [(share(part["observed"]), share(part["predicted"])) for part in parts.values()]
    rows = [
        (name, f"{part['rows']:,}", decimal(part["auc"]), interval(*part["intervals"]["auc"]), *end)
        for (name, part), end in zip(parts.items(), ends, strict=True)
    ]
    return Grid((noun, "Rows", "AUC", "95% interval", *header), rows, brief=len(rows))


def _blocks(result: Evaluation, parts: Parts, noun: str, plot_name: str) -> list[Block]:
    ends: dict[str, Interval] = {name: part["intervals"]["auc"] for name, part in parts.items()}
    areas = [(name, part["auc"], *ends[name]) for name, part in parts.items()]
    draw = partial(charts.intervals, f"AUC by {noun.lower()}", areas, SCORE_NAMES["auc"])
    blocks: list[Block] = [
        _summary(result, parts, noun),
        Plot(plot_name, "Each AUC with its 95% interval, where there are rows enough.", draw),
    ]
    if result.positive is not None:
        names = ("sensitivity", "specificity", "ppv", "npv", "calibration_slope")
        blocks.append(score_grid(noun, parts, (*names, "observed_expected")))
    single = [name for name, part in parts.items() if part["rows"] in part["class_counts"].values()]
    if single:
        sentence = f"Only one class occurs in {listing(single, len(single))}: no AUC there."
        blocks.append(Points([sentence], brief=True))
    return blocks


def _sizes(parts: Parts) -> dict[str, dict[str, int]]:
    return {name: part["class_counts"] for name, part in parts.items()}


def breakdown_sections(result: Evaluation) -> list[Section]:
    """Each group's scores if they are few, and each subgroup's if any were asked for."""
    sections = []
    if _sizes(result.by_group) not in ({}, _sizes(result.by)):  # --by may name the groups.
        alone = Note(
            "A group's intervals are about that group alone, and take its rows as independent."
        )
        blocks = _blocks(result, result.by_group, "Group", "groups")
        sections.append(Section("Each group", [*blocks, alone]))
    if result.by:
        chance = Note("Small subgroups differ by chance: compare their intervals.")
        blocks = _blocks(result, result.by, "Subgroup", "subgroups")
        sections.append(Section(f"By {result.by_column or 'subgroup'}", [*blocks, chance]))
    return sections
