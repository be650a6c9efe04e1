"""The digest covers routings and resources, and keeps its format for a status by job."""

from csv_shops import read_csv_shop

OPERATIONS = "job,step,machine,time (min) / A,10,Saw,100 / A,20,Drill,100 / B,1,Saw,100 / B,2,,7"


def test_status_by_job_keeps_the_digest_of_release_0_2():
    shop = read_csv_shop(jobs="job,quantity,done / A,10,4 / B,3,yes", operations=OPERATIONS)
    assert shop.digest().startswith("8744649522e1")


def test_each_feature_changes_the_digest():
    def read_step(header, cell, **tables):
        operations = f"job,step,time (h),{header} / A,1,1, / A,2,1,{cell} / B,1,1,"
        defaults = {
            "jobs": "job,family / A,F / B,G",
            "secondary_resources": "resource / Ann / Bob",
            "setups": "time (h) / 1",
        }
        return read_csv_shop(operations=operations, **defaults | tables)

    cells = [
        ("note", ""),
        ("wait (h)", 1),
        ("wait (h)", 2),
        ("splittable", "no"),
        ("requires", "Ann"),
        ("requires", "Bob"),
    ]
    cells += [("family", "G"), ("done", 0), ("pinned", "no"), ("pinned", "yes"), ("pinned_machine", "Saw")]
    cells += [("pinned_start", "2027-01-05")]
    other_tables = [
        {"jobs": "job,family,after / A,F, / B,G,A"},
        {"secondary_resources": "resource,capacity / Ann,2 / Bob,1"},
        {"downtime": "resource,start,end / Ann,2027-01-05,2027-01-05"},
        {"machines": "machine,power,setup_requires / Saw,10,Ann / Drill,10,"},
        {"columns": {"power_limit": "15"}},
    ]
    shops = [read_step(*cell) for cell in cells] + [read_step("note", "", **tables) for tables in other_tables]
    assert len({shop.digest() for shop in shops}) == len(shops)
