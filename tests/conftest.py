import pytest

from tests.support import DEMO, cached_load


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's settings, recent files, recovery files or sockets."""
    monkeypatch.setenv("GLVIEWER_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def demo():
    return cached_load(DEMO)
