"""Synthetic input for the tests in this folder, whose crops are known without resizing."""

import functools
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from gstcrops import quote

FRAME_NS = 100_000_000
ENDLESS = "videotestsrc ! video/x-raw,format=RGB,width=32,height=32"
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406]) * 255
IMAGENET_STD = np.array([0.229, 0.224, 0.225]) * 255


def run(*command, fails=False, **options):
    result = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, timeout=240, **options
    )
    said = result.stdout[-2000:] + result.stderr[-4000:]
    assert result.returncode > 0 if fails else result.returncode == 0, said
    return result


def launch_command(line):
    """gst-launch-1.0 would escape the spaces of a line given as one argument."""
    return ["gst-launch-1.0", "-q", *line.split()]


def launch(line, fails=False, under=(), **options):
    return run(*under, *launch_command(line), fails=fails, **options)


@functools.cache
def has_element(name):
    """Asks gst-launch-1.0, the only tool that the tests may count on."""
    return "no-such-property" in launch(f"{name} no-such-property=1", fails=True).stderr


def require_elements(*names):
    for name in names:
        if not has_element(name):
            pytest.skip(f"no element {name}")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited a minute in vain"
        time.sleep(0.002)


def write_mot(path, boxes):
    """`boxes` has a list of (x, y, w, h) for each frame."""
    rows = [
        f"{frame},-1,{x},{y},{w},{h},0.5,-1,-1,-1\n"
        for frame, listed in enumerate(boxes, 1)
        for x, y, w, h in listed
    ]
    path.write_text("".join(rows))
    return path


def raw_source(path, frames):
    """The start of a pipeline that plays these RGB frames at 10 a second."""
    frames.tofile(path)
    _, height, width, _ = frames.shape
    return (
        f"filesrc location={quote(path)} blocksize={frames[0].size} ! rawvideoparse format=rgb"
        f" width={width} height={height} framerate=10/1"
    )


class Noise:
    """Frames of noise with boxes of the crops' own size, so that a crop is a copy of its box."""

    WIDTH, HEIGHT = 12, 8

    def __init__(self, folder, counts=(2, 0, 3, 1), seed=1):
        random = np.random.default_rng(seed)
        self.counts = list(counts)
        self.frames = random.integers(0, 256, (len(counts), 48, 64, 3), np.uint8)
        self.boxes = [
            [(5 * i + frame % 7, 3 * i + 2, self.WIDTH, self.HEIGHT) for i in range(count)]
            for frame, count in enumerate(counts)
        ]
        self.source = raw_source(folder / "noise.rgb", self.frames)
        self.detections = write_mot(folder / "noise.det.txt", self.boxes)

    def line(self, properties=""):
        return (
            f"{self.source} ! roiattach location={quote(self.detections)} first-frame=1"
            f" ! cudacropresize width={self.WIDTH} height={self.HEIGHT} {properties}"
        )

    def levels(self, frame):
        """The frame's crops, as NCHW."""
        crops = [self.frames[frame, y : y + h, x : x + w] for x, y, w, h in self.boxes[frame]]
        return (
            np.array(crops, np.uint8).reshape(-1, self.HEIGHT, self.WIDTH, 3).transpose(0, 3, 1, 2)
        )


@dataclass
class Clip:
    """A VP8 file whose frames are three flat stripes, and boxes well inside the stripes."""

    video: Path
    detections: Path
    crops: list  # of (frame, box, stripe)

    COLORS = np.array([[200, 40, 40], [40, 200, 40], [40, 40, 200]], np.uint8)
    # What coding, and the way to YUV and back, may cost.
    TOLERANCE = 6

    @classmethod
    def make(cls, folder, name="clip", counts=(2, 0, 3, 1)):
        require_elements("vp8enc")
        frames = np.broadcast_to(cls.COLORS.repeat(64, axis=0), (len(counts), 144, 192, 3))
        video = folder / f"{name}.webm"
        launch(
            f"{raw_source(folder / 'stripes.rgb', frames)} ! videoconvert"
            " ! video/x-raw,format=I420,colorimetry=bt601"
            f" ! vp8enc deadline=1 max-quantizer=4 ! webmmux ! filesink location={video}"
        )
        (folder / "stripes.rgb").unlink()
        crops = [
            (frame, (64 * stripe + 16, 10 + frame, 32, 64), stripe)
            for frame, count in enumerate(counts)
            for stripe in range(count)
        ]
        boxes = [[box for at, box, _ in crops if at == frame] for frame in range(len(counts))]
        return cls(video, write_mot(folder / f"{name}.det.txt", boxes), crops)

    def colors(self):
        return self.COLORS[[stripe for _, _, stripe in self.crops]].astype(float)


def pets09(data_dir):
    """The pedestrian clip and its detections. Its H.264 copy stands in where the AVI is absent."""
    clips = data_dir / "clips"
    if (clips / "pets09.avi").exists():
        require_elements("avidemux", "avdec_msmpeg4")
        return clips / "pets09.avi", clips / "pets09.det.txt"
    if not (clips / "pets09.mkv").exists():
        pytest.skip("no real data: clips/pets09 is absent")
    if not has_element("nvh264dec"):
        require_elements("avdec_h264")
    return clips / "pets09.mkv", clips / "pets09.det.txt"
