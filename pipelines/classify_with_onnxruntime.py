"""Gives every detection to an ImageNet-style classifier, and prints its frame, box and class.

usage: classify_with_onnxruntime.py MODEL VIDEO DETECTIONS

MODEL takes N x 3 x height x width, where N is free or fixed, and gives N x classes.
"""

import sys

import onnxruntime

import gstcrops

if len(sys.argv) != 4:
    sys.exit(__doc__)
model, video, detections = sys.argv[1:]

session = onnxruntime.InferenceSession(model)
images = session.get_inputs()[0]
rows, _, height, width = (side if isinstance(side, int) else None for side in images.shape)

for batch in gstcrops.read(
    f"filesrc location={gstcrops.quote(video)} ! decodebin"
    f" ! roiattach location={gstcrops.quote(detections)}"
    f" ! cudacropresize width={width or 224} height={height or 224} batch-size={rows or 1}"
    " convention=pil-resize normalize=imagenet"
):
    step = rows or max(len(batch), 1)
    for first in range(0, len(batch), step):
        scores = session.run(None, {images.name: batch.numpy()[first : first + step]})[0]
        # The rows that batch-size adds have no region.
        for region, best in zip(batch.regions[first:], scores.argmax(axis=1), strict=False):
            box = ",".join(f"{side:g}" for side in region.box)
            print(f"frame {batch.frame} box {box} class {best}")
