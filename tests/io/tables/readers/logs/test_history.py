"""Machine logs, read as order histories. 1 March 2027 is a Monday."""

import datetime as dt
import random

import openpyxl
import pytest
from csv_shops import get_routings, read_csv_shop

import paretoshop

HEADER = "job,step,machine,start,end"
SAW_ROW = "A,1,Saw,2027-03-01 06:00,2027-03-01 06:30"
DRILL_ROW = "A,2,Drill,2027-03-01 07:00,2027-03-01 07:20"
LOG = f"{HEADER} / {SAW_ROW} / {DRILL_ROW}"
ROUTE = [{"Saw": 30}, {"Drill": 20}]


def read_log(log, columns=None, /, **tables):
    return read_csv_shop(columns, **{"machines": None, "jobs": None, "settings": None, "log": log} | tables)


def create_log(*rows):
    """Each row is like "A,1,Saw,06:00,06:30", on 1 March."""
    return " / ".join([f"date,{HEADER}", *(f"2027-03-01,{row}" for row in rows)])


@pytest.mark.parametrize(
    "times",
    [
        ("46447.25", "46447.2708333", "46447.2916667", "46447.3055556"),
        ("1803880800", "1803882600", "1803884400", "1803885600"),
        ("1803880800000", "1803882600000", "1803884400000", "1803885600000"),
    ],
    ids=["spreadsheet serials", "Unix seconds", "Unix milliseconds"],
)
def test_numeric_dates_are_converted(times):
    shop = read_log("{} / A,1,Saw,{},{} / A,2,Drill,{},{}".format(HEADER, *times))
    assert get_routings(shop) == {"A": ROUTE}
    assert shop.clock.format_time(0.0).startswith("Mon 2027-03-01 06:00")


def test_unix_timestamps_are_shown_in_the_time_zone_of_the_plant():
    shop = read_log(f"{HEADER} / A,1,Saw,1803880800,1803882600", {"timezone": "Europe/Paris"})
    assert shop.clock.format_time(0.0).startswith("Mon 2027-03-01 07:00")


def test_a_serial_due_date_without_a_fraction_is_the_end_of_that_day():
    assert read_log(f"{HEADER},due / A,1,Saw,46447.25,46447.5,46447").jobs.due.tolist() == [18 * 60]


def test_a_unit_in_the_header_keeps_numbers_in_the_range_of_serials_plain():
    shop = read_log("job,machine,start (h),end (h) / A,Saw,46447.25,46447.75")
    assert not shop.clock.is_dated
    assert get_routings(shop) == {"A": [{"Saw": 30}]}


@pytest.mark.parametrize("name", ["log", "operations", "jobs", "export"])
def test_a_log_alone_is_a_shop_in_minutes(name):
    shop = read_log(None, **{name: LOG})
    assert get_routings(shop) == {"A": ROUTE}
    assert (shop.clock.unit, shop.jobs.release.tolist(), shop.jobs.logged_flow_time.tolist()) == ("minutes", [0], [80])


@pytest.mark.parametrize(
    "log",
    [
        f"{HEADER} / {DRILL_ROW} / {SAW_ROW}",
        "job,machine,start,end / A,Drill,2027-03-01 07:00,2027-03-01 07:20 / A,Saw,2027-03-01 06:00,2027-03-01 06:30",
        "ID;Work Order;Operation;Equipment;Operator;Actual Start;Actual Finish;Duration (min)"
        " / 1;A;Sawing;Saw;Ann;13.03.2027 06:00;13.03.2027 06:30;30"
        " / 2;A;Drilling;Drill;Ann;13.03.2027 07:00;13.03.2027 07:20;20",
        "Order,Resource,Start date,Start time,End date,End time"
        " / A,Saw,3/13/27,11:45 PM,3/14/27,12:15 AM / A,Drill,3/14/27,7:00 AM,3/14/27,7:20 AM",
        "Auftrag;Maschine;Datum;Von;Bis / A;Saw;01.03.2027;23:45;00:15 / A;Drill;02.03.2027;07:00;07:20",
        "job,machine,started_at,completed_at"
        " / A,Saw,2027-03-01T06:00:00Z,2027-03-01T06:30:00Z / A,Drill,2027-03-01T07:00:00Z,2027-03-01T07:20:00Z",
        "job,machine,start (min),end (min) / A,Saw,0,30 / A,Drill,60,80",
        "Order,Machine,Date,Time,Event / A,Saw,2027-03-01,23:45,Job start / A,Saw,2027-03-02,00:15,Job end"
        " / A,Drill,2027-03-02,07:00,Job start / A,Drill,2027-03-02,07:20,Job end",
        "case,activity,resource,timestamp,lifecycle / A,Drilling,Drill,2027-03-01 07:20,complete"
        " / A,Sawing,Saw,2027-03-01 05:00,schedule / A,Sawing,Saw,2027-03-01 06:00,start"
        " / A,Sawing,Saw,2027-03-01 06:10,pause / A,Sawing,Saw,2027-03-01 06:30,resume"
        " / A,Sawing,Saw,2027-03-01 06:50,complete / A,Drilling,Drill,2027-03-01 07:00,start",
    ],
)
def test_export_layouts_give_the_same_route(log):
    assert get_routings(read_log(log)) == {"A": ROUTE}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["A,1,Saw,06:00,06:30", "A,1,Saw,09:00,09:10"], [{"Saw": 40}]),  # split
        (["A,1,Saw,06:00,06:30", "A,1,Saw,06:00,06:30"], [{"Saw": 30}]),  # duplicated
        (["A,1,Saw,06:00,06:30", "A,01,Saw,06:20,06:40"], [{"Saw": 40}]),  # two operators
        (["A,1,Saw,06:00,", "A,1,Saw,06:00,06:30"], [{"Saw": 30}]),  # exported while running, and again
        (["A,1,Saw,06:00,06:30", "A,1,Drill,06:30,06:40"], [{"Saw": 30}, {"Drill": 10}]),  # moved
        (["A,1,Saw,06:00,06:30", "A,2,Saw,06:30,06:40"], [{"Saw": 30}, {"Saw": 10}]),
        (["A,1,Saw,06:00,06:00", "A,2,Drill,06:00,06:40"], [{"Saw": 0}, {"Drill": 40}]),
        (["A,1,Saw,06:00,06:30", "A,2,Drill,07:00,07:20", "A,1,Saw,08:00,08:05"], [*ROUTE, {"Saw": 5}]),  # rework
        (["A,1,Saw,06:00,06:20", "A,2,Drill,06:25,06:45", "A,1,Saw,06:30,06:40"], ROUTE),  # overlapping lots
    ],
)
def test_repeated_steps(rows, expected):
    assert get_routings(read_log(create_log(*rows))) == {"A": expected}


@pytest.mark.parametrize("end", ["", "NULL", "-", "0000-00-00 00:00:00", "9999-12-31 23:59:59"])
def test_a_job_with_an_unfinished_row_is_left_out(end):
    shop = read_log(f"{LOG} / B,1,Saw,2027-03-01 08:00,2027-03-01 09:00 / B,2,Drill,2027-03-01 09:00,{end}")
    assert shop.jobs.names == ("A",)
    assert "left out 1 of 2 jobs (unfinished, or a row lacks its start or end): B" in shop.notes[-1]


def test_statuses_exclude_unfinished_and_cancelled_work_but_not_finished_jobs():
    shop = read_log(
        "job,machine,start (min),end (min),status / A,Saw,0,10,Paused / A,Saw,20,40,Completed / A,Saw,50,55,Cancelled"
        " / B,Saw,60,70,Paused / ,Saw,70,90,Idle / C,Saw,90,95,Completed / C,Saw,95,99,Breakdown / D,Saw,99,100,Done",
        jobs="job,status / A,Closed / B,Closed / C,Closed / D,Cancelled / E,Closed",
    )
    assert get_routings(shop) == {"A": [{"Saw": 30}], "C": [{"Saw": 5}]}


@pytest.mark.parametrize(("setups", "expected"), [(None, 30), ("from,to,time (min) / x,y,5", 20)])
def test_setup_rows_count_as_work_unless_the_table_setups_gives_them(setups, expected):
    log = "job,family,machine,kind,start (min),end (min) / A,x,Saw,Setup,0,10 / A,x,Saw,Run,10,30"
    assert get_routings(read_log(log, setups=setups)) == {"A": [{"Saw": expected}]}


def test_a_weekend_inside_a_row_is_not_working_time():
    shop = read_log(
        f"{HEADER} / A,1,Saw,2027-03-05 13:00,2027-03-08 06:30", shifts="days,start,end / Mon-Fri,6:00,14:00"
    )
    assert get_routings(shop) == {"A": [{"Saw": 90}]}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["A,1,Saw,08:00,09:00", "A,1,Drill,08:00,09:00"], [{"Saw": 60}]),
        (["A,1,Saw,08:00,08:30", "A,1,Drill,08:10,09:10", "A,2,Saw,10:00,10:05"], [{"Drill": 70}, {"Saw": 5}]),
        (["A,1,Saw,08:00,09:00", "A,1,Drill,08:00,08:50", "A,1,Mill,08:30,09:20"], [{"Saw": 80}]),
        (["A,,Saw,08:00,09:00", "A,,Drill,08:01,09:00"], [{"Saw": 60}]),
        (["A,,Saw,08:00,09:00", "A,,Drill,08:20,09:20"], [{"Saw": 60}, {"Drill": 60}]),  # overlapping steps
        (["A,1,Saw,08:00,09:00", "A,1,Drill,08:58,09:58"], [{"Saw": 60}, {"Drill": 60}]),  # moved
    ],
)
def test_a_split_lot_is_one_step(rows, expected):
    assert get_routings(read_log(create_log(*rows))) == {"A": expected}


def test_a_single_late_clock_out_is_noted():
    assert "several jobs at once on Saw" in read_log(create_log("A,1,Saw,06:00,07:00", "B,1,Saw,06:30,07:30")).notes[-1]


BATCH_ROWS = ["A,1,Oven,06:00,08:00", "B,1,Oven,06:00,08:00"]
STAGGERED_ROWS = [f"J{hour},1,Oven,{hour}:00,{hour + 3}:00" for hour in range(10, 15)]


@pytest.mark.parametrize(("rows", "job_count"), [(BATCH_ROWS, 2), (STAGGERED_ROWS, 3)])
def test_simultaneous_jobs_on_one_machine_need_a_count(rows, job_count):
    with pytest.raises(paretoshop.InputError, match=f"row 3: .* at once on 'Oven'.* the count {job_count} if"):
        read_log(create_log(*rows))


@pytest.mark.parametrize(("count", "expected"), [(1, {"Oven": 120}), (2, {"Oven 1": 120, "Oven 2": 120})])
def test_a_count_settles_simultaneous_jobs(count, expected):
    shop = read_log(create_log(*BATCH_ROWS), machines=f"machine,count / Oven,{count}")
    assert get_routings(shop) == {"A": [expected], "B": [expected]}


@pytest.mark.parametrize(
    ("columns", "expected"), [(None, {"Saw": 30}), ({"log_alternatives": "group"}, {"Saw": 30, "Old saw": 60})]
)
def test_only_the_logged_machine_is_eligible_unless_groups_are_requested(columns, expected):
    machines = "machine,group,speed / Old saw,Saws,1 / Saw,Saws,2 / Drill,,1"
    assert get_routings(read_log(LOG, columns, machines=machines)) == {"A": [expected, {"Drill": 20}]}


def test_a_job_is_released_as_stated_but_not_after_its_first_start():
    log = create_log("A,1,Saw,06:00,06:30", "B,1,Saw,07:00,07:30", "C,1,Saw,08:00,08:30")
    shop = read_log(log, jobs="job,release / A,2027-03-01 05:00 / B, / C,2027-03-02 00:00")
    assert shop.jobs.release.tolist() == [0, 120, 180]
    assert shop.jobs.logged_flow_time.tolist() == [90, 30, 30]


def test_due_dates_and_weights_come_from_the_log():
    shop = read_log(f"{HEADER},due,weight / {SAW_ROW},2027-03-01 09:00,3 / {DRILL_ROW},,")
    assert (shop.jobs.due.tolist(), shop.jobs.weight.tolist()) == ([180], [3])


def test_a_start_setting_after_the_log_does_not_release_all_jobs_at_once():
    log = create_log("A,1,Saw,06:00,06:30", "B,1,Saw,07:00,07:30")
    assert read_log(log, settings="setting,value / start,2027-06-01 00:00").jobs.release.tolist() == [0, 60]


def test_a_workbook_with_stored_dates_and_times_is_a_log(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Order", "Machine", "Date", "Start time", "End time"])
    workbook.active.append(["A", "Saw", dt.date(2027, 3, 1), dt.time(23, 30), dt.time(0, 0)])
    workbook.active.append(["A", "Drill", dt.date(2027, 3, 2), dt.time(0, 0), dt.time(0, 20)])
    workbook.save(path := tmp_path / "export.xlsx")
    assert get_routings(paretoshop.read(path)) == {"A": ROUTE}
    assert [sheet.table for sheet in paretoshop.describe(path)] == ["log"]


def test_a_job_continues_across_two_logs():
    assert get_routings(read_log(f"{HEADER} / {DRILL_ROW}", log2=f"{HEADER} / {SAW_ROW}")) == {"A": ROUTE}


@pytest.mark.parametrize("jobs", ["job,time (h) / A,1", "job,Saw (h) / A,1"])
def test_a_log_beside_stated_work_is_not_used(jobs):
    assert read_csv_shop(jobs=jobs, log=LOG).digest() == read_csv_shop(jobs=jobs).digest()


def test_a_sheet_with_times_and_dates_is_a_log_only_if_mapped():
    tables = {"jobs": "job / A", "operations": f"{HEADER},time (min) / {SAW_ROW},5"}
    with pytest.raises(paretoshop.InputError, match="--map operations:=log if the sheet is a machine log"):
        read_log(None, **tables)
    assert get_routings(read_log(None, {"operations:": "log"}, **tables)) == {"A": [{"Saw": 30}]}


@pytest.mark.parametrize(
    ("log", "tables", "message"),
    [
        (f"{HEADER} / A,1,Saw,2027-03-01 06:00,2027-03-01 05:00", {}, "cell E2: end .* is before the start"),
        (f"{HEADER} / A,1,Saw,2027-03-01,2027-03-02", {}, "cell D2: start .* has no time of day"),
        (f"{HEADER} / A,1,Saw,01/02/2027 06:00,01/02/2027 07:00", {}, "could have the day or the month first"),
        (f"{HEADER} / A,1,Saw,2027-03-01 06:00,soon", {}, "cell E2: end .* is not a number or a date"),
        (f"{HEADER} / A,1,Saw,2027-03-01 06:00,", {}, "no job is finished"),
        (f"{LOG} / A,3,,2027-03-01 08:00,2027-03-01 09:00", {}, "cell C4: machine is missing"),
        (f"{HEADER} / A,1,Saw,46461,46491", {}, "cell D2: start .* looks like a date that is stored as a number"),
        (f"{HEADER} / A,1,CNC 1,0,5 / A,2,CNC-1,5,9", {}, "cell C3: machine 'CNC-1' nearly equals 'CNC 1'"),
        ("job,machine,timestamp,event", {}, "no jobs are listed"),
        (LOG, {"machines": "machine / Saw"}, "cell C3: machine .* is not a machine"),
        (LOG, {"jobs": "job / B"}, "cell A2: job .* is not in the jobs table"),
        (f"{HEADER},due / {SAW_ROW},2027-03-02", {"jobs": "job / A"}, "beside a jobs table, due belongs there"),
        ("job,machine,timestamp,event / A,Saw,2027-03-01 06:00,Los", {}, "is unknown; pass one of --map Los=start"),
    ],
)
def test_invalid_logs_are_reported_by_cell(log, tables, message):
    with pytest.raises(paretoshop.InputError, match=message):
        read_log(log, **tables)


@pytest.mark.parametrize("seed", range(5))
def test_split_and_shuffled_rows_give_the_routes_they_came_from(seed):
    rng = random.Random(seed)
    expected = {}
    rows = []
    for job in "ABCDEF":
        time = rng.randrange(100)
        expected[job] = []
        for step in range(rng.randint(1, 4)):
            machine = rng.choice(["Saw", "Drill", "Mill"])
            durations = [rng.randint(1, 20) for _ in range(rng.randint(1, 3))]
            expected[job].append({machine: sum(durations)})
            for duration in durations:
                rows.append(f"{job},{10 * step + 10},{machine},{time},{time + duration}")
                time += duration + rng.choice([0, 7])
    rng.shuffle(rows)
    log = " / ".join(["job,step,machine,start (min),end (min)", *rows])
    machines = "machine,count / Saw,1 / Drill,1 / Mill,1"  # the random jobs overlap
    assert get_routings(read_log(log, machines=machines)) == expected
