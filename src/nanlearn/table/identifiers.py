"""Telling identifiers and free text from measurements and categories, by names and forms."""

import re
from collections.abc import Sequence

import numpy as np

from nanlearn.table.arrays import Floats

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
_HASH = re.compile(r"[0-9a-fA-F-]{12,}")
_SERIAL_CODE = re.compile(r"([^\W\d_]+[-_ ]?)[0-9]+")
_DATE_NAME = re.compile(r"(?:.* )?(?:date|dob|timestamp|datum|fecha)(?: .*)?")

_MANY = 20  # Fewer distinct values than this could be the levels of a category.
_MANY_UNIQUE = 30  # Fewer words than this could be a category that happens not to repeat.
_PHRASE_SPACES = 3  # A name or a label seldom has four words.
SAMPLE_WORDS = 1_000  # Enough of a column's distinct words to show their form.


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


def names_a_time(name: str) -> bool:
    """Whether a column's name says that it holds an age, a duration or the like."""
    return _TIME_NAME.fullmatch(_words(name)) is not None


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


def never_repeats(distinct: int, filled: int) -> bool:
    """Whether a column has another word in each of so many cells that it is no category."""
    return _MANY_UNIQUE <= distinct == filled


def are_phrases(values: Sequence[object]) -> bool:
    """Whether most of a column's first distinct values are free text."""
    wordy = [isinstance(cell, str) and cell.count(" ") >= _PHRASE_SPACES for cell in values[:100]]
    return 2 * sum(wordy) > len(wordy)


def are_serial_codes(texts: Sequence[str]) -> bool:
    """Whether texts are like P001, P002..., or are hashes."""
    if all(map(_HASH.fullmatch, texts)):
        return True
    stems = {code[1] if code else None for code in map(_SERIAL_CODE.fullmatch, texts)}
    return len(stems) == 1 and None not in stems


def kind_of_words(name: str, sample: Sequence[str], distinct: int, filled: int, rows: int) -> str:
    """Whether a column of words is an `id`, `text` or `categorical`.

    `sample` holds the first `SAMPLE_WORDS` of its `distinct` words.
    """
    if named_identifier(name, distinct, filled):
        return "id"
    if distinct < 8:
        return "categorical"
    spaces = sum(text.count(" ") for text in sample) / len(sample)
    if spaces >= _PHRASE_SPACES and 2 * distinct > filled:
        return "text"
    if distinct == rows or (distinct >= _MANY and 2 * distinct > rows):
        return "text" if spaces >= 1 else "id"
    return "id" if distinct >= _MANY and are_serial_codes(sample) else "categorical"
