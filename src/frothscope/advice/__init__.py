"""What to set, from tables of tests or of plant history. It sees no pictures and no sockets."""

from frothscope.advice.doses import CONFIDENCE, DoseAdvice, Limit, advise

__all__ = ["CONFIDENCE", "DoseAdvice", "Limit", "advise"]
