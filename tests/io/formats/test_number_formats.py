import datetime as dt

import pytest

from paretoshop.io.formats.cells import InvalidCell
from paretoshop.io.formats.number_formats import EPOCH_1900, EPOCH_1904, convert_iso_value, create_converter


@pytest.mark.parametrize(
    "format_code",
    [
        *("General", "0", "0.00", "00.00", "#,##0", "0.00E+00", "@", "# ?/?", '0 "pcs"', '00" pcs"', '0.0" m"'),
        *("[Red]0;[Blue]-0", '_-* #,##0.00\\ "€"_-', "[$€-407]#,##0", "0_)", "0.0_%", "", '"day "0'),
    ],
)
def test_plain_number_formats_have_no_converter(format_code):
    assert create_converter(format_code, EPOCH_1900) is None


@pytest.mark.parametrize(
    ("format_code", "value", "expected"),
    [
        ("000000", 42.0, "000042"),
        ("000", 123456.0, "123456"),
        ('"WO-"0000', 7.0, "WO-0007"),
        ("00\\-000", 1234.0, "01-234"),
        ("000-00;[Red]0", 1234567.0, "12345-67"),
        ("000_)", 5.0, "005"),
        ("000", 2.5, 2.5),
        ("000", -2.0, -2.0),
        ("0%", 0.125, "12.5%"),
        ("0.00%", 0.07, "7%"),
        ("0%", 1e-9, "0.0000001%"),
        ('0"%"', 85.0, "85%"),
        ('0.0" h"', 1.25, "1.25 h"),
        ("0\\ \\m\\i\\n", 90.0, "90 min"),
        ("yyyy-mm-dd", 46448.0, dt.date(2027, 3, 2)),
        ("mmm", 46448.0, dt.date(2027, 3, 2)),
        ("[$-F800]dddd\\,\\ mmmm\\ dd", 46448.5, dt.datetime(2027, 3, 2, 12)),
        ("DD.MM.YYYY HH:MM", 46448.0, dt.datetime(2027, 3, 2)),
        ("h:mm", 46448.25, dt.datetime(2027, 3, 2, 6)),
        ("[h]:mm", 400.0, dt.timedelta(days=400)),
        ("[mm]:ss", -0.25, dt.timedelta(hours=-6)),
    ],
)
def test_number_converts_to_its_displayed_value(format_code, value, expected):
    actual = create_converter(format_code, EPOCH_1900)(value)
    assert actual == expected
    assert isinstance(actual, type(expected))


@pytest.mark.parametrize("epoch", [EPOCH_1900, EPOCH_1904])
@pytest.mark.parametrize("format_code", ["h:mm", "[h]:mm", "h:mm AM/PM", "mm:ss", "d hh:mm", "yyyy-mm-dd hh:mm"])
@pytest.mark.parametrize("hours", [0, 1 / 3, 24, 26.25])
def test_durations_do_not_depend_on_the_date_system(epoch, format_code, hours):
    assert create_converter(format_code, epoch)(hours / 24) == dt.timedelta(hours=hours)


@pytest.mark.parametrize("serial", [20270302.0, 1e300, float("nan")])
def test_serial_beyond_the_calendar_is_invalid(serial):
    assert isinstance(create_converter("yyyy-mm-dd", EPOCH_1900)(serial), InvalidCell)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2027-03-02", dt.date(2027, 3, 2)),
        ("2027-03-02T00:00:00", dt.datetime(2027, 3, 2)),
        ("PT26H15M00S", dt.timedelta(hours=26, minutes=15)),
        ("-P1DT0.5S", -dt.timedelta(days=1, seconds=0.5)),
        ("06:30:00", dt.timedelta(hours=6.5)),
        ("2027-02-30", "2027-02-30"),
    ],
)
def test_iso_value_without_a_format_keeps_its_type(text, expected):
    assert convert_iso_value(text, None, EPOCH_1900) == expected
