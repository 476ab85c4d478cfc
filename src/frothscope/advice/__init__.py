"""What to set, from tables of tests or of plant history. It sees no pictures and no sockets."""

from frothscope.advice.doses import DoseAdvice, Limit, advise

__all__ = ["DoseAdvice", "Limit", "advise"]
