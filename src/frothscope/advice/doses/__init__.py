"""The doses to use, and the tests to run next, from a laboratory campaign."""

from frothscope.advice.doses._advise import DoseAdvice, advise
from frothscope.advice.doses._goal import CONFIDENCE, Limit

__all__ = ["CONFIDENCE", "DoseAdvice", "Limit", "advise"]
