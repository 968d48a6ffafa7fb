"""The state of a window that lists the traces of a folder or an archive. It fills in as they are judged."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import printable
from glviewer.core.formats.bundles import Found
from glviewer.core.formats.streams import Place
from glviewer.core.tables.columns import Table
from glviewer.viewer.session.jobs import Job, Jobs
from glviewer.viewer.widgets.style import Style
from glviewer.viewer.widgets.table import TableView

if TYPE_CHECKING:
    from glviewer.core.analysis.triage.fleet import Fleet
    from glviewer.core.analysis.triage.judgement import Cause, Judgement
    from glviewer.core.analysis.triage.sweep import Outcome


class TraceList:
    """Traces go by their labels: their names within the folder or archive."""

    def __init__(
        self, found: Found, jobs: Jobs, style: Style, requests: Sequence[str], failed: Callable[[str], None]
    ) -> None:
        self.found = found  # It keeps the archives unpacked.
        self.path = Path(found.name) if found.name == "-" else Path(found.name).absolute()
        self.places = {self.label_of(place): place for place in found.places}
        self.labels = list(self.places)
        self.judged: dict[str, Judgement] = {}
        self.errors: dict[str, str] = {}
        self.view = TableView(style)
        self.query = ""
        self.cause: Cause | None = None  # Only the traces that have it are listed.
        self.chosen_baseline: str | None = None
        self.search: Job | None = None  # for a span ID
        self._jobs, self._requests = jobs, requests
        self._fleet: Fleet | None = None
        self._table: tuple[object, Table] | None = None
        self.is_ready = False  # Whether the analyses are imported, which no frame should wait for.
        self.job = jobs.start("Judging", self._judge, lambda _: None, failed)

    def label_of(self, place: Place) -> str:
        return place.name.removeprefix(self.found.name).lstrip("/" + os.sep)

    def _judge(self, progress: Progress) -> None:
        import glviewer.core.analysis.triage.listing  # noqa: F401
        from glviewer.core.analysis.triage.judgement import judge
        from glviewer.core.analysis.triage.sweep import sweep

        self._jobs.post(partial(setattr, self, "is_ready", True))
        for outcome in sweep(self.found.places, partial(judge, request_functions=self._requests), progress):
            self._jobs.post(partial(self._take, outcome))

    def _take(self, outcome: "Outcome[Judgement]") -> None:
        label, self._fleet = self.label_of(outcome.place), None
        if outcome.result:
            self.judged[label] = outcome.result
        else:
            self.errors[label] = outcome.error.removeprefix(f"{printable(outcome.place.name)}: ")

    @property
    def done(self) -> int:
        return len(self.judged) + len(self.errors)

    @property
    def is_judging(self) -> bool:
        return self.job in self._jobs.running and not self.job.cancelled

    @property
    def fleet(self) -> "Fleet":
        from glviewer.core.analysis.triage.fleet import fleet_of

        self._fleet = self._fleet or fleet_of(self.judged)
        return self._fleet

    @property
    def table(self) -> Table:
        """As it is shown. A line's position is its label's in `labels`."""
        key = self.done, self.is_judging, self.query, self.cause, self.view.sort, self.view.descending
        if not self._table or self._table[0] != key:
            self._table = key, self._make_table()
        return self._table[1]

    def _make_table(self) -> Table:
        from glviewer.core.analysis.triage.listing import trace_table

        remarks = {at: self.errors.get(label, "…" if self.is_judging else "") for at, label in enumerate(self.labels)}
        table = trace_table(self.labels, list(map(self.judged.get, self.labels)), remarks)
        # Lines stay put until all are judged, so that none moves from under the pointer.
        order = self.labels if self.is_judging else dict.fromkeys([*self.fleet.ranked, *self.labels])
        positions = {label: at for at, label in enumerate(self.labels)}
        table = Table(
            table.columns, np.array([positions[label] for label in order if self._is_wanted(label)], np.int32)
        )
        return table.sorted_by(self.view.sort, self.view.descending) if self.view.sort else table

    def _is_wanted(self, label: str) -> bool:
        problems = self.judged[label].problems if label in self.judged else {}
        if self.cause and self.cause not in problems:
            return False
        text = " ".join([label, *(problem.title for problem in problems.values())]).lower()
        return all(word in text for word in self.query.lower().split())

    @property
    def selected(self) -> str | None:
        at = self.view.selected
        return self.labels[at] if at is not None and at in self.table.lines else None

    def select(self, label: str) -> None:
        self.view.selected = self.labels.index(label)
        if self.view.selected not in self.table.lines:
            self.query, self.cause = "", None
        self.view.show_line(self.table.lines.tolist().index(self.view.selected))

    def baseline_for(self, label: str | None) -> str | None:
        """What a trace is compared with: the user's choice, or else a typical one."""
        candidates = self.chosen_baseline, self.fleet.typical, *reversed(self.fleet.ranked)
        return next((each for each in candidates if each and each != label), None)

    def named(self, name: str) -> str:
        """The label that a command's argument names. Without one, the selected trace's."""
        if not (label := name or self.selected):
            raise TraceError("Select a trace in the list first, or name one.")
        if label not in self.places and (label := label.strip("\"'")) not in self.places:
            raise TraceError(f"The list has no trace called {label}. They are named like {self.labels[0]}.")
        return label

    def path_of(self, label: str) -> Path:
        return self.path / label

    def close(self) -> None:
        for job in filter(None, (self.job, self.search)):
            job.cancel()

    def report(self) -> dict[str, Any]:
        lines = [{name.replace(" ", "_"): cell for name, cell in line.items()} for line in self.table]
        return {"judged": self.done, "selected": self.selected, "differing": self.fleet.differing, "lines": lines}
