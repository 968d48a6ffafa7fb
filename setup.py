"""Installs the top-level folders as packages of `glviewer`."""

import shutil

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

FOLDERS = ("assets", "core", "shaders", "viewer")


class FreshBuild(build_py):
    """setuptools would put the files of a stale build/ folder in the wheel."""

    def run(self) -> None:
        shutil.rmtree(f"{self.build_lib}/glviewer", ignore_errors=True)
        super().run()


setup(
    packages=[f"glviewer.{name}" for name in find_packages(include=[f"{folder}*" for folder in FOLDERS])],
    package_dir={f"glviewer.{folder}": folder for folder in FOLDERS},
    cmdclass={"build_py": FreshBuild},
)
