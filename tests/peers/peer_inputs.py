"""Seeded frames and boxes, real clips, and ONNX Runtime's RoiAlign."""

import os
import subprocess

import numpy as np
import pytest

WIDTH, HEIGHT = 481, 403
LEVELS = "normalize=none layout=nhwc"


def noise(rng, width=WIDTH, height=HEIGHT):
    return rng.integers(0, 256, (height, width, 3), np.uint8)


def on_grid(values):
    """Such coordinates reach the element unchanged."""
    return np.round(np.asarray(values) * 65536) / 65536


def random_boxes(rng, count, overhang=0.0, least=1.0):
    """Sides of `least` to 399 pixels, of which the fraction `overhang` may be off the frame."""
    sizes = np.exp(rng.uniform(np.log(least), np.log(399), (count, 2)))
    origins = rng.uniform(-overhang * sizes, (WIDTH, HEIGHT) - (1 - overhang) * sizes)
    return on_grid(np.hstack([origins, sizes]))


def whole_boxes(rng, count, overhang=0.0):
    boxes = random_boxes(rng, count, overhang)
    return np.hstack([np.trunc(boxes[:, :2]), np.floor(boxes[:, 2:])]).astype(int)


def crop_sizes(rng):
    return [(224, 224), (96, 1), *map(tuple, rng.integers(2, 130, (4, 2)).tolist())]


def decode(clip, count, format_name, frame_bytes, path):
    """Writes the clip's first frames, raw, and returns them as rows of bytes."""
    middle = f"decodebin ! videoconvert ! video/x-raw,format={format_name}"
    middle += f" ! identity eos-after={count + 1}"
    line = [
        "filesrc",
        f"location={clip}",
        "!",
        *middle.split(),
        "!",
        "filesink",
        f"location={path}",
    ]
    result = subprocess.run(
        ["gst-launch-1.0", "-q", *line], capture_output=True, text=True, timeout=300
    )
    if "Missing decoder" in result.stderr:
        pytest.skip(f"this GStreamer has no decoder for {clip.name}")
    assert result.returncode == 0, result.stderr
    os.truncate(path, min(path.stat().st_size, count * frame_bytes))
    return np.fromfile(path, np.uint8).reshape(count, frame_bytes)


def session(model):
    runtime = pytest.importorskip("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    source = model.SerializeToString() if hasattr(model, "graph") else str(model)
    return runtime.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def model_of(nodes, inputs, output, weights=()):
    """`inputs` maps each name to its shape; "images", the batch indices, are integers."""
    onnx = pytest.importorskip("onnx")
    declare, types = onnx.helper.make_tensor_value_info, onnx.TensorProto
    graph = onnx.helper.make_graph(
        nodes,
        "test",
        [declare(k, types.INT64 if k == "images" else types.FLOAT, v) for k, v in inputs.items()],
        [declare(output, types.FLOAT, None)],
        [onnx.numpy_helper.from_array(np.float32(v), k) for k, v in dict(weights).items()],
    )
    opsets = [onnx.helper.make_opsetid("", 17)]
    return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8)


def corners_of(boxes):
    boxes = np.asarray(boxes, np.float64)
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def onnx_roi_align(planes, boxes, size, aligned, sampling_ratio, scale=1.0):
    node = pytest.importorskip("onnx").helper.make_node(
        "RoiAlign",
        ["map", "boxes", "images"],
        ["crops"],
        output_width=size[0],
        output_height=size[1],
        sampling_ratio=sampling_ratio,
        spatial_scale=scale,
        coordinate_transformation_mode="half_pixel" if aligned else "output_half_pixel",
    )
    feeds = {
        "map": np.float32(planes[None]),
        "boxes": np.float32(corners_of(boxes)),
        "images": np.zeros(len(boxes), np.int64),
    }
    model = model_of([node], {name: value.shape for name, value in feeds.items()}, "crops")
    return session(model).run(None, feeds)[0]
