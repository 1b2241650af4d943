"""TensorFlow's and ONNX's own test values, through the element as 16-bit gray frames."""

import json

import numpy as np


def as_boxes(corners):
    corners = np.asarray(corners, np.float64)
    return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])


def test_onnx_roi_align_vectors(crop, within, data_dir):
    cases = json.loads((data_dir / "vectors/onnx-roialign.json").read_text())["cases"]
    pairs = []
    for case in cases:
        if case["mode"] == "avg":
            settings = (
                f"convention=roi-align{'' if case['aligned'] else '-legacy'} color=gray "
                f"width={case['output_width']} height={case['output_height']} "
                f"sampling-ratio={case['sampling_ratio']}"
            )
            image = np.rint(np.array(case["image"]) * 65535).astype("<u2")
            batch = crop(image, as_boxes(case["rois"]), settings)
            pairs.append((batch.numpy()[:, 0], case["expected"]))
    assert len(pairs) >= 2
    within(1e-4, "ONNX RoiAlign vectors, of 1", pairs)


def test_tensorflow_crop_and_resize_vectors(crop, within, data_dir):
    """Mirrored boxes, which the element skips, are tested on the op itself in tests/unit."""
    cases = json.loads((data_dir / "vectors/tf-crop-and-resize.json").read_text())["cases"]
    pairs = []
    for case in cases:
        image = (np.array(case["image"]) * 257).astype("<u2")
        corners = np.reshape(case["boxes"], (-1, 4))[:, [1, 0, 3, 2]] * (image.shape[::-1] * 2)
        boxes = as_boxes(corners)
        upright = (boxes[:, 2:] > 0).all(1)
        if upright.any():
            # A fill is a level, so a negative one is reached by raising the frame and the mean.
            settings = (
                f"convention=crop-and-resize interpolation={case['method']} color=gray "
                f"height={case['crop_size'][0]} width={case['crop_size'][1]} "
                f"normalize=none mean=10 fill={case['extrapolation_value'] + 10}"
            )
            batch = crop(image + 2570, boxes[upright], settings)
            pairs.append((batch.numpy()[:, 0], np.array(case["expected"])[upright]))
    assert len(pairs) == 7
    within(1e-4, "TensorFlow crop_and_resize vectors", pairs)


def test_tensorflows_ramp_of_999(crop, within):
    image = np.tile(np.arange(999, dtype="<u2") * 64, (999, 1))
    boxes = [(0, 0, 499.5, 499.5), (499.5, 499.5, 499.5, 499.5)]
    settings = "convention=crop-and-resize color=gray width=500 height=500"
    ours = crop(image, boxes, settings).numpy()[:, 0] * (65535 / 64)
    expected = np.broadcast_to(np.arange(500) + np.array([0, 499])[:, None, None], ours.shape)
    within(1e-3, "TensorFlow crop_and_resize ramp", [(ours, expected)])
