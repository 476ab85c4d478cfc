import contextvars
import hashlib
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import huggingface_hub
import numpy as np
import onnx.parser
import pytest
from safetensors.numpy import save_file

from frothscope.core import InputError, onnx_session, progress_listener
from frothscope.descriptors import BandNetwork, _weights, vgg16_weights
from frothscope.descriptors._vgg_graph import vgg_graph


def random_layers(channels):
    rng = np.random.default_rng(0)
    return [
        (
            rng.standard_normal((after, before, 3, 3), np.float32) * (2 / 9 / before) ** 0.5,
            rng.standard_normal(after, np.float32) / 10,
        )
        for before, after in pairwise(channels)
    ]


def random_bands(size, count=4):
    return np.random.default_rng(size).standard_normal((count, 3, size, size), np.float32)


def through_torch(layers, bands):
    torch = pytest.importorskip("torch")
    maps = torch.tensor(bands)
    for index, (weight, bias) in enumerate(layers[:7]):
        maps = torch.conv2d(maps, torch.tensor(weight), torch.tensor(bias), padding=1).relu()
        if index in (1, 3):
            maps = torch.max_pool2d(maps, 2)
    return torch.nn.functional.adaptive_avg_pool2d(maps, 2).flatten(1).numpy()


def write_weights(folder, layers):
    positions = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)
    tensors = {}
    for n, (weight, bias) in zip(positions, layers, strict=False):
        tensors |= {f"features.{n}.weight": weight, f"features.{n}.bias": bias}
    save_file(tensors, folder / "model.safetensors")


def flattening_graph(input_name):
    return onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : 17]> flat (float[n, 3, s, s] {input_name}) '
        f"=> (float[n, m] out) {{ out = Flatten({input_name}) }}"
    ).SerializeToString()


@pytest.fixture(scope="module")
def thin_network():
    return BandNetwork(vgg_graph(random_layers([3, 4, 4, 4, 4, 4, 4, 256]), metadata={}))


@pytest.mark.parametrize(("size", "count"), [(32, 1), (64, 4), (96, 3), (224, 2)])
def test_the_graph_equals_torchs_layers(size, count):
    layers, bands = random_layers([3, 5, 6, 7, 8, 9, 10, 11]), random_bands(size, count)
    found = onnx_session(vgg_graph(layers, metadata={})).run(None, {"bands": bands})[0]
    np.testing.assert_allclose(found, through_torch(layers, bands), atol=1e-3)


@pytest.mark.parametrize("size", [32, 64, 96, 224])
def test_the_compiled_layers_equal_torchs_on_colour_and_on_grey(size):
    layers, bands = random_layers([3, 33, 6, 40, 8, 70, 10, 256]), random_bands(size)
    bands[2:] = bands[2:, :1]
    found = BandNetwork(vgg_graph(layers, metadata={})).describe(bands)
    np.testing.assert_allclose(found, through_torch(layers, bands).ravel(), atol=1e-3)


def test_a_changed_graph_is_run_as_it_stands():
    layers, bands = random_layers([3, 4, 4, 4, 4, 4, 4, 256]), random_bands(32)
    model = onnx.load_model_from_string(vgg_graph(layers, metadata={}))
    model.graph.node[1].op_type = "Abs"
    graph = model.SerializeToString()
    expected = onnx_session(graph).run(None, {"bands": bands})[0].ravel()
    np.testing.assert_allclose(BandNetwork(graph).describe(bands), expected, atol=1e-5)


def test_layers_that_do_not_fit_together_are_refused():
    layers = random_layers([3, 4, 4, 4]) + random_layers([64, 4, 4, 4, 256])
    with pytest.raises(InputError, match="damaged"):
        BandNetwork(vgg_graph(layers, metadata={})).describe(random_bands(32))


def test_a_folder_of_weights_gives_a_network_that_survives_saving(tmp_path):
    layers = random_layers([3, 64, 64, 128, 128, 256, 256, 256, *[512] * 6])
    write_weights(tmp_path, layers)
    np.testing.assert_equal(vgg16_weights(tmp_path), layers)
    network, bands = BandNetwork.imagenet(tmp_path), random_bands(32)
    found = network.describe(bands)
    assert (found.shape, found.dtype) == ((4096,), np.float32)
    np.testing.assert_allclose(found, through_torch(layers, bands).ravel(), atol=1e-3)

    weights = b"".join(array.tobytes() for layer in layers[:7] for array in layer)
    restored = BandNetwork(network.graph)
    assert restored.digest == network.digest == hashlib.sha256(weights).hexdigest()
    np.testing.assert_array_equal(restored.describe(bands), found)


def test_a_graph_without_metadata_is_known_by_its_bytes(thin_network):
    assert thin_network.digest == hashlib.sha256(thin_network.graph).hexdigest()
    assert pickle.loads(pickle.dumps(thin_network)).digest == thin_network.digest


def test_threads_may_share_a_network(thin_network):
    inputs = [random_bands(size) for size in (32, 64) * 4]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(thin_network.describe, inputs))
    np.testing.assert_array_equal(found, [thin_network.describe(bands) for bands in inputs])


def test_unusable_graphs_and_bands_are_refused(thin_network):
    with pytest.raises(InputError, match="damaged"):
        BandNetwork(thin_network.graph[:1000])
    with pytest.raises(InputError, match="no band network"):
        BandNetwork(flattening_graph("picture"))
    with pytest.raises(InputError, match="3072 values"):
        BandNetwork(flattening_graph("bands")).describe(random_bands(32))
    for bands in (random_bands(40), random_bands(32, count=3)):
        with pytest.raises(InputError, match="multiple of 32"):
            thin_network.describe(bands)


@pytest.mark.parametrize(
    "prepare",
    [
        lambda folder: None,
        lambda folder: (folder / "model.safetensors").write_text("<html>Sign in</html>"),
        lambda folder: write_weights(folder, random_layers([3] * 4)),
        lambda folder: write_weights(folder, random_layers([3] * 14)),
    ],
    ids=["missing", "damaged", "too few layers", "other shapes"],
)
def test_a_wrong_folder_names_the_option(tmp_path, prepare):
    prepare(tmp_path)
    with pytest.raises(InputError, match="`weights`"):
        vgg16_weights(tmp_path)


def test_a_failed_download_names_the_option(monkeypatch):
    def offline(*arguments, **options):
        raise ConnectionError("no route")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(InputError, match=r"Cannot download.*`weights`"):
        BandNetwork.imagenet()


def test_a_download_tells_its_progress_and_can_be_stopped(monkeypatch):
    ended = threading.Event()

    def endless(*arguments, tqdm_class, **options):
        bar = tqdm_class(total=553e6, initial=0, unit="B")
        bar.update(277e6)
        try:
            while True:
                time.sleep(0.01)
                bar.update(0)
        finally:
            ended.set()

    def stop_at_half(step, share):
        assert "553 MB" in step
        if share > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", endless)
    context = contextvars.copy_context()
    context.run(progress_listener.set, stop_at_half)
    with pytest.raises(KeyboardInterrupt):
        context.run(vgg16_weights)
    assert ended.wait(60)


def test_the_real_weights_keep_their_digest_and_their_features():
    cached = huggingface_hub.try_to_load_from_cache(
        _weights.REPOSITORY, _weights.FILE_NAME, revision=_weights.COMMIT
    )
    if not isinstance(cached, str):
        pytest.skip("needs VGG16's weights to have been downloaded")
    network, bands = BandNetwork.imagenet(), random_bands(64)
    assert network.digest == "d4b24e97e55d4f26fa38aaaa8a4d9c662d60a685e07a21e906fb988f46b1f5be"
    expected = through_torch(vgg16_weights(), bands).ravel()
    np.testing.assert_allclose(network.describe(bands), expected, atol=2e-3)
