"""Crops of a map in float64: each convention as one matrix for each axis.

A matrix has a column for each sample of the map, and a last one for the fill.
"""

import numpy as np


def triangle(t):
    return np.maximum(0, 1 - np.abs(t))


def cubic(t, a):
    t = np.abs(t)
    near, far = (a + 2) * t**3 - (a + 3) * t**2 + 1, a * (t**3 - 5 * t**2 + 8 * t - 4)
    return np.where(t <= 1, near, np.where(t < 2, far, 0))


def gather(indices, weights, size):
    """Sums weights, [output][tap], into columns; an index off the map goes to the fill."""
    matrix = np.zeros((len(weights), size + 1))
    columns = np.where((indices >= 0) & (indices < size), indices, size).astype(int)
    np.add.at(matrix, (np.arange(len(weights))[:, None], columns), weights)
    return matrix


def interpolate(u, interpolation, lo, hi, size):
    indices = np.floor(u)[:, None] + np.arange(-1, 3)
    t = indices - u[:, None]
    weights = {
        "bilinear": triangle(t),
        "bicubic": cubic(t, -0.75),
        "nearest": (t > -0.5) & (t <= 0.5),
    }[interpolation]
    return gather(indices.clip(lo, hi), np.float64(weights), size)


def whole_pixels(start, length):
    lo, end = np.rint(start), np.rint(start + length)
    return (lo, int(end - lo)) if end > lo else (np.floor(start + length / 2), 1)


def cv2_resize(start, length, m, size, interpolation, grows):
    lo, n = whole_pixels(start, length)
    i, j, s = np.arange(m), np.arange(n), n / m
    nearest = np.floor(i * (1 / (m / n)))
    if interpolation == "area" and not grows:
        overlap = np.minimum(j + 1, (i[:, None] + 1) * s) - np.maximum(j, i[:, None] * s)
        return gather(lo + j[None], overlap.clip(0) / s, size)
    if interpolation == "area":
        t = np.float32(i + 1 - (nearest + 1) * (m / n))
        u, interpolation = nearest + np.where(t <= 0, 0, t % 1), "bilinear"
    else:
        u = nearest if interpolation == "nearest" else (i + 0.5) * s - 0.5
    return interpolate(lo + u, interpolation, lo, lo + n - 1, size)


def pil_resize(start, length, m, size, interpolation):
    lo, n = whole_pixels(start, length)
    s, j = n / m, np.arange(n)
    if interpolation == "nearest":
        steps = np.cumsum([s / 2] + [s] * (m - 1))
        return gather(lo + np.floor(steps)[:, None], np.ones((m, 1)), size)
    centre, stretch = (np.arange(m)[:, None] + 0.5) * s, max(s, 1)
    t = (j - centre + 0.5) * (1 / stretch)
    reached = (j >= np.floor(centre - stretch / 2 + 0.5)) & (
        j < np.floor(centre + stretch / 2 + 0.5)
    )
    weights = {
        "bilinear": triangle(t),
        "bicubic": cubic(t, -0.5),
        "area": reached & (t > -0.5) & (t <= 0.5),
    }[interpolation]
    return gather(lo + j[None], weights / weights.sum(1, keepdims=True), size)


def filled(matrix, outside):
    matrix[outside] = np.eye(matrix.shape[1])[-1]
    return matrix


def crop_and_resize(start, length, m, size, interpolation):
    u = (start + length * (np.linspace(0, 1, m) if m > 1 else np.array([0.5]))) * (size - 1) / size
    return filled(interpolate(u, interpolation, 0, size - 1, size), (u < 0) | (u > size - 1))


def roi_align(start, length, m, size, aligned, sampling_ratio):
    start, length = (start - 0.5, length) if aligned else (start, max(length, 1))
    samples = sampling_ratio or int(np.ceil(length / m))
    u = start + (np.arange(m * samples) + 0.5) * length / (m * samples)
    matrix = filled(interpolate(u, "bilinear", 0, size - 1, size), (u < -1) | (u > size))
    return matrix.reshape(m, samples, -1).mean(1)


def with_fill(planes, fill):
    return np.pad(np.float64(planes), [(0, 0), (0, 1), (0, 1)], constant_values=fill)


def upright(planes, box, size, convention, interpolation, sampling_ratio, fill):
    """`box` is in the map's samples, and is not clipped."""
    grows = any(whole_pixels(box[a], box[a + 2])[1] < size[a] for a in (0, 1))
    function, *options = {
        "cv2-resize": (cv2_resize, interpolation, grows),
        "pil-resize": (pil_resize, interpolation),
        "crop-and-resize": (crop_and_resize, interpolation),
        "roi-align": (roi_align, True, sampling_ratio),
        "roi-align-legacy": (roi_align, False, sampling_ratio),
    }[convention]
    x, y = (function(box[a], box[a + 2], size[a], planes.shape[2 - a], *options) for a in (0, 1))
    return y @ with_fill(planes, fill) @ x.T


def warped(planes, transform, size, interpolation, fill):
    """`transform` goes from the crop to the map, in pixel edges."""
    columns, rows = np.meshgrid(np.arange(size[0]) + 0.5, np.arange(size[1]) + 0.5)
    x, y, depth = transform @ np.stack([columns.ravel(), rows.ravel(), np.ones(columns.size)])
    across = interpolate(x / depth - 0.5, interpolation, -1, planes.shape[2], planes.shape[2])
    down = interpolate(y / depth - 0.5, interpolation, -1, planes.shape[1], planes.shape[1])
    return ((down @ with_fill(planes, fill)) * across).sum(-1).reshape(-1, size[1], size[0])
