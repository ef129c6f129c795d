"""The public names, each imported on first use so that importing a package costs nothing.

Type checkers and editors read the `__init__.pyi` stubs, which `make reference` writes from here.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from nanlearn import registry

# The module that defines each name, besides the registry's estimators.
_OTHERS = {
    "DataWarning": "nanlearn.errors",
    "InputError": "nanlearn.errors",
    "ModelFileError": "nanlearn.errors",
    "Structure": "nanlearn.structure.structure",
    "ampute": "nanlearn.masking.ampute",
    "analyze": "nanlearn.analysis.analyze",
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


def public_names(package: str) -> dict[str, str]:
    """The module that defines each name which `nanlearn`, or one of its families, offers."""
    estimators = {entry.class_name: entry.path for entry in (*registry.ENTRIES, registry.PIPELINE)}
    offered = sorted((estimators | _OTHERS).items())
    return {name: module for name, module in offered if module.startswith(f"{package}.")}


def lazy_names(package: str) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__all__`, `__getattr__` and `__dir__`."""
    modules = public_names(package)

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(modules[name]), name)

    return list(modules), find, lambda: list(modules)
