"""The convolution op on every Conv case of ONNX's own test data."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

onnx = pytest.importorskip("onnx")

DATA = Path(os.environ.get("CCR_TEST_ONNX_DATA", "/usr/share/libonnx-testdata/data"))
CASES = sorted(
    folder
    for suite in ("node", "pytorch-converted")
    for folder in (DATA / suite).glob("test_*")
    if re.match(r"test_((basic_)?conv_|Conv[123]d)", folder.name)
)

pytestmark = pytest.mark.skipif(
    not CASES, reason=f"{DATA} is absent: install libonnx-testdata, or set CCR_TEST_ONNX_DATA"
)


@pytest.fixture(scope="module")
def driver(backend):
    with subprocess.Popen(
        [Path(os.environ["CCR_BUILD_DIR"]) / "tests/unit/conv-driver"],
        env=os.environ | {"CCR_TEST_BACKEND": backend},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        yield process
    assert process.returncode == 0


def load(path):
    return onnx.numpy_helper.to_array(onnx.load_tensor(str(path)))


def pads_of(attributes, size, kernel, stride, dilation):
    mode = attributes.get("auto_pad", b"NOTSET")
    if not mode.startswith(b"SAME"):
        return np.reshape(attributes.get("pads", [0, 0] * len(size)), (2, -1))
    total = np.maximum((size - 1) // stride * stride + (kernel - 1) * dilation + 1 - size, 0)
    before = (total + (mode == b"SAME_LOWER")) // 2
    return before, total - before


def convolve(driver, attributes, x, weights, bias=None):
    size, kernel = np.array(x.shape[2:]), np.array(weights.shape[2:])
    stride, dilation = (
        np.array(attributes.get(a, [1] * len(size))) for a in ("strides", "dilations")
    )
    axes = [size, kernel, stride, dilation, *pads_of(attributes, size, kernel, stride, dilation)]
    counts = [len(size), *x.shape[:2], len(weights), attributes.get("group", 1), bias is not None]
    request = np.concatenate([counts, *(np.pad(axis, (0, 3 - len(size))) for axis in axes)])

    driver.stdin.write(request.astype(np.int32).tobytes())
    for array in (weights, x) if bias is None else (weights, bias, x):
        driver.stdin.write(array.astype(np.float32).tobytes())
    driver.stdin.flush()

    def receive(dtype, count):
        return np.frombuffer(driver.stdout.read(4 * count), dtype, count)

    shape = receive(np.int32, receive(np.int32, 1)[0])
    return receive(np.float32, shape.prod()).reshape(shape)


def test_the_data_has_cases_of_every_rank():
    names = {folder.name for folder in CASES}
    assert {"test_basic_conv_with_padding", "test_Conv1d", "test_Conv2d", "test_Conv3d"} <= names


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_conv_gives_onnxs_output(driver, folder):
    graph = onnx.load(str(folder / "model.onnx")).graph
    (node,) = graph.node
    assert node.op_type == "Conv"
    arrays = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for i, name in enumerate([value.name for value in graph.input if value.name not in arrays]):
        arrays[name] = load(folder / f"test_data_set_0/input_{i}.pb")
    attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
    expected = load(folder / "test_data_set_0/output_0.pb")

    actual = convolve(driver, attributes, *(arrays[name] for name in node.input))

    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=2e-5 * np.abs(expected).max())
