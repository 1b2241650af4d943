"""What ./dev demo runs, on a user's files."""

import os
import subprocess
import sys

import pytest
from PIL import Image
from public_interface import ROOT


def demo(folder, name, rows):
    """Runs it on three red frames, with both files under this name."""
    line = "videotestsrc pattern=red num-buffers=3 ! vp8enc ! webmmux ! filesink location=clip"
    subprocess.run(["gst-launch-1.0", "-q", *line.split()], cwd=folder, check=True)
    (folder / "clip").rename(folder / f"{name}.webm")
    (folder / f"{name}.txt").write_text(rows)
    command = [sys.executable, ROOT / "scripts/demo.py", "out", f"{name}.webm", f"{name}.txt"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["""-it's "a" ! $(b) \\ %d é""", os.fsdecode(b"caf\xe9\n")])
def test_any_file_name_gives_a_sheet(name, tmp_path):
    result = demo(tmp_path, name, "1,-1,90,90,30,40,1,-1,-1,-1\n3,-1,90,90,30,40,1,-1,-1,-1\n")
    assert "2 crops from 3 frames" in result.stdout, result.stderr
    with Image.open(tmp_path / "out/sheet.png") as sheet:
        assert sheet.getpixel((50, 50)) == pytest.approx((255, 0, 0), abs=8)


def test_detections_of_another_video_are_explained(tmp_path):
    result = demo(tmp_path, "late", "9999,-1,90,90,30,40,1,-1,-1,-1\n")
    assert result.returncode == 1
    assert "No region in late.txt lies on a frame" in result.stderr
