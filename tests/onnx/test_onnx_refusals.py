"""A model that conv-model cannot run gets an error that names the file, the cause and a way out."""

import os
import resource
import subprocess

import numpy as np
import onnx
import pytest
from onnx import helper
from onnx_models import Model, run_element

import gstcrops


def refusal(path, settings=""):
    with pytest.raises(gstcrops.Error) as raised:
        run_element(path, settings)
    assert f"{path}: " in str(raised.value)
    return str(raised.value)


def test_first_other_node_is_named_with_the_tensors_before_it(tmp_path):
    model = Model().conv(name="conv1").node("Relu", name="act1")
    model.node("MaxPool", kernel_shape=[2, 2], name="maxpool").conv().node("Flatten")
    message = refusal(model.save(tmp_path))
    assert 'node "/maxpool" is a MaxPool; set conv-output to a tensor before it' in message
    assert 'such as "act1", "conv1"' in message


@pytest.mark.parametrize("output", ["nowhere", "constant0", None])
def test_wrong_output_is_answered_with_the_stem(output, tmp_path):
    model = Model().conv(name="conv1").silu(name="act1").node("Flatten", name="flat")
    path = model.save(tmp_path, "act1", "flat")
    message = refusal(path, f"conv-output={output}" if output else "")
    assert (f'"{output}"' if output else "2 outputs") in message
    assert 'such as "act1", "conv1"' in message


def with_weights(values, dtype=np.float32, **attributes):
    model = Model()
    return model.node("Conv", model.constant(values, dtype), **attributes)


def with_dims(*dims):
    model = Model().conv()
    model.constants[0].dims[:] = dims
    return model


def with_bias(count):
    model = Model()
    return model.node("Conv", model.constant(np.ones((4, 3, 1, 1))), model.constant([0] * count))


def with_variance(variance):
    model = Model()
    return model.node("BatchNormalization", *[model.constant([v] * 3) for v in (1, 0, 0, variance)])


def cycle():
    model = Model()
    model.last = "second"
    return model.node("Relu").node("Relu", name="second")


def weights_in_a_cycle():
    model = Model().node("Conv", "alias")
    model.nodes.append(helper.make_node("Identity", ["alias"], ["alias"]))
    return model


def long_chain():
    model = Model()
    for _ in range(257):
        model.node("Relu")
    return model


ONES = np.ones((4, 3, 1, 1))
WRONG = {
    "is a Sigmoid": lambda: Model().conv().node("Sigmoid"),
    "is a Mul": lambda: Model().conv(name="x").node("Mul", "x"),
    "is an Add": lambda: Model().conv(name="x").node("Relu").node("Add", "x"),
    "is a com.example.Relu": lambda: Model().conv().node("Relu", domain="com.example"),
    "export a model that starts with Conv": lambda: Model().node("Transpose").conv(),
    "is not a batch of pictures": lambda: Model(shape=(1, 3, 8)).conv(),
    "takes 3 channels, but is given 24": lambda: Model(shape=(1, 24, 32, 3)).conv(),
    "only 2-D convolution": lambda: with_weights(np.ones((4, 3, 3))),
    "has 5 dimensions": lambda: with_weights(np.ones((4, 3, 1, 1, 1))),
    "ONNX data type 3": lambda: with_weights(ONES, np.int8),
    "holds NaN": lambda: with_weights(ONES * np.nan),
    "weights are not finite": lambda: with_weights(ONES * np.inf),
    "its weights are not finite": lambda: with_variance(-1),
    "kernel_shape is 3x3, but its weights are 1x1": lambda: with_weights(ONES, kernel_shape=[3, 3]),
    "group is 3": lambda: with_weights(ONES, group=3),
    "group is 0": lambda: with_weights(ONES, group=0),
    "strides has 0": lambda: with_weights(ONES, strides=[0, 1]),
    "pads has -1": lambda: with_weights(ONES, pads=[0, 0, -1, 0]),
    "dilations has 4294967297": lambda: with_weights(ONES, dilations=[1, 2**32 + 1]),
    "pads has 2 numbers": lambda: with_weights(ONES, pads=[1, 1]),
    "auto_pad is not": lambda: with_weights(ONES, auto_pad="SAME"),
    "both auto_pad and pads": lambda: with_weights(ONES, auto_pad="VALID", pads=[1] * 4),
    "has 3 values, where 4 are needed": lambda: with_bias(3),
    "holds 432 bytes where its shape needs 540": lambda: with_dims(5, 3, 3, 3),
    "has a dimension of -4": lambda: with_dims(-4, 3, 3, -3),
    "more values than the limit": lambda: with_dims(2**32, 2**32, 1, 1),
    "alpha is not a floating-point number": lambda: Model().node("LeakyRelu", alpha="1"),
    "training mode": lambda: Model().normalize(training_mode=1),
    '"input" is not a constant': lambda: Model().node("Conv", "input"),
    '"alias" is not a constant': weights_in_a_cycle,
    '"x" is defined twice': lambda: Model().conv(name="x").node("Relu", name="x"),
    "does not come from the model's input": cycle,
    "limit of 256 nodes": long_chain,
}


@pytest.mark.parametrize("cause", WRONG)
def test_wrong_model_is_refused_with_its_cause(cause, tmp_path):
    assert cause in refusal(WRONG[cause]().save(tmp_path))


def test_file_cut_at_any_byte_is_refused(tmp_path):
    path = Model().conv(1, (1, 1)).node("Relu").save(tmp_path)
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        assert ("cut short" if length else "is empty") in refusal(path)


def test_name_that_is_not_text_is_shown_as_text(tmp_path):
    path = Model().conv().node("Flatten", name="a\nXY" + "b" * 10000).save(tmp_path)
    path.write_bytes(path.read_bytes().replace(b"XY", b"\xff\xfe"))
    message = refusal(path)
    assert "/a?\ufffd\ufffdbbb" in message
    assert "b" * 300 not in message


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir])
def test_what_is_not_a_file_is_refused_without_waiting(make, tmp_path):
    make(tmp_path / "model.onnx")
    assert "is not a regular file" in refusal(tmp_path / "model.onnx")


def test_missing_file_is_refused(tmp_path):
    assert "No such file" in refusal(tmp_path / "model.onnx")


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"location": "absent"}, "put it beside the model"),
        ({"location": "../models-other/weights"}, "within the model's folder"),
        ({"location": "link"}, "within the model's folder"),
        ({"location": "/weights"}, "within the model's folder"),
        ({"location": "weights", "offset": "1"}, "which is cut short"),
        ({"location": "weights", "offset": str(2**63 - 1)}, "which is cut short"),
        ({"location": "weights", "offset": "-1"}, "not a number"),
        ({"location": "weights", "length": "44"}, "holds 44 bytes where its shape needs 48"),
    ],
)
def test_wrong_external_data_is_refused(entries, cause, tmp_path):
    folder, other = tmp_path / "models", tmp_path / "models-other"
    for place in (folder, other):
        place.mkdir()
        (place / "weights").write_bytes(bytes(48))
    (folder / "link").symlink_to(other / "weights")
    model = with_weights(ONES)
    weights = model.constants[0]
    weights.ClearField("raw_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    for key, value in entries.items():
        weights.external_data.add(key=key, value=value)
    (folder / "model.onnx").write_bytes(model.proto().SerializeToString())
    assert cause in refusal(folder / "model.onnx")


def field(number, payload):
    """One length-delimited field of a protocol buffer."""
    length, head = len(payload), bytearray([number << 3 | 2])
    while length > 127:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes([*head, length]) + payload


def deeply_nested_graphs():
    graph = b""
    for _ in range(10000):
        graph = field(1, field(5, field(6, graph)))
    return field(7, graph)


HUGE = {
    "ten million empty nodes": (lambda: field(7, field(1, b"") * 10**7), "too many parts"),
    "a million graphs to merge": (lambda: field(7, field(1, b"")) * 10**6, "too many parts"),
    "ten thousand nested graphs": (deeply_nested_graphs, "has 0 outputs"),
    "two gigabytes": (None, "the limit is 1 GiB"),
}


@pytest.mark.parametrize("name", HUGE)
def test_huge_file_is_refused_under_a_cap_on_memory_and_time(name, tmp_path):
    content, cause = HUGE[name]
    with open(tmp_path / "model.onnx", "wb") as file:
        file.write(content()) if content else file.truncate(2 << 30)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, 512 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    line = "videotestsrc ! cudacropresize backend=cpu n-threads=1 conv-model=model.onnx ! fakesink"
    result = subprocess.run(
        ["gst-launch-1.0", *line.split()], cwd=tmp_path, preexec_fn=cap, capture_output=True
    )
    assert cause in result.stderr.decode()
