import pytest

from paretoshop.io.tables.headers import format_mapping
from paretoshop.web.messages import remove_server_paths, replace_options


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/srv/data/runs/1-a/shop/files/my orders.csv, cell B2", "my orders.csv, cell B2"),
        ("/srv/data/shops/1-a/plans/0f/shop/down.json, table downtime, entry 1", "Downtime and absences, entry 1"),
        ("/srv/data/shops/1-a/choices.json, table settings: x", "Settings and mapping: x"),
        ("/srv/data/shops/1-a/files/down.json, table jobs", "down.json, table jobs"),
    ],
)
def test_paths_become_the_names_that_the_user_knows(text, expected):
    assert remove_server_paths(text, "/srv/data") == expected


@pytest.mark.parametrize("header", ["Time", "Délai", "Op no", "Customer's date", "a=b"])
def test_mapping_option_becomes_a_choice(header):
    text = f"pass {format_mapping(header, 'nothing')}, or stop"
    assert replace_options(text) == f"choose “nothing” for “{header}” (under Tables), or stop"


def test_option_becomes_a_field_but_a_quoted_name_is_kept():
    assert replace_options("shorten --freeze for '--now'") == "shorten “Freeze” for '--now'"
