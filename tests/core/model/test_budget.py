import psutil
import pytest

from glviewer.core import TraceError
from glviewer.core.model.storage import budget


def test_the_variable_outranks_the_setting_and_that_what_is_free(monkeypatch):
    monkeypatch.delenv("GLVIEWER_MEMORY_MB", raising=False)
    monkeypatch.setattr(budget, "chosen_limits", budget.Limits)
    assert 0 < budget.memory_budget() <= psutil.virtual_memory().total / 2
    monkeypatch.setattr(budget, "chosen_limits", lambda: budget.Limits(memory_mb=700))
    assert budget.memory_budget() == 700 * 10**6
    monkeypatch.setenv("GLVIEWER_MEMORY_MB", "30")
    assert budget.memory_budget() == 30 * 10**6
    monkeypatch.setenv("GLVIEWER_MEMORY_MB", "2GB")
    with pytest.raises(TraceError, match="whole number of megabytes"):
        budget.memory_budget()


@pytest.mark.parametrize(
    ("membership", "limits"),
    [
        ("0::/\n", {"memory.max": "5000"}),
        ("0::/a/b\n", {"a/b/memory.max": "max", "a/memory.max": "5000", "c/memory.max": "1"}),
        ("3:cpu:/c\n2:memory:/docker/x\n", {"memory/memory.limit_in_bytes": "5000"}),
    ],
)
def test_a_containers_limit_is_found(membership, limits, tmp_path):
    files = {"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(budget.container_limits(tmp_path)) == [5000]
