"""A method cannot change unless its revision does.

`clip.mkv` is simulated, and `readings.json` holds its readings with their revisions. After raising
a revision, run this file to write the readings anew. It refuses while a changed method keeps its
revision; if that revision was never released, delete `readings.json` first.
"""

import json
import sys
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest

from frothscope import measure
from frothscope.analysis import Provenance, SourceOptions, measure_recordings
from frothscope.core import PRESETS, Setup, View
from frothscope.descriptors import BandNetwork
from frothscope.descriptors._vgg_graph import vgg_graph

CLIP, STORED = (Path(__file__).with_name(name) for name in ("clip.mkv", "readings.json"))
PERIOD_FRAMES, FPS = 15, 25
AIR = {"lip_length_mm": 500.0, "overflow_height_mm": 20.0, "air_rate_m3_h": 3.0}
VIEW = View(mm_per_px=0.5, lip_deg=90.0, **AIR)
RECIPES = [
    *(PRESETS[name] for name in ("default", "ash-paper")),
    PRESETS["condition-paper"].replace(nsst_cnn={"size_px": 32}),
]
# Another processor rounds otherwise. That moves most readings by next to nothing, and may move an
# outline or a keypoint in one or two. A changed method moves most readings, or one of them far.
USUAL_ERROR, LARGEST_ERROR = 0.002, 0.1


def write_clip():
    """Five periods of froth, then a scraper, dirt, darkness and a wall."""
    import av

    from frothscope.simulate import Dirt, Foam, Scene, Scraper, random_wall

    def period(seed, diameter_px, **more):
        foam, velocity_px_s = Foam(diameter_px=diameter_px), (10 * seed - 25, 30 + 5 * seed)
        scene = Scene(
            (256, 192), foam=foam, velocity_px_s=velocity_px_s, burst_pct_s=25, seed=seed, **more
        )
        return list(scene.frames(fps=FPS, count=PERIOD_FRAMES))

    frames = [rgb for seed, size in enumerate([14, 18, 22, 26, 30]) for rgb in period(seed, size)]
    frames += period(5, 20, intruders=[Scraper(start_s=-0.2, crossing_s=1)])
    frames += period(6, 20, intruders=[Dirt()])
    frames += [rgb // 16 for rgb in period(7, 20)]
    frames += [cv2.resize(random_wall(1).rgb, (256, 192))] * PERIOD_FRAMES
    with av.open(str(CLIP), "w") as container:
        # Coded as RGB, which every processor decodes to the same bytes.
        stream = container.add_stream("libx264rgb", FPS, {"crf": "28"})
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 256, 192, "rgb24"
        for rgb in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        container.mux(stream.encode())


def fixed_network():
    """A band network whose weights come from a formula, so that nothing is downloaded."""
    layers = []
    for before, after in pairwise((3, 64, 64, 128, 128, 256, 256, 256)):
        numbers = np.arange(after * before * 9, dtype=np.int64) ** 2 % 1009 / 1009 - 0.5
        weights = numbers.reshape(after, before, 3, 3) * np.sqrt(24 / (9 * before))
        layers.append((weights.astype(np.float32), np.zeros(after, np.float32)))
    return BandNetwork(vgg_graph(layers, metadata={"weights_sha256": "formula"}))


def measured(recipe):
    setup = Setup(recipe=recipe, view=VIEW, every_s=PERIOD_FRAMES / FPS)
    options, network = SourceOptions(jobs=1), fixed_network() if recipe.nsst_cnn else None
    table = measure_recordings(options.find(CLIP), setup, network, options)
    values = {}
    for column, family in Provenance.today(setup).families.items():
        # A descriptor's thousands of values are summed into a few.
        place = int(column[-4:]) if family in ("nsst_cnn", "lbp_top") else None
        name = column if place is None else f"{family}_{place % 13:04d}"
        weight = 1 if place is None else 1 + place % 7
        values[name] = values.get(name, 0) + weight * table[column].to_numpy(float)
    return {
        "recipe": table["recipe"][0],
        "setup": table["setup"][0],
        "flags": ", ".join(table["flags"]),
        "values": {name: " ".join(f"{v:.7g}" for v in row) for name, row in values.items()},
    }


def is_same(stored, found):
    old, new = (np.array(text.split(), float) for text in (stored, found))
    if not np.array_equal(known := np.isfinite(old), np.isfinite(new)) or not known.any():
        return stored == found
    errors = np.abs(new - old)[known] / max(np.abs(old[known]).mean(), 1e-9)
    return np.median(errors) <= USUAL_ERROR and errors.max() <= LARGEST_ERROR


def unannounced(stored, found):
    """Return what has changed under the same revision and settings."""
    then, now = (Provenance.from_cell(one["setup"], one["recipe"]) for one in (stored, found))
    faults = {f"{name} is gone" for name in stored["values"].keys() - found["values"].keys()}
    shared = stored["values"].keys() & found["values"].keys()
    for name in shared - set(now.changed(then, shared)):
        if not is_same(stored["values"][name], found["values"][name]):
            faults.add(f"{name} has changed: raise REVISION for {now.families[name]}")
    if stored["flags"] != found["flags"] and stored["recipe"] == found["recipe"]:
        faults.add("the flags have changed: raise FLAGS_REVISION")
    return sorted(faults)


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.name)
def test_the_readings_are_those_of_their_revisions(recipe):
    stored, found = json.loads(STORED.read_text())[recipe.name], measured(recipe)
    assert unannounced(stored, found) == []
    is_current = (stored["recipe"], [*stored["values"]]) == (found["recipe"], [*found["values"]])
    assert is_current, "Write the readings anew: python tests/revisions/test_revisions.py"


def test_a_changed_method_is_caught_until_its_revision_is_raised(monkeypatch):
    recipe = PRESETS["default"].replace(bubbles="none", motion="none", stability=False)
    stored, family = measured(recipe), measure.FAMILIES["texture"]
    monkeypatch.setattr(family, "_PICTURES", family._PICTURES - 1)
    faults = unannounced(stored, measured(recipe))
    assert faults and all(fault.endswith("raise REVISION for texture") for fault in faults)
    monkeypatch.setattr(family, "REVISION", family.REVISION + 1)
    assert unannounced(stored, measured(recipe)) == []


if __name__ == "__main__":
    if not CLIP.exists():
        write_clip()
    before = json.loads(STORED.read_text()) if STORED.exists() else {}
    today = {recipe.name: measured(recipe) for recipe in RECIPES}
    shared = sorted(before.keys() & today.keys())
    if faults := [f"{r}: {fault}" for r in shared for fault in unannounced(before[r], today[r])]:
        sys.exit("\n".join(faults))
    STORED.write_text(json.dumps(today, indent=1) + "\n")
