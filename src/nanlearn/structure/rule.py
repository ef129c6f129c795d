"""The base of everything that discovery can find."""

from dataclasses import dataclass
from typing import ClassVar

from nanlearn.errors import require


@dataclass(frozen=True)
class Rule:
    """One fact about a table. A kind of rule is a subclass of this and of `Part`.

    It sets `kind`, and adds the fields that acting on it needs. `text` is one plain sentence, with
    the evidence and the option that overrides it. It goes into reports and model files, so it
    quotes no cell of an identifier.
    """

    kind: ClassVar[str]
    column: str | None
    text: str
    declared: bool

    def to_dict(self) -> dict[str, str | None]:
        """The rule as plain data."""
        return {"kind": self.kind, "column": self.column, "text": self.text}

    def check(self) -> None:
        require(isinstance(self.column, str | None) and isinstance(self.text, str), "rule")
