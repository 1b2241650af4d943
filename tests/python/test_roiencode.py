"""roiencode's text, and roiattach reading it back."""

import json
import socket
import subprocess
from pathlib import Path

import pytest
from scenes import Clip, launch, launch_command, require_elements, wait_until

# Version 1 as it was first written. It must stay readable: never edit it.
SAMPLE = Path(__file__).with_name("lines-1.jsonl")


def video(width=64, height=48, frames=3):
    caps = f"video/x-raw,format=I420,width={width},height={height},framerate=10/1"
    return f"videotestsrc num-buffers={frames} ! {caps}"


def encode(line, properties=""):
    return launch(f"{line} ! roiencode {properties} ! fdsink").stdout


def parse(text):
    return [json.loads(line) for line in text.splitlines()]


def regions_of(text):
    return [line["regions"] for line in parse(text)]


def warnings_of(line):
    """gst-launch-1.0 prints them only without -q."""
    command = [word for word in launch_command(f"{line} ! fakesink") if word != "-q"]
    said = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    return [text for text in (said.stdout + said.stderr).splitlines() if "WARNING" in text]


@pytest.mark.parametrize(
    "between", ["identity", "tee", "videoconvert ! video/x-raw,format=RGB", "cudacropresize"]
)
def test_version_1_comes_back_byte_for_byte(between):
    line = f"{video()} ! roiattach location={SAMPLE} ! {between}"
    assert encode(line, "source=gate") == SAMPLE.read_text()


def test_integer_outputs_in_quotes_keep_every_digit(tmp_path):
    quoted = SAMPLE.read_text().replace("[-1,9007199254740993]", '["-1","9007199254740993"]')
    assert quoted != SAMPLE.read_text()
    (lines := tmp_path / "lines.jsonl").write_text(quoted.replace("[1.0,2.0,", '["1.0","2",'))

    assert encode(f"{video()} ! roiattach location={lines}", "source=gate") == SAMPLE.read_text()


def test_mot_rows_count_from_1_and_come_back(tmp_path):
    rows = tmp_path / "rows.txt"
    launch(
        f"{video()} ! roiattach location={SAMPLE} ! roiencode format=mot ! filesink location={rows}"
    )

    assert rows.read_text().splitlines() == [
        "1,3,10.1,8,30.25,20,0.9,-1,-1,-1",
        "1,-1,12,20,8,4,-1,-1,-1,-1",
        "1,9007199254740993,40,30,12,8,0.25,-1,-1,-1",
        "3,3,-2,8,30,20,0.9,-1,-1,-1",
    ]
    assert encode(f"{video()} ! roiattach location={rows}", "format=mot") == rows.read_text()


def test_mot_rows_have_the_number_of_a_named_class(tmp_path):
    (tmp_path / "classes.txt").write_text("person\ncar\n")
    (tmp_path / "clip_1.txt").write_text("1 .5 .5 .5 .5\n5 .5 .5 .5 .5\n")
    rows = encode(f"{video()} ! roiattach location={tmp_path}", "format=mot").splitlines()
    assert rows == ["1,-1,16,12,32,24,-1,1,-1,-1", "1,-1,16,12,32,24,-1,5,-1,-1"]


def test_boxes_and_points_follow_a_video_of_another_size():
    plate = regions_of(encode(f"{video(128, 96)} ! roiattach location={SAMPLE}"))[0][1]

    assert (plate["id"], plate["parent"], plate["box"]) == (2, 4, [24, 40, 16, 8])
    assert plate["points"] == [[25, 40], [38, 46.5]]
    assert plate["results"]["ends"]["points"] == [[25, 40, 0.75], [38, 46.5, None]]


def test_roimerge_carries_parents_and_results_to_the_large_frame():
    merged = (
        f"{video(128, 96)} ! tee name=t ! queue ! merge.video t. ! queue ! videoscale"
        f" ! video/x-raw,width=64,height=48 ! roiattach location={SAMPLE} ! merge.regions"
        " roimerge name=merge"
    )
    car, plate, _ = regions_of(encode(merged))[0]

    assert (plate["parent"], car["results"]["make"]["label"]) == (car["id"], "Volvo")
    assert plate["results"]["ends"]["points"][0] == [25, 40, 0.75]


def test_a_second_file_adds_to_the_first_with_ids_of_its_own():
    attach = f"roiattach location={SAMPLE}"
    regions = regions_of(encode(f"{video()} ! {attach} ! {attach}"))[0]
    family = [(region["id"], region["parent"]) for region in regions]
    assert family == [(4, None), (2, 4), (7, None), (12, None), (10, 12), (15, None)]


def test_turned_video_is_written_as_shown_and_read_back_so(tmp_path):
    turn = "video-direction=90r"
    attached = f"{video(48, 64)} ! roiattach location={SAMPLE}"
    assert encode(f"{attached} {turn}", f"source=gate {turn}") == SAMPLE.read_text()

    stored = parse(encode(f"{attached} {turn}"))[0]
    plate = stored["regions"][1]
    assert (stored["width"], stored["height"], plate["box"]) == (48, 64, [20, 44, 4, 8])
    assert plate["points"][0] == plate["results"]["ends"]["points"][0][:2] == [20, 50.5]
    assert ["set video-direction" in warning for warning in warnings_of(attached)] == [True]


def test_lines_written_behind_dropped_frames_return_to_their_own_pictures(tmp_path):
    clip = Clip.make(tmp_path, counts=[1] * 12)
    source = f"filesrc location={clip.video} ! decodebin"
    thinned = (
        f"{source} ! roiattach location={clip.detections} ! videorate ! video/x-raw,framerate=5/2"
    )
    (lines := tmp_path / "lines.jsonl").write_text(encode(thinned))
    written = [line["frame"] for line in parse(lines.read_text())]
    back = regions_of(encode(f"{source} ! roiattach location={lines}"))

    assert written[:3] == [0, 4, 8]
    # The clip's box moves down a pixel with each picture.
    assert [[region["box"][1] for region in regions] for regions in back] == [
        [10 + frame] if frame in written else [] for frame in range(12)
    ]
    assert [line["frame"] for line in parse(encode(thinned, "count-frames=true"))][:3] == [0, 1, 2]


def test_source_chooses_one_camera_of_a_shared_file(tmp_path):
    other = SAMPLE.read_text().replace("gate", "yard").replace("Volvo", "Saab")
    (both := tmp_path / "both.jsonl").write_text(SAMPLE.read_text() + other)
    line = f"{video()} ! roiattach location={both}"

    assert encode(f"{line} source=yard", "source=yard") == other
    assert 'line 4: the line is of source "yard"' in launch(f"{line} ! fakesink", True).stderr
    assert 'no line is of source "x"' in launch(f"{line} source=x ! fakesink", True).stderr


@pytest.mark.parametrize("format", ["jsonl", "mot"])
def test_a_client_that_joins_late_gets_whole_lines(tmp_path, format):
    require_elements("tcpserversink")
    rows = tmp_path / "rows.csv"
    rows.write_text("frame,x,y,w,h\n" + "".join(f"{n},1,2,3,4\n" for n in range(0, 9000, 2)))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    line = (
        f"videotestsrc ! video/x-raw,width=16,height=16,framerate=100/1 ! roiattach location={rows}"
        f" ! roiencode format={format} ! tcpserversink host=127.0.0.1 port={port}"
    )
    with subprocess.Popen(launch_command(line)) as server, socket.socket() as client:
        try:
            wait_until(lambda: client.connect_ex(("127.0.0.1", port)) == 0)
            client.settimeout(60)
            with client.makefile() as stream:
                lines = [stream.readline() for _ in range(4)]
        finally:
            server.terminate()

    if format == "jsonl":
        frames = [json.loads(line)["frame"] for line in lines]
        assert frames == list(range(frames[0], frames[0] + 4))
    else:
        first = int(lines[0].partition(",")[0])
        assert lines == [f"{first + 2 * n},-1,1,2,3,4,-1,-1,-1,-1\n" for n in range(4)]
