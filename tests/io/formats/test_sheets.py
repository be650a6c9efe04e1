"""Encodings, delimiters and keys of CSV and JSON files."""

import pytest

import paretoshop
from paretoshop import InputError
from paretoshop.io.formats import sheets
from paretoshop.io.formats.sheets import open_sheets, read_text

WESTERN_NAMES = ["Müller", "Größe", "à", "Ø12", "5µm", "90°", "€5", "Šroub", "café", "½", "“x”", "É", "a\u00a0b", "™"]
TEMPLATES = ["job,time\n{},5\n", "time\tjob\r\n5\t{}", "OTTO orders\n{}\n", "job,note\n{},<meta charset=windows-1252>"]


@pytest.fixture
def read_rows(tmp_path):
    def write_and_read(text, name="jobs.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return [list(row) for row in open_sheets(tmp_path / name)[0].rows]

    return write_and_read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_short_files_decode_exactly(encoding, tmp_path):
    names = WESTERN_NAMES if encoding == "cp1252" else [*WESTERN_NAMES, "Łódź", "机床", "Станок", "😀"]
    for text in (template.format(name) for template in TEMPLATES for name in names):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        assert read_text(tmp_path / "a.csv") == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_first_non_ascii_character_may_come_late(encoding, tmp_path):
    text = "a,1\n" * 400_000 + "Müller,2\n"
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.csv") == text


@pytest.mark.parametrize("data", [b"\xef\xbb\xbfjob\nM\xfcller\n", b"job\n\x81\x8d\xfc\n", b"\xff\xfej\x00o"])
def test_undecodable_bytes_are_refused(data, tmp_path):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(InputError, match="not a text file"):
        read_text(tmp_path / "a.csv")


def test_duplicate_json_key_is_refused(read_rows):
    with pytest.raises(InputError, match="the key 'jobs' more than once"):
        read_rows('{"jobs": [{"job": "a"}], "jobs": [{"job": "b"}]}', "shop.json")


def test_overlong_json_integer_is_refused(read_rows):
    with pytest.raises(InputError, match="not valid JSON"):
        read_rows('[{"time": ' + "1" * 5000 + "}]", "jobs.json")


@pytest.mark.parametrize(
    ("text", "expected_last_row"),
    [
        ("job;time\na;1,5\nb;2,5\n", ["b", "2,5"]),
        ("job;time (h, net)\n1;1,5\n2;2,5\n", ["2", "2,5"]),
        ("Orders, week 2\nPlant 1, hall 3\njob;time\na;1,5\n", ["a", "1,5"]),
        ("Orders, week 2\njob;note\na;red, large\nb;red, small\n", ["b", "red, small"]),
        ("Orders; week 2\njob,time\na,1\n", ["a", "1"]),
        ("job,machine\na,A;B;C;D\nb,A;B;C;D\n", ["b", "A;B;C;D"]),
        ("job,machine\n1,2|3|4\n2,2|3|4\n", ["2", "2|3|4"]),
        ("job,machine\n1,2;3;4\n2,2;3;4\n", ["2", "2;3;4"]),
        ("machine\nA|B\n", ["A|B"]),
        ('job,note\na,"x;y\n1;2;3\n4;5;6"\n', ["a", "x;y\n1;2;3\n4;5;6"]),
        ('job;note\na;5" pipe\nb;6" pipe\n', ["b", '6" pipe']),
        ("job\tnote\na\tx, y; z\n", ["a", "x, y; z"]),
        ("sep=|\njob|time\na|1,5\n", ["a", "1,5"]),
        ("job;weight, kg\na;1,5\n", ["a", "1,5"]),
        ("job;time\ra;1\r", ["a", "1"]),
        ("job, time\na, 1\n\x1a", ["a", "1"]),
        ('job,time\n="0042",1\n', ["0042", "1"]),
    ],
)
def test_delimiter_is_detected(text, expected_last_row, read_rows):
    assert read_rows(text)[-1] == expected_last_row


@pytest.mark.parametrize("declaration", ["sep=;\n", "\ufeffSEP=;\r\n", '"sep=;"\n', "sep=;;\n"])
def test_delimiter_declaration_applies_and_is_not_a_row(declaration, read_rows):
    assert read_rows(declaration + "a,b,c;d\n") == [["a,b,c", "d"]]


def test_too_many_rows_are_refused_before_they_are_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 10)
    (tmp_path / "jobs.csv").write_text('job,time\n"' + "a,1\n" * 20)
    with pytest.raises(paretoshop.InputError, match="spans 20 rows, and the limit is 10"):
        paretoshop.read(tmp_path / "jobs.csv")
