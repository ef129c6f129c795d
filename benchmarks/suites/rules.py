"""How many of the rules that discovery finds in R's public tables are right."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.harness import Section, Setup
from benchmarks.r_tables import HALVES, r_tables
from nanlearn.structure.intake import take_in
from nanlearn.structure.rules.kinds import ColumnRule

_VERDICTS = Path(__file__).parents[1] / "rules.csv"
_KEY = ["table", "kind", "column", "others"]
_KINDS = ("applies", "unmeasured", "constant", "derived", "one-hot", "fixed")


def findings(packages: list[str]) -> Iterator[tuple[str, str, str, str]]:
    """Each rule's table, kind and column, and its other columns."""
    for name, frame in r_tables(packages):
        # A constant changes no evidence, and leaves something to learn from in a table of names.
        found = take_in(frame.assign(_constant=0.0), finite=False, rules=True).structure
        for rule in found.rules:
            if isinstance(rule, ColumnRule):
                yield name, rule.kind, rule.column, " ".join(rule.names[1:])


def _row(title: str, judged: pd.DataFrame, listed: bool = False) -> dict[str, object]:
    wrong = judged[judged["verdict"] != "right"].groupby("table")["column"]
    misses = [f"{table} (`{'`, `'.join(columns)}`)" for table, columns in wrong]
    return {
        "Rules": title,
        "Findings": len(judged),
        "Right": f"{(judged['verdict'] == 'right').mean():.1%}" if len(judged) else "",
        "Wrong": ", ".join(misses) if listed else "",
    }


def run(setup: Setup) -> list[Section]:
    found = pd.concat(
        pd.DataFrame(findings(packages.split()[: setup.size(20, 1)]), columns=_KEY).assign(
            half=half
        )
        for half, packages in HALVES.items()
    )
    verdicts = pd.read_csv(_VERDICTS, comment="#", dtype=str, keep_default_na=False)
    judged = found.merge(verdicts, how="left", on=_KEY)
    rows = [_row(f"`{kind}`", judged[judged["kind"] == kind], listed=True) for kind in _KINDS]
    rows += [_row(f"{half} half", judged[judged["half"] == half]) for half in HALVES]
    rows.append(_row("all", judged))
    method = (
        "The tables and halves are those of [Finding subjects](#finding-subjects), without labels. "
        "A rule is right if it follows from what the documentation says of its columns. For a "
        "formula that means the relation, whichever of its columns was taken as the derived one; "
        "for `unmeasured`, that those rows do have a value. The verdicts are model-labelled, in "
        "`benchmarks/rules.csv`, and a finding without one counts as wrong. Rules that were not "
        "found are not counted. The search was written on the first half. At first sight, 155 of "
        "its 239 findings in the second half were right (65%): 57 of 58 constants, 64 of 76 "
        "formulas, 8 of 21 unmeasured and 26 of 84 fixed values. It was then mended, mostly by "
        "finding fewer fixed values, so no figure below is from unseen tables."
    )
    return [Section("Finding rules", method, rows)]
