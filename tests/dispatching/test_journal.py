import json

import pytest
from shops import SMALL_SCENARIO, read_dated_shop

import paretoshop
from paretoshop import Dispatcher

RULES = ("PT", "PT")


def write_journal(path, shop, events, **header_fields):
    """Without `header_fields`, this is a journal as release 0.2 wrote it."""
    header = {"format": 1, "shop": shop.digest(), "rule pair": "PT ; PT"} | header_fields
    path.write_text("".join(json.dumps(line) + "\n" for line in (header, *events)))
    return path


@pytest.mark.parametrize("value", [None, [1]])
@pytest.mark.parametrize("field_name", ["format", "shop", "rule pair", "protects_windows"])
def test_an_invalid_header_field_is_named(tmp_path, field_name, value):
    shop = read_dated_shop([{"job": "a", "time": 1}])
    path = write_journal(tmp_path / "events.jsonl", shop, [])
    path.write_text(json.dumps(json.loads(path.read_text()) | {field_name: value}) + "\n")
    with pytest.raises(paretoshop.InputError, match=f"events.jsonl: the field '{field_name}' "):
        Dispatcher(shop, RULES, journal=path)


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (None, "line 3: event"),
        ({"event": "arrive", "job": None, "time": 1}, "line 3: job"),
        ({"event": "arrive", "job": "a", "time": None}, "line 3: time"),
        ({"event": "arrive", "job": "b", "time": 1}, "line 3 cannot be replayed: job 'b'"),
    ],
)
def test_an_invalid_event_is_named_by_file_and_line(tmp_path, event, expected):
    shop = read_dated_shop([{"job": "a", "time": 1}])
    path = write_journal(tmp_path / "events.jsonl", shop, [{"event": "release", "job": "a", "time": 0}, event])
    with pytest.raises(paretoshop.InputError, match=f"events.jsonl.*{expected}"):
        Dispatcher(shop, RULES, journal=path)


def test_an_old_journal_replays_with_the_decisions_that_it_was_written_with(tmp_path):
    service = {"service_every": 10, "service_window": 3, "service_duration": 2, "service_rule": "strict"}
    shop = read_dated_shop([{"job": "a", "time": 15}], [{"machine": "A"} | service, {"machine": "B", "speed": 0.5}])
    release = {"event": "release", "job": "a", "time": 0}
    with Dispatcher(shop, RULES, journal=write_journal(tmp_path / "old.jsonl", shop, [release])) as dispatcher:
        assert dispatcher.tell(release).send_to == "A"
    for _ in range(2):
        with Dispatcher(shop, RULES, journal=tmp_path / "new.jsonl") as dispatcher:
            assert dispatcher.tell(release).send_to == "B"


def test_a_scenario_without_a_plant_is_rejected_before_a_journal_is_created(tmp_path):
    with pytest.raises(paretoshop.InputError, match="this scenario has no plant"):
        Dispatcher(SMALL_SCENARIO, RULES, journal=tmp_path / "events.jsonl")
    assert list(tmp_path.iterdir()) == []


def test_an_old_journal_of_a_scenario_without_a_plant_still_opens(tmp_path):
    release = {"event": "release", "job": "a", "time": 0, "steps": [{"M1": 1}]}
    path = write_journal(tmp_path / "events.jsonl", SMALL_SCENARIO, [release])
    with Dispatcher(SMALL_SCENARIO, RULES, journal=path) as dispatcher:
        assert dispatcher.state()["machines"]["M1"]["on its way"] == ["a"]


def test_a_journal_in_use_cannot_be_opened_again(tmp_path):
    shop = read_dated_shop([{"job": "a", "time": 1}])
    path = tmp_path / "events.jsonl"
    with Dispatcher(shop, RULES, journal=path), pytest.raises(paretoshop.InputError, match="in use"):
        Dispatcher(shop, RULES, journal=path)


def test_a_journal_of_another_shop_and_rule_pair_is_rejected(tmp_path):
    path = write_journal(tmp_path / "events.jsonl", read_dated_shop([{"job": "a", "time": 1}]), [])
    with pytest.raises(paretoshop.InputError, match="another shop and rule pair"):
        Dispatcher(read_dated_shop([{"job": "b", "time": 2}]), ("ECT", "SPT"), journal=path)
