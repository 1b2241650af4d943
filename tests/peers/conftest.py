"""Runs the element on arrays, and reports how far it is from each library."""

import numpy as np
import pytest

import gstcrops

PROPERTY = "largest difference"


@pytest.fixture(scope="session")
def running_backend(backend):
    """Holds one batch, without which CUDA would stop and start again between any two pipelines."""
    line = f"videotestsrc num-buffers=1 ! cudacropresize backend={backend} regions=frame"
    held = list(gstcrops.read(line))
    yield backend
    held.clear()


def write_detections(path, boxes, angles, points):
    names, columns = ["frame", "x", "y", "w", "h"], [np.zeros((len(boxes), 1)), boxes]
    if angles is not None:
        names.append("angle")
        columns.append(np.reshape(angles, (-1, 1)))
    if points is not None:
        names += [f"l{axis}{i}" for i in range(len(points[0])) for axis in "xy"]
        columns.append(np.reshape(points, (len(boxes), -1)))
    np.savetxt(path, np.hstack(columns), "%.17g", ",", header=",".join(names), comments="")


@pytest.fixture
def crop(running_backend, tmp_path):
    """crop(image, boxes, properties) gives the batch of an RGB or 16-bit gray image."""

    def run(image, boxes, properties, angles=None, points=None):
        height, width = image.shape[:2]
        rows = np.ascontiguousarray(image).view(np.uint8).reshape(height, -1)
        np.pad(rows, [(0, 0), (0, -rows.shape[1] % 4)]).tofile(tmp_path / "frame")
        write_detections(tmp_path / "boxes.csv", boxes, angles, points)
        (batch,) = gstcrops.read(
            f"filesrc location={gstcrops.quote(tmp_path / 'frame')} "
            f"! rawvideoparse width={width} height={height} "
            f"format={'rgb' if image.ndim == 3 else 'gray16-le'} "
            f"! roiattach location={gstcrops.quote(tmp_path / 'boxes.csv')} "
            f"! cudacropresize backend={running_backend} {properties}"
        )
        assert len(batch) == len(boxes)
        return batch

    return run


@pytest.fixture
def within(running_backend, record_property):
    """within(limit, name, pairs) holds each pair of arrays to the limit, and notes the worst."""

    def check(limit, name, pairs):
        differences = []
        for ours, theirs in pairs:
            assert np.shape(ours) == np.shape(theirs)
            differences.append(np.abs(np.asarray(ours, np.float64) - theirs).max())
        largest = float(np.max(differences))
        record_property(PROPERTY, (f"{name} [{running_backend}]", largest))
        assert largest <= limit, f"{name}: pair {np.argmax(differences)}"

    return check


def pytest_terminal_summary(terminalreporter):
    largest = {}
    for outcome in ("passed", "failed"):
        for report in terminalreporter.stats.get(outcome, []):
            for key, value in report.user_properties:
                if key == PROPERTY:
                    largest[value[0]] = max(value[1], largest.get(value[0], 0))
    if largest:
        terminalreporter.section("largest differences")
    for name, difference in sorted(largest.items()):
        terminalreporter.line(f"{difference:10.3g}  {name}")
