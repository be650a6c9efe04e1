import pytest

import paretoshop

TABLES = {
    "machines": [{"machine": "A"}],
    "jobs": [{"job": name, "time (h)": 2} for name in "xy"],
    "settings": [{"setting": "start", "value": "2027-03-01 06:00"}],
}


def open_dispatcher(tmp_path):
    return paretoshop.Dispatcher(paretoshop.read(TABLES), ("PT", "PT"), journal=tmp_path / "events.jsonl")


def list_numbers(dispatcher):
    return [number for number, _, _ in dispatcher.list_events()]


@pytest.fixture
def dispatcher(tmp_path):
    """Its third event is dated seven months ahead."""
    with open_dispatcher(tmp_path) as dispatcher:
        dispatcher.release("x", "2027-03-01 08:00")
        dispatcher.arrive("x", "2027-03-01 08:05")
        dispatcher.finish("x", "2027-10-01 10:00")
        yield dispatcher


def test_withdrawing_a_mistyped_date_unlocks_the_dispatcher(dispatcher):
    with pytest.raises(paretoshop.InputError, match="before that of the latest event"):
        dispatcher.release("y", "2027-03-01 09:00")
    dispatcher.withdraw(3)
    assert dispatcher.state()["machines"]["A"]["running"] == ["x"]
    assert dispatcher.finish("x", "2027-03-01 10:00").send_to == "OUT"
    assert list_numbers(dispatcher) == [1, 2, 4]


def test_withdrawal_survives_a_restart_and_its_number_is_not_reused(dispatcher, tmp_path):
    dispatcher.withdraw(3)
    dispatcher.close()
    with open_dispatcher(tmp_path) as restored:
        assert restored.state() == dispatcher.state()
        restored.release("y", "2027-03-01 09:00")
        with pytest.raises(paretoshop.InputError, match="no event 3"):
            restored.withdraw(3)
    with open_dispatcher(tmp_path) as restored:
        assert list_numbers(restored) == [1, 2, 4]


def test_event_on_which_a_later_one_depends_is_kept(dispatcher):
    state = dispatcher.state()
    with pytest.raises(paretoshop.InputError, match="event 3 depends on event 2"):
        dispatcher.withdraw(2)
    assert dispatcher.state() == state


def test_earlier_event_that_changed_no_answer_can_be_withdrawn(dispatcher):
    dispatcher.release("y", "2027-10-01 11:00")
    dispatcher.breakdown("A", "2027-10-01 12:00")
    dispatcher.withdraw(4)
    assert dispatcher.state()["machines"]["A"] == {"down": True, "running": [], "queued": [], "on its way": []}


def test_journal_that_withdraws_an_unknown_event_is_refused(dispatcher, tmp_path):
    dispatcher.close()
    with (tmp_path / "events.jsonl").open("a") as file:
        file.write('{"withdraw":9}\n')
    with pytest.raises(paretoshop.InputError, match="line 5: withdraw is not the number of an event"):
        open_dispatcher(tmp_path)
