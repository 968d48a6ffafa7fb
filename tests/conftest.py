import mmap

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.configuration import set_hypothesis_home_dir

from glviewer.core.base.jit.folders import cache_root
from glviewer.core.base.jit.signatures import UNDECLARED_CALLS
from tests.declarations import advice
from tests.support import DEMO, cached_load

# Seeded, with no record of earlier runs. For a longer, random search: pytest --hypothesis-profile thorough
settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    max_examples=100,
    deadline=None,  # The first example may wait for a kernel.
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.register_profile("thorough", settings.get_profile("quick"), derandomize=False, max_examples=5000)
settings.load_profile("quick")
set_hypothesis_home_dir(cache_root().with_name("hypothesis"))  # Its tables of characters stay out of the checkout.


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's settings, recent files, recovery files or sockets."""
    monkeypatch.setenv("GLVIEWER_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("GLVIEWER_INDEX", str(tmp_path_factory.mktemp("index")))


@pytest.fixture(autouse=True)
def declared_kernels():
    """Any other call would wait for the compiler after an install."""
    yield
    calls = [call for call in UNDECLARED_CALLS if call[0].__module__.startswith("glviewer.")]
    UNDECLARED_CALLS.clear()
    if calls:
        pytest.fail(advice(calls), pytrace=False)


@pytest.fixture
def demo():
    return cached_load(DEMO)


@pytest.fixture
def drive():
    """`drive(trace, size)` opens a window with no display. An internal error shown in it fails the test."""
    from tests.driver import Driver

    drivers = []

    def open_window(trace=DEMO, size=(1280, 720), grouped=False):
        drivers.append(Driver(trace, size, grouped))
        return drivers[-1]

    yield open_window
    windows = [window for driver in drivers for window in driver.app.windows]
    shown = [text for window in windows for text in (window.error, *window.panels.failures.values()) if text]
    for driver in drivers:
        driver.close()
    assert not [text for text in shown if text.startswith("Internal error")]


@pytest.fixture
def on_disk(monkeypatch):
    """A budget that no trace fits in. Gives the folder of indexes."""
    from glviewer.core.base.room import keep_within
    from glviewer.core.model.storage import budget, column_file, folder

    monkeypatch.setattr(budget, "memory_budget", lambda: 1)
    monkeypatch.setattr(column_file, "_HUGE_PAGE", mmap.ALLOCATIONGRANULARITY)
    yield folder.index_folder()
    keep_within(None)
