"""What a camera's process says of a wrong login, certificate or option, against mediamtx."""

import ctypes
import json
import sys
from types import SimpleNamespace

import pytest

from frothscope import InputError
from frothscope.live import Plant
from frothscope.live._camera_options import KNOWN_OPTIONS
from frothscope.live.cameras import ClipTiming, Source, _capture, capture


@pytest.fixture
def camera(program, launch, certify, port, tmp_path):
    """Return the address and the certificate of an RTSPS server that has nothing to show."""
    files, off = certify("camera"), ("api", "metrics", "playback", "rtmp", "hls", "webrtc", "srt")
    settings = dict.fromkeys(off, False) | {
        "rtspTransports": ["tcp"],
        "rtspEncryption": "strict",
        "rtspsAddress": f"127.0.0.1:{port}",
        "rtspServerKey": str(files["private_key"]),
        "rtspServerCert": str(files["certificate"]),
        "authInternalUsers": [{"user": "al", "pass": "right", "permissions": [{"action": "read"}]}],
        "paths": {"all_others": {}},
    }
    (tmp_path / "mediamtx.yml").write_text(json.dumps(settings))
    launch(program("mediamtx"), tmp_path / "mediamtx.yml", port=port)
    return f"127.0.0.1:{port}/a", str(files["certificate"])


@pytest.fixture
def outages(monkeypatch):
    """Return a runner of a camera's process for some tries, whose waits take no time."""

    def run(address, options, tries=1):
        sent, waits_s = [], []

        def sleep(seconds):
            waits_s.append(seconds)
            if len(waits_s) == tries:
                raise EOFError

        monkeypatch.setattr(_capture, "time", SimpleNamespace(sleep=sleep))
        with pytest.raises(EOFError):
            source = Source("rtsp", address, options)
            capture(SimpleNamespace(send=sent.append), source, ClipTiming(5, 1, 2))
        assert waits_s == [outage.wait_s for outage in sent]
        return sent

    return run


def test_a_wrong_password_is_tried_at_most_twice_in_half_an_hour(camera, outages):
    address, certificate = camera
    first, second = outages(f"rtsps://al:hunter2@{address}", {"ca_file": certificate}, tries=2)
    assert "refuses the user name or the password" in first.reason
    assert first.wait_s >= 60 and second.wait_s > 1800
    assert "hunter2" not in first.reason


def test_faults_of_tls_and_of_options_are_named(camera, outages):
    address, certificate = camera
    url = f"rtsps://al:right@{address}"
    for source, options, told in [
        (url, {}, "ca_file"),
        (url, {}, "Peer certificate failed"),
        (url.replace("127.0.0.1", "localhost"), {"ca_file": certificate}, "does not match"),
        (url, {"rtsp_transport": "tpc"}, "value of the option rtsp_transport"),
        (url, {"ca_file": certificate}, "404"),
        (url, {"tls_verify": False}, "404"),
    ]:
        [outage] = outages(source, options)
        assert told in outage.reason and "right" not in outage.reason


def test_options_are_checked_with_the_plant_file(tmp_path):
    def read(options):
        text = f'[[camera]]\nname = "a"\nsource = "rtsps://127.0.0.1/a"\noptions = {{ {options} }}'
        (tmp_path / "plant.toml").write_text(text)
        return Plant.from_toml(tmp_path / "plant.toml").camera[0].options

    with pytest.raises(InputError, match=r"no option 'rtsp_tansport' .* mean rtsp_transport"):
        read('rtsp_tansport = "udp"')
    with pytest.raises(InputError, match=r"ca\.pem does not exist"):
        read('ca_file = "ca.pem"')
    (tmp_path / "ca.pem").touch()
    assert read('ca_file = "ca.pem"') == {"ca_file": str(tmp_path / "ca.pem")}


@pytest.mark.skipif(sys.platform != "linux", reason="looks into PyAV's own FFmpeg")
@pytest.mark.parametrize(("kind", "demuxer"), [("rtsp", b"rtsp"), ("usb", b"v4l2")])
def test_no_option_of_ffmpeg_is_refused(kind, demuxer):
    import av._bundle

    class Option(ctypes.Structure):
        _fields_ = (
            *((name, ctypes.c_char_p) for name in ("name", "help")),
            *((name, ctypes.c_int) for name in ("offset", "type")),
            *((name, ctypes.c_double) for name in ("default", "least", "most")),
            ("flags", ctypes.c_int),
        )

    ffmpeg, found, for_input, constant = ctypes.CDLL(av._bundle.__file__), set(), 2, 11
    ffmpeg.av_opt_next.restype = ctypes.POINTER(Option)
    ffmpeg.avformat_get_class.restype = ctypes.c_void_p
    ffmpeg.av_find_input_format.restype = ctypes.POINTER(ctypes.c_void_p)
    for owner in (ffmpeg.avformat_get_class(), ffmpeg.av_find_input_format(demuxer)[5]):
        option = None
        while option := ffmpeg.av_opt_next(ctypes.byref(ctypes.c_void_p(owner)), option):
            if option[0].flags & for_input and option[0].type != constant:
                found.add(option[0].name.decode())
    assert len(found) > 30
    assert found <= set(KNOWN_OPTIONS[kind])
