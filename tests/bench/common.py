"""What the parts share. Each is a program that prints a line of JSON for each result."""

import json
import os
import sys
from pathlib import Path

SKIPPED = 77
BUILD = Path(os.environ.get("CCR_BUILD_DIR", Path(__file__).parents[2] / "build")).resolve()
COUNTS = (1, 4, 16, 32, 64, 128, 256, 400, 600, 1000)


def counted(base, count):
    """The name that gpu/main.c gives to a case with this many boxes."""
    return base if count == 32 else f"{base}, {count} boxes"


def emit(**fields):
    print(json.dumps(fields), flush=True)


def skip(reason):
    print(reason, file=sys.stderr)
    sys.exit(SKIPPED)


def make_boxes(sets, count, width=1920, height=1080, heights=(100, 400)):
    """x, y, w, h, as gpu/workload.c draws them: GRand is the same Mersenne Twister."""
    import numpy as np

    draws = np.random.RandomState(1).randint(0, 1 << 32, (sets, count, 3), np.uint32)
    h = heights[0] + draws[..., 0] % (heights[1] - heights[0] + 1)
    w = np.rint(0.4 * h).astype(np.int64)
    return np.stack([draws[..., 1] % (width - w + 1), draws[..., 2] % (height - h + 1), w, h], -1)
