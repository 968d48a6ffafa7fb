import pytest


@pytest.fixture
def app(drive):
    app = drive()
    yield app
    assert (app.window.error, app.window.panels.failures) == (None, {})
