"""Checks every decoded event against what ghc-events prints for it.

    python -m tests.core.formats.ghc.reference ../shared/corpus/ghc

Takes eventlogs or folders of them. Each is compared with its FILE.reference, or else with `ghc-events show`.
"""

import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from glviewer.core import eventlog

# How ghc-events words each event, in terms of our fields.
WORDING = {
    "create thread": "creating thread {thread}",
    "run thread": "running thread {thread}",
    "stop thread": "stopping thread {thread} ({status})",
    "thread runnable": "thread {thread} is runnable",
    "migrate thread": "migrating thread {thread} to cap {to}",
    "run spark in thread": "running a local spark",
    "steal spark in thread": "stealing a spark from cap {victim}",
    "shutdown": "shutting down",
    "wake thread": "waking up thread {thread} on cap {on}",
    "GC start": "starting GC",
    "GC end": "finished GC",
    "request sequential GC": "requesting sequential GC",
    "request parallel GC": "requesting parallel GC",
    "create spark thread": "creating spark thread {thread}",
    "runtime message": "{text}",
    "startup": "startup: {capabilities} capabilities",
    "user message": "{text}",
    "GC idle": "GC idle",
    "GC work": "GC working",
    "GC done": "GC done",
    "compiler version": "compiler version is {text}",
    "program invocation": "program invocation: {text}",
    "create capability set": "created capset {capset} of type {type}",
    "delete capability set": "deleted capset {capset}",
    "add capability to set": "assigned cap {cap} to capset {capset}",
    "remove capability from set": "removed cap {cap} from capset {capset}",
    "runtime version": 'capset {capset}: RTS version "{text}"',
    "program arguments": "capset {capset}: args: [{arguments}]",
    "program environment": "capset {capset}: env: [{variables}]",
    "process ID": "capset {capset}: pid {pid}",
    "parent process ID": "capset {capset}: parent pid {pid}",
    "spark counters": "spark stats: {created} created, {converted} converted, {remaining} remaining "
    "({overflowed} overflowed, {dud} dud, {collected} GC'd, {fizzled} fizzled)",
    "wall clock": "capset {capset}: wall clock time {seconds}s {nanoseconds}ns (unix epoch)",
    "thread label": 'thread {thread} has label "{label}"',
    "create capability": "created cap {cap}",
    "delete capability": "deleted cap {cap}",
    "disable capability": "disabled cap {cap}",
    "enable capability": "enabled cap {cap}",
    "heap allocated": "allocated on heap capset {capset}: {bytes} total bytes till now",
    "heap size": "size of heap capset {capset}: {bytes} bytes",
    "heap blocks size": "blocks size of heap capset {capset}: {bytes} bytes",
    "heap live": "live data in heap capset {capset}: {bytes} bytes",
    "heap parameters": "heap stats for heap capset {capset}: generations {generations}, {max_size} bytes max heap "
    "size, {nursery_size} bytes alloc area size, {megablock_size} bytes mblock size, {block_size} bytes block size",
    "GC statistics": "GC stats for heap capset {capset}: generation {generation}, {copied} bytes copied, {slop} bytes "
    "slop, {fragmentation} bytes fragmentation, {threads} par threads, {max_copied} bytes max par copied, "
    "{total_copied} bytes total par copied{balanced}",
    "GC synchronised": "all caps stopped for GC",
    "create task": "task {task:#x} created on cap {cap} with OS kernel thread {os_thread}",
    "migrate task": "task {task:#x} migrated from cap {cap} to cap {to}",
    "delete task": "task {task:#x} deleted",
    "user marker": "marker: {text}",
    "start receiving": "starting to receive",
    "stop receiving": "stop receiving",
    "create process": "creating process {process}",
    "kill process": "killing process {process}",
    "assign thread to process": "assigning thread {thread} to process {process}",
    "create machine": "creating machine {machine} at {real_time}",
    "kill machine": "killing machine {machine}",
    "send message": "sending message with tag {tag} from process {process}, thread {thread} to machine {to_machine}, "
    "process {to_process} on inport {to_port}",
    "receive message": "receiving message with tag {tag} at process {process}, inport {port} from machine "
    "{from_machine}, process {from_process}, thread {from_thread} with size {size}",
    "memory returned": "memory returned (mblocks): current({megablocks}) needed({needed}) returned({returned})",
    "begin heap profile": "start heap profiling {profile} at sampling period {period} broken down by {breakdown}",
    "cost centre": "cost centre {id} {label} in {module} at {location}{caf}",
    "begin heap census": "start heap prof sample {era}",
    "heap census by stack": "heap prof sample {profile}, residency {bytes}, cost centre stack {stack}",
    "heap census by label": "heap prof sample {profile}, residency {bytes}, label {label}",
    "end heap census": "end prof sample {era}",
    "begin biographical census": "start heap prof sample {era} at time {time}",
    "time sample": "cap no {cap}, prof sample {tick}, cost centre stack {stack}",
    "begin time profile": "start time profiling, tick interval {period} (ns)",
    "info table": "Info Table: {address:x}:{closure}:{name} - {location}",
    "binary message": "binary message {data}",
    "begin concurrent mark": "concurrent mark began",
    "end concurrent mark": "concurrent mark ended: marked {objects} objects",
    "begin post-mark sync": "post-mark synchronization began",
    "end post-mark sync": "post-mark synchronization ended",
    "begin concurrent sweep": "concurrent sweep began",
    "end concurrent sweep": "concurrent sweep ended",
    "flush remembered set": "update remembered set flushed by {cap}",
    "nonmoving census": "nonmoving heap census {block_size}: {active_segments} active segments, {filled_segments} "
    "filled segments, {live_blocks} live blocks",
    "nonmoving segments pruned": "nonmoving segments pruned: {pruned} pruned segments, {free} free segments retained",
    "ticky counter": "ticky counter definition {id}, arity: {arity}, def kinds: {kinds}, name: {name}, "
    "itbl: {address:x}",
    "ticky sample": "ticky counter sample {id}: entry count: {entries}, {allocs} allocs, {allocd} allocd",
    "begin ticky sample": "ticky begin counter sample",
}
STATUSES = {
    "yielding": "thread yielding",
    "blocked": "thread blocked",
    "stack overflow": "stack overflow, size {stack_size}",
    "finished": "thread finished",
    "foreign call": "making a foreign call",
    "MVar": "blocked on an MVar",
    "MVar read": "blocked reading an MVar",
    "black hole": "blocked on black hole owned by thread {owner}",
    "I/O read": "blocked on I/O read",
    "I/O write": "blocked on I/O write",
    "threadDelay": "blocked on threadDelay",
    "STM retry": "blocked in STM retry",
}
CAPSET_TYPES = {"custom": "CapsetCustom", "process": "CapsetOsProcess", "clock domain": "CapsetClockDomain"}
ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\x1b": "\\ESC", "\n": "\\n", "\t": "\\t"})
LINE = re.compile(r" *(\d+): (.*)")


def worded(event):
    fields = {"address": 0, "owner": 0, "stack_size": 0} | event.fields
    if "status" in fields:
        fields["status"] = STATUSES.get(fields["status"], str(fields["status"])).format(**fields)
    if event.name == "create capability set":
        fields["type"] = CAPSET_TYPES[fields["type"]]
    for name in {"arguments", "variables"} & fields.keys():
        fields[name] = ",".join(f'"{text.translate(ESCAPES)}"' for text in fields[name])
    if isinstance(fields.get("stack"), list):
        fields["stack"] = ", ".join(map(str, fields["stack"]))
    if "data" in fields:
        fields["data"] = "".join(
            c if c.isprintable() and c != "\ufffd" else "." for c in fields["data"].decode(errors="replace")
        )
    balanced = fields.get("balanced_copied")
    fields["balanced"] = "" if balanced is None else f", {balanced} bytes balanced par copied"
    fields["caf"] = " CAF" * (fields.get("flags", 0) & 1)
    text = WORDING.get(event.name, f"{event.name}, which has no wording here").format(**fields).partition("\n")[0]
    return text if event.capability is None else f"cap {event.capability}: {text}"


def printed_events(text):
    """The time and text of each event in the output of `ghc-events show`."""
    lines = map(LINE.fullmatch, text.split("\nEvents:", 1)[1].split("\n"))
    return [(int(line[1]), line[2]) for line in lines if line and "event block: cap" not in line[2]]


def shown_by_ghc_events(path):
    done = subprocess.run(["ghc-events", "show", path], capture_output=True, check=True)
    return printed_events(done.stdout.decode(errors="replace"))


def differences(path, theirs):
    with eventlog.read_events(path) as log:
        ours = [(event.time, worded(event)) for event in log]
    if any(text.endswith("(stack overflow)") for _, text in theirs):  # Older releases leave the size out.
        ours = [(time, re.sub(r"(?<=stack overflow), size \d+", "", text)) for time, text in ours]
    ours = Counter(ours)
    theirs = Counter(theirs)
    return sorted([(*event, "only ours") for event in ours - theirs] + [(*event, "missing") for event in theirs - ours])


def main():
    places = [Path(place) for place in sys.argv[1:]]
    paths = [path for place in places for path in (sorted(place.rglob("*.eventlog")) if place.is_dir() else [place])]
    outcomes = Counter()
    for path in paths:
        reference = path.with_name(path.name + ".reference")
        if reference.exists():
            found = differences(path, printed_events(reference.read_bytes().decode(errors="replace")))
        elif shutil.which("ghc-events"):
            found = differences(path, shown_by_ghc_events(path))
        else:
            outcomes["skipped"] += 1
            continue
        outcomes["failed" if found else "passed"] += 1
        if found:
            print(f"{path.name}: {len(found)} differences", *(str(each)[:300] for each in found[:4]), sep="\n    ")
    print(f"reference: {outcomes['passed']} passed, {outcomes['failed']} failed, {outcomes['skipped']} skipped")
    return 1 if outcomes["failed"] or not outcomes["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
