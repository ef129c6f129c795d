"""Which columns hold dates, and whether their day or their month comes first."""

import shlex
from dataclasses import dataclass

import numpy as np

from nanlearn.files.cells.grid import Mask
from nanlearn.files.infer.categories import Words
from nanlearn.files.infer.column import TypedColumn
from nanlearn.files.infer.dates import Moments, TypedDates, compact_dates, serial_dates
from nanlearn.files.infer.scan import Scan

_ORDERS = ("dmy", "mdy")
_FIRST_WORDS = 50


@dataclass
class _Readings:
    """A column's distinct texts as moments, under each order."""

    moments: dict[str, Moments]
    present: Mask

    def read(self, order: str) -> int:
        return int(np.count_nonzero(~np.isnat(self.moments[order]) & self.present))

    @property
    def evident(self) -> str | None:
        """The order under which more of the texts are dates."""
        day, month = map(self.read, _ORDERS)
        return None if day == month else _ORDERS[month > day]

    @property
    def open(self) -> Mask:
        """The texts whose meaning depends on the order."""
        day, month = (self.moments[order].view("int64") for order in _ORDERS)
        return (day != month) & self.present


class DateColumns:
    """Reads columns of dates. One column that shows its order settles it for the others."""

    def __init__(self, scan: Scan) -> None:
        self.scan, self.rules, self.findings = scan, scan.rules, scan.findings
        like = scan.request.like
        self.fixed = scan.request.options.date_order or (like.date_order if like else None)
        self.columns = {}
        for name, words in scan.words.items():
            kind = self.rules.kinds.get(name)
            if kind is None and name != self.rules.target and _may_be_dates(words):
                readings = self._readings(name, words)
                if 2 * max(map(readings.read, readings.moments)) > readings.present.sum():
                    self.columns[name] = readings
            elif kind == "date":
                self.columns[name] = self._readings(name, words)
        shown = {readings.evident for readings in self.columns.values()} - {None}
        self.order = self.fixed or (shown.pop() if len(shown) == 1 else None)

    def _readings(self, name: str, words: Words) -> _Readings:
        present = ~(words.holes | self.scan.weak_holes(name, words))
        orders = {*_ORDERS, self.fixed or "dmy"}
        return _Readings({order: words.dates.read(order) for order in orders}, present)

    def holds_dates(self, name: str) -> bool:
        """Whether most of a column's texts are dates."""
        return name in self.columns

    def _order(self, readings: _Readings) -> str | None:
        return self.fixed or readings.evident or self.order

    def is_troubled(self, name: str) -> bool:
        """Whether reading a column as dates would be refused."""
        readings = self.columns[name]
        order = self._order(readings)
        unread = readings.read(order or "dmy") < readings.present.sum()
        return bool(unread or (order is None and readings.open.any()))

    def read(self, name: str, words: Words) -> TypedColumn:
        """One column as dates."""
        readings = self.columns.get(name) or self._readings(name, words)
        order, present = self._order(readings), readings.present
        words.holes = ~present
        moments = readings.moments[order or "dmy"]
        typed = ~np.isnat(moments) & present
        style = words.dates.style(order or "dmy") if typed.any() else "%Y-%m-%d"
        compact = compact_dates(words.numbers)
        style = "%Y%m%d" if not typed.any() and not np.isnat(compact).all() else style
        moments = np.where(typed, moments, compact)
        if name in self.rules.lenient:
            moments = np.where(np.isnat(moments), serial_dates(words.numbers), moments)
        strays = np.isnat(moments) & present
        self._report(name, words, order, readings.open, strays)
        moments[~present] = np.datetime64("NaT", "us")
        return TypedColumn(
            "date", moments[words.codes], date_style=style, verbatim=bool(strays.any())
        )

    def _report(self, name: str, words: Words, order: str | None, open: Mask, strays: Mask) -> None:
        findings = self.findings
        if name not in self.rules.kinds:
            findings.add("date", name)
        if words.dates.short_years:
            findings.add("century", name)
        if open.any() and order is None:
            findings.refuse(
                name,
                f"has dates such as {findings.cells(words, open)}, which may give the day or the "
                "month first. Give --date-order dmy or --date-order mdy.",
            )
        elif open.any() and order and not self.scan.request.options.date_order:
            findings.add(order, name)
        if strays.any() and name in self.rules.lenient:
            findings.add("coerced", name)
        elif strays.any():
            within = f" in {order} order (--date-order)" if (strays & open).any() else ""
            findings.refuse(
                name,
                f"holds dates, but {findings.cells(words, strays)} cannot be read as one{within}. "
                f"Give --date {shlex.quote(name)} to read day numbers as dates and other such "
                "cells as holes, or --drop it.",
            )


def _may_be_dates(words: Words) -> bool:
    if not words.has_digits:
        return False
    return bool(TypedDates.split(words.plain[:_FIRST_WORDS]).shaped.any())
