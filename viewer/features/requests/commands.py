"""The command `request`, and "Treat as request" in a row's menu."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from glviewer.core.base.progress import Progress
from glviewer.core.base.text import without_package_path
from glviewer.core.index.requests import requests_of, treating_as_requests
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.session.document import Document
from glviewer.viewer.timeline.state.group_content import GroupContent
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Context, Extension
from glviewer.viewer.widgets.tooltips import hint

commands = CommandTable()


class RequestFunctions(Extension):
    state_key, is_per_document = "request functions", True

    def choose(self, functions: Sequence[str]) -> None:
        """All that was worked out from the old requests goes with the old trace."""
        context, document = self.context, self.context.document
        if tuple(functions) == context.trace.request_functions:
            return
        chosen = treating_as_requests(context.trace, list(functions))

        def work(_: Progress) -> Trace:
            requests_of(chosen)
            return chosen

        def done(trace: Trace) -> None:
            later = replace(document, trace=trace, _shared={})
            for each in (context, *context.others()):
                if each.document is document:
                    each.replace_trace(later)

        context.jobs.start("Finding the requests", work, done, context.report_error)

    def context_menu(self, hit: Hit) -> None:
        trace = self.context.trace
        row = hit.row if hit.span is None else trace.owner_of(hit.span)
        if row not in trace.rows_of(Role.ACTOR) or not (function := trace.strings[trace.rows.name[row]]):
            return
        chosen = function in trace.request_functions
        if imgui.menu_item_simple("Treat as request", "", chosen):
            self.choose([each for each in trace.request_functions if each != function] + [function] * (not chosen))
        hint(f"Count each one that starts in {without_package_path(function)}, or each turn of its receive loop")

    def group_menu(self, head: int, content: GroupContent) -> None:
        if content.band:
            self.context_menu(Hit(int(content.groups.row[content.members[0]])))

    def saved_state(self) -> list[str]:
        return list(self.context.trace.request_functions)

    def restore_state(self, state: Any) -> None:
        self.choose([*dict.fromkeys([*self.context.trace.request_functions, *map(str, state)])])

    def trace_changed(self, earlier: Document) -> None:
        if earlier.trace.spans is not self.context.trace.spans:  # More of it was read.
            self.restore_state(earlier.trace.request_functions)


@commands.add("request FUNCTION")
def treat_as_request(context: Context, function: str) -> None:
    """Count each goroutine that starts in a function, or each turn of its receive loop, as a request."""
    context.extension(RequestFunctions).choose([*context.trace.request_functions, function])


@commands.add("request off")
def only_inferred(context: Context) -> None:
    """Keep only the requests that servers' stacks show."""
    context.extension(RequestFunctions).choose([])
