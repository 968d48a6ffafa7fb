"""Installs the top-level folders as packages of `glviewer`, and puts the compiled kernels in a wheel.

This is also the build backend: setuptools', except that a wheel needs the program's dependencies to be built.
"""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from setuptools import Distribution, build_meta, find_packages, setup
from setuptools.build_meta import *  # noqa: F403
from setuptools.command.build_py import build_py

FOLDERS = ("assets", "core", "shaders", "viewer")


def get_requires_for_build_wheel(config_settings=None):
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [*build_meta.get_requires_for_build_wheel(config_settings), *project["dependencies"]]


class BuildWithKernels(build_py):
    def run(self):
        built = Path(self.build_lib).resolve()
        shutil.rmtree(built / "glviewer", ignore_errors=True)  # Or a stale build/ folder's files would be packed.
        super().run()
        if self.editable_mode:
            return
        # With this cache and processor, the code lands where core/base/jit/folders.py looks for a wheel's.
        environment = os.environ | {
            "GLVIEWER_CACHE": str(built / "glviewer/core/base/jit"),
            "NUMBA_CPU_NAME": "generic",
            "NUMBA_CPU_FEATURES": "",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        if subprocess.run([sys.executable, "-m", "glviewer.viewer", "compile"], cwd=built, env=environment).returncode:
            self.warn("Some kernels could not be built. Each will be compiled when it is first used.")


class MachineCode(Distribution):
    """Tags the wheel with this Python and platform, the only ones that its kernels are valid for."""

    def has_ext_modules(self):
        return True


if __name__ == "__main__":
    setup(
        packages=[f"glviewer.{name}" for name in find_packages(include=[f"{folder}*" for folder in FOLDERS])],
        package_dir={f"glviewer.{folder}": folder for folder in FOLDERS},
        cmdclass={"build_py": BuildWithKernels},
        distclass=MachineCode,
    )
