import pytest

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import (
    package_of,
    printable,
    short_function,
    spreadsheet_safe,
    without_package_path,
    without_receiver,
)
from glviewer.core.base.units import format_duration, format_time, parse_time


@pytest.mark.parametrize(
    ("function", "short"),
    [
        ("pkg.(*T).fn.func1", "fn.func1"),
        ("net/http.(*conn).serve", "serve"),
        ("example.com/a.b/pkg.Run.func2.1", "Run.func2.1"),
        ("slices.Sort[...]", "Sort"),
        ("worker 3", "worker 3"),
    ],
)
def test_short_function(function, short):
    assert short_function(function) == short


@pytest.mark.parametrize(
    ("function", "short", "package"),
    [
        ("net/http.(*conn).serve", "http.(*conn).serve", "net/http"),
        ("github.com/caddyserver/caddy/v2.Run", "caddy.Run", "github.com/caddyserver/caddy/v2"),
        ("math/rand/v2.(*Rand).Int", "rand.(*Rand).Int", "math/rand/v2"),
        ("k8s.io/api/core/v1.Add", "v1.Add", "k8s.io/api/core/v1"),
        ("gopkg.in/yaml%2ev3.Unmarshal", "yaml.Unmarshal", "gopkg.in/yaml%2ev3"),
        ("main.Map[a/b.T].Get", "main.Map[a/b.T].Get", "main"),
    ],
)
def test_a_function_keeps_the_name_of_its_package(function, short, package):
    assert (without_package_path(function), package_of(function)) == (short, package)


def test_the_receiver_goes_before_the_package():
    names = "net/http.(*conn).serve", "main.expire.func1", "worker 3", "a/b"
    assert list(map(without_receiver, names)) == ["http…serve", "main.expire.func1", "worker 3", "b"]


def test_text_stays_text():
    assert printable("a\x1b[2J\n\0\ud800李") == "a\\x1b[2J\\n\\x00\\ud800李"
    assert [spreadsheet_safe(text) for text in ("=1+1", " @x", "a=b")] == ["'=1+1", "' @x", "a=b"]


def test_times_parse_exactly():
    assert [parse_time(text) for text in ("1.5s", "20ms", "300us", "7", "86400.000000001s")] == [
        1_500_000_000,
        20_000_000,
        300_000,
        7,
        86_400_000_000_001,
    ]
    for bad in ("", "ms", "1h30", "1e3", "9" * 19 + "s"):
        with pytest.raises(TraceError):
            parse_time(bad)


def test_formats():
    assert [format_duration(each) for each in (999, 999_700, 12_345_678)] == ["999 ns", "1.00 ms", "12.3 ms"]
    assert (format_duration(1500, "exact"), format_duration(1500, "scientific")) == ("1,500 ns", "1.500e-06 s")
    assert format_time(1_234_567_890, 1000) == "1.234 567 s"
    assert format_time(-20_000, 5000) == "-20 µs"
