"""What the tests of the window share."""

from glviewer.viewer.features.explain.explainer import Explainer
from tests.support import TRACES

HEALTHY, CONVOY = TRACES / "planted" / "healthy.trace", TRACES / "planted" / "convoy.trace"


def middle(box):
    return int(box.left + box.right) // 2, int(box.top + box.bottom) // 2


def listed(driver):
    """The rows on screen, without the bands."""
    return [row["id"] for row in driver.state["rows"] if row["id"] not in ("gc", "stw")]


def explained(window):
    return window.context.extension(Explainer).explanation
