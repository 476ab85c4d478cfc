"""Reflections, and the per-frame work of a moving scene."""

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def add_reflection(
    light: NDArray, tilt: NDArray, strength: NDArray, width: NDArray, lamp: NDArray
) -> None:
    """Add a bell-shaped reflection. `lamp` holds its offset, then a 2 x 2 matrix for its shape."""
    x, y, a, b, c, d = lamp
    one, eighth = np.float32(1), np.float32(0.125)
    for r in range(light.shape[0]):
        for k in range(light.shape[1]):
            dx, dy = tilt[0, r, k] - x, tilt[1, r, k] - y
            u, v = a * dx + b * dy, c * dx + d * dy
            bell = one / (one + eighth * (u * u + v * v) / (width[r, k] * width[r, k]))
            light[r, k] += strength[r, k] * (bell * bell) * (bell * bell)


@numba.njit(cache=True, nogil=True)
def add_riders(tilt: NDArray, labels: NDArray, riders: NDArray) -> None:
    """Emboss small domes, given as (x, y, radius), each on the one bubble under its centre."""
    rows, columns = labels.shape
    for x, y, radius in riders:
        host = labels[int(y) % rows, int(x) % columns]
        for row in range(int(y - radius) - 1, int(y + radius) + 2):
            for column in range(int(x - radius) - 1, int(x + radius) + 2):
                r, k = row % rows, column % columns
                u, v = (column - x) / radius, (row - y) / radius
                share = min(1.0, radius * (1 - np.hypot(u, v)) + 0.5)
                if share > 0 and labels[r, k] == host:
                    tilt[0, r, k] += share * (0.9 * u - 0.7 * tilt[0, r, k])
                    tilt[1, r, k] += share * (0.9 * v - 0.7 * tilt[1, r, k])


@numba.njit(cache=True, nogil=True)
def pick_layers(
    layers: NDArray, cells: NDArray, choice: NDArray, top: int, left: int, out: NDArray
) -> None:
    """Fill `out` from the window at (top, left), taking each cell from its chosen layer."""
    rows, columns = cells.shape
    for row in range(out.shape[0]):
        r, k = (top + row) % rows, left % columns
        for column in range(out.shape[1]):
            out[row, column] = layers[choice[cells[r, k]], r, k]
            k = k + 1 if k + 1 < columns else 0


@numba.njit(cache=True, nogil=True, fastmath=True)
def develop(light: NDArray, gain: NDArray, veil: NDArray, grain: NDArray) -> NDArray:
    """Return `light * gain + veil + grain`, clipped to 8 bits."""
    grey = np.empty(light.shape, np.uint8)
    for r in range(light.shape[0]):
        for k in range(light.shape[1]):
            level = light[r, k] * gain[r, k] + veil[r, k] + grain[r * light.shape[1] + k]
            grey[r, k] = np.uint8(min(max(level + np.float32(0.5), np.float32(0)), np.float32(255)))
    return grey
