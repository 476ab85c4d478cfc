"""The condition paper's trained VGG16, which turns a shearlet band into 1,024 values."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from frothscope.core import InputError, onnx_convolutions, require
from frothscope.estimators._graph import onnx_graph
from frothscope.estimators.bands._vgg import CHANNELS, CONVOLUTIONS, POOLED, SHRINK, Layer


def train_band_network(
    bands: NDArray[np.floating],
    classes: ArrayLike,
    *,
    weights: Sequence[Layer],
    iterations: int = 220,
    batch_size: int = 8,
    seed: int = 0,
    progress: bool = False,
) -> bytes:
    """Fine-tune VGG16 to tell classes apart by their bands (condition paper, section 2.1.2).

    The bands share one network: VGG16's 13 convolutions, a 1 x 1 convolution to 256 channels and
    average pooling to 2 x 2. A 256-unit layer and a softmax serve the training only.

    Parameters
    ----------
    bands : ndarray of shape (clips, 4, 3, size, size)
        Ready for the network, as float16 or float32. `size` is a multiple of 32.
    classes : array-like of shape (clips,)
    weights : sequence of 13 (weight, bias)
        The convolutions to start from. They are not changed.
    iterations, batch_size : int
        The number of Adam's steps, and the clips in each.
    seed : int
    progress : bool
        Show a progress bar.

    Returns
    -------
    bytes
        An ONNX graph from "bands", float32 (n, 3, size, size), to (n, 1024).
    """
    size = bands.shape[-1]
    if bands.shape[2:] != (3, size, size) or not size or size % SHRINK:
        raise InputError(
            f"Expected bands of (clips, 4, 3, size, size), with size a multiple of {SHRINK}, "
            f"not shape {bands.shape}."
        )
    names, codes = np.unique(np.asarray(classes), return_inverse=True)
    if codes.shape != (len(bands),) or len(names) < 2:
        raise InputError(f"Expected a class for each of {len(bands)} clips, and 2 classes or more.")
    if len(weights) != CONVOLUTIONS:
        raise InputError(f"VGG16 has {CONVOLUTIONS} convolutions, not {len(weights)}.")
    if iterations < 1 or batch_size < 1:
        raise InputError(
            f"iterations and batch_size must be at least 1, not {iterations} and {batch_size}."
        )
    require("torch", extra="train", purpose="Training the band network")
    from frothscope.estimators.bands._training import fine_tune

    layers = fine_tune(
        bands,
        codes,
        weights,
        iterations=iterations,
        batch_size=batch_size,
        seed=seed,
        progress=progress,
    )
    return band_graph(layers, size)


def band_graph(layers: Sequence[Layer], size: int) -> bytes:
    """Return VGG16's convolutions and the 1 x 1 one that follows them as ONNX."""
    constants: dict[str, NDArray] = {"grid_shape": np.array([1, 1, 2, 2], np.int64)}
    for index, (weight, bias) in enumerate(layers):
        constants |= {f"weight{index}": weight, f"bias{index}": bias}
    lines, maps = onnx_convolutions([weight.shape[-1] for weight, _ in layers], POOLED)
    # The halves of an odd side share its middle cell, and a lone cell fills the whole grid.
    side = size // SHRINK
    half, stride = [-(-side // 2)] * 2, [max(1, side // 2)] * 2
    text = f"""
        band_network (float[n, 3, {size}, {size}] bands) => (float[n, {4 * CHANNELS}] values) {{
            {lines}
            halves = AveragePool <kernel_shape = {half}, strides = {stride}> ({maps})
            grid = Expand (halves, grid_shape)
            values = Flatten (grid)
        }}"""
    return onnx_graph(text, constants)
