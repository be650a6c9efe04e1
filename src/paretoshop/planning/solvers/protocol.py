"""The interface between the planner and a solver. Plans cross it only as activity rows and objective values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from paretoshop.model.schedule import Schedule
from paretoshop.model.shop import Shop
from paretoshop.planning.bounds import Bounds
from paretoshop.planning.initial_state import InitialState
from paretoshop.runtime.arrays import Floats, Records
from paretoshop.runtime.execution_context import ExecutionContext

if TYPE_CHECKING:
    from paretoshop.planning.solvers.parallel_machines.methods.q_table import QTable

# By default, re-planning may move a tenth of the free operations, or five, in addition to those that must move.
_OPTIONAL_MOVES_DIVISOR = 10
_MIN_OPTIONAL_MOVES = 5


@dataclass(frozen=True)
class SolverRequest:
    """Method and objective names are canonical. Time 0 of `shop` is the start of the plan."""

    shop: Shop
    initial_state: InitialState
    objectives: tuple[str, ...]
    bounds: Bounds = field(default_factory=dict)
    start: Schedule | None = None  # a valid schedule to improve
    max_moves: int | None = None
    method: str = "auto"
    options: Mapping[str, Any] = field(default_factory=dict)
    q_table: QTable | None = None
    seed: int = 1
    max_evaluations: int | None = None  # with None, the context's time limit applies
    stagnation: int | None = None  # the search also ends after so many evaluations without a change of the front
    has_default_budget: bool = False  # then a stalled search for a feasible plan may end early
    should_search: bool = True  # otherwise the result has only the first plan that satisfies `search_bounds`
    seed_schedules: tuple[Schedule, ...] = ()  # initial solutions from dispatching rules, possibly invalid for `shop`

    @property
    def relevant_objectives(self) -> tuple[str, ...]:
        return (*self.objectives, *self.bounds)

    @property
    def search_bounds(self) -> Bounds:
        """A proof prunes best with the full front, so for `exact` only the planner applies the bounds."""
        return {} if self.method == "exact" else self.bounds

    @property
    def earlier_schedule(self) -> Schedule:
        """The activities that the free jobs start from. Empty for a new plan."""
        return self.initial_state.movable_activities if self.start is None else self.start

    def choose_default_max_moves(self, required_moves: float) -> float:
        """Return the limit of a re-plan without `max_moves`, whose first valid plan has `required_moves`."""
        optional_moves = max(_MIN_OPTIONAL_MOVES, len(self.initial_state.free_operations) // _OPTIONAL_MOVES_DIVISOR)
        return self.bounds.get("moved", required_moves + optional_moves)


class SolverPlan(NamedTuple):
    rows: Records  # ACTIVITY_ROW, by machine and time, with the shop's job indices; without the fixed activities
    values: dict[str, float]  # of every plan objective, including the history and the fixed activities


@dataclass(frozen=True)
class SolverResult:
    plans: list[SolverPlan]
    baseline: SolverPlan  # the first feasible plan
    baseline_name: str
    settings: dict[str, Any]  # of the method, for the run record
    max_moves: float  # the limit that was applied
    evaluations: int = 0
    history: list[tuple[int, Floats]] = field(default_factory=list)  # evaluation counts, with the front at each
    is_proved: bool = False
    why_not_proved: str = ""  # empty unless a proof was requested and failed
    has_stagnated: bool = False  # whether `SolverRequest.stagnation` ended the search


class NoFeasiblePlanError(Exception):
    """The search found only plans with violations. The planner reports those of `nearest_plan`."""

    def __init__(self, nearest_plan: SolverPlan) -> None:
        super().__init__("no feasible plan was found")
        self.nearest_plan = nearest_plan


class Solver(Protocol):
    """Solves one `SolverRequest`. See `registry.create_solver`."""

    @property
    def has_exact_values(self) -> bool:
        """Whether objective values are free of rounding errors."""

    def prepare(self, context: ExecutionContext) -> None:
        """Validate the request and compile kernels. It is called once, before the time limit starts."""

    def solve(self, context: ExecutionContext) -> SolverResult:
        """Search within the open `context`. Raises `NoFeasiblePlanError` or `InputError`."""

    def retime_schedule(self, schedule: Schedule, keep_final_maintenance: bool = False) -> SolverPlan:
        """Return the free jobs in the sequences of `schedule`, no earlier than there. Needs no `prepare`."""
