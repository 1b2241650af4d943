"""Sixteen NVDEC streams in one process, with and without cropping."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import emit, make_boxes, skip

try:
    import gstcrops
except ImportError as error:
    skip(f"{error}; run it through ./dev bench")

STREAMS = 16
BOXES = 32
RUNS = 2
DECODE = "nvh264dec ! video/x-raw(memory:CUDAMemory)"
CROP = "cudacropresize backend=cuda width=128 height=256 data-type=float16 normalize=imagenet"


def launch(description):
    return subprocess.run(
        ["gst-launch-1.0", *shlex.split(description)],
        env={**os.environ, "LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )


def output_of(description):
    done = launch(description)
    if done.returncode != 0:
        sys.exit(f"{done.stderr}gst-launch-1.0 ended with status {done.returncode}")
    return done.stdout


def find_clip(folder):
    if named := os.environ.get("CCR_BENCH_CLIP"):
        return Path(named)
    if not shutil.which("ffmpeg"):
        skip("there is no clip: set CCR_BENCH_CLIP to 1080p H.264 in Matroska, or install ffmpeg")
    clip = folder / "clip.mkv"
    command = """ffmpeg -nostdin -loglevel error -f lavfi -i testsrc2=size=1920x1080:rate=30
        -frames:v 600 -c:v libx264 -preset veryfast -b:v 4M -pix_fmt yuv420p"""
    subprocess.run([*command.split(), clip], check=True)
    return clip


def count_frames(parse):
    said = output_of(f"-v {parse} ! video/x-h264,alignment=au ! fakesink silent=false")
    if "width=(int)1920, height=(int)1080" not in said:
        sys.exit("the clip is not 1920×1080; set CCR_BENCH_CLIP to one that is")
    return said.count("last-message = chain")


def write_detections(path, frames):
    with path.open("w") as file:
        for frame, boxes in enumerate(make_boxes(frames, BOXES).tolist(), 1):
            file.writelines(f"{frame},-1,{x},{y},{w},{h},0.9,-1,-1,-1\n" for x, y, w, h in boxes)


def check(stream, frames):
    with gstcrops.read(stream) as reader:
        for _ in reader:
            pass
        stats = reader.stats
    expected = {"backend": "cuda", "frames": frames, "crops": BOXES * frames, "bytes-uploaded": 0}
    if any(stats[name] != value for name, value in expected.items()):
        sys.exit(f"one stream's stats are {stats}, not {expected}")


def seconds_for(stream):
    said = output_of(f"{stream} ! fakesink sync=false " * STREAMS)
    hours, minutes, seconds = re.search(
        r"Execution ended after (\d+):(\d+):([\d.]+)", said
    ).groups()
    return 3600 * int(hours) + 60 * int(minutes) + float(seconds)


def main(folder):
    if not shutil.which("gst-launch-1.0"):
        skip("gst-launch-1.0 is not installed")
    if "no element" in launch(f"filesrc location={os.devnull} ! {DECODE} ! fakesink").stderr:
        skip("GStreamer has no nvh264dec, which needs an NVIDIA GPU and the nvcodec plugin")

    parse = f"filesrc location={gstcrops.quote(find_clip(folder))} ! matroskademux ! h264parse"
    frames, detections = count_frames(parse), folder / "det.txt"
    write_detections(detections, frames)
    alone = f"{parse} ! {DECODE}"
    cropped = f"{alone} ! roiattach format=mot location={gstcrops.quote(detections)} ! {CROP}"
    check(cropped, frames)

    streams = {"decoding alone": alone, "ours": cropped}
    runs = [{who: seconds_for(stream) for who, stream in streams.items()} for _ in range(RUNS)]
    for who in streams:
        rate = STREAMS * frames / min(run[who] for run in runs)
        emit(case=f"{STREAMS} streams", who=who, frames_per_s=round(rate, 1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
