"""The element against RoI align in ONNX Runtime and torchvision, and torchvision's resize."""

import numpy as np
import pytest
from peer_inputs import corners_of, noise, onnx_roi_align, random_boxes, whole_boxes


def torchvision_roi_align(planes, boxes, size, aligned, sampling_ratio):
    torch, ops = pytest.importorskip("torch"), pytest.importorskip("torchvision.ops")
    source, corners = torch.tensor(np.float64(planes[None])), torch.tensor(corners_of(boxes))
    return ops.roi_align(source, [corners], size[::-1], 1.0, sampling_ratio, aligned).numpy()


@pytest.mark.parametrize("sampling_ratio", [0, 1, 2])
@pytest.mark.parametrize("convention", ["roi-align", "roi-align-legacy"])
@pytest.mark.parametrize(
    ("name", "library", "limit"),
    [
        # Its coordinates are float32: 3e-5 pixel at 480, on steps of up to 255 levels.
        ("ONNX Runtime RoiAlign float32", onnx_roi_align, 0.03),
        ("torchvision roi_align float64", torchvision_roi_align, 0.01),
    ],
    ids=["onnxruntime", "torchvision"],
)
def test_roi_align(crop, within, name, library, limit, convention, sampling_ratio):
    rng = np.random.default_rng(1)
    image, pairs = noise(rng), []
    for size in [(7, 7), (1, 1), (56, 33)]:
        boxes = random_boxes(rng, 40, overhang=0.4, least=0.3)
        planes = image.transpose(2, 0, 1)
        theirs = library(planes, boxes, size, convention == "roi-align", sampling_ratio)
        settings = f"normalize=none convention={convention} sampling-ratio={sampling_ratio}"
        batch = crop(image, boxes, f"{settings} width={size[0]} height={size[1]}")
        pairs.append((batch.numpy(), theirs))
    within(limit, f"{name}, {convention}", pairs)


@pytest.mark.parametrize(
    ("interpolation", "antialias"), [("bilinear", True), ("bilinear", False), ("bicubic", False)]
)
def test_torchvision_resized_crop_of_a_tensor(crop, within, interpolation, antialias):
    torch = pytest.importorskip("torch")
    functional = pytest.importorskip("torchvision.transforms.functional")
    rng = np.random.default_rng(2)
    image, boxes = noise(rng), whole_boxes(rng, 60)
    source = torch.tensor(np.float64(image.transpose(2, 0, 1)))
    mode = functional.InterpolationMode(interpolation)
    theirs = [
        functional.resized_crop(source, y, x, h, w, [96, 61], mode, antialias).clamp(0, 255).numpy()
        for x, y, w, h in boxes.tolist()
    ]
    settings = f"convention={'pil' if antialias else 'cv2'}-resize interpolation={interpolation}"
    ours = crop(image, boxes, f"normalize=none width=61 height=96 {settings}").numpy()
    name = f"torchvision resized_crop {interpolation} antialias={antialias} float64"
    within(0.01, name, zip(ours, theirs, strict=True))
