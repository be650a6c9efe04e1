import random

import pytest
from shops import get_routes

import paretoshop
from paretoshop import InputError

CLASSIC_ROUTES = {"J1": [[("M1", 3)], [("M2", 2)]], "J2": [[("M2", 4)], [("M1", 1)]]}
FLEXIBLE_ROUTES = {"J1": [[("M1", 3), ("M2", 5)], [("M2", 2)]], "J2": [[("M2", 4)]]}
TAILLARD_HEADER = "Nb of jobs, Nb of Machines, Time seed, Machine seed, Upper bound, Lower bound\n 2 2 840 398 6 6\n"


@pytest.fixture
def read_file(tmp_path):
    def read(name, text, *other_sources):
        (tmp_path / name).write_text(text, newline="")
        return paretoshop.read(tmp_path / name, *other_sources)

    return read


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.txt", "2 2\n0 3 1 2\n1 4 0 1"),
        ("ft02", "#++++\n# instance ft02\n#++++\n2 2\n 0 3 1 2\n\n# job 2\n1 4 0 1 # last\n"),
        ("tabs.txt", "# a\tcomment\r\n2\t2\r\n0\t3\t1\t2\t\r\n1\t4\t0\t1\r\n"),
        ("library.txt", " ++++\n instance x\n ++++\n Fisher 2x2, alternate name (x)\n 2 2\n0 3 1 2\n1 4 0 1\n ++++\n"),
        ("one-based.jsp", "2 2\n1 3 2 2\n2 4 1 1\n"),
        ("terminated.data", "2 2\n0 3 1 2 -1 -1\n1 4 0 1 -1 -1\n"),
        ("taillard.txt", TAILLARD_HEADER + "Times\n3 2\n4 1\nMachines\n1 2\n2 1\n"),
        ("unlabelled.txt", "2 2\n3 2\n4 1\n1 2\n2 1\n"),
    ],
)
def test_classic_layouts_give_the_same_routes(read_file, name, text):
    assert get_routes(read_file(name, text)) == CLASSIC_ROUTES


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mk.fjs", "2 2 1.33\n2 2 1 3 2 5 1 2 2\n1 1 2 4\n"),
        ("mk.txt", "2\t2\n2 2 1 3 2 5 1 2 2\n1 1 2 4\n"),
        ("zero-based.txt", "2 2\n2 2 0 3 1 5 1 1 2\n1 1 1 4\n"),
    ],
)
def test_flexible_layouts_give_the_same_routes(read_file, name, text):
    assert get_routes(read_file(name, text)) == FLEXIBLE_ROUTES


def test_ambiguous_layout_requires_a_suffix(read_file):
    text = "1 2\n1 1 2 5\n"
    with pytest.raises(InputError, match=r"valid both .* \.jsp for classic"):
        read_file("shop.txt", text)
    assert get_routes(read_file("shop.jsp", text)) == {"J1": [[("M1", 1)], [("M2", 5)]]}
    assert get_routes(read_file("shop.fjs", text)) == {"J1": [[("M2", 5)]]}


@pytest.mark.parametrize("text", ["job\ttime\n1\t1\n0\t5\n", "2027 1\njob,time\n1,1\n0,5\n"])
def test_numeric_csv_with_txt_suffix_is_a_table(read_file, text):
    shop = read_file("jobs.txt", text, {"machines": [{"machine": "M"}]})
    assert get_routes(shop) == {"1": [[("M", 1)]], "0": [[("M", 5)]]}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "# x\n2 2\n0 3 1 2\n1 4\n", "line 4: expected 4 numbers"),
        ("a.txt", "2 2\n0 3 1 x\n1 4 0 1\n", "line 2: time 'x'"),
        ("a.txt", "2 2\n0 3 1 2\n1 -4 0 1\n", "line 3: time '-4'"),
        ("a.txt", "2 2\n0 3 1 2\n7 4 0 1\n", "line 3: machine 7 is not between 0 and 1"),
        ("a.txt", "3 2\n0 3 1 2\n1 4 0 1\n", "line 1: expected 3 more lines"),
        ("a.txt", "1 2\n0 3 1 2\n1 2\n1 4 0 1\n", "line 3: .* one instance"),
        ("a.txt", "1 999999\n0 3\n", "line 1: expected at least 1 job"),
        ("a.txt", TAILLARD_HEADER + "Times\n3 2\n4\nMachines\n1 2\n2 1\n", "line 5: expected 2 numbers"),
        ("a.txt", "2 2 1\n2 1 1 3 2 2\n1 1 2 4\n", "line 2: the line ends before step 2 of 2"),
        ("a.fjs", "1 2\n1 1 1 3 9\n", "line 2: '9' follows the last"),
        ("a.fjs", "1 2\n1 2 1 3 1 4\n", "line 2: step 1 lists machine 1 with two"),
        ("a.fjs", "1 2\n1 0\n", "line 2: the machine count '0'"),
        ("a.fjs", "", "found no line with the numbers"),
    ],
)
def test_error_names_the_line(read_file, name, text, message):
    with pytest.raises(InputError, match=message):
        read_file(name, text)


@pytest.mark.parametrize("seed", range(10))
def test_flexible_round_trip_without_suffix(read_file, seed):
    rng = random.Random(seed)
    routes = [
        [[(machine, rng.randint(1, 9)) for machine in rng.sample(range(1, 5), rng.randint(1, 3))] for _ in range(3)]
        for _ in range(4)
    ]
    lines = [
        "3 " + " ".join(f"{len(modes)} " + " ".join(f"{machine} {time}" for machine, time in modes) for modes in route)
        for route in routes
    ]
    expected = [[[(f"M{machine}", time) for machine, time in modes] for modes in route] for route in routes]
    assert list(get_routes(read_file("instance", "\n".join(["4 4", *lines]))).values()) == expected
