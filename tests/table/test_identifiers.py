"""The rules about identifiers' names and forms, which need no file."""

import subprocess
import sys

import pytest

from nanlearn.table.identifiers import are_serial_codes


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["P001", "P170"], True),
        (["L7", "L68"], False),
        (["Größe-001", "Größe-002"], True),
        (["9f86d081884c", "60303AE22B99"], True),
        (["P001", "Q002"], False),
        (["P001", "P-002"], False),
        (["P001", "P002b"], False),
        (["mild", "severe"], False),
    ],
)
def test_serial_codes_share_one_stem_or_are_hashes(texts, expected):
    assert are_serial_codes(texts) is expected


def test_the_rules_import_no_frame_library():
    script = "import sys, nanlearn.table.identifiers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pyarrow", "pandas", "sklearn", "numba"}.intersection(loaded)
