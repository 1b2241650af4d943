"""A file of annotations for a folder of images, as the elements' readers give it."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from ctypes import Structure, byref, c_char_p, c_double, c_int64, c_uint, c_void_p
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _layout, _native
from .._arrays import HOST
from .._attached import BareBatch
from .._cropper import Worker, pack_call
from .._errors import PipelineWarning


class _Annotated(Structure):
    _fields_ = (
        ("key", c_int64),
        ("name", c_char_p),
        ("frame", c_int64),
        ("width", c_double),
        ("height", c_double),
    )


class Entry(NamedTuple):
    """An image that has regions, as CcrAnnotated describes it."""

    key: int
    name: str | None
    frame: int
    size: tuple[float, float] | None


class Annotations(_native.Holder):
    """Holds a CcrDetections."""

    def __init__(self, path: Path, file_format: str, first_frame: int) -> None:
        self._plugin, error = _native.plugin(), c_void_p()
        self._address = self._plugin.ccr_annotations_read(
            bytes(path), os.fsencode(file_format), first_frame, byref(error)
        )
        if not self._address:
            raise _native.as_exception(error)
        self._release = partial(self._plugin.ccr_annotations_free, self._address)
        doubts = (self._plugin.ccr_annotations_warning(self._address, n) for n in count())
        for doubt in takewhile(bool, doubts):
            warnings.warn(_native.text(doubt), PipelineWarning, stacklevel=1)

    def __iter__(self) -> Iterator[Entry]:
        cursor, raw = c_uint(), _Annotated()
        while self._plugin.ccr_annotations_next(self._address, byref(cursor), byref(raw)):
            name = None if raw.name is None else os.fsdecode(raw.name)
            size = (raw.width, raw.height) if raw.width > 0 and raw.height > 0 else None
            yield Entry(raw.key, name, raw.frame, size)

    def crop(self, worker: Worker, entry: Entry, rgb: NDArray[np.uint8]) -> tuple[BareBatch, int]:
        """The crops of an image, and how many of its regions could not be cropped."""
        layout = _layout.describe((rgb.shape, rgb.strides, rgb.dtype, HOST), "rgb", "hwc")
        call = pack_call(worker.address, rgb.ctypes.data, 0, 0, 0, False, False, True, False)
        invalid = c_uint()
        crop = self._plugin.ccr_annotations_crop
        if not (crops := crop(self._address, entry.key, call, layout, byref(invalid))):
            raise worker.take_error()
        return BareBatch(_native.library(), crops, HOST), invalid.value
