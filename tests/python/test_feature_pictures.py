"""How cropsplit and cropmosaic show feature crops."""

import numpy as np
import pytest
from scenes import Noise, launch

import gstcrops

RULE = 64


@pytest.fixture
def model(tmp_path):
    """Five channels, some of them negative: a grid of 3 by 2 tiles, with one left empty."""
    onnx = pytest.importorskip("onnx")
    weights = np.array([[1, 0, 0], [0, 9, 0], [0, 0, -1], [1, -1, 0], [0, 0, 0]], np.float32)
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Conv", ["image", "weights"], ["map"])],
        "mix",
        [onnx.helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [1, 3, "h", "w"])],
        [onnx.helper.make_tensor_value_info("map", onnx.TensorProto.FLOAT, [1, 5, "h", "w"])],
        [onnx.numpy_helper.from_array(weights.reshape(5, 3, 1, 1), "weights")],
    )
    onnx.save(onnx.helper.make_model(graph), tmp_path / "mix.onnx")
    return tmp_path / "mix.onnx"


def grid_of(channels):
    grid = np.full((2 * 9 - 1, 3 * 13 - 1), RULE, float)
    for index, values in enumerate(channels.astype(float)):
        least, greatest = min(values.min(), 0), max(values.max(), 0)
        top, left = index // 3 * 9, index % 3 * 13
        grid[top : top + 8, left : left + 12] = (values - least) * 255 / (greatest - least or 1)
    return grid


@pytest.mark.parametrize(("layout", "data_type"), [("nchw", "float32"), ("nhwc", "float16")])
def test_each_channel_is_a_tile_with_its_own_range(tmp_path, model, layout, data_type):
    line = Noise(tmp_path, [1]).line(
        f"backend=cpu conv-model={model} layout={layout} data-type={data_type}"
    )
    (batch,) = gstcrops.read(line)
    launch(f"{line} ! cropsplit ! video/x-raw,format=GRAY8 ! filesink location={tmp_path}/split")
    launch(f"{line} ! cropmosaic width=38 height=17 ! filesink location={tmp_path}/sheet")

    crop = batch.numpy()[0]
    expected = grid_of(crop if layout == "nchw" else crop.transpose(2, 0, 1))
    split = np.fromfile(tmp_path / "split", np.uint8).reshape(17, 40)[:, :38]
    sheet = np.fromfile(tmp_path / "sheet", np.uint8).reshape(17, 116)[:, : 38 * 3]
    assert batch.info.features
    np.testing.assert_allclose(split, expected, atol=0.501)
    np.testing.assert_array_equal(sheet, split.repeat(3, axis=1))
