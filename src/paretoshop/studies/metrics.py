"""The metrics of a run. Their keys are column names, file names and values in a study's `tables`."""

from typing import NamedTuple

MAXIMIZED = 1
MINIMIZED = -1
NOT_TESTED = 0

SINGLE_OBJECTIVE = "single objective"  # the requirement that every case has one objective
WORK_UNIT = 1e6  # the metrics of work are in millions


class Metric(NamedTuple):
    title: str
    sign: int  # one of the constants above
    decimals: int
    requirement: str = ""  # the command, setting or property without which a study lacks the metric
    # For the effort until an event, which is infinite in a run without that event: the metric of a run's whole effort.
    total_effort: str = ""


METRICS = {
    "value": Metric("Objective value", MINIMIZED, 2, SINGLE_OBJECTIVE),
    "hv": Metric("HV", MAXIMIZED, decimals=3),
    "igd": Metric("IGD", MINIMIZED, decimals=3),
    "igd_plus": Metric("IGD+", MINIMIZED, decimals=3),
    "hv_ratio": Metric("Hypervolume ratio", MAXIMIZED, decimals=4),
    "distance": Metric("Average distance", MINIMIZED, decimals=3),
    "zitzler": Metric("Zitzler", MINIMIZED, decimals=2),
    "on_front": Metric("Points on the front", MAXIMIZED, decimals=1),
    "seconds": Metric("Seconds", NOT_TESTED, decimals=2),
    "work": Metric("Millions of evaluations, or of jobs simulated", NOT_TESTED, decimals=2),
    "cpu_seconds": Metric("CPU seconds", NOT_TESTED, 3, "plan"),
    "reached": Metric("Share of runs that reach the target", MAXIMIZED, 2, "plan"),
    "work_to_target": Metric("Millions of evaluations to the target", MINIMIZED, 3, "plan", "work"),
    "seconds_to_target": Metric("CPU seconds to the target", MINIMIZED, 3, "plan", "cpu_seconds"),
    "work_to_stagnation": Metric("Millions of evaluations to stagnation", MINIMIZED, 3, "stagnation", "work"),
    "seconds_to_stagnation": Metric("CPU seconds to stagnation", MINIMIZED, 3, "stagnation", "cpu_seconds"),
}
