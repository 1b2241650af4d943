"""Spreads a folder of videos over a Ray cluster, and prints the mean colour of each one's crops.

usage: ray_folder.py FOLDER

Each NAME.det.txt in FOLDER holds the detections of the video NAME.EXTENSION. RAY_ADDRESS names the
cluster, whose nodes have gstcrops and see the folder at the same path; unset, Ray starts one here.
"""

import sys
from pathlib import Path

import numpy as np
import ray

import gstcrops


@ray.remote
def summarise(video: Path) -> str:
    count, total = 0, np.zeros(3)
    for batch in gstcrops.read(
        f"filesrc location={gstcrops.quote(video)} ! decodebin"
        f" ! roiattach location={gstcrops.quote(video.with_suffix('.det.txt'))}"
        " ! cudacropresize width=64 height=128 normalize=none n-threads=1"
    ):
        count += len(batch)
        total += batch.numpy().mean(axis=(2, 3)).sum(axis=0)
    red, green, blue = total / max(count, 1)
    return f"{video.name}: {count} crops, mean {red:.1f} {green:.1f} {blue:.1f}"


if len(sys.argv) != 2:
    sys.exit(__doc__)
files = sorted(Path(sys.argv[1]).absolute().iterdir())
videos = [file for file in files if file.with_suffix(".det.txt").exists()]
print(*ray.get([summarise.remote(video) for video in videos]), sep="\n")
