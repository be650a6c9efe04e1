import pytest

from paretoshop.api.support.files import write_atomic


def test_failed_write_keeps_the_old_file(tmp_path):
    def generate_chunks():
        yield "partial"
        raise OSError(28, "No space left on device")

    write_atomic(tmp_path / "front.csv", "old")
    with pytest.raises(OSError, match=r"front\.csv"):
        write_atomic(tmp_path / "front.csv", generate_chunks())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("front.csv", "old")]
