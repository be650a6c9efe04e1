import pytest
from shops import read_dated_shop

from paretoshop.model.kernel_data import build_machine_records

WEEKDAY_SHIFT = {"days": "Mon-Fri", "start": "06:00", "end": "14:00"}


@pytest.mark.parametrize(
    ("interval", "tables", "expected"),
    [
        (400, {}, 400 - 336),
        (200, {"shifts": [WEEKDAY_SHIFT]}, 200 - 80),
        (76, {"shifts": [WEEKDAY_SHIFT]}, -62),  # Friday at 10:00
        (400, {"downtime": [{"start": "2026-12-24 00:00", "end": "2026-12-26 00:00"}]}, 400 - 288),
        (200, {"shifts": [WEEKDAY_SHIFT | {"valid_from": "2027-01-05"}]}, 200 - 80),
        (400, {"shifts": [{"start": "2027-01-04 06:00", "end": "2027-01-04 14:00"}]}, 400 - 336),
    ],
)
def test_first_running_window_counts_only_open_time_since_the_last_service(interval, tables, expected):
    machine = {"machine": "M", "service_every": interval, "service_window": 8, "service_duration": 2}
    machine |= {"service_basis": "running", "last_service": "2026-12-21 00:00"}
    (record,) = build_machine_records(read_dated_shop([{"job": "a", "time": 1}], [machine], **tables).plant)
    assert record["last_end"] + record["interval"] == expected
