"""Train the bubble network on simulated froth, and export it into the package.

    python recipes/bubble_network/train.py

It runs on one thread, so that the seed decides the result.
"""

import argparse
import time
from pathlib import Path

import cv2
import torch
from network import BubbleNetwork, Muon
from samples import Source, batches
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from frothscope.core import atomic_path

SOURCES = (
    Source(0.24, "glossy", (15, 110), 0.15),
    Source(0.04, "glossy", (4, 15), 0),
    Source(0.04, "glossy", (9, 22), 1),
    Source(0.19, "rushing", (18, 95), 0.15),
    Source(0.08, "pale", (22, 110), 0.15),
    Source(0.02, "pale", (9, 22), 0.6),
    Source(0.03, "watery", (10, 100), 0.15),
    Source(0.18, "flat", (10, 52), 0.85),
    Source(0.18, "wall", (1, 1), 0.25),
)
SEED = 0
STEPS, FADING_STEPS = 20_000, 9_000
#: The last steps, in which normalisation uses its running statistics, as it will in use.
FROZEN_STEPS = 1_500
SHIPPED = Path(__file__).resolve().parents[2] / "src/frothscope/imaging/segmentation/bubbles.onnx"


def rate(step: int) -> float:
    """Return the share of the full learning rate, which holds and then fades to nothing."""
    return min((step + 1) / 50, 1, 0.01 + (STEPS - step) / FADING_STEPS)


def losses(answer: Tensor, truth: Tensor) -> Tensor:
    """Return the weighted losses of pull, bubble, edge, size and froth."""
    # Bubbles of a few pixels are mostly guesswork, and are found at a finer working scale.
    weight = torch.where(truth[:, 2] > 0, (0.4 * truth[:, 4] - 0.5).clamp(0.3, 1), 1)
    pull = (((answer[:, :2] - truth[:, :2]).square().sum(1) + 0.05).sqrt() * weight).mean()
    size = smooth_l1_loss(answer[:, 4], truth[:, 4], beta=0.3, reduction="none") * truth[:, 2]
    bubble, edge, froth = (
        binary_cross_entropy_with_logits(answer[:, i], truth[:, i]) for i in (2, 3, 5)
    )
    return torch.stack([2 * pull, 0.8 * bubble, 0.8 * edge, 0.3 * size.mean(), froth])


def export(network: BubbleNetwork, path: Path) -> None:
    rows, columns = (32 * torch.export.Dim(name, min=1) for name in ("rows", "columns"))
    program = torch.onnx.export(
        network.eval().to(memory_format=torch.contiguous_format),
        (torch.zeros(1, 2, 64, 96),),
        input_names=["planes"],
        output_names=["maps"],
        dynamic_shapes=({2: rows, 3: columns},),
        verbose=False,
    )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of this computer
    with atomic_path(path) as scratch:
        program.save(scratch, external_data=False)


def train(network: BubbleNetwork, checkpoint: Path) -> None:
    kernels = [p for p in network.parameters() if p.ndim == 4 and p is not network.head.weight]
    others = [p for p in network.parameters() if p.ndim == 1] + [network.head.weight]
    optimisers = [
        Muon(kernels, lr=0.012, weight_decay=0.03),
        torch.optim.AdamW(others, lr=0.005, weight_decay=0, fused=True),
    ]
    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, rate) for optimiser in optimisers]
    recent, start = torch.zeros(5), time.process_time()
    for step, (planes, truth) in enumerate(batches(SEED, SOURCES), 1):
        network.train(step <= STEPS - FROZEN_STEPS)
        answer = network(torch.from_numpy(planes).contiguous(memory_format=torch.channels_last))
        parts = losses(answer.contiguous(), torch.from_numpy(truth))
        network.zero_grad()
        parts.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        recent += parts.detach() / 250
        if step % 250 == 0:
            print(step, f"{time.process_time() - start:.0f} s", recent.numpy().round(3), flush=True)
            recent.zero_()
            with atomic_path(checkpoint) as scratch:
                torch.save(network.state_dict(), scratch)
        if step == STEPS:
            break


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint", type=Path, default=Path("build/bubbles.pt"))
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    torch.manual_seed(SEED)
    network = BubbleNetwork().to(memory_format=torch.channels_last)
    train(network, options.checkpoint)
    export(network, options.output)
