"""conv-model on seeded random chains, against ONNX Runtime's map cropped in float64."""

import map_crops
import numpy as np
import pytest
from peer_inputs import model_of, noise, on_grid, session

import gstcrops

onnx = pytest.importorskip("onnx")

# align, convention, interpolation, sampling-ratio
MODES = [
    *(("none", "cv2-resize", name, 0) for name in ("bilinear", "nearest", "bicubic", "area")),
    *(("none", "pil-resize", name, 0) for name in ("bilinear", "nearest", "bicubic", "area")),
    ("none", "auto", "bilinear", 0),
    ("none", "crop-and-resize", "nearest", 0),
    *(("none", "roi-align", "bilinear", ratio) for ratio in (0, 1, 2)),
    ("none", "roi-align-legacy", "bilinear", 0),
    ("rotation", "auto", "bilinear", 0),
    ("landmarks", "auto", "bicubic", 0),
    ("corners", "cv2-resize", "nearest", 0),
]
ACTIVATIONS = ["", "Relu", "LeakyRelu", "Clip", "SiLU"]


class Chain:
    def __init__(self, rng, channels):
        self.rng, self.nodes, self.weights = rng, [], {}
        self.output, self.channels, self.stride = "frame", channels, np.array([1, 1])

    def add(self, kind, inputs=(), constants=(), **attributes):
        name = f"{kind}{len(self.nodes)}"
        weights = {f"{name}_{i}": value for i, value in enumerate(constants)}
        self.weights |= weights
        names = [self.output, *inputs, *weights]
        self.nodes.append(onnx.helper.make_node(kind, names, [name], **attributes))
        self.output = name

    def add_conv(self, widths):
        rng, inputs = self.rng, self.channels
        groups = int(rng.choice([1, 1, inputs, next((g for g in (4, 3, 2) if inputs % g == 0), 1)]))
        self.channels = groups * max(1, int(rng.choice(widths)) // groups)
        kernel = rng.choice([1, 2, 3, 3, 5, 7] if inputs <= 3 else [1, 2, 3, 3], 2)
        strides = np.where(self.stride < 4, rng.choice([1, 1, 2, 3], 2), 1)
        dilations = np.where(kernel <= 3, rng.choice([1, 1, 2], 2), 1)
        shape = (self.channels, inputs // groups, *kernel)
        constants = [rng.normal(0, np.prod(shape[1:]) ** -0.5, shape)]
        if rng.random() < 0.7:
            constants.append(rng.normal(0.2, 0.3, self.channels))
        self.add(
            "Conv",
            constants=constants,
            group=groups,
            kernel_shape=kernel.tolist(),
            strides=strides.tolist(),
            dilations=dilations.tolist(),
            pads=rng.integers(0, 4, 4).tolist(),
        )
        self.stride *= strides

    def add_batch_normalization(self):
        low, high = [[0.5], [-0.3], [-0.3], [0.5]], [[1.5], [0.3], [0.3], [2]]
        self.add("BatchNormalization", constants=self.rng.uniform(low, high, (4, self.channels)))

    def add_activation(self, name):
        if name == "SiLU":
            before = self.output
            self.add("Sigmoid")
            self.add("Mul", inputs=[before])
        elif name == "Clip":
            self.add(name, constants=[np.array(-0.25), np.array(0.75)])
        elif name == "LeakyRelu":
            self.add(name, alpha=0.1)
        elif name:
            self.add(name)


def random_chain(rng, seed, channels):
    chain, depth = Chain(rng, channels), 1 + seed % 3
    for layer in range(depth):
        last = layer == depth - 1
        chain.add_conv([1, 2, 5, 16, 33, 64, 100, 136] if last else [4, 6, 8, 17, 32])
        if rng.random() < 0.4:
            chain.add_batch_normalization()
        chain.add_activation(ACTIVATIONS[(seed + layer) % len(ACTIVATIONS)])
    return chain


def random_regions(rng, count, frame_size, align):
    sizes = np.exp(rng.uniform(np.log(3), np.log(frame_size), (count, 2)))
    boxes = on_grid(np.hstack([rng.uniform(-sizes / 5, frame_size * 0.8 - sizes / 2), sizes]))
    shapes = {
        "landmarks": [(0.3, 0.4), (0.7, 0.4), (0.5, 0.6), (0.35, 0.8), (0.65, 0.8)],
        "corners": [(0, 0), (1, 0), (1, 1), (0, 1)],
    }
    if align in shapes:
        fractions = shapes[align] + rng.uniform(-0.1, 0.1, (count, len(shapes[align]), 2))
        return boxes, {"points": boxes[:, None, :2] + fractions * boxes[:, None, 2:]}
    return boxes, {"angles": rng.uniform(-3, 3, count)}


def expected_crop(features, stride, box, region, size, mode, fill):
    align, convention, interpolation, sampling_ratio = mode
    if align != "none":
        # The pixel tests hold each transform to OpenCV's.
        transform = np.diag([*(1 / stride), 1]) @ np.reshape(region.transform, (3, 3))
        return map_crops.warped(features, transform, size, interpolation, fill)
    convention = "crop-and-resize" if convention == "auto" else convention
    shrunk = box / np.tile(stride, 2)
    return map_crops.upright(
        features, shrunk, size, convention, interpolation, sampling_ratio, fill
    )


@pytest.mark.parametrize("seed", range(3 * len(MODES)))
def test_a_random_chain_matches_onnx_runtime(crop, within, tmp_path, seed):
    rng = np.random.default_rng(seed)
    mode = align, convention, interpolation, sampling_ratio = MODES[seed % len(MODES)]
    color, layout = rng.choice(["rgb", "rgb", "bgr", "gray"]), rng.choice(["nchw", "nhwc"])
    data_type = "float16" if seed % 4 == 3 else "float32"
    frame_size, size, fill = rng.integers(70, 160, 2), rng.integers(1, 20, 2).tolist(), -0.5
    image = noise(rng, *frame_size)
    to_channels = {"rgb": np.eye(3), "bgr": np.eye(3)[::-1], "gray": [[0.299, 0.587, 0.114]]}
    planes = np.einsum("ck,yxk->cyx", to_channels[color], image) / 127.5 - 1

    chain = random_chain(rng, seed, len(planes))
    inputs = {"frame": [1, len(planes), "height", "width"]}
    onnx.save(model_of(chain.nodes, inputs, chain.output, chain.weights), tmp_path / "chain.onnx")
    features = session(tmp_path / "chain.onnx").run(None, {"frame": np.float32(planes[None])})[0][0]
    scale = max(np.abs(features).max(), abs(fill))
    boxes, details = random_regions(rng, rng.choice([1, 5, 40]), frame_size, align)

    for method in ("whole", "sampled", "auto"):
        settings = (
            f"conv-model={gstcrops.quote(tmp_path / 'chain.onnx')} conv-method={method} "
            f"width={size[0]} height={size[1]} color={color} layout={layout} normalize=symmetric "
            f"data-type={data_type} edge=fill fill={fill} align={align} convention={convention} "
            f"interpolation={interpolation} sampling-ratio={sampling_ratio}"
        )
        batch = crop(image, boxes, settings, **details)
        ours = np.float64(
            batch.numpy() if layout == "nchw" else batch.numpy().transpose(0, 3, 1, 2)
        )
        theirs = [
            expected_crop(features, chain.stride[::-1], box, region, size, mode, fill)
            for box, region in zip(boxes, batch.regions, strict=True)
        ]
        name = f"random chains, {method}, {data_type}, of the map's largest value"
        within(
            1e-4 if data_type == "float32" else 5e-3,
            name,
            [(ours / scale, np.array(theirs) / scale)],
        )
