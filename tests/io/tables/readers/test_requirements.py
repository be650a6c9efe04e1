"""Secondary resources, and the demands for them."""

import pytest
from csv_shops import get_hours, read_csv_shop

from paretoshop import InputError
from paretoshop.model.origin import move_origin
from paretoshop.model.step_function import compute_capacity

RESOURCES = (
    "resource,group,capacity / Operators,,3 / Ann,Setters|Welders|Leads, / Bob,Setters|Welders,"
    " / Jig 2+2,, / M8*1,, / A|B,,"
)


def get_demands(shop, requirement):
    return [([shop.plant.resources[index].name for index in indices], amount) for indices, amount in requirement]


def get_job_demands(shop, job_index=0):
    routes = shop.routes
    return get_demands(shop, shop.get_mode_requirement(routes.first_mode[routes.first_operation[job_index]]))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("operators * 0.5 + Ann|Bob", [(["Operators"], 0.5), (["Ann", "Bob"], 1)]),
        ("Setters+Leads", [(["Ann", "Bob"], 1), (["Ann"], 1)]),
        ("Jig 2+2+M8*1*0.5", [(["Jig 2+2"], 1), (["M8*1"], 0.5)]),
        ("A|B|Bob", [(["A|B", "Bob"], 1)]),
    ],
)
def test_requires_is_parsed_into_demands(cell, expected):
    shop = read_csv_shop(jobs=f"job,time (h),requires / A,1,{cell}", secondary_resources=RESOURCES)
    assert get_job_demands(shop) == expected


def test_step_needs_the_resources_of_its_row_its_job_and_its_machine():
    shop = read_csv_shop(
        machines="machine,requires,setup_requires,service_requires / Saw,Operators*2,Setters,Bob",
        jobs="job,requires / A,Jig 2+2",
        operations="job,time (h),requires / A,1,Ann",
        secondary_resources=RESOURCES,
    )
    assert get_job_demands(shop) == [(["Ann"], 1), (["Jig 2+2"], 1), (["Operators"], 2)]
    assert get_demands(shop, shop.machines[0].setup_requirement) == [(["Ann", "Bob"], 1)]
    assert get_demands(shop, shop.machines[0].maintenance_requirement) == [(["Bob"], 1)]


def test_rows_with_different_requirements_are_alternative_modes():
    operations = "job,machine,time (h),requires / A,Saw,1,Ann / A,Saw,2,Bob"
    shop = read_csv_shop(jobs="job / A", operations=operations, secondary_resources=RESOURCES)
    assert shop.routes.duration.tolist() == [1, 2]
    assert get_demands(shop, shop.get_mode_requirement(1)) == [(["Bob"], 1)]


def test_capacity_is_the_sum_of_the_open_rows_outside_downtime():
    shop = read_csv_shop(
        secondary_resources="resource,capacity,days,start,end / Crew,2,Mon,06:00,14:00 / Crew,1,Mon,12:00,20:00",
        downtime="resource,start,end / Crew,2027-01-04 16:00,2027-01-04 17:00",
    )
    for origin in (0, 2):
        moved_shop = move_origin(shop, origin)
        [resource] = moved_shop.plant.resources
        capacity = compute_capacity(resource, moved_shop.clock, 0, 48)
        assert get_hours(shop, capacity.times + origin) == [6, 12, 14, 16, 17, 20]
        assert capacity.levels.tolist() == [2, 3, 1, 0, 1, 0]
    assert resource.has_working_hours
    assert not any(machine.calendar.downtime for machine in shop.machines)


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("Mould", "T1", [(["T1"], 1)]),
        ("Tool no", "7", [(["Tool 7"], 1)]),
        ("Operator", '"Smith, J"', [(["Smith, J"], 1)]),
        ("Mold ID", "M8*1.25 2+2", [(["M8*1.25 2+2"], 1)]),
        ("Fixture", "T1|T2 + Crane", [(["T1", "T2"], 1), (["Crane"], 1)]),
    ],
)
def test_tool_column_needs_no_resource_table(header, cell, expected):
    shop = read_csv_shop(jobs=f"job,time (h),{header} / A,1,{cell} / B,1,{cell} / C,1,n/a")
    assert [get_job_demands(shop, index) for index in range(3)] == [expected, expected, []]
    assert {amount for resource in shop.plant.resources for amount, _ in resource.capacities} == {1}
    assert "of which there is one each" in shop.input_summary


def test_mould_of_a_product_is_shared_by_its_jobs():
    shop = read_csv_shop(jobs="job,product / A,P / B,P", operations="product,time (h),Mould / P,1,T1")
    assert get_job_demands(shop, 1) == [(["T1"], 1)]


@pytest.mark.parametrize("columns", [{}, {"Mould": "family"}])
def test_mould_is_both_the_family_and_a_resource(columns):
    shop = read_csv_shop(
        columns, jobs="job,time (h),Mould / A,1,T1 / B,1,T1 / C,1,T2", setups="from,to,time (h) / T1,T2,1"
    )
    assert shop.jobs.family.tolist() == [0, 0, 1]
    assert get_job_demands(shop, 2) == [(["T2"], 1)]


def test_tools_that_cannot_conflict_leave_the_shop_unchanged():
    jobs = "job,machine,time (h),Mould / A,Saw,1,T1 / B,Saw,1,T1 / C,,1,T2"
    assert read_csv_shop(jobs=jobs).digest() == read_csv_shop({"Mould": "nothing"}, jobs=jobs).digest()


@pytest.mark.parametrize("sheet", ["moulds", "resources"])
def test_sheet_of_tools_gives_their_capacity(sheet):
    shop = read_csv_shop(jobs="job,time (h),Mould / A,1,T1", **{sheet: "Mould,Copies / T1,2"})
    assert [(resource.name, resource.capacities[0].amount) for resource in shop.plant.resources] == [("T1", 2)]


def test_downtime_of_a_mould_closes_no_machine():
    shop = read_csv_shop(jobs="job,time (h),Mould / A,1,7", downtime="Mould,start,end / 7,2027-01-05,2027-01-05")
    assert shop.plant.resources[0].capacities[0].calendar.downtime == ((24, 48),)
    assert not any(machine.calendar.downtime for machine in shop.machines)


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("No of operators", 2, [(["Operators"], 2)]),
        ("Operator", 0.5, [(["Operators"], 0.5)]),
        ("Operator required", "yes", [(["Operators"], 1)]),
        ("Welders", 2, [(["Ann", "Bob"], 1)] * 2),
    ],
)
def test_numbers_under_the_name_of_a_pool_are_amounts(header, cell, expected):
    shop = read_csv_shop(jobs=f"job,time (h),{header} / A,1,{cell}", secondary_resources=RESOURCES)
    assert get_job_demands(shop) == expected


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("requires", ["Anne"], "cell C2: requires 'Anne' is not a resource.*Did you mean 'Ann'"),
        ("requires", ["Ann + "], "empty term"),
        ("requires", ["Ann*0"], "must be a number above 0"),
        ("requires", ["Ann*0.5|Bob"], "text after an amount"),
        ("Operator", ["Ann", "Carl"], "cell C3: Operator 'Carl' is not a resource"),
        ("Mould", ["T1", "T-1"], "cell C3: Mould 'T-1' nearly equals 'T1'"),
        ("Mould", ["T1", "T1+T2"], "cell C3: .* could be one name or several"),
    ],
)
def test_invalid_demand_is_reported_by_cell(header, cells, expected):
    jobs = " / ".join([f"job,time (h),{header}", *(f"J{index},1,{cell}" for index, cell in enumerate(cells))])
    with pytest.raises(InputError, match=expected):
        read_csv_shop(jobs=jobs, secondary_resources=RESOURCES)


def test_skill_column_asks_for_any_member_of_a_group():
    shop = read_csv_shop(jobs="job,time (h),Required skill / A,1,Welders", secondary_resources=RESOURCES)
    assert get_job_demands(shop) == [(["Ann", "Bob"], 1)]


@pytest.mark.parametrize(
    ("header", "cell", "expected_hours"),
    [
        ("days", "Tue", [24, 48]),
        ("Working hours", "06:00-14:00", [6, 14, 30, 38]),
        ("Valid from", "2027-01-05", [24, 48]),
    ],
)
def test_working_hours_are_read_from_one_column(header, cell, expected_hours):
    shop = read_csv_shop(secondary_resources=f"resource,{header} / Ann,{cell} / Jig,")
    assert compute_capacity(shop.plant.resources[0], shop.clock, 0, 48).times.tolist() == expected_hours
    assert [resource.has_working_hours for resource in shop.plant.resources] == [True, False]


def test_row_for_each_skill_is_an_error():
    with pytest.raises(InputError, match="join its groups"):
        read_csv_shop(secondary_resources="resource,skill / Ann,Welding / Ann,Setting")
