import pickle
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from frothscope.core import InputError, SourceError
from frothscope.sources import expand_patterns, find_recordings


def touch_all(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def names_in(paths, **options):
    return [recording.name for recording in find_recordings(paths, **options)]


def test_strays_are_passed_over(tmp_path):
    touch_all(tmp_path, "t10.mp4", "t2.MP4", "._t2.mp4", "t2.jpg", "Thumbs.db", "assays.xlsx")
    touch_all(tmp_path, ".cache/x.mp4", "__MACOSX/y.mp4", "day2/t3.avi", "run/1.png", "run/2.png")
    assert names_in(tmp_path) == ["t2.MP4", "t10.mp4", "t3.avi", "run"]


def test_strays_that_a_shell_expanded_are_passed_over(tmp_path):
    touch_all(tmp_path, "a.mp4", "labels.csv", "Thumbs.db")
    assert names_in(sorted(tmp_path.iterdir())) == ["a.mp4"]


def test_a_folder_of_stills(tmp_path):
    frames = [f"f{i}.png" for i in (8, 9, 10, 11)]
    touch_all(tmp_path / "run", *frames, "folder.jpg", "notes.txt")
    (recording,) = find_recordings(tmp_path / "run")
    assert [path.name for path in recording.files] == frames
    assert (recording.name, recording.is_still) == ("run", False)
    separate = find_recordings(tmp_path, separate_stills=True)
    assert [r.name for r in separate] == [*frames, "folder.jpg"]
    assert all(r.is_still for r in separate)


def test_a_lone_picture_above_recordings_is_none(tmp_path):
    touch_all(tmp_path, "layout.png", "day1/a.mp4")
    assert names_in(tmp_path) == ["a.mp4"]


def test_namesakes_get_relative_paths(tmp_path):
    touch_all(tmp_path, "mon/cell/a.mp4", "tue/cell/a.mp4", "tue/b.mp4")
    assert names_in(tmp_path) == ["mon/cell/a.mp4", "b.mp4", "tue/cell/a.mp4"]


def test_a_file_named_twice_counts_once(tmp_path, monkeypatch):
    touch_all(tmp_path, "a.mp4")
    monkeypatch.chdir(tmp_path)
    (recording,) = find_recordings(["a.mp4", tmp_path, "*.mp4", f"../{tmp_path.name}/a.mp4"])
    assert pickle.loads(pickle.dumps(recording)) == recording
    assert recording.path.is_absolute()


def test_a_link_back_up_the_tree_ends(tmp_path):
    touch_all(tmp_path, "day/a.mp4")
    try:
        (tmp_path / "day" / "up").symlink_to(tmp_path)
    except OSError:
        pytest.skip("needs symbolic links")
    assert names_in(tmp_path) == ["a.mp4"]


def test_patterns(tmp_path):
    folder = tmp_path / "tests [2024]"
    touch_all(folder, "t10.mp4", "t2.MP4", "._t2.mp4", "t[1].avi", "t1.avi")
    assert [p.name for p in expand_patterns([folder / "*.mp4"])] == ["t2.MP4", "t10.mp4"]
    assert [p.name for p in expand_patterns([folder / "t[1].avi"])] == ["t[1].avi"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.mp4", "does not exist"),
        ("*.mp4", "Nothing matches"),
        ("", "No video"),
        ("x" * 999, "exist"),
    ],
)
def test_nothing_there(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        find_recordings([tmp_path / name])


def test_a_bad_file_fails_later_and_alone(tmp_path):
    (tmp_path / "notes.mp4").write_text("These are notes, not a video.")
    (recording,) = find_recordings(tmp_path)
    with pytest.raises(SourceError, match="not a video"):
        recording.probe()
    recording.path.unlink()
    with pytest.raises(SourceError, match="cannot be read"):
        next(recording.frames())


@given(
    st.datetimes(datetime(2001, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%Y%m%d%H%M%S", "%Y-%m-%d_%H.%M.%S", "%d%b%y (%I-%M-%S %p)"]),
    st.sampled_from(["", "cam3_", "192.168.1.64_01_"]),
)
def test_a_time_is_found_in_the_name(tmp_path_factory, time, pattern, prefix):
    path = tmp_path_factory.mktemp("named") / f"{prefix}{time.strftime(pattern)}_7.png"
    Image.new("L", (16, 16)).save(path)
    assert find_recordings(path, name_time=pattern)[0].probe().start == time.replace(microsecond=0)


@pytest.mark.parametrize(
    "options",
    [
        {"name_time": "YYYYMMDD"},
        {"name_time": "%H%M"},
        {"name_time": "%Y%m%d%Q"},
        {"start": "noon"},
    ],
)
def test_a_bad_time_option_is_refused(tmp_path, options):
    with pytest.raises(InputError, match="such as"):
        find_recordings(tmp_path, **options)


@pytest.mark.parametrize(("name", "kind"), [("a.mat", "a MATLAB file"), ("a.XLSX", "a sheet")])
def test_a_file_of_another_kind_is_called_what_it_is(tmp_path, name, kind):
    (tmp_path / name).touch()
    with pytest.raises(InputError, match=f"{name} is {kind}, not a video"):
        find_recordings(tmp_path / name)
