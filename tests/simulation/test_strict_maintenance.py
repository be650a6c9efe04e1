"""The simulator times operations and maintenance so that strict windows are kept."""

from shops import read_dated_shop
from simulation_helpers import DAY_SHIFT, create_jobs, create_strict_machine, simulate_valid_schedule

import paretoshop


def test_maintenance_precedes_an_operation_that_would_make_it_late():
    result = paretoshop.simulate(read_dated_shop(create_jobs(7, 7), [create_strict_machine()]), ("PT", "PT"))
    starts = [(activity.kind, activity.start) for activity in result.schedule]
    assert starts == [("job", 0), ("service", 10), ("job", 12)]


def test_maintenance_goes_between_a_setup_and_an_operation_that_do_not_fit_together():
    jobs = [{"job": "a", "time": 10, "family": "red"}]
    shop = read_dated_shop(jobs, [create_strict_machine(initial_family="blue")], setups=[{"time": 4}])
    starts = [(activity.kind, activity.start) for activity in simulate_valid_schedule(shop)]
    assert starts[:3] == [("setup", 0), ("service", 10), ("job", 12)]


def test_an_operation_waits_so_that_a_running_window_opens_in_working_hours():
    machine = create_strict_machine(every=7, basis="running")
    schedule = simulate_valid_schedule(read_dated_shop(create_jobs(7.5), [machine], shifts=DAY_SHIFT))
    assert schedule[1].kind == "service" and schedule[1].start >= 32


def test_maintenance_waits_so_that_the_next_window_reaches_working_hours():
    machine = create_strict_machine(every=12, window=8, duration=1, last_service=-4)
    jobs = [{"job": "a", "time": 1, "release": 8}, {"job": "b", "time": 1, "release": 34}]
    schedule = simulate_valid_schedule(read_dated_shop(jobs, [machine], shifts=DAY_SHIFT))
    assert [activity.start for activity in schedule if activity.kind == "service"][:2] == [12, 32]


def test_an_operation_that_fits_no_interval_waits_for_one_maintenance_at_most():
    result = paretoshop.simulate(read_dated_shop(create_jobs(1, 15), [create_strict_machine()]), ("PT", "FIFO"))
    assert [(activity.kind, activity.start) for activity in result.schedule] == [
        ("job", 0),
        ("service", 10),
        ("job", 12),
        ("service", 27),
    ]
