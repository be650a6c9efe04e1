import pytest
from shops import read_dated_shop
from simulation_helpers import create_jobs, create_strict_machine, simulate_valid_schedule


def test_sequencing_fills_the_running_time_up_to_the_window():
    schedule = simulate_valid_schedule(
        read_dated_shop(create_jobs(3, 3, 3, 3, 7, 7, 7), [create_strict_machine(basis="running")])
    )
    assert [activity.end - activity.start for activity in schedule] == [3, 7, 2, 3, 7, 2, 3, 7, 2, 3]


@pytest.mark.parametrize("basis", ["elapsed", "fixed", "running"])
@pytest.mark.parametrize("routing", ["PT", "1e300 * 1e300 * PT"])
def test_routing_avoids_a_machine_whose_interval_is_too_short(basis, routing):
    machines = [create_strict_machine("A", basis=basis), {"machine": "B", "speed": 0.5}]
    schedule = simulate_valid_schedule(read_dated_shop(create_jobs(15), machines), (routing, "FIFO"))
    assert [activity.machine for activity in schedule if activity.kind == "job"] == ["B"]
