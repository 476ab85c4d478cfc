"""ImageNet weights of VGG16's convolutions."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from frothscope.core import InputError, PathLike

REPOSITORY = "timm/vgg16.tv_in1k"
#: A fixed commit gives everyone the same weights, and a cached copy is used without the network.
COMMIT = "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f"
FILE_NAME = "model.safetensors"

Layer = tuple[NDArray[np.float32], NDArray[np.float32]]

#: Where the convolutions stand among the file's `features`, and the channels between them.
_POSITIONS = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)
_CHANNELS = (3, 64, 64, 128, 128, 256, 256, 256, 512, 512, 512, 512, 512, 512)


def vgg16_weights(folder: PathLike | None = None) -> list[Layer]:
    """Return the (out, in, 3, 3) weights and the biases of VGG16's 13 convolutions.

    Parameters
    ----------
    folder : path, optional
        Holds `model.safetensors`. Without it, that file (553 MB) is downloaded from Hugging Face
        on first use.
    """
    from safetensors import SafetensorError, safe_open

    path = _download() if folder is None else Path(folder) / FILE_NAME
    if not path.is_file():
        raise _unusable(f"There is no {path}.")
    try:
        with safe_open(path, "np") as file:
            layers = [
                (file.get_tensor(f"features.{n}.weight"), file.get_tensor(f"features.{n}.bias"))
                for n in _POSITIONS
            ]
    except (OSError, SafetensorError, TypeError) as error:
        raise _unusable(f"Cannot read VGG16 from {path}: {error}.") from error
    shapes = [((after, before, 3, 3), (after,)) for before, after in pairwise(_CHANNELS)]
    if [(weight.shape, bias.shape) for weight, bias in layers] != shapes:
        raise _unusable(f"{path} holds another network than VGG16.")
    return [(np.asarray(w, np.float32), np.asarray(b, np.float32)) for w, b in layers]


def _download() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, FILE_NAME, revision=COMMIT))
    except Exception as error:  # the hub passes on whatever its transport raises
        cause = type(error).__name__
        raise _unusable(f"Cannot download VGG16's weights ({cause}).") from error


def _unusable(cause: str) -> InputError:
    advice = f"Put {FILE_NAME} from huggingface.co/{REPOSITORY} in a folder, and name that folder."
    return InputError(f"{cause} {advice}", parameter="weights")
