"""Which table a source is."""

import pytest

import paretoshop


@pytest.mark.parametrize("content", ["", "\n\n", "days,start,end\n"])
def test_named_source_without_rows_is_refused(content, tmp_path):
    (tmp_path / "shifts.csv").write_text(content)
    with pytest.raises(paretoshop.InputError, match=r"shifts\.csv.*export it again"):
        paretoshop.read("press-shop", tmp_path / "shifts.csv")
