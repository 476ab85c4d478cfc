"""The network that turns shearlet images into a descriptor."""

import hashlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from frothscope.core import InputError, PathLike, onnx_session
from frothscope.descriptors._weights import vgg16_weights

if TYPE_CHECKING:
    from onnx import ModelProto

BAND_LENGTH = 256 * 2 * 2
NSST_CNN_LENGTH = 4 * BAND_LENGTH
_DIGEST_KEY = "weights_sha256"
#: VGG16's first three blocks, which end in 256 channels.
_FROZEN_LAYERS = 7


class BandNetwork:
    """A convolutional network that gives 1,024 values for each of a picture's four bands.

    Parameters
    ----------
    graph : bytes
        An ONNX model from "bands", (n, 3, size, size), to (n, 1024).

    Attributes
    ----------
    graph : bytes
    digest : str
        SHA-256 that identifies the weights: the one in the graph's metadata, or else the graph's.
    """

    def __init__(self, graph: bytes) -> None:
        import onnx

        self.graph = graph
        try:
            model = onnx.load_model_from_string(graph)
            self._run = _runner(model, graph)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError("The band network is damaged, and cannot be loaded.") from error
        if [source.name for source in model.graph.input] != ["bands"]:
            raise InputError("This is no band network: its one input must be named 'bands'.")
        metadata = {entry.key: entry.value for entry in model.metadata_props}
        self.digest: str = metadata.get(_DIGEST_KEY) or hashlib.sha256(graph).hexdigest()

    @classmethod
    def imagenet(cls, folder: PathLike | None = None) -> Self:
        """Return ImageNet's VGG16, cut after block 3. `folder` is as for `vgg16_weights`."""
        from frothscope.descriptors._vgg_graph import vgg_graph

        layers = vgg16_weights(folder)[:_FROZEN_LAYERS]
        values = np.concatenate([array.ravel() for layer in layers for array in layer])
        digest = hashlib.sha256(values.astype("<f4").tobytes()).hexdigest()
        return cls(vgg_graph(layers, metadata={_DIGEST_KEY: digest}))

    def describe(self, bands: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return 4,096 values for the result of `nsst_bands`. Threads may share the network."""
        bands = np.asarray(bands, np.float32)
        size = bands.shape[-1] if bands.ndim else 0
        if bands.shape != (4, 3, size, size) or not size or size % 32:
            raise InputError(f"Expected 4 x 3 squares of a multiple of 32 px, not {bands.shape}.")
        # One band at a time is as quick as four, in a quarter of the memory.
        values = np.stack([self._run(band) for band in bands])
        if values.size != NSST_CNN_LENGTH:
            raise InputError(f"The band network gives {values[0].size} values, not {BAND_LENGTH}.")
        return values.ravel()

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        """Copy or send the graph, since a session cannot travel."""
        return type(self), (self.graph,)


def _runner(model: "ModelProto", graph: bytes) -> Callable[[NDArray], NDArray]:
    """Return what takes one band through the network. A trained one needs ONNX Runtime."""
    from frothscope.descriptors._frozen import FrozenBlocks
    from frothscope.descriptors._vgg_graph import vgg_layers

    if layers := vgg_layers(model):
        return FrozenBlocks(layers)
    session = onnx_session(graph)
    return lambda band: session.run(None, {"bands": band[None]})[0]
