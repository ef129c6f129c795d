"""What the checks found, in plain sentences."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from nanlearn.errors import listing
from nanlearn.evaluate.checks.codes import Code
from nanlearn.evaluate.checks.giveaways import Giveaway
from nanlearn.phrases import count, share

_NAMED = 5


class Finding(NamedTuple):
    """A fact, and what to do about it if anything."""

    fact: str
    advice: str = ""


def some(names: list[str]) -> str:
    """The first few names, for a sentence."""
    if 1 < len(names) <= _NAMED:
        return f"{listing(names[:-1])} and {names[-1]!r}"
    return listing(names, _NAMED)


def _declare(codes: list[Code]) -> str:
    """The options that make one value a hole. A zero or a 9 is often data in other columns."""
    if codes[1:] and codes[0].value <= -99:
        return f"--na {codes[0].value:.12g}"
    options = ["--na " + shlex.quote(f"{code.column}={code.value:.12g}") for code in codes[:_NAMED]]
    return " ".join(options) + (" and so on" if codes[_NAMED:] else "")


def code_findings(suspects: list[Code], command: str) -> Iterator[Finding]:
    """A finding for each of the commonest suspect values. `command` is the one to run again."""
    by_value = defaultdict(list)
    for code in suspects:
        by_value[code.value].append(code)
    commonest = sorted(by_value, key=lambda value: -sum(code.rows for code in by_value[value]))
    for value in commonest[:_NAMED]:
        codes = by_value[value]
        cells = count(sum(code.rows for code in codes), "cell")
        yield Finding(
            f"The number {value:.12g} looks like a code for a missing value in "
            f"{some([code.column for code in codes])} ({cells}).",
            f"If {value:.12g} means 'not measured', say so ({_declare(codes)}) "
            f"and {command} again.",
        )


def giveaway_findings(giveaways: list[Giveaway]) -> Iterator[Finding]:
    """One finding for all the columns that give the label away, if any do."""
    if giveaways:
        names, best = [giveaway.column for giveaway in giveaways], giveaways[0]
        yield Finding(
            f"{some(names)} {'each predict' if names[1:] else 'predicts'} the label almost "
            f"perfectly alone (balanced accuracy {'up to ' if names[1:] else ''}"
            f"{share(best.balanced_accuracy)}"
            f"{', where observed' if best.only_where_observed else ''}).",
            f"Check that {some(names)} would be known before the label is. If not, use --drop.",
        )
