"""The report on a campaign: readings beside a sheet of doses and assays."""

from frothscope.reports.campaign._papers import paper_sections
from frothscope.reports.campaign._sections import campaign_sections

__all__ = ["campaign_sections", "paper_sections"]
