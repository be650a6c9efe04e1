import subprocess
import sys

import pytest

pytest.importorskip("numba_cuda", reason="needs the extra gpu")


pytestmark = pytest.mark.gpu


@pytest.mark.parametrize(
    ("setup_code", "expected_text"),
    [("sys.modules['loky'] = None", "[gpu]"), ("os.environ['CUDA_VISIBLE_DEVICES'] = ''", "driver")],
)
def test_a_missing_extra_or_driver_is_reported_in_one_line(tmp_path, setup_code, expected_text):
    script = f"import os, sys; {setup_code}; from paretoshop.cli import main; main()"
    command = [sys.executable, "-c", script, "learn", "paper-0.85", "--device", "cuda"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 2
    assert expected_text in process.stderr
    assert len(process.stderr.splitlines()) == 1
