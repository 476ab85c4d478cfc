import numpy as np
import pytest
import torch
from sklearn.neighbors import KNeighborsClassifier
from torch import nn

from frothscope.core import InputError, onnx_session
from frothscope.estimators import train_band_network
from frothscope.estimators.bands import _training
from frothscope.estimators.bands._network import band_graph


def narrow_vgg(width=8):
    rng = np.random.default_rng(0)
    return [
        (rng.normal(0, (2 / 9 / inputs) ** 0.5, (width, inputs, 3, 3)), rng.normal(0, 0.05, width))
        for inputs in [3] + [width] * 12
    ]


def striped_bands(clips, seed):
    """Return noise with stripes that run across in one class, and down in the other."""
    classes = np.arange(clips) % 2
    stripes = 2 * np.tile(np.sin(np.arange(32) * np.pi / 4), (32, 1))
    noise = np.random.default_rng(seed).normal(size=(clips, 4, 3, 32, 32))
    return (noise + np.stack([stripes, stripes.T])[classes, None, None]).astype(np.float16), classes


def clip_values(graph, bands):
    pictures = bands.reshape(-1, *bands.shape[2:]).astype(np.float32)
    return onnx_session(graph).run(None, {"bands": pictures})[0].reshape(len(bands), 4096)


@pytest.mark.parametrize("size", [32, 64, 96, 224])
def test_graph_equals_the_training_network_and_stock_layers(size):
    rng = np.random.default_rng(size)
    layers = [*narrow_vgg(), (rng.normal(size=(256, 8, 1, 1)), rng.normal(size=256))]
    layers = [(weight.astype(np.float32), bias.astype(np.float32)) for weight, bias in layers]
    tensors = [[torch.tensor(array) for array in layer] for layer in layers]
    stock, remaining = nn.Sequential(), iter(tensors)
    for kind in "ccPccPcccPcccPcccPc":
        if kind == "P":
            stock.append(nn.MaxPool2d(2))
            continue
        weight, bias = next(remaining)
        convolution = nn.Conv2d(weight.shape[1], len(weight), weight.shape[2], padding="same")
        convolution.load_state_dict({"weight": weight, "bias": bias})
        stock.extend([convolution, nn.ReLU()])
    stock.extend([nn.AdaptiveAvgPool2d(2), nn.Flatten()])

    pictures = rng.normal(size=(2, 3, size, size)).astype(np.float32)
    (values,) = onnx_session(band_graph(layers, size)).run(None, {"bands": pictures})
    assert values.shape == (2, 1024)
    for expected in stock, lambda x: _training.band_values(x, tensors):
        np.testing.assert_allclose(values, expected(torch.tensor(pictures)).detach(), atol=1e-4)


def test_training_draws_the_classes_apart_and_leaves_its_inputs_alone(monkeypatch):
    monkeypatch.setattr(_training, "TRAINED_RATE", 1e-3)  # these weights know nothing yet
    weights, (bands, classes), unseen = narrow_vgg(16), striped_bands(16, 0), striped_bands(40, 1)
    torch_state = torch.get_rng_state()
    separations = []
    for iterations in (1, 40):
        graph = train_band_network(
            bands, classes, weights=weights, iterations=iterations, batch_size=4
        )
        values = clip_values(graph, unseen[0])
        gap = values[::2].mean(0) - values[1::2].mean(0)
        separations.append(gap @ gap / (values[::2].var(0) + values[1::2].var(0)).sum())
    assert separations[1] > 2 * separations[0]
    assert (
        KNeighborsClassifier(1).fit(clip_values(graph, bands), classes).score(values, unseen[1])
        > 0.9
    )
    assert np.array_equal(weights[0][0], narrow_vgg(16)[0][0])
    assert torch.equal(torch.get_rng_state(), torch_state)


def test_a_seed_repeats_a_training_even_if_memory_splits_its_batches(monkeypatch):
    bands, classes = striped_bands(4, 0)
    first, second = (
        train_band_network(bands, classes, weights=narrow_vgg(), iterations=2) for _ in range(2)
    )
    assert first == second
    monkeypatch.setattr(_training, "PIECE_PIXELS", 3 * 4 * 32 * 32)
    split = train_band_network(bands, classes, weights=narrow_vgg(), iterations=2)
    np.testing.assert_allclose(clip_values(split, bands), clip_values(first, bands), atol=1e-3)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"bands": np.zeros((2, 4, 3, 40, 40))}, "multiple of 32"),
        ({"bands": np.full((2, 4, 3, 32, 32), np.nan)}, "not finite"),
        ({"classes": [1, 1]}, "2 classes"),
        ({"classes": [0, 1, 0]}, "each of 2 clips"),
        ({"weights": narrow_vgg()[:7]}, "13 convolutions"),
        ({"iterations": 0}, "at least 1"),
    ],
)
def test_bad_arguments_are_named(changes, words):
    usual = {"bands": np.zeros((2, 4, 3, 32, 32)), "classes": [0, 1], "weights": narrow_vgg()}
    with pytest.raises(InputError, match=words):
        train_band_network(**usual | changes)
