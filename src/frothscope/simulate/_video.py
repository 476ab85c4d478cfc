"""Writing pictures as a video file."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

from frothscope.core import Image, InputError, PathLike, atomic_path

_BT709 = 1  # FFmpeg's code for the matrix, the primaries and the transfer curve alike


def write_video(
    path: PathLike, frames: Iterable[Image], *, fps: float = 25.0, crf: int = 20
) -> Path:
    """Write RGB frames as H.264, tagged BT.709.

    Parameters
    ----------
    path : path
        Its suffix chooses the container, such as `.mp4` or `.mkv`.
    frames : iterable of (height, width, 3) arrays
        Both sides must be even.
    fps : float
    crf : int
        Compression, from 1 (least) to 51 (most). With 0, every pixel keeps its red, green and blue.
    """
    import av
    from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

    frames = iter(frames)
    first = next(frames, None)
    if first is None or not fps > 0:
        raise InputError("A video needs at least one frame, and a frame rate above zero.")
    height, width = first.shape[:2]
    if width % 2 or height % 2:
        raise InputError(f"H.264 needs an even width and height, not {width} x {height}.")
    # The quickest preset, with the deblocking filter that any camera has.
    options = {"crf": str(crf), "preset": "ultrafast", "x264-params": "deblock=0,0"}
    reformatter = VideoReformatter()
    encoder, pixels = ("libx264", "yuv420p") if crf else ("libx264rgb", "rgb24")
    with atomic_path(path) as scratch, av.open(str(scratch), "w") as container:
        stream = container.add_stream(encoder, Fraction(fps).limit_denominator(1001), options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.cctx
        codec.width, codec.height, codec.pix_fmt = width, height, pixels
        if crf:
            codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
            codec.color_range = ColorRange.MPEG
        codec.thread_count = 1  # the bytes would otherwise depend on the number of cores
        for rgb in chain([first], frames):
            frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
            if crf:
                frame = reformatter.reformat(
                    frame,
                    format=pixels,
                    dst_colorspace=Colorspace.ITU709,
                    dst_color_range=ColorRange.MPEG,
                )
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return Path(path)
