"""Telling identifiers and free text from measurements and categories."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nanlearn.files.cells.grid import Floats, matches

_PERSON = "patient|pat|pt|subject|subj|participant|person|individual|donor|animal|mouse|respondent"
_RECORD = (
    "case|record|sample|specimen|file|chart|serial|sl|sr|s|row|accession|study|hospital|nhs|job"
    "|account|customer|client|user|member|passenger|encounter|order|ticket|registration|id"
)
_NUMBER = "id|no|nr|num|number|code|key|name"
_PERSON_NAME = re.compile(
    rf"(?:.* )?(?:{_PERSON})(?: (?:{_RECORD}))? ?(?:{_NUMBER}|nbr)|id ?(?:code|no|nr|num|number)?"
    rf"|id (?:{_PERSON})|mrn|seqn|usubjid|[pers]id|identifier|medical record number"
)
_BARE_PERSON = re.compile(_PERSON)
_RECORD_NAME = re.compile(
    rf".* (?:id|identifier|uuid|guid)|id [a-z].*|(?:.* )?(?:{_RECORD}) ?(?:{_NUMBER})"
    r"|uuid|guid|[fiu]id|barcode|accession"
)
_COUNTER_NAME = re.compile(r"|unnamed 0|index|idx|row|no|nr|obs|case|record|sample|name")
_TIME_NAME = re.compile(r"(?:.* )?(?:age|year|month|week|day|hour|time|dose)s?(?: .*)?")
_DATE_NAME = re.compile(r"(?:.* )?(?:date|dob|timestamp|datum|fecha)(?: .*)?")

_MANY = 20  # Fewer distinct values than this could be the levels of a category.


def _words(name: str) -> str:
    """A column's name as lower-case words: `PatientID` is `patient id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])
    return " ".join(re.findall(r"[^\W_]+", spaced.replace("#", " no"))).lower()


def names_a_person(name: str) -> bool:
    """Whether a column's name says that it tells people apart."""
    words = _words(name)
    return bool(_PERSON_NAME.fullmatch(words) or _BARE_PERSON.fullmatch(words))


def names_a_date(name: str) -> bool:
    """Whether a column's name says that it holds dates."""
    return _DATE_NAME.fullmatch(_words(name)) is not None


def named_identifier(name: str, distinct: int, filled: int) -> bool:
    """Whether a column is named as an identifier and has enough distinct values to be one."""
    words, unique = _words(name), distinct == filled
    if _PERSON_NAME.fullmatch(words):
        return unique or distinct >= 3
    # `pt` alone is also the prothrombin time.
    if _BARE_PERSON.fullmatch(words) and words != "pt":
        return unique or distinct >= 5
    if _RECORD_NAME.fullmatch(words):
        return distinct > _MANY or 2 * distinct > filled
    return unique and _COUNTER_NAME.fullmatch(words) is not None


def numbers_identify(name: str, numbers: Floats) -> bool:
    """Whether a column of whole numbers is an identifier. Being unique is not enough."""
    present = numbers[~np.isnan(numbers)]
    low, high, filled = present.min(), present.max(), len(present)
    # Unique measurements are spread thinly. Row numbers crowd their range.
    crowded = filled - 1 <= high - low < 2 * filled
    if low < 0 or not (crowded or named_identifier(name, filled, filled)):
        return False
    distinct = len(np.unique(present))
    if named_identifier(name, distinct, filled):
        return True
    if not crowded or distinct < filled or _TIME_NAME.fullmatch(_words(name)):
        return False
    rising, gapless = bool((np.diff(present) > 0).all()), high - low + 1 == filled
    if filled < 30:
        return rising and gapless and low <= 1 and filled >= 10
    return rising or bool(gapless and not 1 < low < 1_000)


def kind_of_words(name: str, distinct: pa.Array, filled: int, rows: int) -> str:
    """Whether a column of words is an `id`, `text` or `categorical`, from its distinct values."""
    count, sample = len(distinct), distinct[:1000]
    if named_identifier(name, count, filled):
        return "id"
    if count < 8:
        return "categorical"
    spaces = pc.mean(pc.count_substring(sample, " ")).as_py()
    if spaces >= 3 and 2 * count > filled:
        return "text"
    if count == rows or (count >= _MANY and 2 * count > rows):
        return "text" if spaces >= 1 else "id"
    return "id" if count >= _MANY and _are_serial_codes(sample) else "categorical"


def _are_serial_codes(texts: pa.Array) -> bool:
    """Whether texts are like P001, P002..., or are hashes."""
    if matches(texts, "[0-9a-fA-F-]{12,}").all():
        return True
    stems = pc.replace_substring_regex(texts, "[0-9]+", "")
    return bool(matches(texts, r"\pL+[-_ ]?[0-9]+").all()) and len(pc.unique(stems)) == 1
