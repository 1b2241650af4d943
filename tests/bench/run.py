#!/usr/bin/env python3
"""Times ours beside its floors and peers, and holds the results against the targets.

Waited is the median of one call with its synchronisation. Queued is the time a call with the stream
kept full. Compare only within one run. The status is 1 if a part failed, not if a target is missed.
"""

import argparse
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import plot
from common import BUILD, SKIPPED
from targets import TARGETS, judge

HERE = Path(__file__).resolve().parent
PARTS = {
    "gpu": [BUILD / "tests/bench/gpu/bench-gpu"],
    **{
        name: [sys.executable, HERE / f"part_{name}.py"]
        for name in ("torch", "cvcuda", "decode", "cpu")
    },
    "track": [BUILD / "tests/bench/track/bench-track"],
    "cameras": [sys.executable, HERE / "part_cameras.py"],
    "cropper": [sys.executable, HERE / "part_cropper.py"],
}
COLUMNS = {
    "waited_us": ("waited µs", ".1f"),
    "queued_us": ("queued µs", ".1f"),
    "p99_us": ("99% µs", ".0f"),
    "frames_per_s": ("frames/s", ".0f"),
    "allocations": ("allocations", "d"),
    "surplus_bytes": ("surplus bytes", "d"),
    "way": ("way", "s"),
}


def run_part(command, report):
    """Adds what the part prints to the report, and returns how it ended. Each is a process of its
    own, so that a crash loses only what it had yet to measure."""
    if not Path(command[0]).exists():
        print(f"{command[0]} is not built; it needs the CUDA toolkit", file=sys.stderr)
        return "skipped"
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as process:
        for line in process.stdout:
            try:
                fields = dict(json.loads(line))
            except (ValueError, TypeError):
                sys.stderr.write(line)
                continue
            if "case" in fields:
                report["rows"].append(fields)
            else:
                report["machine"].update(fields)
    status = process.returncode
    return {0: "done", SKIPPED: "skipped"}.get(status, f"failed with status {status}")


def merged(rows):
    results = {}
    for row in rows:
        results.setdefault((row["case"], row["who"]), {}).update(row)
    return results


def measure(parts, patterns, path):
    report = {"machine": {}, "parts": {}, "rows": []}
    path.parent.mkdir(parents=True, exist_ok=True)
    for name in parts:
        print(f"Measuring {name}", file=sys.stderr)
        start = time.monotonic()
        ending = run_part(PARTS[name] + (patterns if name == "gpu" else []), report)
        print(f"{name}: {ending}, {time.monotonic() - start:.0f} s", file=sys.stderr)
        results = merged(report["rows"])
        report["parts"][name] = ending
        report["rows"] = list(results.values())
        report["targets"] = [judge(target, results) for target in TARGETS]
        path.write_text(json.dumps(report, indent=1) + "\n")
    return report


def print_table(heads, alignments, rows):
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    print()
    for row in (heads, ["-" * width for width in widths], *rows):
        cells = zip(row, alignments, widths, strict=True)
        print("  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip())


def print_results(results):
    columns = {name: c for name, c in COLUMNS.items() if any(name in r for r in results.values())}
    cases = {}
    for (case, who), row in results.items():
        if case.startswith("sweep, "):
            continue
        cells = [format(row[name], c[1]) if name in row else "" for name, c in columns.items()]
        some = cases.setdefault(case, [])
        some.append(["" if some else case, who, *cells])
    rows = [row for some in cases.values() for row in some]
    heads = ["case", "who", *(head for head, _ in columns.values())]
    print_table(heads, "<<" + ">" * len(columns), rows)


def print_targets(results):
    rows = []
    for target in TARGETS:
        judged = judge(target, results)
        value, unit = judged["measured"], target.unit
        measured = "" if value is None else f"{value:.{2 if unit else 0}f}{unit}"
        by = COLUMNS[target.field][0].removesuffix(" µs")
        bound = f"{target.sense} {target.bound}{unit}"
        rows.append([target.case, target.what, by, bound, measured, judged["verdict"]])
    print_table(["case", "what", "by", "target", "measured", "verdict"], "<<<>><", rows)
    verdicts = [row[-1] for row in rows]
    print("\n" + ", ".join(f"{verdicts.count(v)} {v}" for v in ("met", "missed", "not measured")))


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    add("--case", action="append", default=[], help="limit the gpu part to cases such as 'reid*'")
    add("--json", type=Path, default=BUILD / "bench.json", metavar="PATH", help="the results")
    add("--plot", type=Path, default=BUILD / "bench.png", metavar="PATH", help="needs matplotlib")
    add("--from-json", type=Path, metavar="FILE", help="print and plot an earlier run")
    options = parser.parse_intermixed_args()
    for name in options.parts:
        if name not in PARTS:
            parser.error(f'there is no part "{name}"; there are {", ".join(PARTS)}')

    try:
        if options.from_json:
            report = json.loads(options.from_json.read_text())
        else:
            report = measure(dict.fromkeys(options.parts or PARTS), options.case, options.json)
        machine, parts, results = report["machine"], report["parts"], merged(report["rows"])
    except OSError as error:
        sys.exit(str(error))
    except (ValueError, KeyError, TypeError):
        if not options.from_json:
            raise
        sys.exit(f"{options.from_json} is not a file that --json wrote")

    for name, value in machine.items():
        print(f"{name}: {value}")
    if results:
        print_results(results)
    print_targets(results)
    print("Parts: " + "; ".join(f"{name} {ending}" for name, ending in parts.items()))
    if not options.from_json:
        print(f"Results: {options.json}")
    if plot.draw(results, machine.get("gpu", ""), options.plot):
        print(f"Plot: {options.plot}")
    return int(any(ending.startswith("failed") for ending in parts.values()))


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(main())
