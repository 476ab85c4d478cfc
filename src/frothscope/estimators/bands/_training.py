"""Fine-tuning VGG16 on shearlet bands, in PyTorch."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from frothscope.core import InputError, progress_bar
from frothscope.estimators._torch import batches, training_device
from frothscope.estimators.bands._vgg import CHANNELS, POOLED, Layer

HEAD_UNITS = 256
#: Learning rates. Trained convolutions move gently, or a few clips would undo what they know.
TRAINED_RATE = 2e-5
FRESH_RATE = 3e-4
#: Pixels that go through the network at once: one clip at the paper's size, or about 0.5 GB.
PIECE_PIXELS = 4 * 224 * 224


@torch.enable_grad()
def fine_tune(
    bands: NDArray[np.floating],
    codes: NDArray[np.intp],
    weights: Sequence[Layer],
    *,
    iterations: int,
    batch_size: int,
    seed: int,
    progress: bool,
) -> list[Layer]:
    """Return the trained convolutions, with the 1 x 1 one last."""
    device = training_device()
    rng = np.random.default_rng(seed)

    def trainable(layer: Layer) -> list[Tensor]:
        return [torch.tensor(a, dtype=torch.float32, device=device).requires_grad_() for a in layer]

    def fresh(*shape: int) -> list[Tensor]:
        return trainable((rng.normal(0, shape[1] ** -0.5, shape), np.zeros(shape[0])))

    trained = [trainable(layer) for layer in weights]
    reduction = fresh(CHANNELS, len(weights[-1][1]), 1, 1)
    hidden = fresh(HEAD_UNITS, bands.shape[1] * 4 * CHANNELS)
    output = fresh(int(codes.max()) + 1, HEAD_UNITS)
    layers = [*trained, reduction]
    optimiser = torch.optim.Adam(
        [
            {"params": [part for layer in trained for part in layer], "lr": TRAINED_RATE},
            {"params": [*reduction, *hidden, *output], "lr": FRESH_RATE},
        ],
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, iterations)
    clips_at_once = max(1, PIECE_PIXELS // bands[0, :, 0].size)
    order = batches(len(bands), batch_size, rng)
    with progress_bar("Training VGG16", total=iterations, unit="step", show=progress) as bar:
        for _ in range(iterations):
            batch = next(order)
            optimiser.zero_grad()
            for clips in np.split(batch, range(clips_at_once, len(batch), clips_at_once)):
                pictures = torch.as_tensor(bands[clips], dtype=torch.float32, device=device)
                values = band_values(pictures.flatten(0, 1), layers).reshape(len(clips), -1)
                scores = functional.linear(functional.linear(values, *hidden).relu(), *output)
                truth = torch.as_tensor(codes[clips], device=device)
                loss = functional.cross_entropy(scores, truth, reduction="sum") / len(batch)
                if not loss.isfinite():
                    raise InputError("The band network's loss is not finite. Check the bands.")
                loss.backward()
            optimiser.step()
            schedule.step()
            bar.update()
    return [(weight.numpy(force=True), bias.numpy(force=True)) for weight, bias in layers]


def band_values(pictures: Tensor, layers: Sequence[Sequence[Tensor]]) -> Tensor:
    """Return (n, 1024) values for (n, 3, size, size) pictures."""
    maps = pictures.contiguous(memory_format=torch.channels_last)
    for index, (weight, bias) in enumerate(layers):
        maps = functional.conv2d(maps, weight, bias, padding=weight.shape[-1] // 2).relu_()
        if index in POOLED:
            maps = functional.max_pool2d(maps, 2)
    return functional.adaptive_avg_pool2d(maps, 2).flatten(1)
