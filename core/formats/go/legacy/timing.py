"""When a trace of Go 1.11 to 1.21 begins and ends, how fast its clock runs, and which times damage has touched."""

import numpy as np

from glviewer.core.formats.go.legacy.survey import Survey
from glviewer.core.formats.go.spec import MAX_TICKS, NO_ID
from glviewer.core.model.draft import MAX_TIME
from glviewer.core.model.trace import Damage

# The clock is the cycle counter over 64 on x86, or nanoseconds over 16 elsewhere: 30 to 65 million a second.
_TYPICAL_RATE = 44_000_000
_POSSIBLE_RATES = range(10**3, 10**10 + 1)
_SLACK_SECONDS = 0.01
_LONGEST_SILENCE_SECONDS = 3600  # A time further than this from the others is taken for damage.


class Timing:
    def __init__(self, survey: Survey) -> None:
        batches = survey.batches
        rates = [rate for rate in batches["rate"].tolist() if rate in _POSSIBLE_RATES]
        self.is_whole = bool(rates)  # The rate is written as the trace stops.
        rate = rates[-1] if rates else _TYPICAL_RATE
        self.tick = 1e9 / rate

        timed = batches["events"] > 0
        firsts, lasts = (batches[name][timed].clip(0, MAX_TICKS) for name in ("first_ticks", "last_ticks"))
        # The stacks are written after the last event. A batch that was not read to its end may have a garbled time.
        footers = batches["ticks"][(batches["stack_bytes"] > 0) & ~timed]
        is_sound = ~np.isin(np.flatnonzero(timed), [loss.batch for loss in survey.losses if not loss.is_cut])
        marks = np.sort(np.concatenate([firsts, lasts[is_sound], footers]))
        middle = int(marks[(len(marks) - 1) // 2])
        reach = _LONGEST_SILENCE_SECONDS * rate
        breaks = np.flatnonzero(np.diff(marks) > reach)
        low = int(marks[breaks[marks[breaks] < middle] + 1].max(initial=marks[0]))
        high = int(marks[breaks[marks[breaks] >= middle]].min(initial=marks[-1]))

        if len(footers):
            closing = int(np.sort(footers)[len(footers) // 2])
            if middle <= closing <= high or (closing > high and (abs(lasts - closing) < rate).any()):
                high = closing
        # A quiet program's batch can last for hours. A garbled header would have moved both its ends.
        low = int(firsts[(low <= lasts) & (lasts <= high)].min(initial=low))
        openings = firsts[batches["has_preamble"][timed] & (firsts >= low) & (firsts <= middle)]
        self.first_tick = int(openings.min()) if len(openings) else low
        slack = (high - self.first_tick) // 8 + round(_SLACK_SECONDS * rate)
        self.last_tick = min(high + slack, MAX_TICKS)
        self.duration = self.time_of(high)

    def time_of(self, ticks: int) -> int:
        return min(max(round((int(ticks) - self.first_tick) * self.tick), 0), MAX_TIME)


def losses_of(survey: Survey, timing: Timing) -> list[Damage]:
    batches, warnings = survey.batches, []
    timed = np.flatnonzero(batches["events"])
    successor = np.full(len(batches), -1)
    by_processor = timed[np.argsort(batches["processor"][timed], kind="stable")]
    is_same = batches["processor"][by_processor[1:]] == batches["processor"][by_processor[:-1]]
    successor[by_processor[:-1][is_same]] = by_processor[1:][is_same]
    for index, clause, _ in survey.losses:
        text = clause[0].upper() + clause[1:]
        start = 0
        end = MAX_TIME
        if index >= 0 and not batches["events"][index]:
            end = 0  # It held no events, only names, stacks or samples.
        elif index >= 0:
            processor, last = batches["processor"][index], batches["last_ticks"][index]
            text += ", and events are lost" if processor == NO_ID else f", and events of processor {processor} are lost"
            start = timing.time_of(last if last <= timing.last_tick else batches["ticks"][index])
            end = timing.time_of(batches["ticks"][successor[index]]) if successor[index] >= 0 else end
        warnings.append(Damage(f"{text}.", start, end))
    if not timing.is_whole:
        # Each processor's last events were still in its buffer.
        lasts = timed[(successor[timed] < 0) & (batches["processor"][timed] != NO_ID)]
        has_all = len(lasts) == batches["processor"][timed].max() + 1 > 0 and batches["has_preamble"].any()
        text = (
            "The trace was cut, never stopped or is still being written, so it lacks its last events, its stacks and "
            "its clock rate. The time scale is estimated and may be off by a factor of 1.5."
        )
        warnings.append(Damage(text, timing.time_of(batches["last_ticks"][lasts].min()) if has_all else 0, MAX_TIME))
    return warnings
