import shutil
from datetime import UTC, datetime, timedelta

import pytest

from frothscope import InputError, View
from frothscope.live import Monitor, UnfitModel, check_plant
from frothscope.live.history import Store, keep_size

HIGH_ASH = {"name": "High ash", "value": "ash_pct", "above": 20}


@pytest.fixture
def dead_plant(make_plant, tmp_path):
    (source := tmp_path / "broken.mp4").write_bytes(b"no video")
    return lambda **camera: make_plant(source=str(source), plant={"jobs": 1}, **camera)


def states(monitor):
    return {one.path.name: one.state for one in monitor.models("cell")[0]}


def test_a_first_model_is_never_lost_and_a_stop_outlasts_a_restart(dead_plant, lab_models):
    plant = dead_plant()
    (folder := plant.folder("models")).mkdir()
    first = shutil.copy(lab_models["ash"], folder / "cell-ash_pct-1.froth")
    shutil.copy(lab_models["other"], folder / "cell-ash_pct-2.froth")
    (folder / "cell-ash_pct-3.froth").write_bytes(b"no model")
    with Monitor(plant) as monitor:
        for _ in range(2):
            monitor.switch_model("cell", "ash_pct", first)
        assert not monitor.cameras()["cell"].targets["ash_pct"].can_switch_back
        with pytest.raises(InputError, match="ran before"):
            monitor.switch_back("cell", "ash_pct")
        monitor.stop_model("cell", "ash_pct")
        monitor.retrain("cell", "ash_pct")

    with Monitor(plant) as monitor:
        assert states(monitor) == {first.name: "stopped", "cell-ash_pct-2.froth": "spare"}
        [fault] = monitor.models("cell")[1]
        assert "cell-ash_pct-3.froth" in fault
        cut_off = monitor.retraining("cell")
        assert (cut_off.state, cut_off.reason) == ("failed", "A restart interrupted it.")
        monitor.switch_model("cell", "ash_pct", first)
        assert states(monitor)[first.name] == "running"


def test_a_scale_stops_a_model_in_pixels_and_keeps_its_place_in_the_outputs(
    make_plant, froth_video, lab_models, until
):
    plant = make_plant(
        source=str(froth_video), models=[lab_models["ash"]], alarm=[HIGH_ASH], plant={"jobs": 1}
    )
    with Monitor(plant) as monitor:
        until(lambda: monitor.latest("cell").estimates["ash_pct"].estimate)
        series = monitor.cameras()["cell"].targets["ash_pct"].series
        with pytest.raises(UnfitModel, match="pixels"):
            monitor.set_view("cell", View(mm_per_px=0.5))
        monitor.set_view("cell", View(mm_per_px=0.5), stop_models=True)
        assert monitor.latest("cell").estimates["ash_pct"].reason == "the model is stopped"
        until(lambda: monitor.latest("cell").values.get("d32_mm"))
        assert monitor.latest("cell").numbers()["ash_pct"] == (None, "bad")
        [[listed], _] = monitor.models("cell")
        assert (listed.state, "pixels" in listed.misfit) == ("stopped", True)
        with pytest.raises(UnfitModel):
            monitor.switch_model("cell", "ash_pct", listed.path)
    assert check_plant(plant)[0].targets["ash_pct"].series == series


def test_a_scale_in_the_plant_file_stops_a_model_that_the_app_started(dead_plant, lab_models):
    with Monitor(dead_plant()) as monitor:
        monitor.switch_model("cell", "ash_pct", lab_models["ash"])
    [camera] = check_plant(dead_plant(view={"mm_per_px": 0.5}))
    assert camera.targets["ash_pct"].is_stopped
    with pytest.raises(UnfitModel):
        check_plant(dead_plant(view={"mm_per_px": 0.5}, models=[lab_models["ash"]]))


def test_an_outdated_model_is_listed_as_such(dead_plant, lab_models, raise_revisions):
    plant = dead_plant(models=[lab_models["ash"]])
    plant.folder("models").mkdir()
    shutil.copy(lab_models["other"], plant.folder("models"))
    raise_revisions(None)
    with Monitor(plant) as monitor:
        assert ["retrain" in one.doubt for one in monitor.models("cell")[0]] == [True, True]


def test_a_region_must_fit_the_last_picture_of_a_camera_that_is_down(dead_plant):
    plant = dead_plant()
    with Monitor(plant) as monitor, Store(plant.store) as store:
        with pytest.raises(InputError, match="no picture yet"):
            monitor.set_view("cell", View(region=(0, 0, 641, 100)))
        keep_size(store, "cell", View(), (640, 480))
        with pytest.raises(InputError, match="outside the 640 x 480"):
            monitor.set_view("cell", View(region=(0, 0, 641, 100)))
        with pytest.raises(InputError, match="outside the 320 x 240"):
            monitor.set_view("cell", View(region=(0, 0, 400, 100), size_px=(320, 240)))
        monitor.set_view("cell", View(region=(0, 0, 640, 100)))


def test_an_assay_says_what_it_corrected_or_why_nothing(make_plant, froth_video, lab_models, until):
    def told(value, age=timedelta(), target="ash_pct"):
        label = monitor.add_assay("cell", target, value, datetime.now(UTC) - age)
        return monitor.correction("cell", target, [label.id])

    plant = make_plant(source=str(froth_video), models=[lab_models["ash"]], plant={"jobs": 1})
    with Monitor(plant) as monitor:
        assert "last 7 days" in told(8, timedelta(days=8))
        assert "gave none for the froth of that time" in told(8.1, timedelta(hours=2))
        assert "has no model of it" in told(1, target="sulphur_pct")
        until(lambda: monitor.health().cameras["cell"].readings > 1)
        said = told(91)
        bias = until(lambda: monitor.latest("cell").estimates["ash_pct"].bias)
        assert f"corrected by {bias:+.3g} % (+0 % without this entry). A result this far" in said
        monitor.stop_model("cell", "ash_pct")
        assert "its model is stopped" in told(8.2)
