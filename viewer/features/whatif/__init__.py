"""What a change would save: a panel with a slider, and the menu entries that lead to it."""

from glviewer.core.analysis.replay.changes import changes_in
from glviewer.core.base.text import printable
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.features.whatif.panel import WhatIfPanel
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.timeline.state.group_content import GroupContent
from glviewer.viewer.toolkit.context import Context, Extension, Feature
from glviewer.viewer.toolkit.menus import command_item

commands = CommandTable()


@commands.add("whatif [CHANGES]")
def what_if(context: Context, line: str = "") -> None:
    """Predict what changes would save. Write them as for `glviewer predict`: whatif --workers main.work=4."""
    changes = changes_in(line)
    panel = context.panels.show(WhatIfPanel)
    if changes:
        panel.suppose(changes)


class WhatIfEntries(Extension):
    def group_menu(self, head: int, content: GroupContent) -> None:
        trace, row = self.context.trace, int(content.groups.row[content.members[0]])
        name, count = content.title, len(content.members)
        if row in trace.rows_of(Role.ACTOR) and printable(name) == name and imgui.begin_menu("What if…"):
            if content.band:
                command_item(self.context, "There were more of these", f"whatif --workers {name}={2 * count}")
            command_item(self.context, "These were faster", f"whatif --faster {name}=2")
            imgui.end_menu()


commands.action("What if…", "whatif", "Analyze", 11)
FEATURE = Feature(commands, panels=[WhatIfPanel], extensions=[WhatIfEntries])
