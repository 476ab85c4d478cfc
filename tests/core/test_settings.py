from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from frothscope import InputError, Recipe, View
from frothscope.core import SourceError, load_recipe

VIEW_TOML = b"region = [10, 20, 300, 200]\nmm_per_px = 0.21\nlip_deg = 90\n"


def test_a_view_file_from_notepad_reads_like_a_clean_one(tmp_path):
    path = tmp_path / "view.toml"
    path.write_bytes(b"\xef\xbb\xbf" + VIEW_TOML.replace(b"\n", b"\r\n"))
    assert View.from_toml(path) == View(region=(10, 20, 300, 200), mm_per_px=0.21, lip_deg=90)


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        (View, "mm_per_pixel = 0.2", "unknown key 'mm_per_pixel'. Did you mean 'mm_per_px'"),
        (View, "mm_per_px = -1", "mm_per_px = -1"),
        (View, "mm_per_px = true", "mm_per_px = True"),
        (View, "mm_per_px = nan", "mm_per_px = nan"),
        (View, "lip_deg = 1\nmm_per_px = 0,21", "line 2"),
        (View, "mm_per_px = 0,21", "decimals with a point"),
        (View, "lip_deg =\u00a090", "no-break spaces"),
        (View, "region = [0, 0, 5, 100]", "region.2 = 5"),
        (View, "polygon = [[0, 0], [50, 50], [100, 100]]", "must enclose"),
        (View, "air_rate_m3_h = 900", "also needs the lip.*`lip_length_mm`"),
        (Recipe, "[lbp_top]\nradius = 2", "unknown key 'lbp_top.radius'"),
        (Recipe, "detector = 'akaze'", "'orb', 'sift'"),
    ],
)
def test_a_fault_is_refused_with_its_place(tmp_path, kind, text, message):
    path = tmp_path / "settings.toml"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message) as refusal:
        kind.from_toml(path)
    assert "settings.toml" in str(refusal.value)


@given(st.lists(st.tuples(st.integers(0, len(VIEW_TOML) - 1), st.binary(max_size=4)), max_size=4))
def test_a_mangled_file_gives_a_view_or_our_error(tmp_path_factory, edits):
    content = bytearray(VIEW_TOML)
    for place, junk in edits:
        content[place : place + 1] = junk
    path = tmp_path_factory.getbasetemp() / "fuzz.toml"
    path.write_bytes(content)
    try:
        view = View.from_toml(path)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert view.mm_per_px is None or view.mm_per_px > 0


@given(
    st.sampled_from([*Recipe.model_fields, "lbp_top.points", "nsst_cnn.size_px", "x"]),
    st.sampled_from(
        ["0", "-1", "1e999", "nan", "9" * 5000, '""', "[[]]", "{}", "true", "07:00:00"]
    ),
)
def test_any_value_gives_a_recipe_or_our_error(tmp_path_factory, key, value):
    path = tmp_path_factory.getbasetemp() / "fuzz.toml"
    path.write_text(f"{key} = {value}")
    with suppress(InputError):
        load_recipe(path)


def test_a_polygon_masks_its_own_area():
    view = View(polygon=[(20, 10), (120, 10), (20, 110)])
    assert view.box((200, 200)) == (20, 10, 100, 100)
    assert view.mask((200, 200)).mean() == pytest.approx(0.5, abs=0.02)
    with pytest.raises(SourceError, match="outside the 100 x 200 picture"):
        view.box((100, 200))


def test_an_unknown_recipe_lists_the_presets():
    with pytest.raises(InputError, match="default, ash-paper, condition-paper"):
        load_recipe("ash_paper")
