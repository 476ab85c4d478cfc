"""How the drivers of cameras on macOS and of GenICam cameras behave between frames."""

import errno
from itertools import chain, cycle
from types import SimpleNamespace

import av
import pytest

from frothscope.live.cameras import _genicam, _stream
from frothscope.live.cameras._raw_clip import CameraFault


def test_try_again_is_no_lost_camera_until_it_lasts(monkeypatch):
    monkeypatch.setattr(_stream, "_READ_TIMEOUT_S", 1)
    answers = iter([None, "first", None, None, "second"])

    def demux(stream):
        while packet := next(answers, None):
            yield packet
        raise av.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")

    packets = _stream._packets(SimpleNamespace(demux=demux), None)
    assert [next(packets), next(packets)] == ["first", "second"]
    with pytest.raises(CameraFault, match="stopped answering"):
        next(packets)


def test_incomplete_frames_do_not_hold_a_camera_for_ever(monkeypatch):
    monkeypatch.setattr(_genicam, "_FETCH_TIMEOUT_S", 0.3)
    buffers = chain([None, None, "whole"], cycle([None]))
    camera = SimpleNamespace(try_fetch=lambda timeout: next(buffers))
    assert _genicam._whole_buffer(camera) == "whole"
    with pytest.raises(CameraFault, match="incomplete frames"):
        _genicam._whole_buffer(camera)
