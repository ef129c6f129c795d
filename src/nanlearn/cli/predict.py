"""`nanlearn predict`."""

from functools import partial
from typing import Annotated, Any

from typer import Option

from nanlearn.cli import options
from nanlearn.cli.console import note, print_json
from nanlearn.cli.reading import reading_options
from nanlearn.cli.streaming import open_model, rewrite
from nanlearn.files.options import ReadOptions

EXPLAIN_HELP = "Add p_low, p_high, could_flip and measure_next: what each row's holes leave open."


def _predictions(
    model: Any, positive: int | None, threshold: float | None, explain_seed: int | None, batch: Any
) -> dict[str, Any]:
    import pandas as pd

    from nanlearn.classify.base.decision import decide
    from nanlearn.table.schema import level_text

    proba = model.predict_proba(batch.frame)
    columns = pd.DataFrame(proba, columns=[f"p_{level_text(c)}" for c in model.classes_.tolist()])
    columns.insert(
        0,
        "prediction",
        pd.Categorical.from_codes(decide(proba, positive, threshold), model.classes_),
    )
    if explain_seed is not None:
        from nanlearn.diagnose.explain.explanation import explain

        label = None if positive is None else model.classes_[positive]
        doubts = explain(
            model, batch.frame, positive=label, threshold=threshold, random_state=explain_seed
        )
        columns = pd.concat([columns, doubts.reset_index(drop=True)], axis=1)
    return {"append": columns}


@reading_options
def predict(
    model_file: options.ModelArgument,
    file: options.TablesArgument,
    output: options.Output,
    reading: ReadOptions,
    explain: Annotated[bool, Option("--explain", help=EXPLAIN_HELP)] = False,
    threshold: options.Threshold = None,
    positive: options.Positive = None,
    as_json: options.Json = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    dask: options.Dask = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a table's columns, then each row's prediction and class probabilities.

    Example: nanlearn predict colic.nanlearn examples/colic.csv -o predictions.csv
    """
    from nanlearn.evaluate.positive import decision_rule

    options.check_outputs([output], [file, model_file], overwrite, as_json)
    model = open_model(model_file, "predict", jobs)
    code, threshold = decision_rule(model, positive, threshold)
    if threshold is not None:
        note(f"Predicting {str(model.classes_[code])!r} at a probability of {threshold:g} or more.")
    change = partial(_predictions, model, code, threshold, seed if explain else None)
    rows = rewrite(change, file, output, reading, model.provenance_.reading, dask)
    note(f"Wrote {rows:,} predictions to {output}.")
    if as_json:
        print_json({"rows": rows, "classes": model.classes_, "output": str(output)})
