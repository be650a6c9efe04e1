import datetime as dt
import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from shops import add_side_constraints, draw_job_shop, read_dated_shop, read_tables
from simulation_helpers import DAY_SHIFT, create_tight_shop, draw_constrained_routed_shop, draw_rule_pair

import paretoshop
from paretoshop import Dispatcher


def replay_decisions(dispatcher, events):
    """Return the machines that each job visits, and the order of jobs on each machine."""
    routes = {}
    sequences = {}
    for event in events:
        answer = dispatcher.tell(event)
        if answer.send_to not in (None, "OUT"):
            routes.setdefault(event["job"], []).append(answer.send_to)
        if answer.start:
            sequences.setdefault(answer.machine, []).append(answer.start)
    return routes, sequences


def get_simulated_decisions(result):
    routes = {}
    sequences = {}
    operations = [activity for activity in result.schedule if activity.kind == "job"]
    for activity in sorted(operations, key=lambda activity: activity.step):
        routes.setdefault(activity.job, []).append(activity.machine)
    for activity in operations:
        sequences.setdefault(activity.machine, []).append(activity.job)
    return routes, sequences


@pytest.mark.kernel
@settings(max_examples=80)
@given(st.integers(0, 10**6), st.booleans())
@example(25996, True)  # a job returns to a machine whose new operation will be interrupted by a breakdown
def test_replaying_a_simulated_history_gives_the_same_decisions(seed, has_side_constraints):
    rng = random.Random(seed)
    tables = draw_job_shop(rng, rng.randint(1, 60), rng.randint(1, 4), rng.choice([0, 300]))
    if has_side_constraints:
        for machine in tables["machines"]:
            if rng.random() < 0.6:
                machine |= {"breakdown_every": 30, "breakdown_duration": 4}
            if rng.random() < 0.6:
                machine |= {"service_every": 9, "service_window": 3, "service_duration": 2, "last_service": 0}
        tables = add_side_constraints(rng, tables)
    shop = read_tables(tables)
    pair = draw_rule_pair(rng)
    result = paretoshop.simulate(shop, pair)
    assert replay_decisions(Dispatcher(shop, pair), result.events()) == get_simulated_decisions(result)


@pytest.mark.kernel
@settings(max_examples=60)
@given(st.integers(0, 10**6))
def test_tight_strict_windows_give_the_decisions_and_warnings_of_the_simulator(seed):
    shop = create_tight_shop(random.Random(seed))
    result = paretoshop.simulate(shop, ("ECT", "EDD"))
    answers = list(map(paretoshop.Dispatcher(shop, ("ECT", "EDD")).tell, result.events()))
    for machine in shop.machines:
        expected = [row.job for row in result.schedule if row.kind == "job" and row.machine == machine.name]
        assert [answer.start for answer in answers if answer.start and answer.machine == machine.name] == expected
    assert any(answer.warning for answer in answers) == bool(result.notes)


@pytest.mark.kernel
@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_replaying_a_history_with_route_constraints_gives_the_same_decisions(seed):
    rng = random.Random(seed)
    shop = draw_constrained_routed_shop(rng)
    pair = draw_rule_pair(rng)
    result = paretoshop.simulate(shop, pair)
    assert replay_decisions(Dispatcher(shop, pair), result.events()) == get_simulated_decisions(result)
    announced_times = {}
    for event, answer in zip(result.events(), map(Dispatcher(shop, pair).tell, result.events()), strict=True):
        if event["event"] == "resume":
            assert announced_times.pop(event["job"]) == event["time"]
        announced_times |= answer.resume_at or {}
    assert not announced_times


def test_job_waits_until_its_predecessor_is_complete():
    jobs = [{"job": "part", "time": 2, "wait": 3}, {"job": "assembly", "time": 1, "after": "part"}]
    dispatcher = Dispatcher(read_dated_shop(jobs), ("ECT", "SPT"))
    assert dispatcher.release("assembly", 0).send_to is None
    assert dispatcher.state()["waiting"] == ["assembly"]
    dispatcher.release("part", 0)
    dispatcher.arrive("part", 0)
    assert dispatcher.finish("part", 2).resume_at == {"assembly": 5}
    assert dispatcher.resume("assembly", 5).send_to == "M"
    with pytest.raises(paretoshop.InputError, match="cannot resume: its step 1 is on its way"):
        dispatcher.resume("assembly", 6)


def test_unsplittable_step_has_a_start_time():
    shop = read_dated_shop([{"job": "a", "time": 3, "splittable": "no"}], shifts=DAY_SHIFT)
    dispatcher = Dispatcher(shop, ("ECT", "SPT"))
    dispatcher.release("a", 14)
    assert dispatcher.arrive("a", 14).start_at == 32


def test_release_of_a_finished_job_is_rejected_unless_the_journal_predates_progress(tmp_path):
    shop = read_dated_shop([{"job": "a", "time": 3, "done": "yes"}])
    path = tmp_path / "events.jsonl"
    with Dispatcher(shop, ("ECT", "SPT"), journal=path) as dispatcher, pytest.raises(ValueError, match="is done"):
        dispatcher.release("a", 0)
    path.write_text(path.read_text().replace('"uses_progress": true, ', ""))
    with Dispatcher(shop, ("ECT", "SPT"), journal=path) as dispatcher:
        assert dispatcher.release("a", 0).send_to == "M"


def create_dispatcher(**options):
    return Dispatcher(
        read_dated_shop([{"job": "listed", "time": 2}], [{"machine": "A"}, {"machine": "B"}]), ("ECT", "SPT"), **options
    )


EVENTS_AND_ANSWERS = [
    ({"event": "release", "job": "x", "time": 0, "steps": [{"A": 5, "B": 9}, {"B": 1}]}, {"send_to": "A"}),
    ({"event": "arrive", "job": "x", "time": 0}, {"machine": "A", "start": "x"}),
    ({"event": "breakdown", "machine": "B", "time": "2027-01-04 01:00"}, {"machine": "B"}),
    ({"event": "release", "job": "listed", "time": 2}, {"send_to": "A"}),
    ({"event": "arrive", "job": "listed", "time": 2.5}, {"machine": "A"}),
    ({"event": "finish", "job": "x", "time": 3}, {"send_to": "B", "machine": "A", "start": "listed"}),
    ({"event": "arrive", "job": "x", "time": 3}, {"machine": "B"}),
    ({"event": "repair", "machine": "B", "time": 8}, {"machine": "B", "start": "x"}),
    ({"event": "finish", "job": "x", "time": 9}, {"send_to": "OUT", "machine": "B"}),
]


def get_answer_fields(answer):
    return {name: value for name, value in answer._asdict().items() if value is not None}


def tell_events(dispatcher, events_and_answers):
    """Tell each event, and assert that it gets its expected answer."""
    for event, expected in events_and_answers:
        assert get_answer_fields(dispatcher.tell(event)) == expected


def test_a_repeated_event_gets_its_first_answer():
    dispatcher = create_dispatcher()
    for event_count in range(1, len(EVENTS_AND_ANSWERS) + 1):
        tell_events(dispatcher, EVENTS_AND_ANSWERS[:event_count])
    assert dispatcher.state()["machines"]["A"]["running"] == ["listed"]


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ({"event": "finish", "job": "listed", "time": 3}, "its step 1 is queued"),
        ({"event": "finish", "job": "x", "time": 3, "step": 2}, "its step 1 is running"),
        ({"event": "finish", "job": "x", "time": 1}, "before that of the latest event"),
        ({"event": "arrive", "job": "nobody", "time": 3}, "has not been released"),
        ({"event": "release", "job": "x", "time": 3}, "released already"),
        ({"event": "release", "job": "listed", "time": 2, "weight": 5}, "with other details"),
        ({"event": "release", "job": "new", "time": 3}, "needs steps"),
        ({"event": "release", "job": "new", "time": 3, "steps": [{"Z": 1}]}, "'Z' is not in the shop"),
        ({"event": "release", "job": "new", "time": 3, "steps": [{"A": float("nan")}]}, "steps"),
        ({"event": "repair", "machine": "A", "time": 3}, "is not down"),
        ({"event": "breakdown", "machine": "B", "time": 3}, "down already"),
        ({"event": "ready", "machine": "A", "time": 1e14}, "too long after"),
        ({"event": "explode", "time": 3}, "does not match"),
    ],
)
def test_an_impossible_event_is_rejected_and_changes_nothing(event, message):
    dispatcher = create_dispatcher()
    for earlier, _ in EVENTS_AND_ANSWERS[:5]:
        dispatcher.tell(earlier)
    before = dispatcher.state()
    with pytest.raises(paretoshop.InputError, match=message):
        dispatcher.tell(event)
    assert dispatcher.state() == before
    assert [get_answer_fields(dispatcher.tell(later)) for later, _ in EVENTS_AND_ANSWERS[5:]] == [
        answer for _, answer in EVENTS_AND_ANSWERS[5:]
    ]


def create_day_shift_dispatcher():
    machine = {"machine": "M", "service_every": 12, "service_window": 3, "service_duration": 1}
    dispatcher = Dispatcher(read_dated_shop([{"job": "a", "time": 2}], [machine], shifts=DAY_SHIFT), ("PT", "PT"))
    dispatcher.release("a", 0)
    return dispatcher


def test_a_closed_machine_starts_its_job_at_ready_at():
    dispatcher = create_day_shift_dispatcher()
    assert dispatcher.arrive("a", 0).ready_at == 8
    assert dispatcher.ready("M", 8).start == "a"


def test_an_idle_machine_gets_service_at():
    dispatcher = create_day_shift_dispatcher()
    dispatcher.arrive("a", 8)
    assert dispatcher.finish("a", 10).service_at == 12


def test_an_event_over_300_days_after_the_latest_is_rejected():
    dispatcher = create_day_shift_dispatcher()
    with pytest.raises(paretoshop.InputError, match="over 300 days"):
        dispatcher.arrive("a", dt.datetime(2028, 1, 4, 8))


def test_a_restart_restores_the_state_even_after_a_torn_write(tmp_path):
    path = tmp_path / "events.jsonl"
    with create_dispatcher(journal=path) as dispatcher:
        tell_events(dispatcher, EVENTS_AND_ANSWERS[:5])
        expected = dispatcher.state()
    # Longer than all later events together, so that part of it remains after them.
    torn_line = b'{"event": "release", "job": "' + b"x" * 800
    path.write_bytes(path.read_bytes() + torn_line)
    for _ in range(2):
        with create_dispatcher(journal=path) as dispatcher:
            assert dispatcher.state() == expected
            tell_events(dispatcher, EVENTS_AND_ANSWERS)
            expected = dispatcher.state()


def test_an_event_with_dates_can_be_repeated_after_a_restart(tmp_path):
    shop = read_dated_shop([{"job": "a", "time": 1}])
    morning = dt.datetime(2027, 1, 4, 8)
    for _ in range(2):
        with Dispatcher(shop, ("PT", "PT"), journal=tmp_path / "events.jsonl") as dispatcher:
            assert dispatcher.release("a", morning, due=morning + dt.timedelta(1)).send_to == "M"


def test_a_machine_can_fail_again_at_the_time_of_its_repair(tmp_path):
    with create_dispatcher(journal=tmp_path / "events.jsonl") as dispatcher:
        for kind in ("breakdown", "breakdown", "repair", "repair", "breakdown", "breakdown"):
            dispatcher.tell({"event": kind, "machine": "A", "time": 1})
            assert dispatcher.state()["machines"]["A"]["down"] == (kind == "breakdown")
        with pytest.raises(paretoshop.InputError, match="event 3 depends on event 2"):
            dispatcher.withdraw(2)
    with create_dispatcher(journal=tmp_path / "events.jsonl") as dispatcher:
        assert (dispatcher.state()["events"], dispatcher.state()["machines"]["A"]["down"]) == (3, True)


SIMULTANEOUS_EVENTS_AND_ANSWERS = [
    ({"event": "release", "job": "x", "time": 1, "steps": [{"A": 0}, {"B": 0}, {"A": 5}]}, {"send_to": "A"}),
    ({"event": "arrive", "job": "x", "time": 1}, {"machine": "A", "start": "x"}),
    ({"event": "finish", "job": "x", "time": 1}, {"send_to": "B", "machine": "A"}),
    ({"event": "arrive", "job": "x", "time": 1}, {"machine": "B", "start": "x"}),
    ({"event": "finish", "job": "x", "time": 1}, {"send_to": "A", "machine": "B"}),
    ({"event": "arrive", "job": "x", "time": 1}, {"machine": "A", "start": "x"}),
]


def test_steps_without_duration_need_no_step_number_and_can_be_retried():
    dispatcher = create_dispatcher()
    for entry in SIMULTANEOUS_EVENTS_AND_ANSWERS:
        tell_events(dispatcher, [entry, entry])
    assert dispatcher.finish("x", 1).send_to == "A"  # a delayed retry, since the running step takes time
    assert (dispatcher.state()["events"], dispatcher.state()["machines"]["A"]["running"]) == (6, ["x"])


def test_a_resent_sequence_of_simultaneous_events_changes_nothing():
    dispatcher = create_dispatcher()
    for event_count in range(1, len(SIMULTANEOUS_EVENTS_AND_ANSWERS) + 1):
        for _ in range(2):
            tell_events(dispatcher, SIMULTANEOUS_EVENTS_AND_ANSWERS[:event_count])
            assert dispatcher.state()["events"] == event_count
