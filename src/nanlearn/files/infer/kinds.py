"""Giving each column its kind: numeric, categorical, date, text or id."""

import shlex

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nanlearn.files.cells.grid import Declared, Floats, Mask, as_text, is_text, matches
from nanlearn.files.infer.categories import Levels, Words
from nanlearn.files.infer.column import TypedColumn, number_values
from nanlearn.files.infer.date_columns import DateColumns
from nanlearn.files.infer.dates import compact_dates, stored_dates
from nanlearn.files.infer.numbers import are_whole, is_decorated, numbers_within, plain_pattern
from nanlearn.files.infer.scan import Scan
from nanlearn.table.codes import says_not_applicable
from nanlearn.table.identifiers import (
    SAMPLE_WORDS,
    kind_of_words,
    named_identifier,
    names_a_date,
    numbers_identify,
)

_FEW = 10  # This many distinct whole numbers beside a word may be a scale: 1, 2, 3, 4+.


class Kinds:
    """Reads the columns of a scanned grid."""

    def __init__(self, scan: Scan) -> None:
        self.scan, self.grid, self.rules, self.findings = scan, scan.grid, scan.rules, scan.findings
        self.dates = DateColumns(scan)

    def read(self, name: str) -> TypedColumn:
        """One column."""
        if name in self.scan.numbers:
            return self._from_numbers(name, *self.scan.numbers[name])
        if name not in self.scan.words:
            return TypedColumn("date", stored_dates(self.grid.columns[self.scan.places[name]]))
        words = self.scan.words[name]
        column = self._from_words(name, words)
        self.findings.markers += words.tally(words.holes)
        return column

    def _declared(self, name: str) -> Declared | None:
        return self.grid.declared.get(self.scan.places[name])

    def _typed_name(self, name: str) -> str:
        """The name as evidence of a column's kind. A missing header is no evidence."""
        if not self.grid.has_header:
            return name
        return self.grid.header[self.scan.places[name]].strip()

    def _is_carried(self, name: str) -> bool:
        """Whether no model will use a column, so that nothing in it is worth refusing."""
        unknown = self.scan.request.like is not None and name not in self.rules.trained
        unused = name in self.rules.dropped or name in self.rules.empty
        return unused or (unknown and name != self.rules.target)

    def _from_numbers(self, name: str, numbers: Floats, whole: bool) -> TypedColumn:
        kind, declared = self.rules.kinds.get(name), self._declared(name)
        if declared and declared.labels and kind in (None, "categorical"):
            present = np.unique(numbers[~np.isnan(numbers)]).tolist()
            if kind or set(present) <= declared.labels.keys():
                return self._labelled(name, numbers, declared.labels)
            if name not in self.rules.trained:
                numbers = self._without_not_applicable(name, numbers, declared.labels)
            self.findings.add("codes", name)
        if kind == "categorical":
            return self._labelled(name, numbers, {})
        if kind == "date":
            return self.dates.read(name, self.scan.split(name))
        guessing = kind is None and name != self.rules.target
        if guessing and (whole or (abs(numbers[0]) >= 2.0**53 and self._are_digits(name))):
            if numbers[0] > 1e7 and names_a_date(name):
                moments = compact_dates(numbers)
                if (np.isnat(moments) == np.isnan(numbers)).all():
                    self.findings.add("date", name)
                    return TypedColumn("date", moments, date_style="%Y%m%d")
            if not whole or numbers_identify(self._typed_name(name), numbers):
                kind = "id"
                self.findings.add(kind, name)
        if kind in ("id", "text"):
            return self._numbered_identifier(name, kind, numbers, whole)
        if name in self.rules.trained:
            whole = name in self.rules.integers and (whole or bool(np.isnan(numbers).all()))
        pointed = self.scan.places[name] in self.grid.pointed
        mark = self.scan.marks.get(name, "." if pointed else self.scan.decimal)
        if mark == "," and not whole:
            self.findings.add("comma", name)
        return TypedColumn("numeric", number_values(numbers, whole), mark)

    def _without_not_applicable(
        self, name: str, numbers: Floats, labels: dict[float, str]
    ) -> Floats:
        """A code that is labelled "not applicable" is no quantity, but one more missing code."""
        for code, label in labels.items():
            text = f"{code:.15g}"
            if says_not_applicable(label) and text not in self.rules.kept(name):
                self.rules.na.setdefault(name, []).append(text)
                self.findings.markers[text] += int((numbers == code).sum())
                numbers = np.where(numbers == code, np.nan, numbers)
        return numbers

    def codes_not_applicable(self, name: str) -> bool:
        """Whether a value label or a missing code of this column means "not applicable"."""
        declared = self._declared(name)
        labels = declared.labels.values() if declared and declared.labels else ()
        return any(map(says_not_applicable, [*labels, *self.rules.codes(name)]))

    def _are_digits(self, name: str) -> bool:
        cells = as_text(self.grid.columns[self.scan.places[name]]).drop_null()
        return bool(matches(cells, "[0-9]+").all())

    def _numbered_identifier(
        self, name: str, kind: str, numbers: Floats, whole: bool
    ) -> TypedColumn:
        """An identifier stays a number only if that loses nothing: 007 is text."""
        cells = self.grid.columns[self.scan.places[name]]
        padded = is_text(cells) and pc.any(pc.match_substring_regex(cells, r"^\s*0\d")).as_py()
        if whole and not padded and kind == "id":
            return TypedColumn(kind, number_values(numbers, whole))
        texts = pc.utf8_trim_whitespace(as_text(cells))
        return TypedColumn(
            kind, pc.if_else(pa.array(np.isnan(numbers)), None, texts).to_pandas().array
        )

    def _labelled(self, name: str, numbers: Floats, labels: dict[float, str]) -> TypedColumn:
        """Codes as their value labels, in the order of the codes."""
        codes, distinct = pd.factorize(numbers, sort=True)
        texts = [labels.get(code, f"{code:.15g}").strip() for code in distinct.tolist()]
        typed = pa.array(texts, pa.string()).take(pa.array(codes, mask=codes < 0))
        words = Words(typed)
        words.holes = words.among({""}) | words.coded(self.rules.codes(name))
        kept = [text for text in dict.fromkeys(texts) if text not in words.tally(words.holes)]
        column = self._category(name, words, kept)
        column.typed = typed
        self.findings.add("labels", name)
        return column

    def _from_words(self, name: str, words: Words) -> TypedColumn:
        kind, declared = self.rules.kinds.get(name), self._declared(name)
        weak = self.scan.weak_holes(name, words)
        numbers = ~np.isnan(words.numbers) & ~words.holes
        strays = ~(words.holes | weak | numbers)
        if declared and declared.levels is not None and kind in (None, "categorical"):
            return self._declared_category(name, words, declared.levels)
        if kind == "date" or (kind is None and self.dates.holds_dates(name)):
            carried = self._is_carried(name)
            if not (carried and self.dates.is_troubled(name)):
                return self.dates.read(name, words)
            kind = "text"
        if kind is None:
            kind = self._guess(name, words, numbers, weak, strays)
        if kind == "numeric":
            if not (self._is_carried(name) and (strays.any() or self._in_doubt(name))):
                words.holes |= weak
                return self._numeric(name, words, strays)
            kind = "text"
        self._mark_holes_among_words(name, words, weak, bool(numbers.any() and not strays.any()))
        return (
            self._category(name, words)
            if kind == "categorical"
            else TypedColumn(kind, words.strings())
        )

    def _guess(self, name: str, words: Words, numbers: Mask, weak: Mask, strays: Mask) -> str:
        if not strays.any() and (numbers.any() or not (weak & ~words.among({"NA", "."})).any()):
            return "numeric"
        if name == self.rules.target:
            return "categorical"
        values, typed_name = numbers | strays, self._typed_name(name)
        distinct, filled = int(values.sum()), int(words.counts[values].sum())
        named = named_identifier(typed_name, distinct, filled)
        if not named and words.has_digits and _are_measurements(words, numbers, strays):
            return "numeric"
        sample = words.texts.filter(values)[:SAMPLE_WORDS].to_pylist()
        kind = kind_of_words(typed_name, sample, distinct, filled, len(self.grid))
        if name not in self.rules.dropped:
            if kind != "categorical":
                self.findings.add(kind, name)
            elif 2 * words.counts[numbers].sum() > filled:
                self.findings.add("mixed", name)
        return kind

    def _in_doubt(self, name: str) -> bool:
        return self.scan.marks.get(name, ".") is None

    def _numeric(self, name: str, words: Words, strays: Mask) -> TypedColumn:
        mark = self.scan.marks.get(name) or "."
        numbers = np.where(words.holes, np.nan, words.numbers)
        grouped = ~np.isnan(numbers) & ~matches(words.plain, plain_pattern(mark))
        if strays.any() and name in self.rules.lenient:
            numbers[strays] = numbers_within(words.plain.filter(strays), mark)
            self.findings.add("coerced", name)
        elif strays.any():
            quoted = shlex.quote(name)
            code = shlex.quote(f"{name}={words.texts[int(strays.argmax())].as_py()[:40]}")
            others = "" if name in self.rules.trained else f", or --categorical {quoted}"
            self.findings.refuse(
                name,
                f"holds numbers, but also {self.findings.cells(words, strays)}. Give --numeric "
                f"{quoted} to read the number inside such cells (a hole if there is none), "
                f"--na {code} to make a word a hole{others}.",
            )
        if self._in_doubt(name):
            doubtful = matches(words.plain, ".*[.,].*") & ~np.isnan(numbers)
            self.findings.refuse(
                name,
                f"has {self.findings.cells(words, doubtful)}, where the mark may be decimal or "
                "separate thousands. Give --decimal . or --decimal , to say which is decimal.",
            )
        elif grouped.any():
            self.findings.add("thousands", name)
        if mark == "." and self.scan.decimal == ",":
            self.findings.add("point", name)
        column = self._from_numbers(name, numbers[words.codes], bool(are_whole(numbers[None])[0]))
        column.verbatim = bool(strays.any())
        return column

    def _mark_holes_among_words(self, name: str, words: Words, weak: Mask, coded: bool) -> None:
        """Mark NA, and in a category of number codes also `.`, `-` and `None`."""
        known = self.rules.levels.get(name, [])
        if known:
            coded = not any(isinstance(level, str) and not level.isdecimal() for level in known)
            weak = weak & ~words.among(set(map(str, known)))
        na = weak & words.among({"NA"})
        if coded:
            words.holes |= weak
        elif not self.scan.na_is_a_word or (known and name in self.rules.trained):
            words.holes |= na
        elif na.any():
            self.findings.add("NA", name)

    def _declared_category(self, name: str, words: Words, declared: tuple[str, ...]) -> TypedColumn:
        codes = {code.lower() for code in self.rules.codes(name)}.union(words.tally(words.holes))
        tidy = dict.fromkeys(level.strip() for level in declared)
        levels = [level for level in tidy if level and not {level, level.lower()} & codes]
        column = self._category(name, words, levels)
        if name not in self.rules.levels and len(column.values.categories) > len(levels):
            self.findings.add("undeclared", name)
        return column

    def _category(self, name: str, words: Words, declared: list[str] | None = None) -> TypedColumn:
        about = self._declared(name)
        ordered = (
            name in self.rules.ordered if name in self.rules.trained else about and about.ordered
        )
        levels = Levels(self.rules.levels.get(name) or declared or [], self.rules.keep_case)
        values = levels.categorical(words, bool(ordered))
        if levels.merged:
            self.findings.add("case", name)
        return TypedColumn(
            "categorical", values, self.scan.marks.get(name), spellings=levels.spellings
        )


def _are_measurements(words: Words, numbers: Mask, strays: Mask) -> bool:
    """Whether a column with words in it is still one of measurements, not of codes."""
    decorated = strays & is_decorated(words.plain) & ~matches(words.plain, r"[0-9]+\pL")
    measured, other = numbers | decorated, strays & ~decorated
    count, found = int(measured.sum()), words.numbers[numbers]
    fractions = count >= 3 and bool((np.floor(found) < found).any())
    if count <= _FEW and not fractions:
        return False
    rare = 10 * words.counts[other].sum() <= words.counts[measured].sum()
    return bool(rare or other.sum() <= min(_FEW, count - 1))
