"""conv-model computes what ONNX Runtime does."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx_models import Model, assert_gives

PADDED = {"pads": [1, 1, 1, 1]}


def clip_between(model, low, high):
    bounds = ["" if bound is None else model.constant(bound) for bound in (low, high)]
    return model.node("Clip", *bounds)


CHAINS = {
    "conv": lambda m: m.conv(),
    "conv without bias": lambda m: m.conv(bias=False, kernel=(1, 5)),
    "asymmetric pads": lambda m: m.conv(pads=[2, 0, 0, 1]),
    "dilation": lambda m: m.conv(dilations=[2, 3], **PADDED),
    "groups": lambda m: m.conv(6).conv(4, group=2),
    "depthwise": lambda m: m.conv(6, group=3),
    "valid": lambda m: m.conv(auto_pad="VALID"),
    "same upper": lambda m: m.conv(kernel=(2, 4), auto_pad="SAME_UPPER"),
    "same lower": lambda m: m.conv(kernel=(2, 4), auto_pad="SAME_LOWER"),
    "folded normalisation": lambda m: m.conv(**PADDED).normalize(epsilon=0.1).node("Relu"),
    "normalisation twice": lambda m: m.conv().normalize().normalize(),
    "normalisation after an activation": lambda m: m.conv().node("Relu").normalize(),
    "normalisation before padding": lambda m: m.normalize().conv(**PADDED),
    "leaky relu by default": lambda m: m.conv().node("LeakyRelu"),
    "leaky relu": lambda m: m.conv().node("LeakyRelu", alpha=0.3),
    "clip": lambda m: clip_between(m.conv(), -0.2, 0.3),
    "clip from above alone": lambda m: clip_between(m.conv(), None, 0.3),
    "silu": lambda m: m.conv().silu(),
    "silu with the sigmoid first": lambda m: m.conv().silu(sigmoid_first=True),
    "an activation first": lambda m: m.silu().conv(),
    "two activations": lambda m: m.conv().silu().node("LeakyRelu", alpha=0.5),
    "identity between": lambda m: m.conv().node("Identity").node("Relu"),
    "identity alone": lambda m: m.node("Identity"),
}


@pytest.mark.parametrize("name", CHAINS)
def test_chain_equals_onnx_runtime(name, backend, tmp_path):
    model = CHAINS[name](Model())
    assert_gives(model.save(tmp_path), model.expected(), backend=backend)


@pytest.mark.parametrize(
    "padding", [PADDED, {"auto_pad": "SAME_UPPER"}, {"auto_pad": "SAME_LOWER"}]
)
def test_boxes_shrink_by_the_stride_of_each_axis(padding, backend, tmp_path):
    model = Model().conv(strides=[2, 2], **padding).node("Relu").conv(strides=[1, 2], **padding)
    assert_gives(model.save(tmp_path), model.expected(), (2, 4), backend=backend)


def test_clip_takes_its_bounds_from_attributes_in_old_files(tmp_path):
    model = Model(opset=10).conv().node("Clip", min=0.0, max=0.25)
    assert_gives(model.save(tmp_path), model.expected())


def test_clip_takes_its_bounds_from_constant_nodes(tmp_path):
    model = Model().conv()
    low = numpy_helper.from_array(np.array(-0.25, np.float32))
    model.nodes.append(helper.make_node("Constant", [], ["low"], value=low))
    model.nodes.append(helper.make_node("Constant", [], ["high"], value_float=0.5))
    model.node("Clip", "low", "high")
    assert_gives(model.save(tmp_path), model.expected())


def test_weights_may_come_through_an_identity_node(tmp_path):
    model = Model().conv()
    model.nodes.insert(0, helper.make_node("Identity", [model.nodes[0].input[1]], ["alias"]))
    model.nodes[1].input[1] = "alias"
    assert_gives(model.save(tmp_path), model.expected())


def test_weights_that_are_listed_as_inputs_too_are_constants(tmp_path):
    model = Model().conv()
    proto = model.proto()
    for tensor in model.constants:
        listed = helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        proto.graph.input.insert(0, listed)
    onnx.save(proto, tmp_path / "model.onnx")
    assert_gives(tmp_path / "model.onnx", model.expected())


@pytest.mark.parametrize("raw", [True, False], ids=["raw", "typed"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_weights_of_every_type_read_alike(dtype, raw, tmp_path):
    model = Model().conv()
    expected = model.expected()
    for tensor in model.constants:
        values = numpy_helper.to_array(tensor).astype(dtype)
        data_type = helper.np_dtype_to_tensor_dtype(values.dtype)
        stored = values.tobytes() if raw else values.flatten()
        tensor.CopyFrom(helper.make_tensor(tensor.name, data_type, values.shape, stored, raw))
    assert_gives(model.save(tmp_path), expected)


@pytest.mark.parametrize("one_file", [True, False])
def test_weights_may_lie_beside_the_model(one_file, tmp_path):
    model = Model().conv().normalize().conv()
    path = model.save(
        tmp_path, save_as_external_data=True, size_threshold=0, all_tensors_to_one_file=one_file
    )
    assert len(list(tmp_path.iterdir())) > 1
    assert_gives(path, model.expected())


def test_model_and_weights_may_both_be_links_into_a_cache(tmp_path):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshot"
    blobs.mkdir()
    snapshot.mkdir()
    model = Model().conv()
    model.save(blobs, save_as_external_data=True, size_threshold=0, location="weights")
    for index, name in enumerate(["model.onnx", "weights"]):
        (snapshot / name).symlink_to((blobs / name).rename(blobs / str(index)))
    assert_gives(snapshot / "model.onnx", model.expected())


def test_stem_of_a_residual_network_runs(backend, tmp_path):
    model = Model().conv(8, (7, 7), False, strides=[2, 2], pads=[3] * 4).normalize()
    model.node("Relu", name="act1").node("MaxPool", kernel_shape=[3, 3], name="pool")
    model.conv(8, **PADDED).node("Add", "pool").node("GlobalAveragePool").node("Flatten")
    path = model.save(tmp_path)
    assert_gives(path, model.expected("act1"), (2, 2), "conv-output=act1", backend)


def test_stem_of_a_detector_with_several_outputs_runs(backend, tmp_path):
    model = Model().conv(strides=[2, 2], **PADDED).silu()
    model.conv(8, strides=[2, 2], **PADDED).silu(name="stem")
    model.conv(8, (1, 1)).node("Concat", "stem", axis=1, name="boxes").node(
        "Sigmoid", name="scores"
    )
    path = model.save(tmp_path, "boxes", "scores")
    assert_gives(path, model.expected("stem"), (4, 4), "conv-output=stem", backend)
