import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frothscope.core import PRESETS, Flag, Frame, Recipe, Setup, SourceError
from frothscope.sources._clips import cut_clips

RGB = np.zeros((16, 16, 3), np.uint8)


def frames_at(fps, count, flags=None):
    for i in range(count):
        time_us = round(i / fps * 1e6) if fps else None
        yield Frame(
            i,
            time_us,
            (16, 16),
            lambda: RGB,
            lambda: RGB[..., 0],
            (flags or {}).get(i, frozenset()),
        )


def indices(pictures):
    return [picture.frame.index for picture in pictures]


def test_a_clip_is_the_first_half_second_of_its_period():
    clips = [cut.clip for cut in cut_clips(frames_at(25, 55), Setup())]
    assert [indices(clip.pictures) for clip in clips] == [
        [*range(13)],
        [*range(25, 38)],
        [*range(50, 55)],
    ]
    # The last is too short for the lag of 0.2 s, so it looks back.
    assert [indices(clip.lead) for clip in clips] == [[], [], [49]]


def test_a_per_frame_clip_looks_back_as_far_as_the_recipe_needs():
    clip = list(cut_clips(frames_at(25, 20), Setup(every_s=None)))[12].clip
    assert (indices(clip.lead), indices(clip.steps)) == ([7, 8, 9, 10, 11], [11, 12])


def test_a_papers_frame_is_surrounded_by_its_half_second_even_if_the_source_fails():
    def cut_off():
        yield from frames_at(25, 30)
        raise SourceError("cut short")

    cuts = cut_clips(cut_off(), Setup(every_s=None, recipe=PRESETS["ash-paper"]))
    found = [indices(next(cuts).clip.surroundings.pictures) for _ in range(30)]
    assert found == [[*range(13)]] * 13 + [[*range(12, 25)]] * 12 + [[*range(24, 30)]] * 5
    with pytest.raises(SourceError):
        next(cuts)


def test_a_slow_camera_gets_the_frames_that_dynamic_texture_needs():
    setup = Setup(recipe=Recipe(lbp_top={}))
    assert [len(cut.clip.pictures) for cut in cut_clips(frames_at(10, 20), setup)] == [9, 9]


def test_frames_without_times_are_each_a_reading():
    assert [cut.clip.still.frame.index for cut in cut_clips(frames_at(None, 4), Setup())] == [
        0,
        1,
        2,
        3,
    ]


def test_a_fault_between_clips_is_told_by_the_next_unless_it_spoils_nothing():
    flags = {20: frozenset({Flag.CLOCK_JUMP, Flag.DAMAGED})}
    assert [cut.file_flags for cut in cut_clips(frames_at(25, 50, flags), Setup())] == [
        set(),
        {Flag.CLOCK_JUMP},
    ]


def test_the_clip_in_hand_survives_a_cut_off_file():
    def cut_off():
        yield from frames_at(25, 7)
        raise SourceError("cut short")

    cuts = cut_clips(cut_off(), Setup())
    assert len(next(cuts).clip.pictures) == 7
    with pytest.raises(SourceError):
        next(cuts)


@given(
    st.sampled_from([0.5, 1, 12.5, 30000 / 1001, 60]),
    st.sampled_from([0.1, 0.5, 1, 2.5]),
    st.integers(1, 150),
)
def test_every_period_with_a_frame_gives_one_clip_of_consecutive_frames(fps, every_s, count):
    clips = [cut.clip for cut in cut_clips(frames_at(fps, count), Setup(every_s=every_s))]
    periods = np.floor((np.arange(count) / fps + 6e-4) / every_s)
    assert [clip.still.frame.index for clip in clips] == np.unique(periods, return_index=True)[
        1
    ].tolist()
    assert all((np.diff(indices(clip.span)) == 1).all() for clip in clips)


@pytest.mark.parametrize(("fps", "count"), [(25, 13), (30, 15), (10, 5)])
def test_a_clip_is_given_without_reading_the_frame_after_it(fps, count):
    frames = frames_at(fps, 100)
    assert indices(next(cut_clips(frames, Setup())).clip.pictures) == [*range(count)]
    assert next(frames).index == count


def test_a_spoilt_clip_is_kept_if_the_recording_ends_with_it():
    cuts = cut_clips(frames_at(25, 13), Setup(), is_spoilt=lambda clip: True)
    assert [indices(cut.clip.pictures) for cut in cuts] == [[*range(13)]]
