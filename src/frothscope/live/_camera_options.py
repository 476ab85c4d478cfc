"""The options that FFmpeg takes for a camera. It ignores any other, and PyAV does not say which."""

import difflib
from collections.abc import Iterable

_ANY_INPUT = """
    analyzeduration avioflags codec_whitelist correct_ts_overflow cryptokey dump_separator
    duration_probesize err_detect f_err_detect f_strict fdebug fflags flags flags2 format_whitelist
    formatprobesize fpsprobesize indexmem max_delay max_probe_packets max_streams max_ts_probe
    probesize protocol_blacklist protocol_whitelist recursion_limit rtbufsize seek2any
    skip_estimate_duration_from_pts skip_initial_bytes strict threads use_wallclock_as_timestamps
"""
_RTSP = """
    allowed_media_types buffer_size ca_file cafile cert cert_file initial_pause key key_file
    listen_timeout max_port min_port pkt_size reorder_queue_size rtsp_flags rtsp_transport timeout
    tls_verify user_agent verify verifyhost
"""
#: Those of Linux, Windows and macOS together, so that a plant file can be checked anywhere.
_USB = """
    channel framerate input_format list_formats list_standards pixel_format standard timestamps ts
    use_libv4l2 video_size

    audio_buffer_size audio_device_load audio_device_number audio_device_save audio_pin_name
    channels crossbar_audio_input_pin_number crossbar_video_input_pin_number list_devices
    list_options sample_rate sample_size show_analog_tv_tuner_audio_dialog
    show_analog_tv_tuner_dialog show_audio_crossbar_connection_dialog show_audio_device_dialog
    show_video_crossbar_connection_dialog show_video_device_dialog use_video_device_timestamps
    video_device_load video_device_number video_device_save video_pin_name

    audio_device_index capture_cursor capture_mouse_clicks capture_raw_data drop_late_frames
    video_device_index
"""
KNOWN_OPTIONS = {
    "rtsp": (_RTSP + _ANY_INPUT).split(),
    "usb": (_USB + _ANY_INPUT).split(),
}
#: Paths, which count from the plant file's folder.
FILE_OPTIONS = {"ca_file", "cafile", "cert", "cert_file", "key", "key_file"}


def check_options(kind: str, names: Iterable[str]) -> None:
    """Raise `ValueError` for an option that would be ignored. Other kinds name their own."""
    known = KNOWN_OPTIONS.get(kind)
    for name in names:
        if known and name not in known:
            near = difflib.get_close_matches(name.lower(), known, n=1)
            hint = f"Did you mean {near[0]}?" if near else "Remove it."
            raise ValueError(f"FFmpeg has no option {name!r:.60} for a {kind}: source. {hint}")
