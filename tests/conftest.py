import pytest

from tests.support import DEMO, cached_load


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's settings, recent files, recovery files or sockets."""
    monkeypatch.setenv("GLVIEWER_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def demo():
    return cached_load(DEMO)


@pytest.fixture
def drive():
    """`drive(trace, size)` opens a window with no display. An internal error shown in it fails the test."""
    from tests.driver import Driver

    drivers = []

    def open_window(trace=DEMO, size=(1280, 720)):
        drivers.append(Driver(trace, size))
        return drivers[-1]

    yield open_window
    windows = [window for driver in drivers for window in driver.app.windows]
    shown = [text for window in windows for text in (window.error, *window.panels.failures.values()) if text]
    for driver in drivers:
        driver.close()
    assert not [text for text in shown if text.startswith("Internal error")]
