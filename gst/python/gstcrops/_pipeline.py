"""A GStreamer pipeline that ends in an appsink."""

from __future__ import annotations

import os
import threading
from ctypes import byref, c_int, c_uint64, c_void_p

from . import _native
from ._errors import Error

_SINK_NAME = "gstcrops-sink"
_PARSE_FATAL_ERRORS = 1
_STATE_NULL, _STATE_PLAYING = 1, 4
_ITERATOR_OK = 1
EOS, ERROR, WARNING = 1, 2, 4

Stats = dict[str, int | str]


class Pipeline:
    """Owns the pipeline until `close()`, after which only `stats()` may be called.

    Those two are for any thread. Hold `in_use` around the others, and `close()` waits for them.
    """

    def __init__(self, description: str, max_frames: int, drop: bool) -> None:
        self._lib = lib = _native.library()
        line = (
            f"{description} ! appsink name={_SINK_NAME} sync=false enable-last-sample=false"
            f" max-buffers={max_frames} drop={bool(drop)}"
        )
        error = c_void_p()
        bin_ = lib.gst_parse_launch_full(os.fsencode(line), None, _PARSE_FATAL_ERRORS, byref(error))
        if not bin_:
            raise Error(f"{_native.take_error(lib, error)}, in: {description} ! appsink")
        self._bin = lib.gst_object_ref_sink(bin_)
        self._sink = lib.gst_bin_get_by_name(bin_, _SINK_NAME.encode())
        self._bus = lib.gst_element_get_bus(bin_)
        self._croppers = self._find(b"cudacropresize")
        self._last_stats: dict[str, Stats] = {}
        self._pid = os.getpid()
        self.in_use = threading.RLock()
        self._stats_lock = threading.RLock()

    def play(self) -> bool:
        return bool(self._lib.gst_element_set_state(self._bin, _STATE_PLAYING))

    def pull(self, timeout_ns: int) -> int | None:
        """A sample that the caller must unref, or None after the timeout or at the end."""
        sample = c_void_p()
        self._lib.g_signal_emit_by_name(
            self._sink, b"try-pull-sample", c_uint64(timeout_ns), byref(sample)
        )
        return sample.value

    def drained(self) -> bool:
        """Whether the appsink will give no more. Other branches may still be at work."""
        eos = c_int()
        self._lib.g_object_get(self._sink, b"eos", byref(eos), None)
        return bool(eos.value)

    def pop_message(self, timeout_ns: int) -> tuple[int, str] | None:
        """The next EOS, ERROR or WARNING, with its text. Drops the other messages before it.

        Waits only for the first message of any kind.
        """
        # A filtered pop frees messages under the bus's lock, and hangs if that posts another.
        while message := self._lib.gst_bus_timed_pop(self._bus, timeout_ns):
            timeout_ns = 0
            try:
                kind = _native.MessageHead.from_address(message).type
                if kind in (EOS, ERROR, WARNING):
                    return kind, "" if kind == EOS else self._describe(message)
            finally:
                self._lib.gst_mini_object_unref(message)
        return None

    def stats(self) -> dict[str, Stats]:
        """The `stats` of each cudacropresize, by its tensor-id, in the order of the description."""
        with self._stats_lock:
            for element in self._croppers:
                tensor_id, structure = c_void_p(), c_void_p()
                self._lib.g_object_get(
                    element, b"tensor-id", byref(tensor_id), b"stats", byref(structure), None
                )
                name = _native.take_string(self._lib, tensor_id.value)
                self._last_stats[name] = self._take_structure(structure)
            return dict(self._last_stats)

    def close(self) -> None:
        # A forked child has none of the threads that stopping would wait for.
        if os.getpid() != self._pid:
            return
        with self._stats_lock:
            self.stats()
            croppers, self._croppers = self._croppers, []
        with self.in_use:
            try:
                self._lib.gst_element_set_state(self._bin, _STATE_NULL)
            finally:  # a Ctrl-C during the stop is raised as it returns
                for held in (*croppers, self._sink, self._bus, self._bin):
                    self._lib.gst_object_unref(held)

    def _describe(self, message: int) -> str:
        lib = self._lib
        head = _native.MessageHead.from_address(message)
        error, debug = c_void_p(), c_void_p()
        parse = lib.gst_message_parse_error if head.type == ERROR else lib.gst_message_parse_warning
        parse(message, byref(error), byref(debug))
        source = _native.take_string(lib, head.source and lib.gst_object_get_name(head.source))
        # The first line of the details is a place in the element's source code.
        details = _native.take_string(lib, debug.value).partition("\n")[2]
        said = f"{source}: {_native.take_error(lib, error)}"
        return f"{said} ({details})" if details else said

    def _find(self, factory: bytes) -> list[int]:
        lib = self._lib
        iterator = lib.gst_bin_iterate_all_by_element_factory_name(self._bin, factory)
        found: list[int] = []
        value = _native.GValue()
        while lib.gst_iterator_next(iterator, byref(value)) == _ITERATOR_OK:
            found.insert(0, lib.g_value_dup_object(byref(value)))
            lib.g_value_unset(byref(value))
        lib.gst_iterator_free(iterator)
        return found

    def _take_structure(self, structure: c_void_p) -> Stats:
        lib = self._lib
        fields: Stats = {}
        for index in range(lib.gst_structure_n_fields(structure)):
            name = lib.gst_structure_nth_field_name(structure, index)
            value = lib.gst_structure_get_value(structure, name)
            written = _native.take_string(lib, lib.gst_value_serialize(value))
            fields[_native.text(name)] = int(written) if written.isdecimal() else written
        lib.gst_structure_free(structure)
        return fields
