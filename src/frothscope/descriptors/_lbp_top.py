"""Dynamic texture of a clip."""

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Clip, LbpTopSettings, Picture
from frothscope.imaging import lbp_bin_count, lbp_top, rotation_invariant_lbp

#: Fills what lies outside a polygon. It is the same in every frame, so it shows no motion.
_OUTSIDE_GREY = np.uint8(128)
_PLANES, _BLOCKS = 3, 4


def lbp_top_length(settings: LbpTopSettings) -> int:
    """Return how many values `lbp_top_descriptor` gives."""
    return _PLANES * (3 if settings.colour else 1) * _BLOCKS * lbp_bin_count(settings.points)


def lbp_top_descriptor(clip: Clip, settings: LbpTopSettings) -> NDArray[np.float32] | None:
    """Return a clip's LBP-TOP histograms, by plane, channel, block and bin.

    They come from the clip's first `settings.frames` pictures, or from the last ones if it has a
    lead. The result is None if there are too few, or none near one of the spaced times.
    """
    pictures = _chosen(clip, settings)
    if len(pictures) < settings.frames:
        return None
    frames = [picture.derived(_channels, settings) for picture in pictures]
    histograms = [
        lbp_top(np.stack(channel), points=settings.points, radius_px=settings.radius_px)
        for channel in zip(*frames, strict=True)
    ]
    return np.hstack([channel.reshape(_PLANES, -1) for channel in histograms]).ravel()


def _chosen(clip: Clip, settings: LbpTopSettings) -> list[Picture]:
    """Return as many of the wanted pictures as there are, oldest first."""
    direction = -1 if clip.lead else 1
    pictures = list(clip.span[::direction])
    if settings.spacing_s is not None:
        times_us = [p.frame.time_us for p in pictures if p.frame.time_us is not None]
        if len(times_us) < len(pictures):
            return []
        spacings = np.abs(np.subtract(times_us, times_us[0])) / (settings.spacing_s * 1e6)
        misses = np.abs(spacings - np.arange(settings.frames)[:, None])
        pictures = [pictures[miss.argmin()] for miss in misses if miss.min() < 0.5]
    return pictures[: settings.frames][::direction]


def _channels(picture: Picture, settings: LbpTopSettings) -> list[NDArray]:
    channels: list[NDArray] = list(cv2.split(picture.rgb)) if settings.colour else [picture.grey]
    if picture.mask is not None:
        channels = [np.where(picture.mask, channel, _OUTSIDE_GREY) for channel in channels]
    if settings.rotation_invariant:
        return [
            rotation_invariant_lbp(channel, points=settings.points, radius_px=settings.radius_px)
            for channel in channels
        ]
    return channels
