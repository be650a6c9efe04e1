"""The shop model: machines, jobs, and the operations and modes of each job."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from paretoshop.model.calendar import ALWAYS_OPEN, Calendar, Tariff
from paretoshop.model.digest import compute_shop_digest
from paretoshop.model.resources import Requirement, Resource
from paretoshop.model.time_axis import TimeAxis
from paretoshop.runtime.arrays import Floats, Ints, Records, compute_offsets, create_records, define_record_type

ENTRY, EXIT = "IN", "OUT"
MAX_MACHINES = 5_000
MAX_MODES = 20_000_000  # pairs of an operation and an eligible machine

# The reported state of an operation. `done` is a fraction; NaN and -1 mean not stated.
OPERATION_STATUS = define_record_type(done="f8", pinned="?", pinned_machine="i8", pinned_start="f8")

type FamilyValues = tuple[str, ...]  # normalized; one for each attribute on which setups depend


@dataclass(frozen=True)
class Maintenance:
    """Periodic maintenance. A window of length `window` opens after `interval`, measured according to `basis`."""

    interval: float
    window: float
    duration: float
    power: float = 0.0
    weight: float = 1.0
    rule: Literal["firm", "soft", "strict"] = "firm"
    last_end: float = 0.0
    basis: Literal["elapsed", "fixed", "running"] = "elapsed"
    is_last_end_stated: bool = True  # False if `last_end` defaults to time 0


@dataclass(frozen=True)
class Breakdowns:
    """The mean time from a repair to the next failure, and the mean repair time. Both times are exponential."""

    mean_uptime: float
    duration: float


@dataclass(frozen=True)
class Machine:
    name: str
    speed: float = 1.0
    power: float = 0.0
    idle_power: float = 0.0
    maintenance: Maintenance | None = None
    calendar: Calendar = field(default=ALWAYS_OPEN, repr=False)
    breakdowns: Breakdowns | None = None
    operation_requirement: Requirement = ()  # in addition to that of the mode
    setup_requirement: Requirement = ()
    maintenance_requirement: Requirement = ()


@dataclass(frozen=True, eq=False)
class SetupTable:
    """Setup times in the layout of `timing.setup_times.SetupTimes`, without the row for an unknown family."""

    families: tuple[str, ...]  # those that the table names, each with its own row and column
    times: Floats
    table_index: Ints
    initial_family: Ints  # each machine's family at time 0
    other_families: tuple[str, ...] = ()  # the families that only jobs name, indexed after `families`
    attributes: tuple[str, ...] = ("",)  # on which setups depend; "" is the family
    combinations: tuple[FamilyValues, ...] = ()  # by family, if there are several attributes
    # Applies the same setups rows to other operations, and returns the table and the family of each.
    rebuild: Callable[[Sequence[FamilyValues]], tuple[SetupTable, Ints]] | None = None
    # By job name and step, for activities of an earlier plan that the tables no longer list.
    unlisted_families: Mapping[tuple[str, float | None], int] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Jobs:
    """Arrays with one element for each job, in input order. `due` is inf for a job without a due date."""

    names: tuple[str, ...]
    release: Floats
    due: Floats
    weight: Floats
    family: Ints | None = None  # None in a plant without setups
    details: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # display-only columns, by header
    has_release: np.ndarray | None = None  # False where the release cell is blank; None if every job has one
    precedence: Ints | None = None  # acyclic rows of a job index and that of a job which starts `after` it
    logged_flow_time: Floats | None = None  # from release to the last logged end, if read from a machine log

    def __len__(self) -> int:
        return len(self.names)

    @property
    def families(self) -> Ints:
        return np.zeros(len(self), np.int64) if self.family is None else self.family


@dataclass(frozen=True, eq=False)
class Routes:
    """The operations of all jobs and the modes of all operations, in flat arrays.

    Job j has the operations in `range(first_operation[j], first_operation[j + 1])`. Likewise, `first_mode` gives
    each operation its modes, in input order. A mode is an eligible machine with a requirement; modes of one operation
    share a machine only if their requirements differ. An optional array is None if no element needs it.
    """

    first_operation: Ints
    operation_number: Floats
    first_mode: Ints
    machine: Ints
    duration: Floats
    power: Floats
    remaining_duration: Floats | None = None  # by mode, if some work is reported done
    fixed_duration: Floats | None = None  # by mode: the part of `remaining_duration` that no progress reduces
    wait: Floats | None = None  # by mode: elapsed time after the operation, on no machine
    is_splittable: np.ndarray | None = None  # by mode: whether the operation may pause over a break
    requirement_index: Ints | None = None  # by mode, into `requirements`
    requirements: tuple[Requirement, ...] = ((),)
    status: Records | None = None  # OPERATION_STATUS, by operation
    family: Ints | None = None  # by operation, if some operation has another family than its job
    details: Mapping[str, np.ndarray] = field(default_factory=dict)  # display-only columns, by header and mode

    @property
    def remaining(self) -> Floats:
        return self.duration if self.remaining_duration is None else self.remaining_duration

    @property
    def waits(self) -> Floats:
        return np.zeros(len(self.machine)) if self.wait is None else self.wait

    @property
    def done(self) -> Floats:
        """The fraction of each operation that is reported done; NaN where nothing is reported."""
        return np.full(len(self.operation_number), math.nan) if self.status is None else self.status["done"]

    @property
    def is_open(self) -> np.ndarray:
        """A mask of the unfinished operations. One that is done implies that the earlier ones of its job are."""
        if self.status is None:
            return np.ones(len(self.operation_number), bool)
        operations = np.arange(len(self.operation_number))
        last_done = np.maximum.reduceat(np.where(self.done == 1, operations, -1), self.first_operation[:-1])
        return operations > last_done[self.get_operation_jobs()]

    def replace_progress(self, done: Sequence[float]) -> Routes:
        if self.status is None:
            status = create_records(OPERATION_STATUS, len(done), pinned_machine=-1, pinned_start=math.nan)
        else:
            status = self.status.copy()
        status["done"] = done
        return replace(self, status=status)

    def replace_pins(self, machine: Ints, start: Floats) -> Routes:
        status = create_records(
            OPERATION_STATUS, len(machine), done=self.done, pinned_machine=machine, pinned_start=start
        )
        return replace(self, status=status)

    def get_modes(self, operation: int) -> range:
        return range(self.first_mode[operation], self.first_mode[operation + 1])

    def get_mode_operations(self) -> Ints:
        return np.repeat(np.arange(len(self.operation_number)), np.diff(self.first_mode))

    def get_operation_jobs(self) -> Ints:
        return np.repeat(np.arange(len(self.first_operation) - 1), np.diff(self.first_operation))

    def select_jobs(self, jobs: Ints) -> Routes:
        """Return the routes of the job indices `jobs`, in that order. An index may repeat."""
        operations, operation_counts = _gather_indices(self.first_operation, jobs)
        modes, mode_counts = _gather_indices(self.first_mode, operations)
        return replace(
            self._select_mode_columns(modes),
            first_operation=compute_offsets(operation_counts),
            operation_number=self.operation_number[operations],
            first_mode=compute_offsets(mode_counts),
            status=None if self.status is None else self.status[operations],
            family=None if self.family is None else self.family[operations],
        )

    def select_modes(self, is_selected: np.ndarray) -> Routes:
        """Return the routes restricted to the mask `is_selected`, which must leave each operation a mode."""
        mode_counts = np.bincount(self.get_mode_operations()[is_selected])
        return replace(self._select_mode_columns(is_selected), first_mode=compute_offsets(mode_counts))

    def _select_mode_columns(self, modes: np.ndarray) -> Routes:
        columns = {name: getattr(self, name) for name in _MODE_COLUMNS}
        selected_columns = {name: column[modes] for name, column in columns.items() if column is not None}
        details = {header: column[modes] for header, column in self.details.items()}
        return replace(self, details=details, **selected_columns)


_MODE_COLUMNS = (
    "machine",
    "duration",
    "power",
    "remaining_duration",
    "fixed_duration",
    "wait",
    "is_splittable",
    "requirement_index",
)


def _gather_indices(offsets: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """Return the flat indices of all elements of `groups`, and the size of each group."""
    counts = offsets[groups + 1] - offsets[groups]
    return np.arange(counts.sum()) + np.repeat(offsets[groups] - compute_offsets(counts)[:-1], counts), counts


@dataclass(frozen=True, eq=False)
class Plant:
    """The machines and their environment.

    `transport[a, b]` is the time from machine a to machine b. Its last row is the entry, and its last column the exit.
    """

    machines: tuple[Machine, ...]
    transport: Floats
    clock: TimeAxis = field(default_factory=TimeAxis)
    tariff: Tariff | None = None
    setup_table: SetupTable | None = None
    resources: tuple[Resource, ...] = ()
    power_limit: float = math.inf  # on the sum over all machines
    groups: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # machine indices by group name, for reports

    def list_features(self) -> list[str]:
        """Return the user-facing names of its features beyond always-open machines with firm or soft maintenance."""
        calendars = [machine.calendar for machine in self.machines]
        policies = [machine.maintenance for machine in self.machines if machine.maintenance]
        is_present = {
            "shifts": any(calendar.shifts is not None for calendar in calendars),
            "extra shifts": any(calendar.extra_shifts for calendar in calendars),
            "downtime": any(calendar.downtime for calendar in calendars),
            "setups": self.setup_table is not None,
            "a tariff": self.tariff is not None,
            "strict services": any(policy.rule == "strict" for policy in policies),
            "fixed or running services": any(policy.basis != "elapsed" for policy in policies),
            "breakdowns": any(machine.breakdowns for machine in self.machines),
            "secondary resources": bool(self.resources),
            "a power limit": self.power_limit < math.inf,
        }
        return [name for name, present in is_present.items() if present]


@dataclass(frozen=True, eq=False, repr=False)
class Shop:
    """A problem instance: a plant, its jobs and their routes.

    Get one from `read`, `random_order_book` or `Scenario.draw`; the constructor validates nothing. All times are in
    `clock.unit`, counted from time 0.

    Attributes
    ----------
    plant
        The machines, transport times, setups, tariff and time axis.
    jobs
        The name, release, due date and weight of each job.
    routes
        The operations of each job, and their durations and powers on each eligible machine.
    on_from_start
        Whether a used machine draws idle power from time 0, instead of from its first activity.
    notes
        Warnings from the reader, such as ignored columns.
    horizon
        The time by which a plan must end; inf if there is no limit.
    input_summary
        A summary of how the reader interpreted units and dates.
    breakdown_seed
        The seed, purpose and instance index of the random stream for breakdowns.
    has_stated_start
        False if dated tables lack the setting `start`, so that time 0 was inferred.
    machines
        The same as `plant.machines`.
    clock
        The time axis. `clock.date` converts a time to a datetime.
    """

    plant: Plant
    jobs: Jobs
    routes: Routes
    on_from_start: bool = False
    notes: tuple[str, ...] = ()
    horizon: float = math.inf
    input_summary: str = "Times are plain numbers."
    breakdown_seed: tuple[int, str, int] = (1, "test", 0)
    has_stated_start: bool = True

    @property
    def machines(self) -> tuple[Machine, ...]:
        return self.plant.machines

    @property
    def clock(self) -> TimeAxis:
        return self.plant.clock

    @property
    def is_routed(self) -> bool:
        return len(self.routes.operation_number) > len(self.jobs)

    @property
    def operation_families(self) -> Ints:
        if self.routes.family is not None:
            return self.routes.family
        return np.repeat(self.jobs.families, np.diff(self.routes.first_operation))

    def get_mode_requirement(self, mode: int) -> Requirement:
        """Return the demands of `mode`, followed by those of its machine."""
        routes = self.routes
        index = 0 if routes.requirement_index is None else routes.requirement_index[mode]
        return routes.requirements[index] + self.machines[routes.machine[mode]].operation_requirement

    def list_coupling_features(self) -> list[str]:
        """Return the user-facing names of the features that the parallel-machine model lacks."""
        routes = self.routes
        is_present = {
            "jobs with several steps": self.is_routed,
            "transport times": self.plant.transport.any(),
            "waits after a step": routes.wait is not None,
            "jobs that come after others": self.jobs.precedence is not None,
            "steps that are not splittable": routes.is_splittable is not None,
            "secondary resources": bool(self.plant.resources),
            "a power limit": self.plant.power_limit < math.inf,
        }
        return [name for name, present in is_present.items() if present]

    def __repr__(self) -> str:
        operation_count = len(self.routes.operation_number)
        counts = f"{len(self.jobs):,} jobs with {operation_count:,} steps on {len(self.machines):,} machines"
        features = ", ".join(self.plant.list_features())
        return f"{counts}, with {features}" if features else counts

    def digest(self) -> str:
        """Return the SHA-256 hex digest of the content, which does not depend on the input file format."""
        return compute_shop_digest(self)
