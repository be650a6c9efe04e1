"""Work centres, skills, absences and enquiries under the headers of an ERP system."""

import pytest
from csv_shops import get_routings, read_csv_shop

import paretoshop

MACHINES = "Machine,Work center,Notes / L1,TURN,old / L2,TURN, / CMM,CMM,"
STEPS = "job,step,{},time (min) / A,10,turn,30 / A,20,CMM,5"
STAFFED_TABLES = {
    "machines": "machine,Operator skill / Saw,Sawing / Drill,Drilling",
    "operators": 'Name,Skills / Ann,"Sawing, Drilling" / Bob,Drilling',
}


@pytest.mark.parametrize(("header", "columns"), [("Work Ctr", None), ("WC", {"WC": "machine"})])
def test_the_column_of_machines_that_steps_refer_to_is_the_group(header, columns):
    shop = read_csv_shop(columns, machines=MACHINES, jobs=STEPS.format(header))
    assert get_routings(shop) == {"A": [{"L1": 30, "L2": 30}, {"CMM": 5}]}


@pytest.mark.parametrize(
    ("machines", "header"), [("machine / L1 / L2", "WC"), ("machine,Area / L1,TURN / L2,QC", "Bay")]
)
def test_an_unread_column_of_work_centres_is_an_error(machines, header):
    with pytest.raises(paretoshop.InputError, match=f"names work centres. To use it, pass --map {header}=machine"):
        read_csv_shop(machines=machines, jobs=STEPS.format(header))


def test_an_unread_column_of_reported_quantities_is_an_error():
    with pytest.raises(paretoshop.InputError, match="'Confirmed qty' is not read, but it holds progress"):
        read_csv_shop(jobs="job,qty,time (h),Confirmed qty / A,10,1,4 / B,10,1,0")


def test_skills_are_split_at_commas_and_required_by_machines():
    shop = read_csv_shop(**STAFFED_TABLES)
    expected = read_csv_shop(
        machines="machine,requires / Saw,Sawing / Drill,Drilling",
        secondary_resources="resource,group / Ann,Sawing|Drilling / Bob,Drilling",
    )
    assert shop.digest() == expected.digest()


@pytest.mark.parametrize(
    "tables",
    [
        {"downtime": "Name,From,To / Bob,2027-01-05,2027-01-05"},
        {"downtime": "Employee,From,To / Bob,2027-01-05,2027-01-05"},
        {"sick leave": "Name,From,To / Bob,2027-01-05,2027-01-05"},
        {"absences": "Operator,Date / Bob,2027-01-05"},
    ],
)
def test_an_absence_closes_no_machine(tables):
    expected = read_csv_shop(**STAFFED_TABLES, downtime="resource,start,end / Bob,2027-01-05,2027-01-05")
    assert read_csv_shop(**STAFFED_TABLES, **tables).digest() == expected.digest()


def test_the_name_of_a_holiday_is_not_a_person():
    shop = read_csv_shop(**STAFFED_TABLES, holidays="Date,Name / 2027-01-06,Epiphany")
    assert [machine.calendar.downtime for machine in shop.machines] == [((48, 72),)] * 2


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"absences": "Name,Date / Bobby,2027-01-05"}, "'Bobby' is not a machine or a group, nor a secondary resource"),
        ({"downtime": "Who,Date / Bob,2027-01-05"}, "in rows that would close all machines"),
    ],
)
def test_an_unclear_absence_is_an_error(tables, message):
    with pytest.raises(paretoshop.InputError, match=message):
        read_csv_shop(**STAFFED_TABLES, **tables)


@pytest.mark.parametrize(
    ("orders", "job_names"), [("job,due,time (min) / A,9,10", ["A", "N"]), ("job,due / N,9", ["N"])]
)
def test_a_file_of_steps_adds_its_jobs_only_if_they_are_new(orders, job_names, tmp_path):
    texts = {
        "enquiry": "job,step,machine,time (min) / N,1,Saw,30 / N,2,Drill,20",
        "machines": "machine / Saw / Drill",
        "export": orders,
    }
    for name, text in texts.items():
        (tmp_path / f"{name}.csv").write_text(text.replace(" / ", "\n"))
    routings = get_routings(paretoshop.read(*(tmp_path / f"{name}.csv" for name in texts)))
    assert list(routings) == job_names
    assert routings["N"] == [{"Saw": 30}, {"Drill": 20}]


def test_an_export_named_operations_keeps_its_jobs_beside_a_rush_order():
    shop = read_csv_shop(
        operations="job,due (h),step,machine,time (min) / A,9,1,Saw,30 / A,9,2,Drill,20",
        jobs="job,due (h),machine,time (min) / R,5,Saw,10",
    )
    assert get_routings(shop) == {"A": [{"Saw": 30}, {"Drill": 20}], "R": [{"Saw": 10}]}
