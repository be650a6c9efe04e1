import errno
import os
import stat
from pathlib import Path

import pytest

from paretoshop.errors import InputError
from paretoshop.io import output_directory


def simulate_sharing_violations(monkeypatch, failure_count):
    """Make `Path.replace` fail as it does on Windows while another process has the file open."""
    original_replace = Path.replace
    attempts = []

    def replace_file(source, destination):
        attempts.append(destination)
        if len(attempts) <= failure_count:
            raise PermissionError(errno.EACCES, "Access is denied")
        return original_replace(source, destination)

    monkeypatch.setattr(Path, "replace", replace_file)
    monkeypatch.setattr(output_directory.time, "sleep", lambda _: None)


def test_replace_is_retried_until_the_reader_closes_the_file(tmp_path, monkeypatch):
    (path := tmp_path / "checkpoint.json").write_text("old")
    simulate_sharing_violations(monkeypatch, 3)
    output_directory.write_atomic(path, "new")
    assert path.read_text() == "new"


def test_file_that_stays_open_is_named_and_left_intact(tmp_path, monkeypatch):
    (path := tmp_path / "results.csv").write_text("old")
    simulate_sharing_violations(monkeypatch, 1000)
    with pytest.raises(PermissionError, match="close it") as raised:
        output_directory.write_atomic(path, "new")
    assert raised.value.filename == str(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("results.csv", "old")]


def test_archiving_results_is_retried(tmp_path, monkeypatch):
    (tmp_path / "front.csv").write_text("old")
    simulate_sharing_violations(monkeypatch, 2)
    output_directory.archive_results(tmp_path, ["front.csv"])
    assert (tmp_path / "earlier-1/front.csv").read_text() == "old"


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot sync a directory")
def test_new_directories_are_synced_and_the_last_after_the_rename(tmp_path, monkeypatch):
    path = tmp_path / "a/b/shop.json"
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append((os.fstat(descriptor).st_ino, path.exists())))
    output_directory.write_new_file(path, "{}")
    assert {tmp_path.stat().st_ino, (tmp_path / "a").stat().st_ino} <= {inode for inode, _ in synced}
    assert synced[-1] == (path.parent.stat().st_ino, True)


def test_file_system_without_directory_sync_is_writable(tmp_path, monkeypatch):
    def reject_directory(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", reject_directory)
    output_directory.write_atomic(tmp_path / "front.csv", "new")
    assert (tmp_path / "front.csv").read_text() == "new"


def test_leftover_temporary_file_does_not_block_the_output_directory(tmp_path):
    (tmp_path / ".0123456789ab.part").write_text("id,tardi")
    with output_directory.lock_new_directory(tmp_path, "plan") as output:
        assert output.path == tmp_path


def test_result_beside_a_temporary_file_blocks_the_output_directory(tmp_path):
    (tmp_path / ".0123456789ab.part").touch()
    (tmp_path / "front.csv").touch()
    with pytest.raises(InputError, match="holds files already"), output_directory.lock_new_directory(tmp_path, "plan"):
        pass
