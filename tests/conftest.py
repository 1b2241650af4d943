"""Fixtures for every Python test. tests/run sets the environment that they read."""

import functools
import os
import subprocess
from pathlib import Path

import pytest


@functools.cache
def why_cuda_cannot_start():
    line = "videotestsrc num-buffers=1 ! cudacropresize backend=cuda ! fakesink"
    result = subprocess.run(
        ["gst-launch-1.0", "-q", *line.split()], capture_output=True, text=True, timeout=120
    )
    if result.returncode == 0:
        return None
    errors = [line for line in result.stderr.splitlines() if "ERROR" in line]
    return errors[0].rpartition("cudacropresize0: ")[2] if errors else result.stderr


@pytest.fixture(scope="session")
def gpu():
    """Skips the test unless the element starts on a GPU."""
    if (reason := why_cuda_cannot_start()) is not None:
        pytest.skip(f"no GPU: {reason}")


@pytest.fixture(scope="session", params=os.environ.get("CCR_TEST_BACKENDS", "cpu,cuda").split(","))
def backend(request):
    """Each value of the element's `backend` property in turn."""
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real clips, detections and test vectors."""
    folder = os.environ.get("CCR_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("no real data: CCR_TEST_DATA does not name a folder")
    return Path(folder)
