"""The bubble network, and the optimiser that trains it."""

from collections.abc import Iterable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTHS = (16, 32, 48, 64, 80)  # at 1/2, 1/4, ... 1/32 of the input's size
#: Residual layers at each size, on the way down and up. They are cheap where the maps are small.
DOWN, UP = (1, 2, 2, 3), (1, 1, 2, 2)
#: What each map holds before any training. The last, a bubble's edge, only helps the training.
FIRST_ANSWER = (0, 0, 1, 4.3, 2.8, 1, 0, -1, 0, -1)


def convolution(inputs: int, outputs: int, *, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs, momentum=0.02),
    )


def doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0, mode="bilinear").to(x.dtype)


class Residual(nn.Module):
    """The sum comes before the ReLU, so that ONNX Runtime runs all three steps as one."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = convolution(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(x + self.branch(x))


class BubbleNetwork(nn.Module):
    """A U-Net that answers at half the size of its input, where its layers cost a quarter."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(WIDTHS))
        self.stem = nn.Sequential(convolution(2, WIDTHS[0], kernel=6, stride=2), nn.ReLU())
        self.down = nn.ModuleList(
            nn.Sequential(
                convolution(fine, coarse, stride=2),
                nn.ReLU(),
                *(Residual(coarse) for _ in range(n)),
            )
            for (fine, coarse), n in zip(steps, DOWN, strict=True)
        )
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in steps)
        self.up = nn.ModuleList(
            nn.Sequential(*(Residual(fine) for _ in range(n)))
            for (fine, _), n in zip(steps, UP, strict=True)
        )
        # Smooth maps come from the second level, and leave the first one's channels to outlines.
        self.heads = nn.ModuleList(nn.Conv2d(width, len(FIRST_ANSWER), 1) for width in WIDTHS[:2])
        for head in self.heads:
            nn.init.zeros_(head.weight)
            head.bias.data = torch.tensor(FIRST_ANSWER) / 2

    def forward(self, planes: Tensor) -> Tensor:
        levels = [self.stem(planes)]
        for down in self.down:
            levels.append(down(levels[-1]))
        for i in reversed(range(len(self.up))):
            levels[i] = self.up[i](levels[i] + doubled(self.narrow[i](levels[i + 1])))
        maps = self.heads[0](levels[0]) + doubled(self.heads[1](levels[1]))
        return maps if self.training else maps[:, :-1]


class Muon(torch.optim.Optimizer):
    """Momentum made orthogonal by Newton-Schulz steps (Jordan et al., 2024).

    PyTorch's own takes no convolution kernels, and works in bfloat16, which is slow on a CPU.
    """

    def __init__(self, kernels: Iterable[Tensor], *, lr: Tensor, weight_decay: float) -> None:
        super().__init__(kernels, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for shape in dict.fromkeys(kernel.shape for kernel in group["params"]):
                kernels = [kernel for kernel in group["params"] if kernel.shape == shape]
                gradient = torch.stack([kernel.grad for kernel in kernels]).flatten(2)
                momentum = self.state[kernels[0]].setdefault("momentum", torch.zeros_like(gradient))
                x = gradient.lerp(momentum.lerp_(gradient, 0.08), 0.92)
                x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)
                for _ in range(4):
                    gram = x @ x.mT
                    shaped = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
                    x = torch.baddbmm(x, shaped, x, beta=3.4445)
                kept = 1 - group["lr"] * group["weight_decay"]
                for kernel, change in zip(kernels, x * group["lr"], strict=True):
                    kernel.mul_(kept).sub_(change.view(shape))
