import pytest

from curvefit.data.memory import memory_limit


def system(root, membership, files):
    for name, text in {"proc/self/cgroup": membership, **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/\n", {"memory.max": "5000000\n"}),
        ("0::/jobs/7\n", {"jobs/7/memory.max": "max\n", "jobs/memory.max": "5000000\n"}),
        ("5:cpu:/\n4:memory:/docker/ab\n", {"memory/memory.limit_in_bytes": "5000000\n"}),
    ],
)
def test_a_containers_limit_is_read(tmp_path, membership, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    assert memory_limit(system(tmp_path, membership, files)) == 5_000_000


def test_a_group_without_a_limit_changes_nothing(tmp_path):
    unlimited = system(tmp_path / "a", "0::/\n", {"sys/fs/cgroup/memory.max": "max\n"})
    assert memory_limit(unlimited) == memory_limit(tmp_path / "b") > 10**8
