from pathlib import Path

import pytest

from glviewer.core.model.symbols import Frame
from glviewer.core.source.definitions import definition_of
from glviewer.core.source.files import SourceFile

TEXTS = {
    "a.go": """package db
func (s *Store[K]) Get(
\tkey K,
) int {
\treturn 1
}
const key = "secret"
func Put() { work() }
var table = load()""",
    "a.h": """#define KEY "secret"
int declared(void);
static int
work(int n)
{
  return declared();
}
int other = 1;""",
    "a.s": 'TEXT runtime·futex(SB),NOSPLIT,$0\n\tRET\nTEXT ·other<ABIInternal>(SB),0,$0\n\tRET\nDATA key(SB), $"s"',
    "a.hs": 'module A.B where\nfib 0 = 1\nfib n = go n\n  where go = id\nkey = "secret"',
}


@pytest.mark.parametrize(
    ("name", "function", "line", "lines"),
    [
        ("a.go", "x.org/db.(*Store[...]).Get", 5, range(2, 7)),
        ("a.go", "x.org/db.Run.(*Store[...]).Get.func1", 5, range(2, 7)),
        ("a.go", "x.org/db.Put", 8, range(8, 9)),
        ("a.go", "x.org/db.(*Cache).Get", 5, None),
        ("a.go", "x.org/db.(*Store).Put", 8, None),
        ("a.go", "x.org/db.(*Store).Get", 7, None),
        ("a.go", "main.Put", 8, None),
        ("a.go", "x.org/db.init", 7, None),
        ("a.go", "", 5, None),
        ("a.go", "x.org/db.Put", 99, None),
        ("a.h", "work", 6, range(4, 8)),
        ("a.h", "work", 8, None),
        ("a.h", "declared", 6, None),
        ("a.h", "KEY", 1, None),
        ("a.h", "", 6, None),
        ("a.s", "runtime.futex", 2, range(1, 3)),
        ("a.s", "runtime.other", 4, range(3, 5)),
        ("a.s", "runtime.futex", 4, None),
        ("a.hs", "A.B.fib", 2, range(2, 5)),
        ("a.hs", "A.B.fib.go", 4, range(3, 5)),
        ("a.hs", "Main.fib", 2, None),
        ("a.hs", "A.B.fib", 5, None),
    ],
)
def test_a_definition_is_found_only_around_its_own_lines(name, function, line, lines):
    assert definition_of(Frame(function, name, line), SourceFile(Path(name), TEXTS[name].split("\n"))) == lines
