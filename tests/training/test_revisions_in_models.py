"""What a model does when an upgrade changes some of its measurements."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import frothscope
from frothscope import InputError, Recipe, View, measure
from frothscope.analysis import Provenance
from frothscope.core import PRESETS, Setup
from frothscope.prediction import Origins, in_view

QUICK = {"target": "ash_pct", "method": "ridge", "progress": False}


def revised(readings, **factors):
    """Return readings as if they had been measured now, with some columns scaled."""
    old = Provenance.from_cell(*readings.iloc[0][["setup", "recipe"]])
    new = Provenance.today(old.setup)
    scaled = {name: readings[name] * factor for name, factor in factors.items()}
    return readings.assign(recipe=new.recipe_label, setup=new.to_cell(), **scaled)


@pytest.mark.parametrize("recipe", [*PRESETS.values(), Recipe(lbp_top={"colour": False})])
def test_a_cell_holds_every_setting_and_revision(recipe):
    today = Provenance.today(Setup(recipe=recipe, view=View(mm_per_px=0.2), every_s=None))
    assert Provenance.from_cell(today.to_cell(), today.recipe_label) == today
    cell = json.loads(today.to_cell())
    assert cell["recipe"].keys() == Recipe.model_fields.keys()
    assert cell["revisions"].keys() >= {*today.families.values(), "flags", "bubble_network"}


@pytest.mark.parametrize(
    ("cell", "told"),
    [('{"format":3}', "newer"), ('{"format":2}', "damaged"), ("[]", "damaged"), ("{", "damaged")],
)
def test_a_cell_that_cannot_be_read_says_why(cell, told):
    with pytest.raises(InputError, match=told):
        Provenance.from_cell(cell, "default:0123456789")


@pytest.mark.parametrize(
    "label",
    ["default:e08017d45f", "ash-paper:1e6de5086f", "condition-paper:bb0189ac2c", "mine:5dd5b8b7ad"],
)
def test_the_fingerprints_of_the_first_release_are_recognised(label):
    lbp_top = {"points": 4, "spacing_s": 0.5}
    mine = Recipe(name="mine", clip_s=1, lbp_top=lbp_top, bubbles="none", count="sobel")
    network = SimpleNamespace(digest="ab" * 32) if "condition" in label else None
    found = Provenance.of_label(label, Setup(recipe=mine), network)
    assert (found.setup.recipe.name, found.revisions["colour"]) == (label.split(":")[0], 1)
    if network:
        for digest, differs in (("ab", False), ("cd", True)):
            today = Provenance.today(found.setup, SimpleNamespace(digest=digest * 32))
            assert bool(found.changed_by_recipe(today, ["nsst_cnn_0000"])) is differs


def test_the_bubble_network_is_in_every_fingerprint_but_changes_only_its_own_values(monkeypatch):
    setups = [Setup(recipe=PRESETS[name]) for name in ("default", "ash-paper")]
    before = [Provenance.today(setup) for setup in setups]
    monkeypatch.setattr(measure, "network_digest", lambda: "other")
    assert not {one.fingerprint for one in before} & {
        Provenance.today(s).fingerprint for s in setups
    }
    assert [one.outdated(["d32_px"]) for one in before] == [["d32_px"], []]


def test_a_model_depends_only_on_what_it_uses(make_readings, raise_revisions):
    readings, assays = make_readings()
    model = frothscope.train(
        readings.drop(columns=readings.filter(regex="veloc|speed")), labels=assays, **QUICK
    )
    expected = model.predict(readings)
    assert (expected["status"] == "good").all()
    raise_revisions(["motion", "quality", "texture"])
    pd.testing.assert_frame_equal(model.predict(revised(readings)), expected)
    other = Provenance.today(Setup(recipe=PRESETS["ash-paper"].replace(name="b", detector="sift")))
    renamed = readings.assign(recipe=other.recipe_label, setup=other.to_cell())
    pd.testing.assert_frame_equal(model.predict(renamed), expected)


def test_a_changed_quantity_makes_estimates_uncertain_and_names_the_remedy(
    make_readings, raise_revisions
):
    readings, assays = make_readings(recordings=40)
    readings.loc[0, "flags"] = "dark"
    model = frothscope.train(readings, labels=assays, **QUICK)
    expected = model.predict(readings)
    raise_revisions(["colour"])
    today = revised(readings)
    found = model.predict(today)
    pd.testing.assert_series_equal(found["estimate"], expected["estimate"])
    assert found["status"].tolist() == ["bad"] + ["uncertain"] * (len(found) - 1)
    for reason in (found["reason"][1], *model.predict(today, per_source=True)["reason"]):
        assert "grey_mean" in reason and "retrain" in reason and "d32" not in reason

    both = model.predict(pd.concat([readings[3:6], today[6:9]]), per_source=True)
    assert both["status"].tolist() == ["good", "uncertain"]
    new = frothscope.retrain(model, today, labels=assays, progress=False)
    assert set(new.predict(today)["status"][1:]) == {"good"}
    assert new.predict(readings)["reason"][1].endswith("analyze the recordings again")


def test_a_preset_that_a_release_changed_is_a_doubt_and_no_refusal(make_readings, monkeypatch):
    readings, assays = make_readings()
    model = frothscope.train(readings, labels=assays, **QUICK)
    monkeypatch.setitem(PRESETS, "ash-paper", PRESETS["ash-paper"].replace(detector="sift"))
    assert model.predict(make_readings()[0])["reason"].str.contains("speed_px_s").all()


def test_earlier_readings_help_to_train_and_are_never_scored(make_readings, raise_revisions):
    readings, assays = make_readings(recordings=140)
    raise_revisions()
    today = revised(readings, grey_mean=1.3, bubble_count=0.7)
    earlier, few, unseen = readings[:240], today[240:264], today[264:]
    alone, helped = (
        frothscope.train(pd.concat(parts), labels=assays, **QUICK)
        for parts in ([few], [earlier, few])
    )
    truth = assays.set_index("video")["ash_pct"][unseen["source"]].to_numpy()
    errors = [
        np.sqrt(np.mean((m.predict(unseen)["estimate"] - truth) ** 2)) for m in (alone, helped)
    ]
    assert errors[1] < 0.4 * errors[0]
    assert (set(helped.record.names), helped.record.label_count) == (set(few["source"]), 88)
    assert helped.measuring.recipe_label == few["recipe"].iloc[0]
    grey = helped.sensors[0].inputs.names.index("grey_mean")
    assert helped.sensors[0].known_range.lows[grey] == few["grey_mean"].min()
    with pytest.raises(InputError, match=r"there are 3 .* earlier way"):
        frothscope.train(pd.concat([earlier, few[:9]]), labels=assays, **QUICK)


def test_one_cameras_readings_in_pixels_take_its_later_scale(make_readings):
    (pixels, assays), scaled = make_readings(), make_readings(view={"mm_per_px": 0.25})[0]
    lengths = scaled.filter(regex="_mm").columns
    scaled[lengths] *= 0.25
    is_later = pixels["frame"] > 0
    mixed = pd.concat([pixels[~is_later], scaled[is_later]]).sort_index()
    found, expected = (frothscope.train(t, labels=assays, **QUICK) for t in (mixed, scaled))
    assert found.view == expected.view
    assert found.record.validation == pytest.approx(expected.record.validation)
    with pytest.raises(InputError, match="mix millimetres and pixels"):
        frothscope.train(pd.concat([pixels[:30], scaled[30:]]), labels=assays, **QUICK)


def test_retraining_keeps_the_models_own_options(make_readings, tmp_path):
    readings, assays = make_readings()
    assays = assays.assign(dose=np.arange(20) % 7, day=np.arange(20) // 2)
    options = {"inputs": "dose", "group": "day", "folds": 3, "seed": 4, "method": ["pls", "ridge"]}
    frothscope.train(readings, labels=assays, **QUICK | options).save(tmp_path / "old.froth")
    frothscope.retrain(tmp_path / "old.froth", readings, labels=assays).save(tmp_path / "new.froth")
    assert (tmp_path / "new.froth").read_bytes() == (tmp_path / "old.froth").read_bytes()


@pytest.mark.parametrize(
    ("then", "now", "expected"),
    [
        ({}, {"mm_per_px": 0.5}, {"d32_mm": 5}),
        ({"mm_per_px": 0.5}, {}, {"d32_px": 20}),
        ({"mm_per_px": 0.5}, {"mm_per_px": 0.1}, {"d32_mm": 10}),
        ({"size_px": (400, 300)}, {"size_px": (800, 600)}, {"d32_px": 20}),
        ({"size_px": (400, 300)}, {"size_px": (800, 600), "mm_per_px": 0.5}, {"d32_mm": 10}),
    ],
)
def test_earlier_lengths_come_into_the_present_view(then, now, expected):
    old = Provenance.today(Setup(view=then))
    column = "d32_mm" if "mm_per_px" in then else "d32_px"
    readings = pd.DataFrame({"recipe": old.recipe_label, "setup": old.to_cell(), column: [10.0]})
    assert in_view(readings, View(**now))[list(expected)].iloc[0].to_dict() == expected


def test_colour_from_before_a_grey_card_is_an_earlier_way(make_readings):
    view = View(reference_patch=(0, 0, 8, 8))
    readings = in_view(make_readings()[0], view)
    present = Provenance.today(Setup(recipe=PRESETS["ash-paper"], view=view))
    origins = Origins.of(readings["recipe"], readings["setup"])
    assert origins.eras(present, ["grey_mean"]).all()
    assert not origins.eras(present, ["d32_px"]).any()
