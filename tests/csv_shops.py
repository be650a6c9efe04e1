"""Shops typed as CSV text, with ` / ` between rows."""

import tempfile
from pathlib import Path

import numpy as np

import paretoshop

DEFAULT_TABLES = {
    "machines": "machine,power / Saw,10 / Drill,10",
    "jobs": "job,time (h) / A,1",
    "settings": "setting,value / start,2027-01-04 00:00",  # a Monday
}


def read_csv_shop(columns=None, **tables):
    """A table that is None is left out."""
    with tempfile.TemporaryDirectory() as directory:
        for name, text in (DEFAULT_TABLES | tables).items():
            if text is not None:
                Path(directory, f"{name}.csv").write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8")
        return paretoshop.read(directory, columns=columns)


def get_routings(shop):
    """Return for each job its steps, each as the minutes by machine."""
    routes, first = shop.routes, shop.routes.first_operation
    minutes = (routes.remaining * shop.clock.seconds_per_unit / 60).round(6).tolist()
    return {
        job: [
            {shop.machines[routes.machine[option]].name: minutes[option] for option in routes.get_modes(step)}
            for step in range(first[index], first[index + 1])
        ]
        for index, job in enumerate(shop.jobs.names)
    }


def get_hours(shop, times):
    return (np.asarray(times, float) * shop.clock.seconds_per_unit / 3600).round(6).tolist()
