import errno
import sys

import pytest

from glviewer.viewer.cli import SUBCOMMANDS, main
from tests.support import DEMO, glviewer


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_help_opens_with_the_purpose_as_it_is_spelled(name):
    outcome = glviewer(name, "--help")
    assert outcome.status == 0 and SUBCOMMANDS[name][1:] in " ".join(outcome.out.split())


@pytest.mark.parametrize(
    ("platform", "code", "status"),
    [("linux", errno.EPIPE, 0), ("win32", errno.EINVAL, 0), ("linux", errno.EINVAL, 1), ("win32", errno.ENOSPC, 1)],
)
def test_only_a_reader_that_has_left_is_no_failure(platform, code, status, monkeypatch):
    class FailingOutput:
        def write(self, text):
            monkeypatch.setattr(sys, "platform", platform)
            raise OSError(code, "cannot write")

    monkeypatch.setattr(sys, "stdout", FailingOutput())
    assert main(["summary", str(DEMO)]) == status
