"""Links between jobs."""

import pytest
from csv_shops import read_csv_shop

from paretoshop import InputError


def get_links(shop):
    return (
        []
        if shop.jobs.precedence is None
        else ["<".join(shop.jobs.names[job] for job in link) for link in shop.jobs.precedence]
    )


@pytest.mark.parametrize(
    "jobs",
    [
        "job,time (h),after / A,1, / B,1, / C,1,a | B",
        'job,time (h),Predecessors / A,1,- / B,1, / C,1,"A, B"',
        "job,time (h),Successor / A,1,C / B,1,C / C,1,",
        "job,step,time (h),Depends on / A,1,1, / B,1,1, / C,1,1,A / C,2,1,B",
    ],
)
def test_links_are_read_from_common_layouts(jobs):
    assert get_links(read_csv_shop(jobs=jobs)) == ["A<C", "B<C"]


def test_job_name_may_contain_a_separator():
    assert get_links(read_csv_shop(jobs="job,time (h),after / A|1,1, / A,1, / C,1,A|1")) == ["A|1<C"]


def test_step_numbers_are_not_links():
    assert not get_links(read_csv_shop(jobs="job,step,time (h),Predecessor / A,10,1, / A,20,1,10"))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("A,1,B, / B,1,C, / C,1,A,", r"cell C\d: after '.' is part of a cycle: ('.' after ){3}'.'"),
        ("A,1,A,", "cell C2: after 'A' names the job itself"),
        ("A,1,X,", "cell C2: after 'X' names 'X', which is not among the jobs"),
        ("A,1,,Cancelled / B,1,A,", "cell C3: .*missing_predecessors=skip"),
    ],
)
def test_invalid_link_is_reported_by_cell(rows, expected):
    with pytest.raises(InputError, match=expected):
        read_csv_shop(jobs=f"job,time (h),after,status / {rows}")


def test_setting_drops_links_to_unlisted_jobs():
    shop = read_csv_shop({"missing_predecessors": "skip"}, jobs="job,time (h),after / A,1, / B,1,X|A")
    assert get_links(shop) == ["A<B"]


def test_hold_extends_to_all_successors():
    shop = read_csv_shop(jobs="job,time (h),after,status / A,1,,On hold / B,1,A, / C,1,B, / D,1,,")
    assert shop.jobs.names == ("D",)


def test_link_from_an_open_job_to_a_finished_one_is_dropped():
    assert get_links(read_csv_shop(jobs="job,time (h),after,done / A,1,, / B,1,A,yes / C,1,B,")) == ["B<C"]
