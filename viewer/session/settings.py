"""The user's settings, and the hand-editable file that keeps them."""

import contextlib
import math
import tomllib
from dataclasses import dataclass, field, fields, replace
from itertools import takewhile
from typing import Any, NamedTuple

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.base.text import printable
from glviewer.core.base.units import NumberFormat
from glviewer.core.model.storage.budget import Limits
from glviewer.viewer.platform.folders import config_folder

LARGE_TRACES = "Large traces"


class Option(NamedTuple):
    label: str
    section: str
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] = (0, 0)
    per_window: bool = False  # Keys change it for one window; the file holds what new windows start with.
    zero: str = "off"  # what 0 means


def _option(default: Any, label: str, section: str, **details: Any) -> Any:
    return field(default=default, metadata={"option": Option(label, section, **details)})


@dataclass(frozen=True)
class Settings:
    scale: float = _option(1.0, "UI scale", "Appearance", limits=(0.5, 3.0))  # First, so that it stays in sight.
    theme: str = _option("dark", "Theme", "Appearance", choices=("dark", "light"))
    numbers: NumberFormat = _option("si", "Numbers", "Appearance", choices=("si", "scientific", "exact"))  # noqa: RUF009
    labels: bool = _option(True, "Row labels", "Timeline", per_window=True)
    span_labels: bool = _option(True, "Span labels", "Timeline", per_window=True)
    compact: bool = _option(False, "Compact rows", "Timeline", per_window=True)
    tooltips: bool = _option(True, "Tooltips", "Timeline", per_window=True)
    overlays: bool = _option(False, "GC overlays", "Timeline", per_window=True)
    stacks: bool = _option(False, "Stack flame lanes", "Timeline", per_window=True)
    plots: bool = _option(True, "Counter plots", "Timeline", per_window=True)
    group: bool = _option(True, "Group by function", "Timeline", per_window=True)
    axis: str = _option(
        "absolute", "Time axis", "Timeline", choices=("absolute", "origin", "zero", "clock", "utc"), per_window=True
    )
    animation_ms: int = _option(250, "Animation (ms)", "Moving about", limits=(0, 1000))
    w_and_s: str = _option("pan", "W and S keys", "Moving about", choices=("pan", "zoom"))
    magnifier: str = _option("auto", "Magnifier", "Moving about", choices=("auto", "follow", "roam"))
    magnifier_power: int = _option(16, "Magnifier power", "Moving about", limits=(2, 1024))
    editor: str = _option("", "Editor", "Source")
    memory_mb: int = _option(
        Limits().memory_mb, "Memory budget (MB)", LARGE_TRACES, limits=(0, 10**6), zero="half of what is free"
    )
    index_gb: int = _option(Limits().index_gb, "Indexes kept (GB)", LARGE_TRACES, limits=(0, 10**4), zero="none")

    def having(self, name: str, value: object) -> "Settings":
        return replace(self, **{name: checked_value(name, value)})


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Settings)}
_SWITCH = {"on": True, "true": True, "off": False, "false": False}


def allowed_values(name: str) -> str:
    option = OPTIONS[name]
    if isinstance(getattr(Settings, name), bool):
        return "true or false"
    if name == "editor":
        return "a command in quotes, which may have {file} and {line}; if empty, $VISUAL or $EDITOR"
    return ", ".join(option.choices) or f"a number from {option.limits[0]:.10g} to {option.limits[1]:.10g}"


def checked_value(name: str, value: object) -> Any:
    """`value`, from the file or as a command's word, in the setting's own type."""
    if name not in OPTIONS:
        raise TraceError(f"There is no setting {name!r}. Choose from: {', '.join(OPTIONS)}.")
    option, kind, word = OPTIONS[name], type(getattr(Settings, name)), str(value).strip().lower()
    if kind is bool and word in _SWITCH:
        return _SWITCH[word]
    if kind is str and not option.choices and isinstance(value, str):
        return "" if word in ('""', "''") else value.strip()
    if word in option.choices:
        return word
    if kind in (int, float):
        try:
            number = float(word)
        except ValueError:
            number = math.nan
        if option.limits[0] <= number <= option.limits[1]:
            return kind(number)
    raise TraceError(f"The setting {name} must be {allowed_values(name)}, not {value!r}.")


class SettingsFile:
    """`problem` says what is wrong in the file; the rest of it applies. Only `reset` writes to one that is no TOML."""

    def __init__(self, writable: bool = True) -> None:
        self.path = config_folder() / "settings.toml"
        self.writable = writable
        self.settings = Settings()
        self._breakage: str | None = None
        self._mistakes: dict[str, str] = {}
        # A name that a later release added is left alone; a near miss of ours is a typing error.
        for name, value in self._stored().items():
            try:
                self.settings = self.settings.having(name, value) if _is_ours(name) else self.settings
            except TraceError as error:
                self._mistakes[name] = printable(str(error))

    @property
    def problem(self) -> str | None:
        said = [self._breakage] if self._breakage else []
        if self._mistakes:
            said += [f"Left out of {self.path}:", *self._mistakes.values()]
        return " ".join(said) or None

    def _text(self) -> str:
        return self.path.read_text("utf-8-sig") if self.path.exists() else ""

    def _stored(self) -> dict[str, Any]:
        text, stored = "", dict[str, Any]()
        try:
            return tomllib.loads(text := self._text())
        except (OSError, ValueError, RecursionError) as error:
            self._note_breakage(error)
        for line in takewhile(lambda line: not line.lstrip().startswith("["), text.splitlines()):
            with contextlib.suppress(ValueError, RecursionError):  # Each setting is a line, so one costs no other.
                stored |= tomllib.loads(line)
        return stored

    def _note_breakage(self, error: Exception) -> None:
        cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else printable(str(error)).rstrip(".")
        self._breakage = f"{self.path} is broken: {cause}. Its sound lines are used, and it is not changed."

    def store(self, name: str, value: Any) -> None:
        """Changes one line of the file, and keeps the user's comments and other edits."""
        import tomlkit

        self.settings = self.settings.having(name, value)
        if self._breakage or not self.writable:
            return
        try:
            document = tomlkit.parse(self._text() or _template())
        except (OSError, ValueError) as error:
            self._note_breakage(error)
            raise TraceError(self.problem) from error
        document[name] = value
        self._write(tomlkit.dumps(document))
        self._mistakes.pop(name, None)

    def reset(self) -> None:
        """Back to the defaults. The old file is kept beside the new one."""
        if self.writable:
            if self.path.is_file():
                self.path.replace(self.path.with_suffix(".toml.old"))
            self._write(_template())
        self.settings, self._breakage, self._mistakes = Settings(), None, {}

    def _write(self, text: str) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(self.path) as file:
            file.write(text.encode())


def stored_limits() -> Limits:
    settings = SettingsFile(writable=False).settings
    return Limits(settings.memory_mb, settings.index_gb)


def _is_ours(name: str) -> bool:
    import difflib

    return name in OPTIONS or bool(difflib.get_close_matches(name.strip().lower(), OPTIONS, 1, 0.85))


def _template() -> str:
    lines = ["# glviewer's settings. Edit them here, or press the comma key in the viewer.", ""]
    for name, option in OPTIONS.items():
        default = getattr(Settings, name)
        text = f'"{default}"' if isinstance(default, str) else str(default).lower()
        lines.append(f"{name} = {text}  # {option.label}: {allowed_values(name)}")
    return "\n".join(lines) + "\n"
