import io

import numpy as np
import pandas as pd
import pytest

import frothscope
from frothscope.sources import find_recordings
from frothscope.web._workbench._player import Player


@pytest.fixture
def finished(bench, until):
    def run(kind, **settings):
        bench.post(f"/api/{kind}", json=settings).raise_for_status()
        until(lambda: bench.get("/api/jobs").json()[kind]["state"] != "running")
        return bench.get("/api/jobs").json()[kind]

    return run


@pytest.fixture
def outside(bench_folder, lab):
    """A folder beside the workbench's, into which links lead."""
    folder = bench_folder.with_name("outside")
    folder.mkdir()
    (folder / "secret.toml").write_text("mm_per_px = 0.5\n")
    (folder / "secret.mp4").write_bytes((lab / "test0.mp4").read_bytes())
    (bench_folder / "door").symlink_to(folder)
    for name in ("secret.toml", "secret.mp4"):
        (bench_folder / name).symlink_to(folder / name)
    return folder


def test_nothing_outside_the_folder_is_listed_read_or_written(bench, outside):
    before = {path: path.read_bytes() for path in outside.iterdir()}
    assert "secret" not in bench.get("/api/folder").text
    for stem in (
        "secret",
        "door/secret",
        "../outside/secret",
        f"{outside}/secret",
        "a\0b",
        "c" * 300,
    ):
        assert bench.get("/api/view", params={"name": f"{stem}.toml"}).status_code == 400
        assert bench.post("/api/frame", json={"recording": f"{stem}.mp4"}).status_code == 400
        saving = {"output": f"{stem}.toml", "view": {}, "replace": True}
        assert bench.put("/api/view", json=saving).status_code == 400
    for name in ("secret.toml", "..%2Foutside%2Fnew.csv", "..%5Cnew.csv", ".hidden.csv"):
        assert bench.put(f"/api/uploads/{name}?replace=true", content=b"").is_client_error
    assert {path: path.read_bytes() for path in outside.iterdir()} == before


def test_no_file_is_replaced_unasked(bench, bench_folder):
    sheet = (bench_folder / "assays.csv").read_bytes()
    conditions = {"output": "assays.csv", "conditions": {"test0.mp4": "fine"}}
    refusals = [
        bench.put("/api/uploads/assays.csv", content=b"a,b\n1,2\n"),
        bench.put("/api/conditions", json=conditions),
        bench.post("/api/measure", json={"output": "assays.csv", "recordings": ["test0.mp4"]}),
        bench.put("/api/view", json={"output": "test0.mp4", "view": {}, "replace": True}),
    ]
    assert [refusal.status_code for refusal in refusals] == [409, 409, 409, 400]
    assert (bench_folder / "assays.csv").read_bytes() == sheet
    bench.put("/api/conditions", json=conditions | {"replace": True}).raise_for_status()
    assert bench.get("/api/conditions?name=assays.csv").json() == {"test0.mp4": "fine"}


@pytest.mark.parametrize("name", ["run.py", "fake.mp4", "still.png", "model.froth", "view.toml"])
def test_an_upload_that_is_of_no_use_is_not_kept(bench, bench_folder, name):
    before = set(bench_folder.iterdir())
    refusal = bench.put(f"/api/uploads/{name}", content=b"print(1)")
    assert refusal.status_code == 400
    assert name in refusal.text and ".upload" not in refusal.text
    assert set(bench_folder.iterdir()) == before


def test_its_readings_are_the_library_s_on_disk_on_screen_and_in_excel(
    bench, bench_folder, finished
):
    view = {"region": [10, 8, 170, 128], "mm_per_px": 0.5, "lip_deg": 90}
    bench.put("/api/view", json={"output": "v.toml", "view": view}).raise_for_status()
    (bench_folder / "broken.mp4").write_bytes(b"no video")
    job = finished("measure", output="r.csv", view="v.toml", recordings=["test4.mp4", "broken.mp4"])
    assert (job["state"], [note.split(":")[0] for note in job["notes"]]) == ("done", ["broken.mp4"])

    saved_view = frothscope.View.from_toml(bench_folder / "v.toml")
    expected = frothscope.analyze(bench_folder / "test4.mp4", view=saved_view)
    columns = ["d32_mm", "lip_velocity_mm_s", "stability"]
    excel = pd.read_excel(io.BytesIO(bench.get("/api/excel?name=r.csv").content), engine="openpyxl")
    for table in (pd.read_csv(bench_folder / "r.csv"), excel):
        np.testing.assert_allclose(table[columns], expected[columns], rtol=1e-5)
    assert bench.get("/api/folder").json()["readings"] == ["r.csv"]

    shown = bench.post("/api/reading", json={"recording": "test4.mp4", "view": view}).json()
    assert [shown["values"][c] for c in columns] == pytest.approx(
        expected[columns].iloc[0].tolist()
    )
    looks = [{"recording": "test4.mp4", "view": view, "frame": frame} for frame in (1, 2, 0)]
    assert [bench.post("/api/reading", json=look).json() for look in looks][-1] == shown
    assert sum(shown["sizes"]["area_pct"]) == pytest.approx(100)
    assert shown["arrows"] == [pytest.approx([95, 72, 20, 40], abs=2)]


def test_the_player_finds_any_frame_in_any_order(tmp_path):
    from frothscope.simulate import write_video

    noise = np.random.default_rng(0).integers(0, 255, (48, 700, 3), np.uint8)
    write_video(tmp_path / "long.mp4", (noise[:, i : i + 64].copy() for i in range(600)), fps=25)
    (recording,) = find_recordings(tmp_path)
    in_order, player = list(recording.frames()), Player()
    for index in (520, 3, 300, 301, 290, 599, 5000, 0):
        found, expected = player.frames(recording, index, 0.2)[0], in_order[min(index, 599)]
        assert (found.index, found.time_us) == (expected.index, expected.time_us)
        assert np.array_equal(found.to_rgb(), expected.to_rgb())


def test_a_sheet_is_matched_and_its_doubts_name_fields(
    bench, bench_folder, make_readings, finished
):
    make_readings(recordings=3)[0].to_csv(bench_folder / "r.csv", index=False)
    (bench_folder / "lab.txt").write_text("video\tash\ntest01\t9,125\ntest00\t8,250\ngone\t7,125\n")
    pairing = {"readings": "r.csv", "target": "ash", "labels": {"name": "lab.txt"}}
    doubt = bench.post("/api/match", json=pairing).json()
    assert doubt["parameters"] == ["decimal"] and "`" not in doubt["detail"]

    pairing["labels"]["decimal"] = ","
    match = bench.post("/api/match", json=pairing).json()
    assert [(row["source"], row["places"], row["value"]) for row in match["rows"]] == [
        ("test00.mp4", ["row 3"], 8.25),
        ("test01.mp4", ["row 2"], 9.125),
        ("test02.mp4", [], None),
    ]
    job = finished("train", **pairing, output="m.froth")
    assert job["state"] == "failed" and "independent groups" in job["error"]
    assert not (bench_folder / "m.froth").exists()
