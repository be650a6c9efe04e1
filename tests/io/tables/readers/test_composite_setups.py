"""Setups by step, and on several attributes."""

import itertools
import random

import pytest
from csv_shops import DEFAULT_TABLES, read_csv_shop

from paretoshop import InputError

JOBS = "job,time (min),Insert,Colour / A,1,T1,Red / B,1,T1,White / C,1,T2,White / D,1,T2,White"
SETUPS = "attribute,from,to,time (min) / Insert,,,60 / Colour,,,10 / Colour,Red,White,25"


def get_setup_minutes(shop, from_family, to_family, machine_index=0):
    table = shop.plant.setup_table
    return table.times[table.table_index[machine_index], from_family, to_family]


def get_successive_setups(shop):
    return [get_setup_minutes(shop, *pair) for pair in itertools.pairwise(shop.operation_families)]


@pytest.mark.parametrize(
    "tables",
    [
        {"setups": SETUPS},
        {"insert setups": "time (min) / 60", "color changeovers": "from,to,time (min) / ,,10 / Red,White,25"},
        {
            "setups": "From insert,To insert,time (min) / ,,60",
            "setups 2": "From colour,To colour,time (min) / Red,White,25",
        },
    ],
)
def test_each_attribute_has_its_own_setups(tables):
    shop = read_csv_shop(jobs=JOBS, **tables)
    assert shop.plant.setup_table.families == ("T1 / Red", "T1 / White", "T2 / White")
    assert get_successive_setups(shop) == [25, 60, 0]


@pytest.mark.parametrize(("keyword", "expected_minutes"), [("sum", 85), ("max", 60)])
def test_setting_selects_how_attributes_combine(keyword, expected_minutes):
    shop = read_csv_shop(jobs=JOBS, setups=SETUPS, columns={"combine_setups": keyword})
    assert get_setup_minutes(shop, *shop.operation_families[[0, 2]]) == expected_minutes


def test_unknown_initial_attribute_needs_no_setup():
    shop = read_csv_shop(machines="machine,Current colour / Saw,Red / Drill,", jobs=JOBS, setups=SETUPS)
    table = shop.plant.setup_table
    assert (table.families[table.initial_family[0]], table.initial_family[1]) == ("- / Red", -1)
    assert get_setup_minutes(shop, table.initial_family[0], shop.operation_families[2]) == 25


def test_name_of_a_single_table_selects_its_attribute():
    shop = read_csv_shop(jobs=JOBS, **{"colour setups": "time (min) / 10"})
    assert shop.jobs.family.tolist() == [0, 1, 1, 1]


def test_attribute_without_a_column_is_an_error():
    with pytest.raises(InputError, match=r"attribute 'Resin' is not the header"):
        read_csv_shop(jobs=JOBS, setups=f"{SETUPS} / Resin,,,5")


def test_too_many_combinations_are_an_error():
    rows = (f"J{index},1,T{index // 70},C{index % 70}" for index in range(4500))
    with pytest.raises(InputError, match="4,500 combinations"):
        read_csv_shop(
            jobs=" / ".join(["job,time (min),Insert,Colour", *rows]),
            setups="attribute,time (min) / Insert,5 / Colour,1",
        )


@pytest.mark.parametrize(
    "tables",
    [
        {"jobs": "job,family / A,Red", "operations": "job,step,time (min),family / A,1,5, / A,2,5,White"},
        {"jobs": "job,step,time (min),family / A,1,5,Red / A,2,5,White"},
    ],
)
def test_step_has_its_own_family(tables):
    shop = read_csv_shop(setups="from,to,time (min) / Red,White,25", **tables)
    assert get_successive_setups(shop) == [25]


@pytest.mark.parametrize("seed", range(5))
def test_combined_times_equal_the_sum_of_the_rows(seed):
    rng = random.Random(seed)
    values = {"Insert": ["T1", "T2", "T3"], "Colour": ["Red", "Blue", "White"]}
    jobs = [[rng.choice(names) for names in values.values()] for _ in range(8)]
    times = {
        (machine, attribute, *pair): rng.randint(1, 50)
        for machine in ("Saw", "Drill")
        for attribute, names in values.items()
        for pair in itertools.permutations(names, 2)
        if rng.random() < 0.7
    }
    shop = read_csv_shop(
        machines=DEFAULT_TABLES["machines"],
        jobs=" / ".join(
            ["job,time (min),Insert,Colour", *(f"J{index},1,{','.join(job)}" for index, job in enumerate(jobs))]
        ),
        setups=" / ".join(
            ["machine,attribute,from,to,time (min)", *(f"{','.join(key)},{time}" for key, time in times.items())]
        ),
    )
    for (index, machine), source, target in itertools.product(enumerate(("Saw", "Drill")), range(8), range(8)):
        expected = sum(times.get((machine, *key), 0) for key in zip(values, jobs[source], jobs[target], strict=True))
        assert get_setup_minutes(shop, *shop.operation_families[[source, target]], index) == expected
