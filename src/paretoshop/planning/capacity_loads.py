"""The load of each machine, group and secondary resource of a plan against its capacity, by period."""

import math
from typing import Literal, NamedTuple

import numpy as np

from paretoshop.errors import InputError, quote_value
from paretoshop.model.shop import Shop
from paretoshop.model.shop_index import get_shop_index
from paretoshop.model.step_function import StepFunction, attach_levels, compute_capacity, sum_segments
from paretoshop.model.time_axis import DAY, TimeAxis
from paretoshop.planning.plan_profiles import PlanProfiles
from paretoshop.planning.row_loads import clip_to_working_time
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.tolerances import TIME_TOLERANCE

type Period = Literal["day", "week"] | float

DAYS_BY_PERIOD: dict[Period, int] = {"day": 1, "week": 7}
_MAX_DEFAULT_DAYS = 21
_MAX_DEFAULT_WEEKS = 104
_MAX_DEFAULT_PERIODS = 20  # of a length that is a plain number
_ROUND_FACTORS = (1, 2, 5, 10)
_MAX_CELLS = 2_000_000
_FIRST_MONDAY = 4  # in days after the epoch


class PeriodLoad(NamedTuple):
    """The load of a machine, a secondary resource or a group of either in one period; see `ScoredPlan.loads`.

    Attributes
    ----------
    name
        The name of the machine, resource or group.
    kind
        "machine", "machine group", "resource" or "resource group".
    start, end
        The period, as times in the shop's unit.
    load
        For a machine, the time in which jobs, setups and services proceed. For a resource, amount × time in use.
    capacity
        For a machine, its open time. For a resource, amount × time available.
    utilisation
        ``load / capacity``, or NaN without capacity.
    """

    name: str
    kind: str
    start: float
    end: float
    load: float
    capacity: float
    utilisation: float


class LoadSubject(NamedTuple):
    name: str
    kind: str
    members: tuple[int, ...]  # indices into the machines followed by the resources


class LoadMatrix(NamedTuple):
    """The arrays have a row for each of `subjects` and a column for each interval between `edges`."""

    subjects: list[LoadSubject]
    edges: Floats
    load: Floats
    capacity: Floats

    @property
    def utilisation(self) -> Floats:
        return self.load / np.where(self.capacity > TIME_TOLERANCE, self.capacity, math.nan)

    def list_period_loads(self) -> list[PeriodLoad]:
        edges = self.edges.tolist()
        values = np.stack([self.load, self.capacity, self.utilisation], axis=-1).tolist()
        return [
            PeriodLoad(subject.name, subject.kind, start, end, *cells)
            for subject, subject_values in zip(self.subjects, values, strict=True)
            for start, end, cells in zip(edges, edges[1:], subject_values, strict=False)
        ]


def list_load_subjects(shop: Shop) -> list[LoadSubject]:
    """Return the machine groups, machines, resource groups and resources. A group needs at least two members."""
    resources = list(enumerate(shop.plant.resources, len(shop.machines)))
    resource_groups: dict[str, list[int]] = {}
    for index, resource in resources:
        for group in filter(None, resource.group.split("|")):
            resource_groups.setdefault(group, []).append(index)
    subjects = [
        *(LoadSubject(name, "machine group", members) for name, members in shop.plant.groups.items()),
        *(LoadSubject(machine.name, "machine", (index,)) for index, machine in enumerate(shop.machines)),
        *(LoadSubject(name, "resource group", tuple(members)) for name, members in resource_groups.items()),
        *(LoadSubject(resource.name, "resource", (index,)) for index, resource in resources),
    ]
    return [subject for subject in subjects if len(subject.members) > 1 or not subject.kind.endswith("group")]


def sum_by_subject(subjects: list[LoadSubject], values: Floats) -> Floats:
    """`values` has a row for each machine, followed by one for each resource."""
    return np.array([values[list(subject.members)].sum(axis=0) for subject in subjects])


def round_period_length(min_length: float) -> float:
    """Return the least of 1, 2 or 5 times a power of ten that is at least `min_length`."""
    magnitude = 10.0 ** math.floor(math.log10(min_length))
    return next(factor * magnitude for factor in _ROUND_FACTORS if factor * magnitude >= min_length)


class PlanLoads:
    """The load and capacity profiles from `now` on."""

    def __init__(self, profiles: PlanProfiles) -> None:
        shop, rows, now = profiles.shop, profiles.rows, profiles.now
        self._shop = shop
        self._start = now
        self._end = max(now + TIME_TOLERANCE, float(rows["end"].max()))
        self.subjects = list_load_subjects(shop)
        parts, owners = clip_to_working_time(shop, rows, now)
        segments = attach_levels(parts, 1.0)[np.argsort(owners, kind="stable")]
        offsets = np.searchsorted(rows["machine"][np.sort(owners)], np.arange(1, len(shop.machines)))
        no_use = StepFunction(np.zeros(0), np.zeros(0))
        self._loads = [
            *map(sum_segments, np.split(segments, offsets)),
            *(profiles.resource_use.get(index, no_use) for index in range(len(shop.plant.resources))),
        ]

    def count_periods(self, period: Period) -> float:
        """Return the number of periods that the plan lasts, as a fraction."""
        length = DAYS_BY_PERIOD[period] * DAY / self._shop.clock.seconds_per_unit if isinstance(period, str) else period
        return (self._end - self._start) / length

    def choose_period(self) -> Period:
        if self._shop.clock.unit and self.count_periods("week") <= _MAX_DEFAULT_WEEKS:
            return "day" if self.count_periods("day") <= _MAX_DEFAULT_DAYS else "week"
        return round_period_length((self._end - self._start) / _MAX_DEFAULT_PERIODS)

    def compute_by_period(self, period: Period | None = None) -> LoadMatrix:
        """The first period begins with the plan, and the last is whole."""
        period = self.choose_period() if period is None else period
        _validate_period(period, self._shop.clock)
        if self.count_periods(period) * len(self.subjects) > _MAX_CELLS:
            raise InputError(f"period {quote_value(period)} gives more than {_MAX_CELLS:,} loads; use a longer one")
        indices = np.arange(math.ceil(self.count_periods(period)) + 3)
        if isinstance(period, str):
            clock = self._shop.clock
            days = DAYS_BY_PERIOD[period]
            first_day = clock.convert_to_wall(np.array([self._start]))[0][0] // DAY
            midnights = (first_day - (first_day - _FIRST_MONDAY) % days + days * indices) * DAY
            edges = clock.convert_utc_to_times(clock.convert_wall_to_utc(midnights))
        else:
            edges = (self._start // period + indices) * float(period)
        edges[0] = self._start
        return self._compute_matrix(edges[: max(1, int(edges.searchsorted(self._end - TIME_TOLERANCE))) + 1])

    def compute_total(self) -> LoadMatrix:
        """Return one period, up to the end of the plan's last activity."""
        return self._compute_matrix(np.array([self._start, self._end]))

    def _compute_matrix(self, edges: Floats) -> LoadMatrix:
        shop = self._shop
        shop_index = get_shop_index(shop, [])
        calendars = [shop_index.get_work_calendar(index) for index in range(len(shop.machines))]
        open_functions = {
            calendar: sum_segments(attach_levels(calendar.clip_intervals(edges[None, [0, -1]])[0], 1.0))
            for calendar in set(calendars)
        }
        capacities = [
            *(open_functions[calendar] for calendar in calendars),
            *(compute_capacity(resource, shop.clock, edges[0], edges[-1]) for resource in shop.plant.resources),
        ]
        load, capacity = (
            sum_by_subject(self.subjects, np.diff([function.compute_integrals(edges) for function in functions]))
            for functions in (self._loads, capacities)
        )
        return LoadMatrix(self.subjects, edges, load, capacity)


def _validate_period(period: Period, clock: TimeAxis) -> None:
    if period in DAYS_BY_PERIOD and not clock.unit:
        raise InputError(f"period {quote_value(period)} needs the setting time_unit; or give its length as a number")
    if period not in DAYS_BY_PERIOD and (isinstance(period, str) or not 0 < period < math.inf):
        raise InputError(f"period must be day, week or a positive number, not {quote_value(period)}")
