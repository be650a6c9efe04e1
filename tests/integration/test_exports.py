"""From exports to a plan, where the reader and the planner must agree."""

import datetime as dt
import math

import pytest
from csv_shops import read_csv_shop

import paretoshop

ERP_HEADER = (
    "Order no.;Customer;Item;Order date;Delivery date;Order qty;UoM;Status;Priority;Setup (min);Run time (s/pc)"
)


def write_day_ahead_prices(directory, day):
    starts = [dt.datetime(2027, 3, day, hour) for hour in range(24)]
    rows = [
        f'"{start:%d.%m.%Y %H:%M} - {start + dt.timedelta(hours=1):%d.%m.%Y %H:%M}","{200 - 100 * (start.hour >= 20)}"'
        for start in starts
    ]
    path = directory / f"Day-ahead Prices_202703{day:02}.csv"
    path.write_text("\n".join(['"MTU (CET/CEST)","Day-ahead Price [EUR/MWh]"', *rows]))
    return path


def write_orders(path, *rows):
    path.write_text("\n".join(["Open production orders", "", ERP_HEADER, *rows]), encoding="cp1252")
    return path


def test_exports_run_to_a_plan_and_a_next_day_replan(tmp_path):
    plant_directory = tmp_path / "plant"
    plant_directory.mkdir()
    (plant_directory / "machines.csv").write_text("machine,power (kW)\nPress,10\n")
    (plant_directory / "settings.csv").write_text("setting,value\ntimezone,Europe/Berlin\n")
    (plant_directory / "tariff.csv").write_text("price (ct/kWh)\n30\n")
    first_order = "1;Müller;Cap;01.02.2027;01.03.2027;3.000;pcs;Released;High;10;1,0"
    second_order = "2;Acme;Lid;03.02.2027;02.03.2027;1.800;pcs;Released;Normal;0;4,0"
    cancelled_order = "3;Acme;Lid;04.02.2027;01.03.2027;9.000;pcs;Cancelled;Low;0;4,0"
    monday_export = write_orders(tmp_path / "export 0301.csv", first_order, second_order, cancelled_order)
    prices = [write_day_ahead_prices(tmp_path, day) for day in (1, 2)]
    shop = paretoshop.read(plant_directory, monday_export, prices[0])
    result = paretoshop.plan(shop, now="2027-03-01 06:00", objectives="tardiness,cost", evaluations=20_000)
    assert (result.plans[0].values["tardiness"], result.plans[0].values["cost"]) == pytest.approx((0, 3))

    tuesday_export = write_orders(tmp_path / "export 0302.csv", second_order)
    shop = paretoshop.read(plant_directory, tuesday_export, *prices)
    replan_result = paretoshop.replan(shop, result.plans[0].schedule, "2027-03-02 06:00", evaluations=20_000)
    assert replan_result.objectives == ("tardiness", "cost")
    assert (replan_result.plans[0].values["tardiness"], replan_result.plans[0].values["cost"]) == pytest.approx((0, 2))
    assert paretoshop.check(shop, replan_result.plans[0].schedule).valid


TARIFF_WITH_GAP = "start,end,price / 2027-01-04 00:00,2027-01-04 02:00,1 / 2027-01-04 03:00,2027-01-05 00:00,2"


def plan_for_cost(hours, **options):
    shop = read_csv_shop(jobs=f"job,time (h) / A,{hours}", tariff=TARIFF_WITH_GAP)
    return paretoshop.plan(shop, evaluations=1000, **{"objectives": "cost"} | options)


def test_gap_in_the_prices_rejects_a_plan_that_needs_them():
    with pytest.raises(paretoshop.InputError) as raised:
        plan_for_cost(5)
    assert "cell A3: start leaves no price" in raised.value.problems[0]


def test_gap_before_now_is_irrelevant():
    assert plan_for_cost(5, now="2027-01-04 03:00").points.tolist() == [[100]]


def test_gap_after_the_plan_is_noted():
    result = plan_for_cost(1)
    assert result.points.tolist() == [[10]]
    assert any("leaves no price" in note for note in result.notes)


def test_plan_across_a_gap_has_no_cost():
    assert math.isnan(plan_for_cost(5, objectives="makespan").plans[0].values["cost"])


def test_extra_shift_keeps_its_date_when_the_plan_starts_later():
    shop = read_csv_shop(shifts="Day,start,end / Mon,06:00,14:00 / 2027-01-09,06:00,14:00", settings=None)
    result = paretoshop.plan(shop, now="2027-01-08 00:00", objectives="makespan", evaluations=1000)
    assert result.points.tolist() == [[31]]


def test_date_serials_in_a_schedule_are_rejected(tmp_path):
    (path := tmp_path / "plan.csv").write_text("machine,job,start,end\nSaw,A,46391.25,46391.2916667\n")
    with pytest.raises(paretoshop.InputError, match="how a spreadsheet stores 2027-01-04 06:00"):
        paretoshop.check(read_csv_shop(), paretoshop.read_schedule(path))


def test_journal_needs_a_time_0_that_does_not_move(tmp_path):
    shop = read_csv_shop(jobs="job,time (h),due / A,1,2027-01-05", settings=None)
    with pytest.raises(paretoshop.InputError, match="add the setting start"):
        paretoshop.Dispatcher(shop, ("LWIQ", "FIFO"), journal=tmp_path / "events.jsonl")
