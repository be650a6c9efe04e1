import json
import math
import subprocess
import sys

import pytest

import paretoshop

VALID_FIELDS = {"format": 1, "method": "q-mosa", "training": {}, "values": [[0] * 6] * 4}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[]", "expected a JSON object"),
        ("{", "cannot be read as JSON"),
        ('{"format": 2}', "format 2 is from a later paretoshop"),
        (json.dumps(VALID_FIELDS | {"method": "auto"}), "the field 'method'"),
        (json.dumps(VALID_FIELDS | {"values": [[1]]}), "the field 'values' must have .* rows"),
        (json.dumps(VALID_FIELDS | {"values": [[1]] * 4}), "the field 'values.0' must have 6 numbers, not 1"),
        (json.dumps(VALID_FIELDS | {"values": [[math.nan] * 6] * 4}), "the field 'values.0.0'"),
    ],
)
def test_an_invalid_file_is_rejected_with_its_path_and_the_cause(text, message, tmp_path):
    (tmp_path / "table.json").write_text(text)
    with pytest.raises(paretoshop.InputError, match=f"table.json: .*{message}"):
        paretoshop.read_q_table(tmp_path / "table.json")


def test_importing_the_planner_does_not_import_pydantic():
    code = "import sys, paretoshop.planning.planner; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
