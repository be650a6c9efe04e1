"""Prices as markets and suppliers export them."""

import math

import pytest
from csv_shops import get_hours, read_csv_shop
from shops import read_dated_shop

import paretoshop


def make_settings(start, zone="Europe/Berlin"):
    return f"setting,value / start,{start} / timezone,{zone}"


def get_prices(start="2027-01-04 00:00", until=48, **tables):
    """Return the price from each hour at which it changes, and the hour at which the prices end."""
    shop = read_csv_shop(settings=make_settings(start), **tables)
    times, prices = shop.plant.tariff.list_price_changes(shop.clock, 0, until)
    changes = {max(time, 0): price for time, price in zip(get_hours(shop, times), prices.round(9), strict=True)}
    return {time: price for time, price in changes.items() if time < until}, shop.plant.tariff.find_end(0)[0]


@pytest.mark.parametrize(
    "export",
    [
        "MTU (CET/CEST),Day-ahead Price [EUR/MWh],Currency,BZN|DE-LU / 04.01.2027 00:00 - 04.01.2027 01:00,90,EUR, / "
        "04.01.2027 01:00 - 04.01.2027 02:00,-20,EUR, / 04.01.2027 02:00 - 04.01.2027 03:00,n/e,EUR,",
        "MTU (UTC),Area,Day-ahead Price (EUR/MWh),Intraday Price (EUR/MWh) / "
        "03/01/2027 23:00:00 - 04/01/2027 00:00:00,DE,90, / 04/01/2027 00:00:00 - 04/01/2027 01:00:00,DE,-20,",
        "Delivery Start (CET);Delivery End (CET);GER Price (EUR/MWh) / "
        "04.01.2027 00:00:00;04.01.2027 01:00:00;90,00 / 04.01.2027 01:00:00;04.01.2027 02:00:00;-20,00",
        "Datum von;Datum bis;Deutschland [€/MWh] Originalauflösungen / "
        "04.01.2027 00:00;04.01.2027 01:00;90 / 04.01.2027 01:00;04.01.2027 02:00;-20",
        "Country,Datetime (UTC),Datetime (Local),Price (EUR/MWhe) / DE,2027-01-03 23:00:00,2027-01-04 00:00:00,90 / "
        "DE,2027-01-04 00:00:00,2027-01-04 01:00:00,-20",
        "timestamp,price_eur_mwh / 2027-01-04T01:00+01:00,-20 / 2027-01-04T00:00+01:00,90",
        "interval,price / 2027-01-03T23:00Z/2027-01-04T00:00Z,0.09 / 2027-01-04T00:00Z/2027-01-04T01:00Z,-0.02",
        "Date,Hours,Price,Unit / 2027-01-04,00 - 01,90,EUR/MWh / 2027-01-04,01 - 02,-20,EUR/MWh",
        "Date,Hour ending,Price (EUR/MWh) / 2027-01-04,1,90 / 2027-01-04,2,-20 / 2027-01-04,3,",
        "start,price / 2027-01-04 00:00 - 01:00,€ 0.09 / 2027-01-04 01:00 - 02:00,€ -0.02 / Average,0.035",
        "start,end,price / 2027-01-04 00:00,2027-01-04 00:59,0.09 / 2027-01-04 01:00,2027-01-04 01:59:59,-0.02",
    ],
    ids=range(11),
)
def test_day_ahead_layouts_give_the_same_prices(export):
    assert get_prices(**{"Energy_prices_2027": export}) == ({0: 0.09, 1: -0.02}, 2)


@pytest.mark.parametrize(
    "tariff",
    [
        "start,end,price / 06:00,21:59,0.3 / 22:00,23:59,0.1 / 00:00,05:59,0.1",
        "start,price / 06:00,0.3 / 22:00,0.1",
        "Period,price / 06:00-22:00,0.3 / 22:00-06:00,0.1",
    ],
)
def test_daily_layouts_give_the_same_prices(tariff):
    assert get_prices(tariff=tariff, until=24) == ({0: 0.1, 6: 0.3, 22: 0.1}, math.inf)


def test_last_of_a_few_validity_dates_has_no_end():
    assert get_prices(tariff="Valid from,price / 2026-07-01,0.2 / 2027-01-05,0.3") == ({0: 0.2, 24: 0.3}, math.inf)


DAY_AHEAD = "start,Price (EUR/MWh) / 2027-01-04 00:00,90 / 2027-01-04 01:00,80"


@pytest.mark.parametrize(
    ("contract", "expected"),
    [
        ("price / 0.2", {2: 0.2}),
        ("Price (ct/kWh) / 20", {2: 0.2}),
        ("start,end,price / 2026-01-01,,0.2", {2: 0.2}),
        ("start,end,price / 06:00,22:00,0.3 / 22:00,06:00,0.1", {2: 0.1, 6: 0.3, 22: 0.1}),
    ],
)
def test_contract_price_follows_day_ahead_prices(contract, expected):
    assert get_prices(tariff=contract, market=DAY_AHEAD, until=24) == ({0: 0.09, 1: 0.08} | expected, math.inf)


def test_successive_files_may_repeat_rows():
    later = "start,Price (EUR/MWh) / 2027-01-04 01:00,80 / 2027-01-04 02:00,70"
    assert get_prices(first=DAY_AHEAD, second=later) == ({0: 0.09, 1: 0.08, 2: 0.07}, 3)


@pytest.mark.parametrize(
    "tariff",
    [
        "start,price / {0} 01:30,1 / {0} 02:00,2 / {0} 02:30,3 / {0} 02:00,4 / {0} 02:30,5 / {0} 03:00,6",
        "start,price / {0} 03:00,6 / {0} 02:30,5 / {0} 02:00,4 / {0} 02:30,3 / {0} 02:00,2 / {0} 01:30,1",
        *(
            "Date,From,To,price / {0},01:30,02:00,1 / {0},02:00,02:30,2 / {0},02:30,END,3 / {0},02:00,02:30,4 / "
            "{0},02:30,03:00,5 / {0},03:00,03:30,6".replace("END", end)
            for end in ("02:00", "03:00")
        ),
        "start,price / {0} 01:30 CEST,1 / {0} 02:00 CEST,2 / {0} 02:30 (CEST),3 / {0} 02:00 CET,4 / "
        "{0} 02:30 (CET),5 / {0} 03:00 CET,6",
    ],
    ids=range(5),
)
def test_repeated_hour_is_read_in_order(tariff):
    expected = {index / 2: index + 1 for index in range(6)}
    assert get_prices("2027-10-31 01:30", tariff=tariff.format("2027-10-31")) == (expected, 3)


@pytest.mark.parametrize("placeholder", ["", " / 2027-03-28,02:00,03:00,"])
def test_skipped_hour_leaves_no_gap(placeholder):
    tariff = f"Date,From,To,price / 2027-03-28,01:00,02:00,1{placeholder} / 2027-03-28,03:00,04:00,2"
    assert get_prices("2027-03-28 01:00", tariff=tariff) == ({0: 1, 1: 2}, 2)


@pytest.mark.parametrize(
    ("invalid_row", "message"),
    [
        ("", "leaves no price from Mon 2027-01-04 02:00 to Mon 2027-01-04 03:00"),
        (" / 2027-01-04 02:00,oops", "cell B4: price 'oops' is not a number"),
        (" / 2027-01-44 02:00,1", "cell A4: start '2027-01-44 02:00' is not a date"),
        (" / 2027-01-04 02:00,1 / 2027-01-04 02:00,2", "overlaps"),
    ],
)
def test_invalid_row_ends_the_prices_only_for_runs_before_it(invalid_row, message):
    rows = "start,price / 2027-01-04 00:00,1 / 2027-01-04 01:00,1{} / 2027-01-04 03:00,1 / 2027-01-04 04:00,1"
    tariff = read_csv_shop(tariff=rows.format(invalid_row)).plant.tariff
    end, cause = tariff.find_end(0)
    assert end == 2
    assert message in cause
    assert tariff.find_end(3) == (5, "")


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"tariff": "start,Spot price / 2027-01-04 00:00,90"}, "needs its unit"),
        ({"prices": "Start,DE [EUR/MWh],FR [EUR/MWh] / 2027-01-04 00:00,90,80"}, r"--map 'DE \[EUR/MWh\]=price'"),
        ({"tariff": "price (GBP/kWh) / 0.2", "market": DAY_AHEAD}, "EUR and GBP|EUR AND GBP"),
        ({"tariff": "Date,Hour,price / 2027-01-04,1,1 / 2027-01-04,2,1"}, "could begin at 00:00 or at 01:00"),
        ({"tariff": "start,price / 2027-01-04 00:00,- / 2027-01-04 01:00,-"}, "no row has a price"),
        ({"tariff": "start,end,price / 0,5,1 / 4,9,2", "settings": None}, "overlaps"),
    ],
)
def test_unusable_tariff_is_refused(tables, message):
    with pytest.raises(paretoshop.InputError, match=message):
        read_csv_shop(**tables)


BERLIN_SETTINGS = "setting,value / start,2027-01-04 00:00 / timezone,Europe/Berlin"


@pytest.mark.parametrize(
    "header",
    [
        "start,Price MWh EUR",
        "start,Price per MWh (EUR)",
        "start,Price EUR/MWh (excl. VAT)",
        "Prices in EUR/MWh / start,price",
    ],
)
def test_price_unit_is_found_outside_brackets(header):
    shop = read_csv_shop(tariff=f"{header} / 2027-01-04 00:00,90 / 2027-01-04 01:00,120")
    assert shop.plant.tariff.periods == ((0, 1, 0.09), (1, 2, 0.12))


def test_zone_before_brackets_is_applied():
    tariff = "Start UTC (ISO),price / 2027-01-04 00:00,9 / 2027-01-04 01:00,12"
    assert read_csv_shop(tariff=tariff, settings=BERLIN_SETTINGS).plant.tariff.periods == ((1, 2, 9), (2, 3, 12))


@pytest.mark.parametrize("period_count", [25, 48, 96])
def test_numbered_periods_are_not_read_as_hours(period_count):
    rows = " / ".join(f"2027-01-04,{period},0.1" for period in range(1, period_count + 1))
    with pytest.raises(paretoshop.InputError, match="more than 24"):
        read_csv_shop(tariff=f"Date,Period,price / {rows}")


@pytest.mark.parametrize("ends", [("2027-01-05", "2027-01-09"), ("2027-01-06", "2027-01-10")])
def test_end_dates_may_be_inclusive_or_exclusive(ends):
    tariff = [
        {"start": start, "end": end, "price": 1} for start, end in zip(("2027-01-04", "2027-01-06"), ends, strict=True)
    ]
    assert [
        period[:2] for period in read_dated_shop([{"job": "a", "time": 1}], tariff=tariff).plant.tariff.periods
    ] == [
        (0, 48),
        (48, 144),
    ]
