"""Compiled pixel loops, one file for each wrapper. They trust their arguments."""
