"""How to measure. A recipe knows nothing of one camera, so it travels between them."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from frothscope.core._errors import InputError
from frothscope.core._files import PathLike
from frothscope.core._settings import Section, Settings, spelt_as


class LbpTopSettings(Section):
    """Dynamic texture. The defaults give the condition paper's 2,124 values."""

    #: Neighbours in each binary pattern.
    points: Literal[4, 6, 8, 16] = 8
    #: Their distance from the middle.
    radius_px: Annotated[int, Field(ge=1, le=4)] = 3
    #: Take red, green and blue apart, in place of grey.
    colour: bool = True
    #: Count a pattern and its rotations as one.
    rotation_invariant: bool = True
    #: How many frames are used.
    frames: Annotated[int, Field(ge=3, le=64)] = 9
    #: Time between the frames; without it they are consecutive. The paper's is 0.5.
    spacing_s: Annotated[float, Field(gt=0, le=5)] | None = None


class NsstCnnSettings(Section):
    """Shearlet bands through VGG16. The defaults give the condition paper's 4,096 values."""

    #: The side of the square that the picture is reduced to.
    size_px: Annotated[int, Field(ge=32, le=448, multiple_of=32)] = 224
    #: Bring the picture to a fixed mean brightness first, so that a dimmed lamp changes nothing.
    even_exposure: bool = True


class Recipe(Settings):
    """Which methods measure a clip, and their settings. The defaults are the `default` recipe."""

    #: Shown in the readings. It changes no value.
    name: Annotated[
        str,
        spelt_as(
            r"\w[\w .-]{0,59}",
            "use up to 60 letters, digits, spaces and . - _, starting with a letter or digit",
        ),
    ] = "custom"
    #: Length of the run of frames, at the start of each period, that a reading measures.
    clip_s: Annotated[float, Field(gt=0, le=60)] = 0.5
    #: How bubbles are outlined. The watershed is the ash paper's.
    bubbles: Literal["network", "watershed", "none"] = "network"
    #: Count segmented bubbles, or highlights as the ash paper does.
    count: Literal["segments", "sobel"] = "segments"
    #: Of the ash paper's filter, before the watershed.
    fractional_order: Annotated[float, Field(ge=0, lt=1)] = 0.2
    #: `flow` matches blocks of the picture; `keypoints` is the ash paper's way.
    motion: Literal["flow", "keypoints", "none"] = "flow"
    #: For `keypoints`. SURF may still be under patent.
    detector: Literal["orb", "sift", "surf", "upright-surf"] = "orb"
    #: Measure stability and the burst rate.
    stability: bool = True
    #: The time between the two pictures that stability compares.
    stability_lag_s: Annotated[float, Field(ge=0.02, le=5)] = 0.2
    #: `paper` is the ash paper's RGB, HSI and histogram moments; `full` adds Lab and circular hue.
    colour: Literal["full", "paper", "none"] = "full"
    #: Measure texture.
    texture: bool = True
    lbp_top: LbpTopSettings | None = None
    nsst_cnn: NsstCnnSettings | None = None

    @property
    def is_whole_view(self) -> bool:
        """Whether it uses only the papers' methods, which know no mask of the froth."""
        own = self.bubbles == "network", self.motion == "flow", self.colour == "full"
        return not (any(own) or self.stability or self.texture)

    @property
    def is_motion_alone(self) -> bool:
        """Whether no value is taken from a single picture."""
        stills = (self.bubbles, self.count, self.colour, self.texture, self.lbp_top, self.nsst_cnn)
        return stills == ("none", "segments", "none", False, None, None)


PRESETS = {
    recipe.name: recipe
    for recipe in (
        Recipe(name="default"),
        Recipe(
            name="ash-paper",
            bubbles="watershed",
            count="sobel",
            motion="keypoints",
            stability=False,
            colour="paper",
            texture=False,
        ),
        Recipe(
            name="condition-paper",
            bubbles="none",
            motion="none",
            stability=False,
            colour="paper",
            texture=False,
            lbp_top=LbpTopSettings(),
            nsst_cnn=NsstCnnSettings(),
        ),
    )
}


def load_recipe(recipe: Recipe | PathLike) -> Recipe:
    """Return a preset by its name, or the recipe in a TOML file."""
    if isinstance(recipe, Recipe):
        return recipe
    if isinstance(recipe, str) and recipe in PRESETS:
        return PRESETS[recipe]
    if not Path(recipe).is_file():
        raise InputError(f"Recipe {str(recipe)!r} is no file, nor one of: {', '.join(PRESETS)}.")
    return Recipe.from_toml(recipe)
