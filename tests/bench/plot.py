"""Latency against the number of boxes."""

import sys

from common import COUNTS, counted

LINES = {
    "PyTorch": {"color": "#d55e00", "marker": "^"},
    "NPP": {"color": "#009e73", "marker": "s"},
    "ours": {"color": "#0072b2", "marker": "o", "linewidth": 2.5, "label": "cudacropresize"},
    "write floor": {"color": "#777777", "linestyle": "--", "label": "only writing the output"},
}


def draw(results, gpu, path):
    """Returns whether there is a plot, having said why if there is none."""
    cases = {count: counted("sweep", count) for count in COUNTS}
    series = {
        who: {n: results[c, who]["waited_us"] for n, c in cases.items() if (c, who) in results}
        for who in LINES
    }
    if not any(series.values()):
        print("No plot: the sweep over boxes was not measured", file=sys.stderr)
        return False
    try:
        from matplotlib.figure import Figure
    except ImportError:
        print("No plot: matplotlib is not installed", file=sys.stderr)
        return False

    figure = Figure(figsize=(7, 4.4), layout="constrained")
    axes = figure.subplots()
    for who, points in series.items():
        if points:
            axes.loglog(list(points), list(points.values()), **{"label": who, **LINES[who]})
    axes.set(xlabel="Boxes in the frame", ylabel="Waited latency, µs")
    axes.set_title(f"1080p NV12 on the device to 128×256 float16 crops\n{gpu}", fontsize=11)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    axes.grid(which="both", alpha=0.2)
    axes.legend()
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=120)
    return True
