"""ImageNet weights of VGG16's convolutions."""

import threading
from concurrent.futures import CancelledError, Future, wait
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from frothscope.core import InputError, PathLike, progress_bar

REPOSITORY = "timm/vgg16.tv_in1k"
#: A fixed commit gives everyone the same weights, and a cached copy is used without the network.
COMMIT = "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f"
FILE_NAME = "model.safetensors"
_SIZE_MB = 553
_POLL_S = 0.2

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

    path = (_cached() or _download()) if folder is None else Path(folder) / FILE_NAME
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


def download_size_mb() -> int:
    """Return how much `vgg16_weights` would download: nothing once this computer has them."""
    return 0 if _cached() else _SIZE_MB


def _cached() -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(REPOSITORY, FILE_NAME, revision=COMMIT)
    return Path(path) if isinstance(path, str) else None


def _download() -> Path:
    """Download on another thread, so that this one can tell the progress, and stop at once."""
    from huggingface_hub import hf_hub_download

    fetched: Future[Any] = Future()
    received_mb = 0

    class Counter(tqdm):
        def __init__(self, **settings: Any) -> None:
            super().__init__(initial=settings.get("initial", 0), disable=True)

        def update(self, n: Any = 1) -> None:
            nonlocal received_mb
            if fetched.cancelled():
                raise CancelledError
            self.n += n
            received_mb = min(max(received_mb, int(self.n / 1e6)), _SIZE_MB)

    def fetch() -> None:
        try:
            outcome: Any = hf_hub_download(
                REPOSITORY, FILE_NAME, revision=COMMIT, tqdm_class=Counter
            )
        except Exception as error:  # the hub passes on whatever its transport raises
            outcome = error
        if fetched.set_running_or_notify_cancel():
            fetched.set_result(outcome)

    step = f"Downloading VGG16's weights ({_SIZE_MB} MB) from huggingface.co"
    try:
        with progress_bar(step, total=_SIZE_MB, unit="MB") as bar:
            threading.Thread(target=fetch, daemon=True).start()
            while wait([fetched], _POLL_S).not_done:
                bar.update(received_mb - bar.n)
    finally:
        fetched.cancel()
    if isinstance(outcome := fetched.result(), Exception):
        raise _unusable(f"Cannot download VGG16's weights ({type(outcome).__name__}).") from outcome
    return Path(outcome)


def _unusable(cause: str) -> InputError:
    advice = f"Put {FILE_NAME} from huggingface.co/{REPOSITORY} in a folder, and name that folder."
    return InputError(f"{cause} {advice}", parameter="weights")
