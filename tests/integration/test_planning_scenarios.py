"""End-to-end scenarios from production planning: calendars, dates, pins, warm starts and edited workbooks."""

import csv
import datetime as dt
import random

import openpyxl
import pytest
from shops import add_side_constraints, create_settings, draw_order_book, read_dated_shop, read_tables

import paretoshop

WEEKDAYS = [{"days": "Mon-Fri", "start": "08:00", "end": "16:00"}]


def find_best_plan(shop, **options):
    return paretoshop.plan(shop, **{"objectives": "makespan", "evaluations": 5000} | options).plans[0]


def write_and_read_times(shop, tmp_path):
    output_directory = paretoshop.write(
        paretoshop.plan(shop, objectives="makespan", evaluations=1000), tmp_path / "out", report=False
    )
    with open(output_directory / "schedules.csv", newline="", encoding="utf-8") as file:
        return [(row["kind"], row["start"], row["end"]) for row in csv.DictReader(file)]


@pytest.fixture
def friday_shop():
    return read_dated_shop([{"job": "a", "time": 10, "release": "2027-01-08 12:00"}], shifts=WEEKDAYS)


def test_planned_work_pauses_over_the_weekend(friday_shop, tmp_path):
    assert write_and_read_times(friday_shop, tmp_path) == [("job", "2027-01-08T12:00:00", "2027-01-11T14:00:00")]


def test_simulated_work_pauses_like_planned_work(friday_shop):
    assert paretoshop.simulate(friday_shop, ("PT", "PT")).schedule == find_best_plan(friday_shop).schedule


def test_work_skips_a_short_friday_a_holiday_and_overlapping_downtime(tmp_path):
    shifts = [{"days": "Mon-Thu", "start": "8:00", "end": "16:00"}, {"days": "Fri", "start": "8:00", "end": "12:00"}]
    closed_intervals = [
        ("2027-01-09", "2027-01-09"),
        ("2027-01-11 07:00", "2027-01-11 10:00"),
        ("2027-01-11 09:00", "2027-01-11 11:00"),
    ]
    shop = read_dated_shop(
        [{"job": "a", "time": 6, "release": "2027-01-08"}],
        shifts=shifts,
        downtime=[{"start": start, "end": end} for start, end in closed_intervals],
    )
    assert write_and_read_times(shop, tmp_path) == [("job", "2027-01-08T08:00:00", "2027-01-11T13:00:00")]


@pytest.mark.parametrize(
    ("evening", "hours", "morning"),
    [("2027-03-27", 7, "2027-03-28T06:00:00+02:00"), ("2027-10-30", 9, "2027-10-31T06:00:00+01:00")],
)
def test_a_night_shift_across_a_daylight_saving_change_has_its_elapsed_length(evening, hours, morning, tmp_path):
    jobs = [{"job": "a", "time": hours, "due": f"{evening} 23:00"}]
    shop = read_dated_shop(
        jobs,
        settings={"start": f"{evening} 12:00", "timezone": "Europe/Brussels"},
        shifts=[{"start": "22:00", "end": "06:00"}],
    )
    assert write_and_read_times(shop, tmp_path)[0][2] == morning
    assert find_best_plan(shop).values["tardiness"] == hours - 1


def test_a_calendar_that_is_always_open_changes_nothing():
    tables = draw_order_book(random.Random(2), 12, 3) | {"settings": create_settings(time_unit="hours")}
    shifts = [
        {"start": start, "end": end} for start, end in (("06:00", "14:00"), ("14:00", "22:00"), ("22:00", "06:00"))
    ]
    without_shifts, with_shifts = (
        paretoshop.plan(read_tables(tables | extra_tables), evaluations=30_000)
        for extra_tables in ({}, {"shifts": shifts})
    )
    assert [plan.schedule for plan in without_shifts.plans] == [plan.schedule for plan in with_shifts.plans]


OPEN_AND_CLOSED_MACHINES = [{"machine": "Closed", "power": 1}, {"machine": "Open", "power": 9}]
PERMANENT_DOWNTIME = [{"machine": "Closed", "start": "2020-01-01", "end": "9999-12-31"}]


@pytest.mark.parametrize(
    "solve",
    [lambda shop: find_best_plan(shop, objectives="energy"), lambda shop: paretoshop.simulate(shop, ("PE", "PT"))],
    ids=["plan", "simulate"],
)
def test_a_permanently_closed_machine_is_not_used(solve):
    shop = read_dated_shop(
        [{"job": "a", "time": 2}], OPEN_AND_CLOSED_MACHINES, downtime=PERMANENT_DOWNTIME, shifts=WEEKDAYS
    )
    assert [activity.machine for activity in solve(shop).schedule] == ["Open"]


@pytest.mark.parametrize(
    "solve", [find_best_plan, lambda shop: paretoshop.simulate(shop, ("PT", "PT"))], ids=["plan", "simulate"]
)
def test_a_job_that_needs_a_permanently_closed_machine_is_rejected(solve):
    jobs = [{"job": "a", "time": 2}, {"job": "b", "time": 2, "machine": "Closed"}]
    shop = read_dated_shop(jobs, OPEN_AND_CLOSED_MACHINES, downtime=PERMANENT_DOWNTIME)
    with pytest.raises(paretoshop.InputError, match="job 'b'"):
        solve(shop)


@pytest.fixture
def initial_setup_shop():
    return read_dated_shop(
        [{"job": "a", "time": 1, "family": "white", "release": "2027-01-05 09:00"}],
        [{"machine": "M", "initial_family": "Black"}],
        shifts=WEEKDAYS,
        setups=[{"from": "black", "to": "white", "time": 3}],
    )


def test_the_initial_setup_is_planned_in_open_time(initial_setup_shop, tmp_path):
    assert write_and_read_times(initial_setup_shop, tmp_path) == [
        ("setup", "2027-01-04T14:00:00", "2027-01-05T09:00:00"),
        ("job", "2027-01-05T09:00:00", "2027-01-05T10:00:00"),
    ]


def test_a_missing_initial_setup_is_a_violation(initial_setup_shop):
    violations = paretoshop.check(initial_setup_shop, find_best_plan(initial_setup_shop).schedule[1:]).violations
    assert "needs a setup of 3 hours, but has 0 hours" in violations[0]


def test_reported_progress_is_subtracted_once_across_replans():
    job = {"job": "a", "quantity": 34, "unit_time": 1}
    schedule = find_best_plan(read_dated_shop([job])).schedule
    shop = read_dated_shop([job | {"done": 14}])
    for now in (14, 16):
        schedule = paretoshop.replan(shop, schedule, now, evaluations=100).plans[0].schedule
        assert (schedule[-1].start, schedule[-1].end) == (0, now + 20)


@pytest.fixture(scope="module")
def rush_order_replan():
    """The activities by job before and after a re-plan that pins jobs 2, 5 and 7, and its moves."""
    machines = [{"machine": "A"}, {"machine": "B"}]
    jobs = [{"job": str(index), "time": 2, "due": 2 + index} for index in range(12)]
    earlier = find_best_plan(read_dated_shop(jobs, machines), objectives="tardiness", evaluations=50_000).schedule
    current_jobs = [job | {"pinned": "yes" if job["job"] in ("2", "5") else ""} for job in jobs]
    current_jobs.append({"job": "rush", "time": 2, "due": 4, "weight": 99})
    shop = read_dated_shop(current_jobs, machines)
    plan = paretoshop.replan(shop, earlier, 1, pins=["7"], tolerance=0, evaluations=50_000).plans[0]
    return (
        {activity.job: activity for activity in earlier},
        {activity.job: activity for activity in plan.schedule if activity.job},
        plan.moves,
    )


def test_a_rush_order_is_inserted_around_pinned_jobs(rush_order_replan):
    before, after, _ = rush_order_replan
    assert [after[job] for job in "257"] == [before[job] for job in "257"]
    assert after["rush"].end == 4


def test_moves_list_exactly_the_changed_jobs(rush_order_replan):
    before, after, moves = rush_order_replan
    assert {move.job for move in moves} == {job for job in after if after[job] != before.get(job)} > {"rush"}


@pytest.fixture(scope="module", params=range(6))
def warm_start(request):
    rng = random.Random(request.param)
    shop = read_tables(add_side_constraints(rng, draw_order_book(rng, 15, 3)))
    return shop, paretoshop.plan(shop, evaluations=3000).plans[-1]


def test_a_warm_start_without_a_budget_is_returned_unchanged(warm_start):
    shop, initial_plan = warm_start
    result = paretoshop.plan(shop, start=initial_plan.schedule, evaluations=0)
    assert [plan.schedule for plan in result.plans] == [initial_plan.schedule]


def test_the_front_weakly_dominates_the_warm_start(warm_start):
    shop, initial_plan = warm_start
    points = paretoshop.plan(shop, start=initial_plan.schedule, evaluations=3000, seed=9).points
    assert (points <= [initial_plan.values["tardiness"], initial_plan.values["energy"]]).all(axis=1).any()


def test_common_duration_formats_are_parsed():
    hours_by_text = {
        "0.3333333": 1 / 3,
        "1:30": 1.5,
        "26:15": 26.25,
        "1,5": 1.5,
        "90 min": 1.5,
        "1h30": 1.5,
        "1 day 2 h": 26,
    }
    shop = read_dated_shop([{"job": text, "time": text} for text in hours_by_text])
    assert shop.routes.duration.tolist() == list(hours_by_text.values())


AMBIGUOUS_DATE_JOBS = [{"job": "a", "time": 1, "due": "07/11/2027"}]


def test_an_ambiguous_date_is_rejected():
    with pytest.raises(paretoshop.InputError, match=r"'07/11/2027' could have the day or the month first.*date_order"):
        read_dated_shop(AMBIGUOUS_DATE_JOBS)


@pytest.mark.parametrize(
    ("date_order", "expected"), [("dmy", dt.datetime(2027, 11, 8)), ("MDY", dt.datetime(2027, 7, 12))]
)
def test_date_order_resolves_an_ambiguous_date(date_order, expected):
    shop = read_dated_shop(AMBIGUOUS_DATE_JOBS, settings={"date_order": date_order})
    assert shop.clock.date(shop.jobs.due[0]) == expected


def test_a_due_date_without_a_time_means_the_end_of_the_day_and_is_reported():
    shop = read_dated_shop([{"job": "a", "time": 24, "due": "2027-01-04"}])
    assert find_best_plan(shop).values["tardiness"] == 0
    assert "1 due dates without a time mean the end of that day" in shop.input_summary


@pytest.mark.slow
def test_six_thousand_jobs_get_valid_plans_within_a_small_budget():
    rng = random.Random(3)
    shop = read_tables(add_side_constraints(rng, draw_order_book(rng, 6000, 12), ("firm", "soft")))
    result = paretoshop.plan(shop, evaluations=20_000)
    assert result.run.work["evaluations"] == 20_000
    assert paretoshop.check(shop, result.plans[0].schedule).valid


@pytest.fixture
def results_workbook(tmp_path):
    """A shop and the path of the workbook with its plan."""
    jobs = [
        {"job": "001", "time": 4, "Customer": "=ACME", "Start": "soon"},
        {"job": "b", "time": 6, "release": "2027-01-04 10:00"},
    ]
    shop = read_dated_shop(jobs, settings={"timezone": "Europe/Brussels"}, shifts=WEEKDAYS)
    path = paretoshop.write(paretoshop.plan(shop, objectives="makespan", evaluations=1000), tmp_path) / "results.xlsx"
    return shop, path


def test_extra_job_columns_are_copied_to_the_workbook(results_workbook):
    _, path = results_workbook
    sheet = openpyxl.load_workbook(path)["chosen plan"]
    assert [[cell.value for cell in row[-2:]] for row in sheet[1:2]] == [["Customer", "job's Start"], ["=ACME", "soon"]]


@pytest.mark.parametrize(
    ("start", "end", "violation_count"),
    [(dt.datetime(2027, 1, 5, 13), None, 0), (dt.datetime(2027, 1, 4, 9), dt.datetime(2027, 1, 4, 14), 3)],
)
def test_a_plan_edited_in_the_results_workbook_is_checked(results_workbook, start, end, violation_count):
    shop, path = results_workbook
    workbook = openpyxl.load_workbook(path)
    workbook["chosen plan"]["E3"] = start
    workbook["chosen plan"]["F3"] = end
    workbook.save(path)
    assert len(paretoshop.check(shop, paretoshop.read_schedule(path)).violations) == violation_count


@pytest.fixture
def export_path(tmp_path):
    """An ERP export with non-standard headers, a setup matrix and a maintenance sheet."""
    sheets = {
        "Open orders": [
            ("Prod. Order No.", "Colour (RAL)", "Run time [h]", "Earliest start", "Req. delivery date"),
            ("1", "Red", 2, "22.03.2027", "22.03.2027"),
            ("2", "White", 2, "22.03.2027", "25.03.2027"),
        ],
        "Machine list": [("Machine No.", "Rated power (kW)"), ("IM-01", 15)],
        "Changeovers": [
            ("Colour changes",),
            ("From \\ To (min)", "White", "Red"),
            ("White", "-", 15),
            ("Red", 90, None),
        ],
        "Maintenance": [("Machine", "Down from", "Down until"), ("IM-01", "22.03.2027 00:00", "22.03.2027 21:00")],
    }
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(tmp_path / "export.xlsx")
    return tmp_path / "export.xlsx"


def test_an_export_is_planned_with_its_setups_and_downtime(export_path):
    shop = paretoshop.read(export_path, columns={"Colour": "family"})
    plan = find_best_plan(shop, objectives="tardiness,energy")
    assert [(activity.kind, activity.job, activity.start) for activity in plan.schedule] == [
        ("job", "1", 21),
        ("setup", "2", 23),
        ("job", "2", 24.5),
    ]


def test_the_handout_shows_a_due_date_as_it_was_typed(export_path, tmp_path):
    shop = paretoshop.read(export_path, columns={"Colour": "family"})
    paretoshop.write_handout(shop, find_best_plan(shop, objectives="tardiness,energy").schedule, tmp_path / "out.xlsx")
    header, first_row, *_ = openpyxl.load_workbook(tmp_path / "out.xlsx")["IM-01"].values
    assert first_row[header.index("due")] == dt.datetime(2027, 3, 22)  # not the midnight that ends that day


def test_an_invalid_cell_of_a_setup_matrix_is_named(export_path):
    workbook = openpyxl.load_workbook(export_path)
    workbook["Changeovers"]["B4"] = "soon"
    workbook.save(export_path)
    with pytest.raises(paretoshop.InputError, match="Changeovers, cell B4: time 'soon'"):
        paretoshop.read(export_path)


def test_objectives_without_input_data_get_a_note():
    notes = paretoshop.plan(read_dated_shop([{"job": "a", "time": 1}]), evaluations=10).notes
    assert [note.split(",")[0] for note in notes] == ["NO JOB HAS A DUE DATE", "NO MACHINE HAS A POWER"]


def test_an_error_in_every_row_does_not_hide_another_error():
    jobs = [{"job": index, "time": "long"} for index in range(200)] + [{"job": "x", "time": 1, "weight": -1}]
    with pytest.raises(paretoshop.InputError) as raised:
        read_dated_shop(jobs)
    assert len(raised.value.problems) > 200 and "must not be negative" in str(raised.value)


@pytest.mark.parametrize("solve", [paretoshop.plan, lambda shop: paretoshop.simulate(shop, ("PT", "PT"))])
def test_a_setup_that_spans_millions_of_maintenance_windows_is_rejected(solve):
    machine = {"machine": "M", "service_every": 9, "service_window": 2, "service_duration": 1, "service_basis": "fixed"}
    jobs = [{"job": name, "family": name, "time": 1} for name in "ab"]
    with pytest.raises(paretoshop.InputError, match="services before"):
        solve(read_tables({"machines": [machine], "jobs": jobs, "setups": [{"time": 1e12}]}))
