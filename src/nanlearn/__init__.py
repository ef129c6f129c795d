"""Classify and impute tables with missing values.

The public names load on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

from nanlearn import registry

__version__ = "0.1.0"

_MODULES = {
    **{entry.class_name: entry.path for entry in (*registry.ENTRIES, registry.PIPELINE)},
    "DataWarning": "nanlearn.errors",
    "InputError": "nanlearn.errors",
    "ModelFileError": "nanlearn.errors",
    "ampute": "nanlearn.masking.ampute",
    "compare": "nanlearn.evaluate.compare.pipelines",
    "compare_imputers": "nanlearn.evaluate.compare.imputers",
    "explain": "nanlearn.diagnose.explain.explanation",
    "inspect": "nanlearn.diagnose.inspect.inspection",
    "load": "nanlearn.persistence.model_file",
    "make_pipeline": "nanlearn.pipeline.strings",
    "pool": "nanlearn.evaluate.rubin",
    "read_table": "nanlearn.files.read",
    "save": "nanlearn.persistence.model_file",
    "score": "nanlearn.evaluate.training",
    "score_fills": "nanlearn.masking.scores",
    "train": "nanlearn.evaluate.training",
    "write_table": "nanlearn.files.write",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'nanlearn' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
