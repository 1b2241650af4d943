"""Writes the stem of timm's resnet18.a1_in1k as an ONNX file, for conv-model.

usage: make_resnet_stem.py MODEL
"""

import sys

import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

if len(sys.argv) != 2:
    sys.exit(__doc__)

weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
norm = ["bn1.weight", "bn1.bias", "bn1.running_mean", "bn1.running_var"]
graph = helper.make_graph(
    [
        helper.make_node(
            "Conv", ["image", "conv1.weight"], ["conv1"], strides=[2, 2], pads=[3] * 4
        ),
        helper.make_node("BatchNormalization", ["conv1", *norm], ["bn1"]),
        helper.make_node("Relu", ["bn1"], ["act1"]),
    ],
    "resnet18-stem",
    [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, "height", "width"])],
    [helper.make_tensor_value_info("act1", TensorProto.FLOAT, [1, 64, "rows", "columns"])],
    [numpy_helper.from_array(weights[name], name) for name in ["conv1.weight", *norm]],
)
model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 16)])
onnx.save(model, sys.argv[1])
