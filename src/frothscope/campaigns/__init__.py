"""Readings gathered by test, and set against a sheet's doses and assays."""

from frothscope.campaigns._campaign import Campaign, read_campaign
from frothscope.campaigns._ranking import RANKING_CONFIDENCE
from frothscope.campaigns._roles import Roles, guess_roles
from frothscope.campaigns._summary import open_readings, quantity_columns, summarize, usable_values
from frothscope.campaigns._sweeps import ConditionStudy, study_conditions

__all__ = [
    "RANKING_CONFIDENCE",
    "Campaign",
    "ConditionStudy",
    "Roles",
    "guess_roles",
    "open_readings",
    "quantity_columns",
    "read_campaign",
    "study_conditions",
    "summarize",
    "usable_values",
]
