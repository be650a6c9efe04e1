"""Reading a dated export with regional formats, against Python's csv module, which only splits it into cells."""

import csv
import datetime as dt
import random
import tempfile
from pathlib import Path

from common import measure_cpu_seconds, print_header, print_row

import paretoshop


def write_export(directory, job_count):
    rng = random.Random(1)
    first_date = dt.datetime(2027, 1, 4)
    (directory / "machines.csv").write_text("machine\nA\nB\nC\n")
    (directory / "settings.csv").write_text("setting,value\ntimezone,Europe/Brussels\ntime_unit,hours\n")
    with open(directory / "orders.csv", "w", encoding="cp1252") as file:
        file.write("Open orders\n\nOrder;Release date;Due date;Duration (min);Customer\n")
        for job_index in range(job_count):
            release = first_date + dt.timedelta(days=rng.randrange(700), hours=6, minutes=rng.randrange(900))
            due = release + dt.timedelta(days=rng.randrange(30))
            dates = f"{release:%d/%m/%Y %H:%M};{due:%d/%m/%Y}"
            file.write(f"SO-{job_index};{dates};{rng.randrange(600)},5;Müller {job_index % 97}\n")


def read_cells(path):
    with open(path, encoding="cp1252", newline="") as file:
        return list(csv.reader(file, delimiter=";"))


if __name__ == "__main__":
    print_header("Rows", "paretoshop (CPU s)", "csv module (CPU s)", "Ratio")
    for job_count in (100, 10_000, 100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as temporary_directory:
            directory = Path(temporary_directory)
            write_export(directory, job_count)
            read_seconds = measure_cpu_seconds(paretoshop.read, directory)
            csv_seconds = measure_cpu_seconds(read_cells, directory / "orders.csv")
        if job_count > 100:  # the first size only loads the libraries
            print_row(
                f"{job_count:,}", f"{read_seconds:.2f}", f"{csv_seconds:.3f}", f"{read_seconds / csv_seconds:.1f}"
            )
