"""The bubble network's first look at a picture, taken once however many measurements ask."""

from frothscope.core import Picture
from frothscope.imaging.segmentation import Survey


def picture_survey(picture: Picture) -> Survey:
    """Return the survey of the picture's view."""
    return picture.derived(_survey)


def _survey(picture: Picture) -> Survey:
    return Survey(picture.grey, mask=picture.mask)
