from shops import read_dated_shop

from paretoshop import Dispatcher

SERVICE = {"service_every": 10, "service_window": 3, "service_duration": 2, "service_rule": "strict"}


def create_dispatcher(duration, machine_columns=None, **tables):
    machine = {"machine": "Press"} | SERVICE | (machine_columns or {})
    dispatcher = Dispatcher(read_dated_shop([{"job": "a", "time": duration}], [machine], **tables), ("PT", "PT"))
    dispatcher.release("a", 0)
    return dispatcher


def test_a_job_that_cannot_fit_is_named_when_it_starts():
    warning = create_dispatcher(15).arrive("a", 0).warning
    assert warning.startswith("job 'a' will make a strict service of machine 'Press' late by 4")


def test_an_overrun_that_misses_a_window_is_reported_once():
    dispatcher = create_dispatcher(5)
    assert dispatcher.arrive("a", 0).warning is None
    assert "machine 'Press' misses 1 strict service window(s), late by 3" in dispatcher.finish("a", 14).warning
    assert dispatcher.ready("Press", 16).warning is None


def test_start_at_gives_the_end_of_the_wait_for_maintenance():
    answer = create_dispatcher(7).arrive("a", 6)
    assert (answer.start, answer.service_at, answer.start_at) == ("a", 10, 12)


def test_service_at_includes_the_delay_that_keeps_the_next_window():
    columns = {"service_every": 13, "service_window": 7, "service_duration": 1, "last_service": -3}
    dispatcher = create_dispatcher(1, columns, shifts=[{"start": 8, "end": 16}])
    dispatcher.arrive("a", 8)
    assert dispatcher.finish("a", 9).service_at == 12
