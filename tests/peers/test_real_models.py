"""Real clips through real networks."""

import numpy as np
import pytest
from peer_inputs import corners_of, decode, onnx_roi_align, session

import gstcrops

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def imagenet_planes(rgb):
    return np.float32(np.moveaxis((rgb / 255 - MEAN) / STD, -1, -3))


def read_raw(path, video, detections, settings):
    return gstcrops.read(
        f"filesrc location={gstcrops.quote(path)} ! rawvideoparse {video} "
        f"! roiattach location={gstcrops.quote(detections)} first-frame=1 "
        f"! cudacropresize {settings}"
    )


def test_the_face_model_sees_what_it_would_through_opencv(
    running_backend, within, data_dir, tmp_path
):
    cv2 = pytest.importorskip("cv2")
    model = session(data_dir / "models/face-landmarks.onnx")
    detections = data_dir / "clips/classroom.faces.csv"
    rows = np.loadtxt(detections, delimiter=",", skiprows=1)
    frames = decode(data_dir / "clips/classroom.webm", 32, "RGB", 480 * 270 * 3, tmp_path / "rgb")
    settings = f"backend={running_backend} margin=0.1 normalize=imagenet"

    def outputs(planes):
        return model.run(None, {"input": planes})[0]

    def through_the_element(interpolation):
        video, chosen = "format=rgb width=480 height=270", f"interpolation={interpolation}"
        batches = read_raw(tmp_path / "rgb", video, detections, f"{settings} {chosen}")
        return np.array([outputs(batch.numpy()) for batch in batches])

    theirs = {np.float32: [], np.uint8: []}
    for number, frame in enumerate(frames, 1):
        boxes = rows[rows[:, 0] == number, 1:5]
        grown = corners_of(boxes) + np.hstack([-boxes[:, 2:], boxes[:, 2:]]) / 10
        for dtype, results in theirs.items():
            image = dtype(frame.reshape(270, 480, 3))
            faces = [
                cv2.resize(image[y0:y1, x0:x1], (224, 224))
                for x0, y0, x1, y1 in np.rint(grown).clip(0).astype(int)
            ]
            results.append(outputs(imagenet_planes(np.stack(faces))))

    scale = np.abs(theirs[np.float32]).max()
    floats, levels = (np.array(results) / scale for results in theirs.values())
    ours, rounded = (through_the_element(mode) / scale for mode in ("bilinear", "bilinear-uint8"))
    name = "face model's outputs, of their largest, cv2.resize"
    within(0.01, f"{name} float32", [(ours, floats)])
    largest = np.abs(levels).max()
    within(0.01, f"{name} uint8, by bilinear-uint8", [(rounded / largest, levels / largest)])
    # On bytes OpenCV rounds its crops, which moves this model by more than 1% from OpenCV's own
    # result on floats. Plain bilinear may be no further off than that.
    within(np.abs(floats - levels).max() + 1e-3, f"{name} uint8", [(ours, levels)])
    within(
        0.01, f"{name} uint8, 99.99th percentile", [(np.quantile(np.abs(ours - levels), 0.9999), 0)]
    )


def test_aligned_faces_are_upright_and_centred(running_backend, data_dir, tmp_path):
    detections = data_dir / "clips/classroom.faces.csv"
    landmarks = np.loadtxt(detections, delimiter=",", skiprows=1)[:, 6:].reshape(-1, 5, 2)
    decode(data_dir / "clips/classroom.webm", 32, "RGB", 480 * 270 * 3, tmp_path / "rgb")
    settings = f"backend={running_backend} width=112 height=112 align=landmarks"
    batches = read_raw(tmp_path / "rgb", "format=rgb width=480 height=270", detections, settings)
    regions = [region for batch in batches for region in batch.regions]
    assert len(regions) == 128
    for region, points in zip(regions, landmarks, strict=True):
        to_crop = np.linalg.inv(np.reshape(region.transform, (3, 3)))
        x, y, _ = to_crop @ np.vstack([points.T + 0.5, np.ones(5)])
        assert abs(x.mean() - 56.5) < 0.1
        assert x[1] - x[0] > 4 * abs(y[1] - y[0])
        assert max(y[:2]) < y[2] < min(y[3:])


def i420_to_rgb(frame, width, height):
    """BT.601, limited range, each chroma sample repeated."""
    y = (frame[: width * height].reshape(height, width) - 16.0) * 255 / 219
    chroma = frame[width * height :].reshape(2, height // 2, width // 2)
    u, v = (chroma.repeat(2, 1).repeat(2, 2) - 128.0) * 255 / 224
    r, b = y + 1.402 * v, y + 1.772 * u
    return np.stack([r, (y - 0.299 * r - 0.114 * b) / 0.587, b], -1).clip(0, 255)


@pytest.mark.parametrize("method", ["whole", "sampled"])
def test_resnet_stem_on_pedestrians(running_backend, within, data_dir, stem, tmp_path, method):
    clip = next(path for path in data_dir.glob("clips/pets09.*") if path.suffix in (".avi", ".mkv"))
    detections = data_dir / "clips/pets09.det.txt"
    rows = np.loadtxt(detections, delimiter=",")
    frames = decode(clip, 20, "I420", 768 * 576 * 3 // 2, tmp_path / "yuv")
    model = session(stem)
    settings = (
        f"backend={running_backend} width=14 height=14 normalize=imagenet convention=roi-align "
        f"sampling-ratio=2 conv-model={gstcrops.quote(stem)} conv-method={method}"
    )
    batches = read_raw(tmp_path / "yuv", "format=i420 width=768 height=576", detections, settings)

    pairs = []
    for number, (frame, batch) in enumerate(zip(frames, batches, strict=True), 1):
        planes = imagenet_planes(i420_to_rgb(frame, 768, 576))
        (features,) = model.run(None, {model.get_inputs()[0].name: planes[None]})
        theirs = onnx_roi_align(
            features[0], rows[rows[:, 0] == number, 2:6], (14, 14), True, 2, 0.5
        )
        pairs.append((batch.numpy() / theirs.max(), theirs / theirs.max()))
    within(1e-4, f"ResNet-18 stem, {method}, of the largest value", pairs)
