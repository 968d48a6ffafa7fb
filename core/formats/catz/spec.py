"""The names and numbers of docs/catz.md. Files depend on them: when the model changes, map it to these."""

from typing import NamedTuple

from glviewer.core.base.errors import TraceError
from glviewer.core.model.vocabulary import Activity, Category, Role

VERSION = 1
VERSION_MEMBER = "catz-version"
MANIFEST_MEMBER = "trace.json"
WORK_MEMBER = "work.json"
COLUMN_FOLDER = "columns/"
# Of trace.json and work.json. The work may also list every row.
MAX_JSON_BYTES = 32 * 10**6
MAX_JSON_MARKS = 10**6
JSON_BYTES_PER_ROW = 24
MAX_PARTS = 10_000
MAX_RATIO = 2000
ALWAYS_UNPACKED = 32 * 10**6
MAX_SMALL_CHUNKS = 10_000
VALUES_PER_CHUNK = 1 << 16
MAX_CHUNK_LENGTH = 1 << 22

UNITS = ("bytes", "count")
TYPES = ("bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)), "float32", "float64")

_COLUMNS = {
    "rows": "kind:uint8 id:int64 name:int32 parent:int32 stack:int32 first_lane:int32 first_span:int32",
    "lanes": "first:int32 stop:int32 kind:uint8",
    "regions": "row:int32 start:int64 end:int64 name:int32 task:int32 stack:int32 depth:int32 flags:uint8",
    "tasks": "id:int64 start:int64 end:int64 name:int32 parent:int32 row:int32 end_row:int32 stack:int32 flags:uint8",
    "instants": "row:int32 time:int64 kind:uint8 name:int32 text:int32 stack:int32 task:int32 value:int64",
    "strings": "data:uint8 offsets:int64",
    "frames": "function:int32 file:int32 line:int32 address:int64",
    "stacks": "frames:int32 offsets:int64 incomplete:bool",
}
TABLES = {table: dict(column.split(":") for column in columns.split()) for table, columns in _COLUMNS.items()}
SPAN_COLUMNS = {
    "spans/start": "int64",
    "spans/state": "uint8",
    "spans/flags": "uint8",
    "spans/stack": "int32",
    "spans/link": "int32",
    "lanes/hosted": "int32",
}
SLOT_COLUMNS = ("rows/first_span", "lanes/first", "lanes/stop", "lanes/hosted")  # int64 with over MOST_INT32_SLOTS
MOST_INT32_SLOTS = 2**31 - 2

CATEGORIES = {
    "none": Category.NONE,
    "running": Category.RUNNING,
    "gc": Category.GC,
    "stop_the_world": Category.STOP_THE_WORLD,
    "flush": Category.FLUSH,
    "syscall": Category.SYSCALL,
    "runnable": Category.RUNNABLE,
    "lock": Category.LOCK,
    "channel": Category.CHANNEL,
    "network": Category.NETWORK,
    "wait": Category.WAIT,
    "sleep": Category.SLEEP,
    "idle": Category.IDLE,
    "region": Category.REGION,
    "scheduler": Category.SCHEDULER,
}
ACTIVITIES = {
    "none": Activity.NONE,
    "running": Activity.RUNNING,
    "runnable": Activity.RUNNABLE,
    "syscall": Activity.SYSCALL,
    "waiting": Activity.WAITING,
}
ROLES = {
    "gc": Role.GC,
    "stop_the_world": Role.STOP_THE_WORLD,
    "processor": Role.PROCESSOR,
    "os_thread": Role.OS_THREAD,
    "actor": Role.ACTOR,
    "task": Role.TASK,
    "other": Role.OTHER,
}


class Column(NamedTuple):
    """An entry of the manifest's `columns`."""

    type: str
    length: int
    chunk_length: int
    chunk_bytes: list[int]


class Corrupt(TraceError):
    def __init__(self, detail: str) -> None:
        super().__init__(f"This .catz file is damaged: {detail}. Copy it again, or convert the original trace again.")


class PastLimit(TraceError):
    def __init__(self, detail: str) -> None:
        super().__init__(f"This .catz file is past a limit that none from glviewer reaches: {detail}.")
