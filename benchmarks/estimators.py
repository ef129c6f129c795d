"""Driving an estimator of any family through any interface."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import polars as pl

from nanlearn import registry
from nanlearn.base.estimator import seeded
from nanlearn.table.encode import encode


def interfaces(frame: pd.DataFrame) -> dict[str, Any]:
    """One table as each kind of input. The array has its categories as codes."""
    return {"array": encode(frame).table.values, "pandas": frame, "polars": pl.from_pandas(frame)}


def build(entry: registry.Entry, frame: pd.DataFrame, interface: str) -> Any:
    """The estimator at its defaults, seeded, and told which of an array's columns are codes."""
    codes = (frame.dtypes == "category").tolist() if interface == "array" else None
    return seeded(entry.build(), 0).set_params(categorical=codes)


def learner(model: Any) -> Callable[[Any, Any], Any]:
    """The call that learns from training rows, and returns them changed if the family does."""
    return next(
        filter(None, (getattr(model, n, None) for n in ("fit_transform", "fit_resample", "fit")))
    )


def applier(model: Any) -> Callable[[Any], Any] | None:
    """The call for new rows, which a resampler lacks."""
    return getattr(model, "predict_proba", None) or getattr(model, "transform", None)


def title(entry: registry.Entry) -> str:
    return f"{entry.family} `{entry.name}`"
