"""Numbers and times as an operator says them."""

import numpy as np


def number(value: float, digits: int = 3) -> str:
    """Return at least `digits` significant digits, without an exponent."""
    digits = max(digits, len(f"{abs(value):.0f}"))
    return np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")


def duration(seconds: float) -> str:
    for unit, unit_s in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * unit_s:
            return f"{number(seconds / unit_s, 2)} {unit}"
    return f"{seconds:.0f} s"
