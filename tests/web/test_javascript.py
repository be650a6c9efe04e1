import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_javascript_unit_tests_pass():
    paths = sorted((Path(__file__).parent / "javascript").glob("*.test.js"))
    assert paths
    process = subprocess.run(["node", "--test", *paths], capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
