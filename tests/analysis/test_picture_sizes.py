"""One scene filmed at several sizes must give one set of lengths, or be refused."""

import cv2
import pandas as pd
import pytest

import frothscope
from frothscope.cli import main
from frothscope.core import InputError, Recipe, SourceError, View
from frothscope.simulate import Foam, Scene, write_video

QUICK = {"progress": False, "jobs": 1, "recipe": Recipe(stability=False, texture=False)}


def film(path, size_px, *, diameter_px=50, seed=0):
    foam = Foam(diameter_px=diameter_px, finest=0.4)
    scene = Scene((480, 360), foam=foam, velocity_px_s=(0, 100), burst_pct_s=0, seed=seed)
    frames = scene.frames(count=6)
    return write_video(path, (cv2.resize(f, size_px, interpolation=cv2.INTER_AREA) for f in frames))


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sizes")
    return [film(folder / "large.mp4", (480, 360)), film(folder / "small.mp4", (240, 180))]


def test_one_bare_scale_on_several_sizes_is_refused(videos, tmp_path, capsys):
    output = tmp_path / "r.csv"
    assert main(["analyze", *map(str, videos), "--mm-per-px", "0.2", "-o", str(output)]) == 2
    told = capsys.readouterr().err
    assert all(words in told for words in ("480 x 360", "240 x 180", "--size-px", "--same-scene"))
    assert not output.exists()


def test_a_view_refuses_another_size_and_rescales_for_the_same_scene(videos):
    view = View(region=(40, 20, 400, 320), mm_per_px=0.2, size_px=(480, 360))
    with pytest.raises(InputError, match=r"small.mp4.* 240 x 180.* 480 x 360") as refusal:
        frothscope.analyze(videos, view=view, **QUICK)
    assert refusal.value.parameters == ("same_scene",)
    readings = frothscope.analyze(videos, view=view.replace(same_scene=True), **QUICK)
    assert readings.speed_mm_s.tolist() == pytest.approx([20, 20], rel=0.02)
    assert readings.d32_mm[1] == pytest.approx(readings.d32_mm[0], rel=0.06)


def test_rescaling_keeps_every_part_of_a_view_on_its_place():
    view = View(
        polygon=((10, 20), (300, 20), (200, 280)),
        reference_patch=(360, 10, 20, 30),
        mm_per_px=0.5,
        size_px=(400, 300),
        same_scene=True,
    )
    large = view.fitted((800, 600))
    assert (large.polygon[2], large.reference_patch) == ((400, 560), (720, 20, 40, 60))
    assert large.mm_per_px == view.length_per_px((800, 600)) == 0.25
    with pytest.raises(SourceError, match="another shape"):
        view.fitted((800, 450))


def test_a_model_knows_its_size(videos, tmp_path):
    diameters = range(34, 66, 4)
    tests = [film(tmp_path / f"t{d}.mp4", (480, 360), diameter_px=d, seed=d) for d in diameters]
    labels = pd.DataFrame({"video": [path.name for path in tests], "ash": diameters})
    model = frothscope.train(tests, labels=labels, target="ash", method="ridge", **QUICK)
    small = videos[1]
    for refused in (small, frothscope.analyze(small, **QUICK)):
        with pytest.raises(InputError, match="240 x 180"):
            model.predict(refused, progress=False)
    estimates = model.predict(videos, view=View(same_scene=True), progress=False)
    assert estimates.estimate[1] == pytest.approx(estimates.estimate[0], rel=0.25)  # not half

    labels.loc[len(labels)] = small.name, 50
    with pytest.raises(InputError, match="mix pictures"):
        frothscope.train([*tests, small], labels=labels, target="ash", method="ridge", **QUICK)
