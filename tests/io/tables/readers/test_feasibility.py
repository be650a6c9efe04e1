"""Work that no plan could contain is reported by cell."""

import pytest
from csv_shops import read_csv_shop

from paretoshop import InputError

RESOURCES = (
    "resource,group,capacity,start,end,active / Crew,,2,06:00,14:00, / Crew,,1,14:00,18:00, / Ann,Setters,,,,"
    " / Bob,Setters,,,, / Carl,,,,,no"
)
SHIFTS = "machine,days,start,end / Saw,Mon-Fri,08:00,16:00 / Drill,Mon-Fri,06:00,14:00 / Drill,Mon-Fri,14:00,22:00"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Crew*3", "needs 3 of 'Crew', whose capacity is at most 2"),
        ("Crew*2 + Crew*0.5", "needs 2.5 of 'Crew'"),
        ("Setters*2", "repeat the term"),
        ("Setters + Setters + Ann", "needs 3 of 'Ann|Bob'"),
        ("Carl", "at most 0"),
        (" + ".join(["Crew*0.1"] * 9), "needs 9 resources at once"),
    ],
)
def test_excessive_demand_is_an_error(cell, expected):
    with pytest.raises(InputError) as raised:
        read_csv_shop(jobs=f"job,time (h),requires / A,1,{cell}", secondary_resources=RESOURCES)
    [problem] = raised.value.problems
    assert "jobs.csv, cell C2" in problem
    assert expected in problem


def test_excessive_demand_of_a_machine_is_reported_once():
    with pytest.raises(InputError) as raised:
        read_csv_shop(machines="machine,requires / Saw,Crew*3", secondary_resources=RESOURCES)
    [problem] = raised.value.problems
    assert "machines.csv, cell B2" in problem


def test_inactive_resource_is_valid_beside_another_mode():
    operations = "job,machine,time (h),requires / A,Saw,1,Carl / A,Saw,2,Ann"
    assert len(read_csv_shop(jobs="job / A", operations=operations, secondary_resources=RESOURCES).routes.machine) == 2


@pytest.mark.parametrize(("value", "expected"), [("12", 12), ("12 kW", 12), ("0.5MW", 500)])
def test_power_limit_is_converted_to_kilowatts(value, expected):
    assert read_csv_shop({"power_limit": value}).plant.power_limit == expected


def test_power_limit_must_allow_one_mode_of_each_step():
    machines = "machine,power / Saw,30 / Drill,10"
    assert read_csv_shop({"power_limit": "10"}, machines=machines).plant.power_limit == 10
    with pytest.raises(InputError, match=r"cell B2: value '9' is a power_limit below .* job 'A'.* at least 10"):
        read_csv_shop(machines=machines, settings="setting,value / power_limit,9")


@pytest.mark.parametrize(
    ("machine", "requires", "max_hours"), [("Saw", "", 8), ("", "", 16), ("", "Crew", 12), ("Saw", "Crew|Ann", 8)]
)
def test_unsplittable_step_must_fit_an_open_period(machine, requires, max_hours):
    def read_job(hours):
        jobs = f"job,machine,time (h),splittable,requires / A,{machine},{hours},no,{requires}"
        return read_csv_shop(jobs=jobs, shifts=SHIFTS, secondary_resources=RESOURCES)

    assert not read_job(max_hours).routes.is_splittable.any()
    with pytest.raises(InputError, match=r"cell D2: splittable 'no'.*longest shift"):
        read_job(max_hours + 0.5)


def test_extra_shift_can_hold_an_unsplittable_step():
    shifts = f"{SHIFTS} / Saw,,2027-06-05 00:00,2027-06-06 06:00"
    shop = read_csv_shop(jobs="job,machine,time (h),splittable / A,Saw,30,no", shifts=shifts)
    assert shop.routes.is_splittable.tolist() == [False]
