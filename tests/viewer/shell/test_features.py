"""Each feature stands alone."""

import shutil
import sys

import pytest

import glviewer.viewer
from glviewer.core import TraceError, load
from glviewer.core.formats.catz.origin import work_of
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.shell import features
from glviewer.viewer.shell.features import load_features
from glviewer.viewer.toolkit.context import Extension, Feature
from tests.support import ROOT, TRACES

PACKAGE = "glviewer.viewer.features"


def remove_feature(monkeypatch, name):
    """The others are imported anew, and an import of this one fails as if its folder were gone."""
    load_features()
    monkeypatch.delattr(glviewer.viewer, "features")
    for module in [each for each in sys.modules if each.startswith(PACKAGE)]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, f"{PACKAGE}.{name}", None)
    monkeypatch.setattr(features, "FEATURES", [each for each in features.FEATURES if each != name])


def test_the_list_names_every_folder():
    assert sorted(features.FEATURES) == sorted(path.parent.name for path in ROOT.glob("viewer/features/*/__init__.py"))


def test_no_two_features_use_one_name():
    loaded = load_features()
    commands = [name for each in loaded for name in each.commands.by_name]
    panels = [panel.name for each in loaded for panel in each.panels]
    keys = [extension.state_key for each in loaded for extension in each.extensions if extension.state_key]
    assert all(len(names) == len(set(names)) for names in (commands, panels, keys))


@pytest.mark.parametrize("name", features.FEATURES)
def test_without_a_feature_the_rest_work_and_its_saved_state_is_kept(drive, monkeypatch, tmp_path, name):
    gone = load_features()[features.FEATURES.index(name)]
    remove_feature(monkeypatch, name)
    path = shutil.copy(TRACES / "version1-go.catz", tmp_path / "t.catz")
    before, driver = work_of(load(path)), drive(path, (800, 500))
    assert not gone.commands.by_name.keys() & {each["name"] for each in driver.do("commands")}
    driver.timeline.show_row(driver.context.trace.find_row("g1"))
    driver.app.settle()
    driver.click(*driver.place_of("g1", 1_000_000), button=1)
    driver.press("escape")
    for panel in (panel for feature in load_features() for panel in feature.panels):
        driver.do(f"panel {panel.name}", f"panel {panel.name} off")
    assert (driver.window.error, driver.window.panels.failures) == (None, {})
    if name != "saving":
        driver.do("save")
    after = work_of(load(path))
    assert all(after[key] == before[key] for key in before.keys() - {"timeline"}) and before["annotations"]


def test_a_feature_adds_commands_with_values_and_fields_of_the_state(drive):
    commands = CommandTable()

    class Counter(Extension):
        total = 0

        def report(self):
            return {"total": self.total}

    @commands.add("count up [STEP]")
    def count(context, step="1", *, times=1):
        context.extension(Counter).total += int(step) * times

    driver = drive()
    driver.context.install(Feature(commands, extensions=[Counter]))
    driver.context.run("count up", step="2", times=10)
    assert driver.do("count up 3", "state")["total"] == 23
    with pytest.raises(TraceError, match="no command 'count'"):
        drive().do("count up")


def test_the_feature_in_the_manual_works(drive):
    manual, made = (ROOT / "docs/architecture.md").read_text(), {}
    exec(manual.partition("## Add a feature")[2].partition("```python")[2].partition("```")[0], made)
    driver = drive()
    driver.context.install(made["FEATURE"])
    driver.do("deadline 50ms")
    late = driver.context.panels.named("late").late.latest
    assert 0 < late == (driver.context.trace.tasks.end > 50_000_000).sum()
    assert driver.context.saved_state()["deadline"] == 50_000_000 and driver.window.error is None
