"""The public tables that the benchmarks read from a folder that the user names."""

import json
from pathlib import Path

import pandas as pd


def catalogue(data: Path) -> dict[str, dict]:
    """Every table listed by an `index.json` in `data` or one folder below it."""
    entries = {}
    for index in sorted([*data.glob("index.json"), *data.glob("*/index.json")]):
        for name, entry in json.loads(index.read_text()).get("datasets", {}).items():
            entries[name] = {**entry, "path": index.parent / entry["file"]}
    return entries


def load_table(data: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """Features (floats and categories, without identifiers) and text labels."""
    entry = catalogue(data)[name]
    text = dict.fromkeys([*entry["nominal"], "class"], str)
    frame = pd.read_csv(entry["path"], dtype=text, keep_default_na=False, na_values=[""])
    labels = frame.pop("class")
    frame = frame.drop(columns=entry.get("id_columns", []))
    if not entry["nominal"]:
        return pd.DataFrame(frame.to_numpy(float), columns=frame.columns), labels
    return frame.astype({name: "category" if name in text else float for name in frame}), labels
