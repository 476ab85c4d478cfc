"""The bubble network, and the optimiser that trains it on one core."""

from collections.abc import Iterable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTHS = (16, 32, 48, 64, 64)  # at 1/2, 1/4, ... 1/32 of the input's size
MAPS = 6


def convolution(inputs: int, outputs: int, *, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs, momentum=0.02),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = convolution(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.branch(x)


class BubbleNetwork(nn.Module):
    """A U-Net that answers at half the size of its input, where its layers cost a quarter."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(WIDTHS))
        self.stem = convolution(2, WIDTHS[0], kernel=6, stride=2)
        self.down = nn.ModuleList(
            nn.Sequential(
                convolution(fine, coarse, stride=2), *(Residual(coarse) for _ in range(n))
            )
            for (fine, coarse), n in zip(steps, (1, 2, 2, 2), strict=True)
        )
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in steps)
        self.up = nn.ModuleList(
            nn.Sequential(*(Residual(fine) for _ in range(n)))
            for fine, n in zip(WIDTHS, (2, 2, 2, 1), strict=False)
        )
        self.head = nn.Conv2d(WIDTHS[0], MAPS, 1)
        nn.init.zeros_(self.head.weight)
        self.head.bias.data = torch.tensor([0, 0, 1, -1, 4.3, 2])

    def forward(self, planes: Tensor) -> Tensor:
        levels = [self.stem(planes)]
        for down in self.down:
            levels.append(down(levels[-1]))
        x = levels.pop()
        for level in reversed(range(len(levels))):
            coarse = functional.interpolate(
                self.narrow[level](x), scale_factor=2.0, mode="bilinear"
            )
            x = self.up[level](levels[level] + coarse)
        return self.head(x)


class Muon(torch.optim.Optimizer):
    """Momentum made orthogonal by Newton-Schulz steps (Jordan et al., 2024).

    PyTorch's own takes no convolution kernels, and works in bfloat16, which is slow on a CPU.
    """

    def __init__(self, kernels: Iterable[Tensor], *, lr: float, weight_decay: float) -> None:
        super().__init__(kernels, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for kernel in group["params"]:
                momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
                momentum.lerp_(kernel.grad, 0.08)
                x = kernel.grad.lerp(momentum, 0.92).flatten(1)
                x = x / (x.norm() + 1e-12)
                for _ in range(4):
                    gram = x @ x.T
                    shaped = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
                    x = torch.addmm(x, shaped, x, beta=3.4445)
                kernel.mul_(1 - group["lr"] * group["weight_decay"])
                kernel.sub_(x.view(kernel.shape), alpha=group["lr"])
