"""Every registered estimator and every command, on tables of four shapes."""

import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.commands import run_command
from benchmarks.harness import Section, Setup, duration, timed
from benchmarks.mixed import mixed_table
from nanlearn import InputError, registry
from nanlearn.table.encode import encode
from nanlearn.table.estimator import seeded

# Rows, numbers and categories.
SHAPES = {
    "small": (300, 9, 3),
    "tall": (20_000, 9, 3),
    "wide": (80, 2_000, 0),
    "categories": (1_000, 2, 18),
}
_BUDGET = 0.05


def _inputs(rows: int, numbers: int, categories: int) -> tuple[dict[str, Any], Any, list[int]]:
    frame, labels = mixed_table(rows, numbers, categories, seed=7)
    inputs = {"array": encode(frame).table.values, "pandas": frame, "polars": pl.from_pandas(frame)}
    return inputs, labels, list(range(numbers, numbers + categories))


def _seconds(work: Any) -> float:
    return timed(work, _BUDGET)[0]


def _fit(entry: registry.Entry, data: Any, labels: Any, coded: list[int] | None = None) -> Any:
    estimator = seeded(entry.build(), 0).set_params(categorical=coded)
    return timed(partial(estimator.fit, data, labels), _BUDGET)


def _cell(
    entry: registry.Entry, inputs: dict[str, Any], labels: Any, coded: list[int]
) -> dict[str, Any]:
    """Times from an array, and the slowest frame's extra time as a share of its own."""
    fit, model = _fit(entry, inputs["array"], labels, coded)
    if entry.family == "resample":
        return {"fit": fit}
    times: dict[str, Any] = {"fit": fit}
    # A model fitted on a frame takes all three kinds, but an array must then hold its levels.
    framed = _fit(entry, inputs["pandas"], labels)[1] if coded else model
    for kind, data in inputs.items():
        fitted = model if kind == "array" else framed
        apply = fitted.predict_proba if entry.family == "classify" else fitted.transform
        times[kind] = _seconds(partial(apply, data)), _seconds(partial(apply, data[:1]))
    return times


def _estimators(shapes: dict[str, tuple[int, int, int]]) -> list[Section]:
    tables = {name: _inputs(*shape) for name, shape in shapes.items()}
    tenth = _inputs(shapes["tall"][0] // 10, *shapes["tall"][1:])
    fits, uses = [], []
    for entry in registry.ENTRIES:
        name = {"Estimator": f"{entry.family} `{entry.name}`"}
        fit_row, use_row = dict(name), dict(name)
        with suppress(InputError):  # This only loads the kernels.
            _fit(entry, tenth[0]["array"][:100], tenth[1][:100], tenth[2])
        for shape, table in tables.items():
            try:
                times = _cell(entry, *table)
            except InputError:
                fit_row[shape] = "refused"
                continue
            fit_row[shape] = duration(times["fit"])
            if shape == "tall":
                with suppress(InputError):
                    growth = times["fit"] / _fit(entry, tenth[0]["array"], *tenth[1:])[0]
                    fit_row["10x rows"] = f"{growth:.1f}x"
            if "array" in times:
                use_row[shape] = " / ".join(duration(times[kind][0]) for kind in table[0])
                if shape == "small":
                    use_row["one row"] = " / ".join(duration(times[kind][1]) for kind in table[0])
        fits.append(fit_row)
        uses += [use_row] * (len(use_row) > 1)
    sizes = "; ".join(
        f"{name}, {r:,} rows of {n:,} numbers and {c} categories"
        for name, (r, n, c) in shapes.items()
    )
    return [
        Section(
            "Every estimator: fitting",
            f"Default settings, warm, from an array with 20% holes. The tables: {sizes}. "
            '"10x rows" is the time on the tall table over that on a tenth of it.',
            fits,
        ),
        Section(
            "Every estimator: new rows",
            "`transform` or `predict_proba` on the same tables, from an array / pandas / polars.",
            uses,
        ),
    ]


def _commands(shapes: dict[str, tuple[int, int, int]]) -> Section:
    rows: dict[str, dict[str, str]] = {}
    with tempfile.TemporaryDirectory() as name:
        file, out, model, imputer = (Path(name, n) for n in ("in.csv", "out.csv", "m", "i"))
        target = [file, "--target", "label"]
        lines = {
            "inspect": ["inspect", *target],
            "ampute": ["ampute", *target, "--rate", 0.1, "-o", out],
            "impute": ["impute", *target, "-o", out, "--save", imputer],
            "impute --model": ["impute", file, "--model", imputer, "-o", out],
            "train": ["train", *target, "-o", model],
            "predict": ["predict", model, file, "-o", out],
            "score": ["score", model, file],
            "compare": ["compare", *target, "--pipeline", "mice,c45", "--pipeline", "logistic"],
            "compare-imputers": [
                "compare-imputers",
                *target,
                "--method",
                "mice",
                "--method",
                "svd",
            ],
        }
        for shape in ("small", *shapes):  # The first pass warms up.
            features, labels = mixed_table(*shapes[shape], seed=7)
            features.assign(label=labels).to_csv(file, index=False)
            for command, words in lines.items():
                rows.setdefault(command, {"Command": f"`{command}`"})[shape] = duration(
                    run_command(*words)
                )
    method = (
        "The same tables as CSV, without start-up. Defaults, but `compare` runs `mice,c45` and "
        "`logistic`, and `compare-imputers` runs `mice` and `svd`."
    )
    return Section("Every command", method, list(rows.values()))


def run(setup: Setup) -> list[Section]:
    shapes = SHAPES
    if setup.quick:
        shapes = {
            name: (min(r, 1_000 if name == "tall" else 60), min(n, 40), c)
            for name, (r, n, c) in SHAPES.items()
        }
    return [*_estimators(shapes), _commands(shapes)]
