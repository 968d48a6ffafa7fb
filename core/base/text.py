"""Keeps text from a trace as text, wherever it is shown."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MAJOR_VERSION = re.compile(r"v([2-9]|[1-9]\d+)")  # A package is named for the folder before this one.
_ESCAPED_VERSION = re.compile(r"%2ev\d+$")  # as in gopkg.in/yaml%2ev3


def printable(text: str) -> str:
    """`text` on one line, with escapes in place of whatever a terminal or a label would act on."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def natural_order(name: str) -> list[str]:
    """A key that sorts `node2` before `node10`."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def spreadsheet_safe(text: str) -> str:
    """`text` for a CSV cell: printable but for newlines and tabs, and behind an apostrophe if it starts a formula."""
    text = _CONTROLS.sub(lambda found: found[0] if found[0] in "\n\r\t" else printable(found[0]), text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def without_package_path(function: str) -> str:
    """`net/http.(*conn).serve` becomes `http.(*conn).serve`, and `example.com/caddy/v2.Run` becomes `caddy.Run`."""
    cut = function.split("[", 1)[0].rfind("/")
    package, dot, rest = function[cut + 1 :].partition(".")
    if cut < 0 or not dot:
        return function[cut + 1 :]
    if _MAJOR_VERSION.fullmatch(package):
        package = function[:cut].rpartition("/")[2]
    return f"{_ESCAPED_VERSION.sub('', package)}.{rest}"


def package_of(function: str) -> str:
    """With its path: `net/http`."""
    cut = function.split("[", 1)[0].rfind("/") + 1
    return function[:cut] + function[cut:].partition(".")[0]


def short_function(function: str) -> str:
    """`pkg.(*T).fn.func1` becomes `fn.func1`: the last real name, and the closures inside it."""
    parts = without_package_path(function.replace("[...]", "")).split(".")
    keep = len(parts) - 1
    while keep > 1 and re.fullmatch(r"(func|gowrap|deferwrap)?\d+", parts[keep]):
        keep -= 1
    return ".".join(parts[keep:]) if keep else function


def without_receiver(function: str) -> str:
    """`net/http.(*conn).serve` becomes `http…serve`."""
    whole, short = without_package_path(function), short_function(function)
    package = whole.partition(".")[0]
    return whole if whole in (short, f"{package}.{short}") or short == function else f"{package}…{short}"
