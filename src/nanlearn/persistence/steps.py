"""The kinds of step that a migration is made of.

A step changes one `name` among the parameters or attributes of estimators, or the fields of parts.
`owners` says whose: names as a file has them, with `*` as a wildcard and spaces between several,
as in "impute/auto", "classify/* pipeline/*", "*" or "blend_forest". It reaches them at any depth.
"""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Literal

from nanlearn.persistence.stored import StoredEstimator, StoredModel, StoredPart

Pieces = Iterable[StoredEstimator | StoredPart]
Step = Callable[[StoredModel, Pieces], None]


@dataclass(frozen=True)
class _Edit:
    section: Literal["parameters", "attributes", "fields"]
    owners: str
    name: str

    def __call__(self, model: StoredModel, pieces: Pieces) -> None:
        for values in self._sections(pieces):
            self._edit(values)

    def _sections(self, pieces: Pieces) -> Iterator[dict[str, Any]]:
        for piece in pieces:
            values = vars(piece).get(self.section)
            unfitted = self.section == "attributes" and not values
            owned = any(fnmatchcase(piece.name, owner) for owner in self.owners.split())
            if values is not None and owned and not unfitted:
                yield values

    def _edit(self, values: dict[str, Any]) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Add(_Edit):
    """Where a name is absent, give it the value under which old models behave as they did.

    A function as `value` is called with the section's other values, by name.
    """

    value: Any

    def _edit(self, values: dict[str, Any]) -> None:
        if self.name not in values:
            values[self.name] = self.value(values) if callable(self.value) else deepcopy(self.value)


@dataclass(frozen=True)
class Rename(_Edit):
    """Keep a value under a new name."""

    new_name: str

    def _edit(self, values: dict[str, Any]) -> None:
        if self.name in values:
            values[self.new_name] = values.pop(self.name)


@dataclass(frozen=True)
class Convert(_Edit):
    """Replace a value, such as an array, with a function of it."""

    function: Callable[[Any], Any]

    def _edit(self, values: dict[str, Any]) -> None:
        if self.name in values:
            values[self.name] = self.function(values[self.name])


@dataclass(frozen=True)
class Drop(_Edit):
    """Forget a value."""

    def _edit(self, values: dict[str, Any]) -> None:
        values.pop(self.name, None)
