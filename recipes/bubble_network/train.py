"""Train the bubble network on simulated froth, and export it into the package.

    python recipes/bubble_network/train.py

It uses a CUDA GPU if there is one. The other cores render the pictures meanwhile.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import torch
from network import BubbleNetwork, Muon
from samples import picture
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, smooth_l1_loss
from torch.utils.data import DataLoader, Dataset

from frothscope.core import atomic_path

STEPS, FADING_SHARE = 45_000, 0.6
#: Rendering costs more than learning, so each picture is used several times while in the pool.
BATCH, NEW_PER_BATCH, POOL = 32, 2, 6_000
SHIPPED = Path(__file__).resolve().parents[2] / "src/frothscope/imaging/segmentation/bubbles.onnx"


class Pictures(Dataset):
    def __init__(self, seed: int) -> None:
        self.seed = seed

    def __len__(self) -> int:
        return 2**31 - 1

    def __getitem__(self, index: int) -> tuple:
        return picture(self.seed * len(self) + index)


def batches(device: torch.device) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield (planes, maps) without end, mirrored at random."""
    workers = max((os.cpu_count() or 1) - 1, 1)
    loader = DataLoader(
        Pictures(torch.initial_seed()),
        NEW_PER_BATCH,
        num_workers=workers,
        prefetch_factor=8,
        pin_memory=device.type == "cuda",
    )
    pools: list[Tensor] = []
    for step, new in enumerate(loader):
        pools = pools or [part.new_empty((POOL, *part.shape[1:]), device=device) for part in new]
        for pool, part in zip(pools, new, strict=True):
            pool[step * len(part) % POOL :][: len(part)].copy_(part, non_blocking=True)
        chosen = torch.randint(min((step + 1) * NEW_PER_BATCH, POOL), (BATCH,), device=device)
        planes, maps = (pool[chosen] for pool in pools)
        for component, axis in enumerate((3, 2)):
            if step >> component & 1:
                planes, maps = planes.flip(axis), maps.flip(axis)
                maps[:, component] *= -1
        if step & 4:
            planes, maps = planes.mT, torch.cat([maps[:, :2].flip(1), maps[:, 2:]], 1).mT
        yield planes, maps


def losses(answer: Tensor, truth: Tensor) -> Tensor:
    """Return the weighted losses of pull, bubble, edge, size, least size and class."""
    pull = ((answer[:, :2] - truth[:, :2]).square().sum(1) + 0.05).sqrt().mean()
    bubble, edge = (binary_cross_entropy_with_logits(answer[:, i], truth[:, i]) for i in (2, -1))
    errors = smooth_l1_loss(answer[:, 3:5], truth[:, 3:5], beta=0.3, reduction="none")
    size, least = (errors * truth[:, 2:3]).mean((0, 2, 3))
    kind = cross_entropy(answer[:, 5:9], truth[:, 5:9])
    return torch.stack([2 * pull, 0.8 * bubble, 0.6 * edge, 0.3 * size, 0.2 * least, 0.6 * kind])


def export(network: BubbleNetwork, path: Path) -> None:
    rows, columns = (32 * torch.export.Dim(name, min=1) for name in ("rows", "columns"))
    program = torch.onnx.export(
        network.eval().to("cpu", memory_format=torch.contiguous_format),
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


def recorded(learn: Callable[[], None]) -> Callable[[], None]:
    """Return `learn` as a CUDA graph, since starting its many small kernels takes the most time."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            learn()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        learn()
    return graph.replay


def train(network: BubbleNetwork, checkpoint: Path, *, steps: int, minutes: float) -> None:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    on_gpu = device.type == "cuda"
    network.to(device, memory_format=torch.channels_last)
    inner = {name: p.ndim == 4 and "heads" not in name for name, p in network.named_parameters()}
    kernels = [p for name, p in network.named_parameters() if inner[name]]
    others = [p for name, p in network.named_parameters() if not inner[name]]
    full_rates = torch.tensor([0.008, 0.004], device=device)
    rates, recent = 0 * full_rates, torch.zeros(6, device=device)
    optimisers = [
        Muon(kernels, lr=rates[0], weight_decay=0.02),
        torch.optim.AdamW(others, lr=rates[1], weight_decay=0, fused=True, capturable=on_gpu),
    ]
    source = batches(device)
    planes, truth = (part.float().to(memory_format=torch.channels_last) for part in next(source))

    def learn() -> None:
        network.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu, cache_enabled=False):
            answer = network(planes)
        parts = losses(answer.float(), truth)
        parts.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        for optimiser in optimisers:
            optimiser.step()
        recent.lerp_(parts.detach(), 0.005)

    learn_quickly, start = recorded(learn) if on_gpu else learn, time.monotonic()
    for step, batch in enumerate(source, 1):
        elapsed_s = time.monotonic() - start
        left = max(1 - max(step / steps, elapsed_s / 60 / minutes), 0)
        rates.copy_(full_rates * min(step / 100, 1, 0.005 + left / FADING_SHARE))
        planes.copy_(batch[0])
        truth.copy_(batch[1])
        learn_quickly()
        if step % 1000 == 0 or not left:
            print(step, f"{elapsed_s:.0f} s", recent.cpu().numpy().round(3), flush=True)
            with atomic_path(checkpoint) as scratch:
                torch.save(network.state_dict(), scratch)
        if not left:
            break


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--minutes", type=float, default=float("inf"), help="finish by then")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--start-from", type=Path, help="an earlier checkpoint")
    parser.add_argument("--checkpoint", type=Path, default=Path("build/bubbles.pt"))
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    cv2.setNumThreads(0)
    torch.manual_seed(options.seed)
    network = BubbleNetwork()
    if options.start_from:
        network.load_state_dict(torch.load(options.start_from, "cpu"))
    picture(0)  # compiles the simulator once, for all workers
    train(network, options.checkpoint, steps=options.steps, minutes=options.minutes)
    export(network, options.output)
