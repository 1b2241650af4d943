"""Builds small ONNX models, and runs them through the element and through ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

import gstcrops

WIDTH, HEIGHT = 32, 24
FRAME = np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)


class Model:
    """Each node reads the one before. Its name is /NAME, and its result is NAME."""

    def __init__(self, opset=13, shape=(1, 3, "height", "width")):
        self.random = np.random.default_rng(2)
        self.opset, self.shape = opset, shape
        self.nodes, self.constants = [], []
        self.last, self.channels = "input", 3

    def constant(self, values, dtype=np.float32):
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def node(self, op_type, *inputs, name=None, **attributes):
        name = name or f"{op_type.lower()}{len(self.nodes)}"
        inputs = [self.last, *inputs]
        self.nodes.append(helper.make_node(op_type, inputs, [name], f"/{name}", **attributes))
        self.last = name
        return self

    def conv(self, filters=4, kernel=(3, 3), bias=True, **attributes):
        shape = (filters, self.channels // attributes.get("group", 1), *kernel)
        # Sixty-fourths, which every type of weight holds exactly.
        inputs = [self.constant(self.random.integers(-32, 33, shape) / 64)]
        if bias:
            inputs.append(self.constant(self.random.integers(-32, 33, filters) / 64))
        self.channels = filters
        return self.node("Conv", *inputs, **attributes)

    def normalize(self, **attributes):
        scale, shift, mean = self.random.normal(size=(3, self.channels))
        variance = self.random.uniform(0.01, 2, self.channels)
        inputs = [self.constant(values) for values in (scale, shift, mean, variance)]
        return self.node("BatchNormalization", *inputs, **attributes)

    def silu(self, sigmoid_first=False, name=None):
        x = self.last
        sigmoid = self.node("Sigmoid").last
        self.last, other = (sigmoid, x) if sigmoid_first else (x, sigmoid)
        return self.node("Mul", other, name=name)

    def proto(self, *outputs):
        graph = helper.make_graph(
            self.nodes,
            "model",
            [helper.make_tensor_value_info("input", TensorProto.FLOAT, self.shape)],
            [helper.make_empty_tensor_value_info(name) for name in outputs or [self.last]],
            self.constants,
        )
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def save(self, folder, *outputs, **options):
        onnx.save(self.proto(*outputs), folder / "model.onnx", **options)
        return folder / "model.onnx"

    def expected(self, output=None):
        model = self.proto(output or self.last).SerializeToString()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        return session.run(None, {"input": FRAME.transpose(2, 0, 1)[None] / np.float32(255)})[0]


def run_element(path, settings="", backend="cpu"):
    frame = path.parent / "frame.rgb"
    frame.write_bytes(FRAME.tobytes())
    line = (
        f"filesrc location={gstcrops.quote(frame)}"
        f" ! rawvideoparse format=rgb width={WIDTH} height={HEIGHT}"
        f" ! cudacropresize backend={backend} conv-model={gstcrops.quote(path)} {settings}"
    )
    return [batch.numpy() for batch in gstcrops.read(line) if len(batch)]


def assert_gives(path, expected, stride=(1, 1), settings="", backend="cpu"):
    """RoI align, with one sample for each cell of the map, gives back the map itself."""
    height, width = expected.shape[2:]
    settings += f" convention=roi-align sampling-ratio=1 width={width} height={height}"
    settings += f" regions=0,0,{width * stride[1]},{height * stride[0]}"
    [crops] = run_element(path, settings, backend)
    np.testing.assert_allclose(crops, expected, rtol=0, atol=2e-5 * np.abs(expected).max())
