"""The demo's clip: balloons that drift over hills at dusk, and a box for each."""

import functools
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageDraw

WIDTH, HEIGHT = 960, 600
FRAMES, FRAME_RATE = 60, 15
SPRITE_WIDTH, SPRITE_HEIGHT = 300, 400

SKY = ["#1d2b64", "#5a4b93", "#d9788f", "#ffc98b", "#ffe6b3"]
HILLS = [(0.70, "#a9729a"), (0.78, "#6f5287"), (0.87, "#3d3566"), (0.95, "#211f42")]


class Balloon(NamedTuple):
    x: float
    y: float
    height: float
    drift_x: float
    drift_y: float
    colors: tuple[str, ...]


BALLOONS = [
    Balloon(50, 330, 96, 60, -250, ("#06d6a0", "#f8f9fa")),
    Balloon(170, 70, 270, 70, 200, ("#e63946", "#fff3d6")),
    Balloon(420, 380, 70, 40, -300, ("#ffd166", "#f3722c")),
    Balloon(480, 50, 150, 30, 330, ("#ef476f", "#ffd166", "#06d6a0", "#118ab2")),
    Balloon(630, 290, 200, 20, -250, ("#118ab2", "#f8f9fa", "#073b4c")),
    Balloon(810, 90, 120, 20, 320, ("#9b5de5", "#fee440")),
]


@functools.cache
def backdrop() -> Image.Image:
    stops = np.array([ImageColor.getrgb(color) for color in SKY], float)
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    depth = y / (0.75 * HEIGHT) * (len(SKY) - 1)
    pixels = np.stack([np.interp(depth, range(len(SKY)), stop) for stop in stops.T], axis=-1)
    for index, (level, color) in enumerate(HILLS):
        ridge = level * HEIGHT + 24 * np.sin(x / 130 + 2.1 * index) + 9 * np.sin(x / 47 + 4 * index)
        cover = np.clip(y - ridge, 0, 1)[..., None]
        pixels += cover * (np.array(ImageColor.getrgb(color)) - pixels)
    return Image.fromarray(pixels.round().astype(np.uint8))


def sprite(colors: tuple[str, ...], turn: float) -> Image.Image:
    """A sphere that tapers to its mouth, in gores of the colours, with a basket below."""
    y, x = np.mgrid[:SPRITE_HEIGHT, :SPRITE_WIDTH].astype(np.float32) / (SPRITE_WIDTH / 2) - 1
    radius = np.where(y < 0.55, np.sqrt(np.clip(1 - y * y, 1e-6, 1)), 0.835 - (y - 0.55) * 0.9)
    inside = (np.abs(x) < radius) & (y < 1.25)
    longitude = np.arcsin(np.clip(x / np.maximum(radius, 1e-3), -1, 1))
    gores = np.floor(longitude * 8 / math.pi + turn).astype(int) % len(colors)
    light = 0.55 + 0.45 * np.cos(longitude + 0.45) * np.cos(0.7 * (y + 0.2))
    rgb = np.array([ImageColor.getrgb(color) for color in colors])[gores] * light[..., None]

    image = Image.fromarray(np.dstack([rgb, inside * 255]).astype(np.uint8))
    pen = ImageDraw.Draw(image)
    for top, bottom in [(121, 132), (179, 168)]:
        pen.line((top, 336, bottom, 368), fill="#3a2a22", width=3)
    pen.rounded_rectangle((127, 366, 173, 398), radius=6, fill="#7a4a26")
    return image


def boxes(frame: int) -> list[tuple[int, int, int, int]]:
    """x, y, w and h of each balloon."""
    progress = frame / (FRAMES - 1)
    found = []
    for balloon in BALLOONS:
        x, y = balloon.x + balloon.drift_x * progress, balloon.y + balloon.drift_y * progress
        width = balloon.height * SPRITE_WIDTH / SPRITE_HEIGHT
        found.append((round(x), round(y), round(width), round(balloon.height)))
    return found


def draw(frame: int) -> Image.Image:
    picture = backdrop().copy()
    for balloon, (x, y, w, h) in zip(BALLOONS, boxes(frame), strict=True):
        image = sprite(balloon.colors, frame / 40).resize((w, h), Image.Resampling.BILINEAR)
        picture.paste(image, (x, y), image)
    return picture


def save(folder: Path) -> tuple[Path, Path]:
    """Writes the frames and their detections. Returns the frames' pattern, and the MOT file."""
    rows = []
    for frame in range(FRAMES):
        draw(frame).save(folder / f"{frame}.jpg", quality=97)
        for track, (x, y, w, h) in enumerate(boxes(frame)):
            rows.append(f"{frame + 1},{track + 1},{x},{y},{w},{h},1,-1,-1,-1\n")
    detections = folder / "det.txt"
    detections.write_text("".join(rows))
    return folder / "%d.jpg", detections
