import datetime as dt
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paretoshop.io.parsers.date_columns import DateTexts
from paretoshop.io.parsers.dates import ParsedDate, detect_date_orders, parse_date

COMMON_FORMATS = (
    "%d/%m/%Y %H:%M",
    "%d.%m.%y",
    "%d-%m-%Y %I:%M:%S %p",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%dT%H:%M:%S.%f",
    "%Y-%m-%dT%H:%M-05:30",
)
OTHER_TEXTS = ("", "12", "1.2.3", "10.11.3", "31/02/2027", "13/01/2027 25:00", "2027-02-30T10:00", "1/2/27 6:00 CET")
DATES = st.datetimes(dt.datetime(2000, 1, 1), dt.datetime(2060, 1, 1))
TEXTS = st.builds(dt.datetime.strftime, DATES, st.sampled_from(COMMON_FORMATS)) | st.sampled_from(OTHER_TEXTS)


def parse_column(texts, order):
    """Return a `ParsedDate` for each text, or None if it is left to `parse_date`."""
    return [
        None if math.isnan(wall_time) else ParsedDate(wall_time, None if math.isnan(offset) else offset, is_date_only)
        for wall_time, offset, is_date_only in zip(*DateTexts(texts).parse_dates(order), strict=True)
    ]


@pytest.mark.parametrize("date_format", COMMON_FORMATS)
def test_common_notation_is_parsed_column_wise(date_format):
    texts = [dt.datetime(2027, 3, day, day, 30).strftime(date_format) for day in (1, 23)]
    assert parse_column(["", *texts], "dmy") == [None, *(parse_date(text, "dmy") for text in texts)]


def test_invalid_texts_are_left_to_parse_date():
    wall_times = DateTexts(["02/01/1970 00:01", *OTHER_TEXTS]).parse_dates("dmy").wall_time
    assert wall_times[0] == 86_460
    assert np.isnan(wall_times[1:]).all()


@settings(derandomize=True, max_examples=100)
@given(st.lists(TEXTS, min_size=1, max_size=6), st.sampled_from(["dmy", "mdy", "ymd", None]))
def test_results_equal_those_of_the_cell_parser(texts, order):
    assert DateTexts(texts).detect_orders(min_length=0) == detect_date_orders(texts)
    for text, date in zip(texts, parse_column(texts, order), strict=True):
        assert date is None or date == parse_date(text, order)


@pytest.mark.parametrize(
    "text",
    ["2027-03-01T24:00", "2027-03-01T10:60", "2027-03-01T10:00:60", "0000-03-01T10:00", "2027-03-01T10:00+25:00"],
)
def test_an_iso_text_out_of_range_is_left_to_parse_date(text):
    assert parse_column([text], None) == [None]


def test_iso_texts_of_several_layouts_are_parsed_beside_a_line_break():
    texts = ["2027-03-01T10:00Z", "2027-03-01T10:00:01.123456789", "1969-12-31T23:59:59.5+01:00"]
    assert parse_column([*texts, "a\nb"], None) == [*(parse_date(text, None) for text in texts), None]
