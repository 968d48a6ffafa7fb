"""Only here to keep files of earlier builds out of wheels: setuptools would reuse a stale build/ folder."""

import shutil

from setuptools import setup
from setuptools.command.build_py import build_py


class FreshBuild(build_py):
    def run(self) -> None:
        shutil.rmtree(f"{self.build_lib}/glviewer", ignore_errors=True)
        super().run()


setup(cmdclass={"build_py": FreshBuild})
