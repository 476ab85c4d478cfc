"""Fixed-length vectors that describe a clip to a classifier: the condition paper's features."""

from frothscope.descriptors._bands import nsst_bands
from frothscope.descriptors._lbp_top import lbp_top_descriptor, lbp_top_length
from frothscope.descriptors._network import NSST_CNN_LENGTH, BandNetwork
from frothscope.descriptors._weights import download_size_mb, vgg16_weights

#: Raised whenever the values change, so that older models know.
REVISION = 1

__all__ = [
    "NSST_CNN_LENGTH",
    "REVISION",
    "BandNetwork",
    "download_size_mb",
    "lbp_top_descriptor",
    "lbp_top_length",
    "nsst_bands",
    "vgg16_weights",
]
