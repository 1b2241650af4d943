"""Watches the same zones on several cameras in one process, and prints how bright each zone is.

usage: cameras.py ZONES URI...

ZONES is x,y,w,h:x,y,w,h... in pixels. A URI is rtsp://..., v4l2:///dev/video0 or file:///...
Each camera has its own pipeline, so one that fails leaves the others running.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import gstcrops

if len(sys.argv) < 3:
    sys.exit(__doc__)
zones, *uris = sys.argv[1:]


def watch(camera: int, uri: str) -> bool:
    try:
        # A live source cannot wait for a slow reader, so its oldest frames are dropped instead.
        reader = gstcrops.read(
            f"uridecodebin uri={gstcrops.quote(uri)} ! cudacropresize width=64 height=64"
            f" color=gray normalize=none regions={gstcrops.quote(zones)}",
            drop=not uri.startswith("file:"),
        )
        for batch in readers.enter_context(reader):
            levels = " ".join(f"{crop.mean():.1f}" for crop in batch.numpy())
            sys.stdout.write(f"camera {camera} frame {batch.frame} levels {levels}\n")
    except gstcrops.Error as error:
        sys.stderr.write(f"camera {camera}: {error}\n")
        return False
    return True


# On Ctrl-C the readers close first, which ends the threads.
with ThreadPoolExecutor(len(uris)) as threads, ExitStack() as readers:
    sys.exit(not all(list(threads.map(watch, range(len(uris)), uris))))
