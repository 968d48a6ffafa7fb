import os
import sys

import pytest

from glviewer.core.base.errors import TraceError
from glviewer.core.model.symbols import Frame
from glviewer.core.source.colours import coloured_lines
from glviewer.core.source.files import LARGEST_FILE, read_source
from glviewer.core.source.finder import SourceFinder, SourceMissing, mapping_for

TEXT = 'package db\n\n/* two\nlines */\nfunc (s *Store) Get() int {\n\treturn len("é") + 1\n}\n'


def frame(file, function="example.com/app/db.(*Store).Get", line=6):
    return Frame(function, str(file), line)


def write(path, text=TEXT):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.fixture
def finder(tmp_path, monkeypatch):
    write(tmp_path / "app/go.mod", '// The application.\nmodule "example.com/app"\n')
    (tmp_path / "app/cmd").mkdir()
    monkeypatch.chdir(tmp_path / "app/cmd")
    monkeypatch.setenv("GOROOT", str(tmp_path / "goroot"))
    monkeypatch.setenv("GOMODCACHE", str(tmp_path / "cache"))
    return SourceFinder([tmp_path / "traces"], {"/build": str(tmp_path / "mapped")})


@pytest.mark.parametrize(
    ("recorded", "here"),
    [
        ("./get.go", "traces/get.go"),
        ("./get.go", "app/cmd/get.go"),
        ("example.com/app/db/get.go", "app/db/get.go"),
        ("example.com/app@v1.4.0/db/get.go", "app/db/get.go"),
        ("/home/ci/checkout/db/get.go", "app/db/get.go"),
        ("C:\\work\\app\\db\\get.go", "app/db/get.go"),
        ("//host/share/db/get.go", "app/db/get.go"),
        ("net/http/get.go", "goroot/src/net/http/get.go"),
        ("/opt/other/go/src/net/http/get.go", "goroot/src/net/http/get.go"),
        ("github.com/BigCo/db@v1.0.0/get.go", "cache/github.com/!big!co/db@v1.0.0/get.go"),
        ("/ci/go/pkg/mod/github.com/!big!co/db@v1.0.0/get.go", "cache/github.com/!big!co/db@v1.0.0/get.go"),
        ("/ci/go/pkg/mod/github.com/!big!co/db@v1.0.0/get.go", "app/vendor/github.com/BigCo/db/get.go"),
        ("/build/db/get.go", "mapped/db/get.go"),
    ],
)
def test_a_file_is_found_wherever_it_was_built(finder, tmp_path, recorded, here):
    path = write(tmp_path / here)
    assert finder.read(frame(recorded)).path == path


def test_a_namesake_is_not_taken_for_the_file(finder, tmp_path):
    write(tmp_path / "app/get.go", TEXT.replace("Get", "Put"))
    with pytest.raises(SourceMissing) as missing:
        finder.read(frame("/usr/lib/other/src/net/get.go"))
    assert f"{tmp_path}/goroot/src/net/get.go (GOROOT)" in missing.value.places
    assert f"{tmp_path}/app/get.go (nearby), but line 6 is not in db.(*Store).Get" in missing.value.places


def test_a_changed_file_is_shown_with_a_warning_unless_a_better_one_exists(finder, tmp_path):
    changed = write(tmp_path / "old/db/get.go", "package db\n")
    assert finder.read(frame(changed)).mismatch(frame(changed)) == "The file has no line 6"
    fitting = write(tmp_path / "app/db/get.go")
    assert finder.read(frame(changed)).path == fitting


@pytest.mark.skipif(sys.platform == "win32", reason="It needs pipes and links.")
def test_only_regular_source_files_of_sane_size_are_read(finder, tmp_path):
    private = write(tmp_path / "notes.txt")
    (tmp_path / "link.go").symlink_to(private)
    (tmp_path / "folder.go").mkdir()
    os.mkfifo(tmp_path / "pipe.go")
    write(tmp_path / "large.go", b" " * (LARGEST_FILE + 1))
    reasons = {"notes.txt": "not a source", "link.go": "not a source", "large.go": "larger than 4 MB"}
    reasons |= {"folder.go": "not a regular", "pipe.go": "not a regular", "a\0.go": r"a\\x00.go was not found"}
    for name, reason in reasons.items():
        with pytest.raises(SourceMissing, match=reason):
            finder.read(frame(tmp_path / name))


def test_a_file_as_windows_saves_it_has_the_same_lines(tmp_path):
    clean = read_source(write(tmp_path / "a.go")).lines
    assert read_source(write(tmp_path / "b.go", TEXT.replace("\n", "\r\n").encode("utf-8-sig"))).lines == clean
    assert read_source(write(tmp_path / "c.go", b"a\x0cb\xff\nc")).lines == ["a\x0cb\ufffd", "c"]


def test_one_choice_maps_the_whole_checkout(finder, tmp_path):
    chosen, sibling = write(tmp_path / "elsewhere/db/get.go"), write(tmp_path / "elsewhere/web/get.go")
    mapping = mapping_for("/ci/job7/db/get.go", chosen)
    assert mapping == mapping_for("/ci/job7/db/get.go", tmp_path / "elsewhere") == ("/ci/job7", str(chosen.parents[1]))
    assert SourceFinder([], dict([mapping])).read(frame("/ci/job7/web/get.go")).path == sibling
    assert SourceFinder([], dict([mapping_for("./get.go", chosen)])).read(frame("./get.go")).path == chosen
    with pytest.raises(TraceError, match=r"is neither put\.go nor a folder"):
        mapping_for("/ci/job7/db/put.go", chosen)


def test_colours_cover_each_line_exactly(tmp_path):
    file = read_source(write(tmp_path / "a.go"))
    lines = coloured_lines(file)
    assert ["".join(text for text, _ in line) for line in lines] == file.lines
    assert lines[3] == [("lines */", "comment")]
    assert {("return", "keyword"), ("len", "function"), ('"é"', "string"), ("1", "number")} <= set(lines[5])
    haskell = read_source(write(tmp_path / "A.hs", "-- note\nmain = do\n"))
    assert coloured_lines(haskell)[0] == [("-- note", "comment")]
