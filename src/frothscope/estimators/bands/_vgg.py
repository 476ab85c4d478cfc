"""The shape of the band network."""

import numpy as np
from numpy.typing import NDArray

#: A convolution's weight (out, in, rows, columns) and bias (out,).
Layer = tuple[NDArray[np.floating], NDArray[np.floating]]

CONVOLUTIONS = 13
#: The convolutions, from 0, after which VGG16 halves the picture.
POOLED = (1, 3, 6, 9, 12)
SHRINK = 2 ** len(POOLED)
#: Each band gives this many channels on a 2 x 2 grid.
CHANNELS = 256
