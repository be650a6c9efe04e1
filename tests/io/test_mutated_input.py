"""Valid input with a few values replaced gives a result or an `InputError`."""

import contextlib
import datetime as dt
import decimal
import math
import random

import numpy as np
import pytest
from routed_shops import draw_routed_tables

import paretoshop
from paretoshop.api.arguments import resolve_schedule
from paretoshop.io.tables.schema import SHOP_TABLES

SAMPLE_COUNT = 60
COLUMN_NAMES = {schema.name: [column.name for column in schema.columns] for schema in SHOP_TABLES}
UNCONVERTIBLE_CELLS = [
    dt.datetime.max,
    dt.timedelta.max,
    dt.time(3, tzinfo=dt.UTC),
    decimal.Decimal("sNaN"),
    np.timedelta64(10**17, "D"),
    np.array(-3),
]
CELLS = [
    *UNCONVERTIBLE_CELLS,
    *(None, 0, -1, 0.5, 1e-300, 1e18, 10**400, math.inf, True, [1], "9" * 5000, "\x00", "|", "+", "IN", "J0|J1"),
    *(
        "Operators*0",
        "Operators*1e9",
        "Ann + Ann",
        "150%",
        "yes",
        "complete",
        "0001-01-01",
        "2127-01-01 08:00",
        "24:00",
    ),
]
BENCHMARK_TEXTS = [
    "2 2 \n 0 3 1 2 \n 1 4 0 1",
    "2 2 1.5 \n 2 2 1 3 2 5 1 2 4 \n 1 1 1 6",
    "2 2 \n Times \n 3 2 \n 4 1 \n Machines \n 1 2 \n 2 1",
]
BENCHMARK_TOKENS = ["", "\n", "0", "1", "2", "-1", "999999999", "9" * 5000, "1.5", "#", "\x00", "٣", "times", ",", "\t"]


def draw_log_tables(rng):
    rows = []
    for job in range(4):
        end = dt.datetime(2027, 1, 4 + job, 6)
        for step in (1, 2):
            start, end = end, end + dt.timedelta(hours=rng.randint(1, 9))
            rows.append({"job": f"J{job}", "step": step, "machine": rng.choice("AB"), "start": start, "end": end})
    return {"log": rows}


def mutate_tables(rng, tables):
    for _ in range(rng.randint(1, 2)):
        name = rng.choice(list(tables))
        row = rng.choice(tables[name])
        row[rng.choice(rng.choice([list(row), COLUMN_NAMES[name]]))] = rng.choice(CELLS)
    return tables


def read_valid_shops(sources):
    shops = []
    for source in sources:
        with contextlib.suppress(paretoshop.InputError):
            shops.append(paretoshop.read(source))
    return shops


def assert_mixed_outcomes(shops):
    """Both outcomes must occur, or the mutations test nothing."""
    assert 0 < len(shops) < SAMPLE_COUNT
    for shop in shops:
        assert np.isfinite(shop.routes.duration).all() and (shop.routes.duration >= 0).all()


@pytest.mark.parametrize("draw_tables", [draw_routed_tables, draw_log_tables])
def test_mutated_tables_give_a_shop_or_an_input_error(draw_tables):
    rng = random.Random(1)
    assert_mixed_outcomes(read_valid_shops(mutate_tables(rng, draw_tables(rng)) for _ in range(SAMPLE_COUNT)))


@pytest.mark.parametrize("text", BENCHMARK_TEXTS)
def test_a_mutated_benchmark_file_gives_a_shop_or_an_input_error(tmp_path, text):
    rng = random.Random(1)
    paths = [tmp_path / f"{index}.txt" for index in range(SAMPLE_COUNT)]
    for path in paths:
        tokens = text.split(" ")
        tokens[rng.randrange(len(tokens))] = rng.choice(BENCHMARK_TOKENS)
        path.write_text(" ".join(tokens), encoding="utf-8")
    assert_mixed_outcomes(read_valid_shops(paths))


@pytest.mark.parametrize("cell", UNCONVERTIBLE_CELLS)
def test_an_unconvertible_duration_is_reported_by_entry(cell):
    with pytest.raises(paretoshop.InputError, match="table jobs, entry 1"):
        paretoshop.read({"machines": [{"machine": "M"}], "jobs": [{"job": "A", "time": cell}]})


def test_a_schedule_date_beyond_the_range_is_reported_by_entry():
    with pytest.raises(paretoshop.InputError, match=r"schedule, entry 1.*out of the range of dates"):
        resolve_schedule([{"machine": "M", "job": "A", "start": dt.datetime(2027, 1, 4), "end": dt.datetime.max}])
