"""Numbers that people type for "missing"."""

import re

# Runs of nines (99, 997, 999.9), of sixes, sevens or eights, round negatives, and 16-bit limits.
_CODE = re.compile(r"-?(9+[678]?(\.9+)?|6{3,}|7+|8+)|-[1-9]0*|-3276[78]|32767|65535")


def looks_like_code(value: float) -> bool:
    """Whether a number has the form of a code for a hole."""
    return _CODE.fullmatch(f"{value:.12g}") is not None
