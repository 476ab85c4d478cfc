import errno

import pytest

from frothscope.core import InputError, atomic_path, parallel_map, refuse_overwrite


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space left"), InputError),
    ],
)
def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path, fault, raised):
    path = tmp_path / "readings.csv"
    path.write_text("old")
    with pytest.raises(raised), atomic_path(path) as scratch:
        scratch.write_text("half")
        raise fault
    assert [p.read_text() for p in tmp_path.iterdir()] == ["old"]


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.csv").touch()
    with pytest.raises(InputError, match="also an input"):
        refuse_overwrite(tmp_path / "sub" / ".." / "a.csv", [tmp_path / "a.csv"])


def test_parallel_map_keeps_order_and_reads_little_ahead():
    taken = []
    results = parallel_map(lambda i: i * i, (taken.append(i) or i for i in range(100)), jobs=2)
    assert next(results) == 0
    assert len(taken) <= 5
    assert list(results) == [i * i for i in range(1, 100)]
