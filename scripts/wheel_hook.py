"""Builds the plugin against the GStreamer that is installed, and puts it into the wheel."""

import os
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUNDLED = ["libgstcrops-1.0.so.0", "gstreamer-1.0/libgstcudacropresize.so"]


class MesonHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._work = Path(tempfile.mkdtemp(prefix="gstcrops-"))
        build, stage = self._work / "build", self._work / "stage"
        options = ["--prefix", str(stage), "--libdir=lib", "--strip", "-Dtests=disabled"]
        options += shlex.split(os.environ.get("GSTCROPS_MESON_ARGS", ""))

        # NVIDIA's packages leave their compiler off the path.
        cuda = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
        environment = os.environ | {"PATH": f"{os.environ['PATH']}:{cuda / 'bin'}"}
        for step in (["setup", str(build), self.root, *options], ["install", "-C", str(build)]):
            if subprocess.run(["meson", *step], env=environment).returncode != 0:
                shutil.rmtree(self._work)
                raise SystemExit(
                    "The plugin did not build; Meson says why above. "
                    "docs/installing.md lists the system packages that it needs."
                )

        for name in BUNDLED:
            built = (stage / "lib" / name).resolve()
            build_data["force_include"][str(built)] = f"gstcrops/lib/{name}"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self._work)
