"""Whether `predict` stops on files that would mislead, and only on those."""

from collections import defaultdict

import numpy as np

from benchmarks.harness import Section, Setup
from benchmarks.tables import load_table
from nanlearn import AutoClassifier

# The rules were developed on the first set of tables, and only judged on the second.
TABLES = {
    "development": (
        "pima-na", "heart-c", "chronic", "credit", "hypothyroid", "adult", "alon-colon",
    ),
    "other": (
        "hepatitis", "breast-w", "wdbc", "housevotes", "mammographic", "titanic", "parkinsons",
        "bioconcentration", "cylinder-bands", "horse-colic", "sick", "soybean", "anneal",
        "arrhythmia", "heart-h", "statlog-heart", "breast-coimbra", "khan-srbct",
    ),
}  # fmt: skip
SIZES, SAMPLES, LEADING, MOST_ROWS, CHANGED_ROWS = (5, 20, 50, 200, 1_000), 40, 3, 4_000, 100
FACTORS = {"times 2.2": 2.2, "times 10": 10, "times 88": 88, "divided by 18": 1 / 18}


def cohorts(held, labels, leading):
    """Parts of the held-out rows that differ from training only in who is in them."""
    for label in labels.unique():
        yield "Only one class", held[labels == label]
    for name in dict.fromkeys([*leading, *held.columns.intersection(["age", "Age", "sex"])]):
        column = held[name]
        if column.dtype == "category":
            for level in column.dropna().unique():
                yield "Only one level of a column", held[column == level]
        else:
            yield "Only a column's top or bottom quarter", held[column >= column.quantile(0.75)]
            yield "Only a column's top or bottom quarter", held[column <= column.quantile(0.25)]


def faults(rows, name, rng):
    """The rows with one column spoiled in each way."""
    column = rows[name]
    yield "Emptied", column.where(np.zeros(len(rows), dtype=bool))
    if column.dtype == "category":
        yield "Levels renamed", column.cat.rename_categories(lambda level: f"new {level}")
        return
    yield "-999 in 30% of rows", column.mask(rng.random(len(rows)) < 0.3, -999)
    for fault, factor in FACTORS.items():
        yield f"Units: {fault}", column * factor


def try_table(setup, name, stops, found):
    features, labels = load_table(setup.data, name)
    rng = np.random.default_rng(0)
    training, test = np.array_split(rng.permutation(len(labels))[:MOST_ROWS], 2)
    model = AutoClassifier(random_state=0).fit(features.iloc[training], labels.iloc[training])
    held, truth = features.iloc[test], labels.iloc[test]
    leading = held.columns[np.argsort(-model.feature_importances_)[:LEADING]]

    def stopped(rows):
        return [shift.column for shift in model.shifts(rows) if shift.misleads]

    for size in (size for size in SIZES if size <= len(held)):
        for _ in range(setup.size(SAMPLES, 2)):
            stops[f"{size:,} random rows"].append(
                bool(stopped(held.sample(size, random_state=rng)))
            )
    for kind, rows in cohorts(held, truth, leading):
        if len(rows) >= SIZES[1]:
            stops[kind].append(bool(stopped(rows)))
    stops["One row's caution"] += [caution is not None for caution in model.cautions(held)]
    rows = held[:CHANGED_ROWS]
    usual = model.predict_proba(rows)
    for column in leading:
        for fault, cells in faults(rows, column, rng):
            spoiled = rows.assign(**{column: cells})
            moved = np.abs(model.predict_proba(spoiled) - usual).sum(axis=1).mean() / 2
            found[fault].append((column in stopped(spoiled), moved > 0.05))


def rate(outcomes):
    return f"{sum(outcomes):,} of {len(outcomes):,} ({np.mean(outcomes):.1%})" if outcomes else ""


def run(setup: Setup) -> list[Section]:
    false_rows = defaultdict(dict, {f"{size:,} random rows": {} for size in SIZES})
    found_rows = defaultdict(dict)
    for part, names in TABLES.items():
        stops, found = defaultdict(list), defaultdict(list)
        for name in names[: setup.size(len(names), 1)]:
            try_table(setup, name, stops, found)
        for kind, outcomes in stops.items():
            false_rows[kind][f"{len(names)} {part} tables"] = rate(outcomes)
        for fault, outcomes in found.items():
            found_rows[fault][f"All, {part}"] = rate([stop for stop, _ in outcomes])
            found_rows[fault][f"Harmful, {part}"] = rate([stop for stop, harm in outcomes if harm])
    ordinary = (
        f"`AutoClassifier` is fitted on half of each table (of at most {MOST_ROWS:,} rows), and "
        f"checks parts of the other half: {SAMPLES} samples of each size that fits, and cohorts of "
        f"{SIZES[1]} rows or more chosen by class, age, sex or one of the {LEADING} leading "
        "columns. Each stop is false. One line counts held-out rows with a `caution` instead. The "
        "rules were developed on the first set of tables."
    )
    spoiled = (
        f"Each of the same models' {LEADING} leading columns is spoiled in up to {CHANGED_ROWS} "
        "held-out rows. A stop counts if it names that column. A fault is harmful if it moves the "
        "rows' probabilities by over 0.05 on average."
    )
    return [
        Section(
            "New data: false stops", ordinary, [{"Input": k} | v for k, v in false_rows.items()]
        ),
        Section(
            "New data: faults found", spoiled, [{"Fault": k} | v for k, v in found_rows.items()]
        ),
    ]
