"""An estimator as JSON and arrays, and back, without running anything that the file says."""

import math
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np

from nanlearn import registry
from nanlearn.base.estimator import is_fitted_name
from nanlearn.errors import InputError, require
from nanlearn.table.part import Part

_ARRAY_KINDS = "biuf"
_ENTRIES = {f"{e.family}/{e.name}": e for e in (*registry.ENTRIES, registry.PIPELINE)}


class StateWriter:
    """Describes values as JSON, in which every object has one key that says what it is."""

    def __init__(self) -> None:
        self.arrays: list[Any] = []
        self._parts: dict[int, int] = {}

    def describe(self, value: Any) -> Any:
        """`value` as JSON. Its numeric arrays are appended to `arrays`."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list):
            return [self.describe(item) for item in value]
        if isinstance(value, tuple | range):
            return {"tuple": self.describe(list(value))}
        if isinstance(value, dict):
            return {"dict": [self.describe([key, item]) for key, item in value.items()]}
        if isinstance(value, np.ndarray) and value.dtype.kind in _ARRAY_KINDS:
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        if getattr(value, "ndim", None) == 1:
            return {"objects": self.describe(value.tolist())}
        if isinstance(value, np.random.RandomState | np.random.Generator):
            return None  # Whatever prediction needs from it was drawn in `fit`.
        return self._part(value) if isinstance(value, Part) else self._estimator(value)

    def _named(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self.describe(value) for name, value in values.items()}

    def _part(self, part: Any) -> Any:
        # The members of an ensemble share one schema, which is written once.
        if id(part) in self._parts:
            return {"same": self._parts[id(part)]}
        state = self._named({field.name: getattr(part, field.name) for field in fields(part)})
        self._parts[id(part)] = len(self._parts)
        return {"part": [part.part_name, state]}

    def _estimator(self, estimator: Any) -> Any:
        entry = registry.entry_of(estimator)
        if entry is None:
            kind = type(estimator)
            raise InputError(
                f"A model file cannot hold {kind.__module__}.{kind.__name__}, which is not one "
                "of nanlearn's estimators. Use joblib.dump for this model."
            )
        settings = self._named(estimator.get_params(deep=False))
        state = self._named({k: v for k, v in vars(estimator).items() if is_fitted_name(k)})
        return {"estimator": [f"{entry.family}/{entry.name}", settings, state]}


class StateReader:
    """Rebuilds what `StateWriter` described, checking each part and estimator as it goes."""

    def __init__(self, read_array: Callable[[int], Any]) -> None:
        self._read_array = read_array
        self._parts: list[Part] = []

    def build(self, node: Any) -> Any:
        """The value that a JSON node describes."""
        if isinstance(node, list):
            return [self.build(item) for item in node]
        if not isinstance(node, dict):
            return node
        ((kind, body),) = node.items()
        match kind:
            case "float":
                return float(body)
            case "tuple":
                return tuple(self.build(body))
            case "dict":
                return dict(self.build(body))
            case "objects":
                return np.fromiter(self.build(body), dtype=object)
            case "same":
                return self._parts[body]
            case "array":
                array = self._read_array(body)
                require(array.dtype.kind in _ARRAY_KINDS and array.dtype.isnative, "array type")
                return array
            case "part":
                return self._part(*body)
        require(kind == "estimator", f"entry {kind!r}")
        return self._estimator(*body)

    def _named(self, nodes: dict[str, Any]) -> dict[str, Any]:
        return {name: self.build(node) for name, node in nodes.items()}

    def _part(self, name: str, state: dict[str, Any]) -> Part:
        require(name in Part.by_name, f"part {name!r}")
        part = Part.by_name[name](**self._named(state))
        part.check()
        self._parts.append(part)
        return part

    def _estimator(self, name: str, settings: dict[str, Any], state: dict[str, Any]) -> Any:
        require(name in _ENTRIES, f"estimator {name!r}")
        # Importing the class first also defines the parts that its state may hold.
        estimator = _ENTRIES[name].load()(**self._named(settings))
        require(all(map(is_fitted_name, state)), "attribute")
        vars(estimator).update(self._named(state))
        estimator.check_settings()
        if state:
            estimator.check_state()
        return estimator
