"""The ash paper's CNN-LSTM in PyTorch, and its training."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.optim.adam import adam

from frothscope.estimators._torch import batches, one_thread, training_device
from frothscope.estimators.cnn_lstm._layers import (
    KERNEL,
    LIFT,
    PADDING,
    Weights,
    initial_weights,
    pooling_matrix,
)

DROPOUT = 0.25
#: The learning rate falls by this factor over a training: the paper's 0.1 to 5e-5.
RATE_DECAY = 5e-4


class Training:
    """One network on its way through Adam's steps. It can be paused and scored at any step.

    Inputs (rows, window, features) and targets (rows,) are already scaled.
    """

    def __init__(
        self,
        windows: NDArray[np.float32],
        targets: NDArray[np.float32],
        *,
        hidden_units: int,
        learning_rate: float,
        l2: float,
        steps: int,
        batch_size: int,
        seed: int,
    ) -> None:
        self._device = training_device()
        self._rng = np.random.default_rng(seed)
        self._patches = self._cut_patches(windows)
        self._targets = self._tensor(targets)
        self._pooling = self._tensor(pooling_matrix(windows.shape[2]))
        self._batches = batches(len(windows), batch_size, self._rng)
        self._rates = learning_rate * RATE_DECAY ** np.linspace(0, 1, steps)
        self._hidden_units = hidden_units
        self._l2 = l2
        self._taken = 0

        # All weights are views of one vector, so that the penalty, the clipping and Adam are one
        # call each. The biases, which the penalty spares, come last.
        arrays = initial_weights(*windows.shape[1:], hidden_units=hidden_units, rng=self._rng)
        names = sorted(arrays, key=lambda name: name.endswith("bias"))
        self._penalised = sum(arrays[name].size for name in names if not name.endswith("bias"))
        self._vector = self._tensor(np.concatenate([arrays[name].ravel() for name in names]))
        parts = self._vector.split([arrays[name].size for name in names])
        self._weights = {
            name: part.view(arrays[name].shape).detach().requires_grad_()
            for name, part in zip(names, parts, strict=True)
        }
        self._moments = self._vector.new_zeros((2, len(self._vector)))
        self._adam_steps = self._vector.new_zeros(())

    @one_thread()
    def advance_to(self, step: int) -> None:
        """Train until `step` steps have been taken in all."""
        for rate in self._rates[self._taken : step]:
            self._descend(self._gradient(next(self._batches)), float(rate))
            self._taken += 1

    @one_thread()
    @torch.no_grad()
    def predict(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return the scaled estimates of the network as it stands."""
        pieces = self._cut_patches(windows).split(1024)
        return torch.cat([self._forward(piece, 1.0) for piece in pieces]).cpu().numpy()

    def weights(self) -> Weights:
        return {name: part.detach().cpu().numpy().copy() for name, part in self._weights.items()}

    @torch.enable_grad()
    def _gradient(self, rows: NDArray[np.intp]) -> Tensor:
        """Return the gradient of half the mean squared error, under a fresh dropout mask."""
        kept = self._rng.random((len(rows), self._hidden_units), np.float32) >= DROPOUT
        dropout = self._tensor(kept / np.float32(1 - DROPOUT))
        batch = torch.as_tensor(rows, device=self._device)
        estimates = self._forward(self._patches.index_select(0, batch), dropout)
        slope = (estimates.detach() - self._targets[batch]) / len(rows)
        parts = torch.autograd.grad(estimates.dot(slope), list(self._weights.values()))
        return torch.cat([part.ravel() for part in parts])

    def _descend(self, gradient: Tensor, rate: float) -> None:
        gradient[: self._penalised].add_(self._vector[: self._penalised], alpha=self._l2)
        if (length := math.sqrt(gradient.dot(gradient))) > 1:
            gradient /= length
        # The class torch.optim.Adam would spend seconds on importing PyTorch's compiler.
        adam(
            params=[self._vector],
            grads=[gradient],
            exp_avgs=[self._moments[0]],
            exp_avg_sqs=[self._moments[1]],
            max_exp_avg_sqs=[],
            state_steps=[self._adam_steps],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )

    def _forward(self, patches: Tensor, dropout: Tensor | float) -> Tensor:
        weights = self._weights
        maps = functional.linear(patches, weights["kernels"], weights["kernel_bias"])
        sequence = (self._pooling @ functional.threshold(maps, -LIFT, -LIFT)).flatten(2)
        sequence = torch.stack(_lstm(sequence, weights, "first"), dim=1)
        last = _lstm(sequence, weights, "second")[-1]
        return (last * dropout) @ weights["output"] + weights["output_bias"]

    def _cut_patches(self, windows: NDArray[np.float32]) -> Tensor:
        """Return (rows, window, features, KERNEL), on which the convolution is one product."""
        return functional.pad(self._tensor(windows), PADDING).unfold(2, KERNEL, 1).contiguous()

    def _tensor(self, array: NDArray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self._device)


def _lstm(sequence: Tensor, weights: Mapping[str, Tensor], layer: str) -> list[Tensor]:
    """Return the output at each step. The first has no state to forget or to feed back."""
    drives = functional.linear(sequence, weights[f"{layer}_input"], weights[f"{layer}_bias"])
    steps = drives.unbind(1)
    enter, leave, content = steps[0].chunk(3 if len(steps) == 1 else 4, dim=1)[:3]
    cell = enter.sigmoid() * content.tanh()
    outputs = [leave.sigmoid() * cell.tanh()]
    for drive in steps[1:]:
        gates = torch.addmm(drive, outputs[-1], weights[f"{layer}_recurrent"].T)
        enter, leave, content, keep = gates.chunk(4, dim=1)
        cell = keep.sigmoid() * cell + enter.sigmoid() * content.tanh()
        outputs.append(leave.sigmoid() * cell.tanh())
    return outputs
