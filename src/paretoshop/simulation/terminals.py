"""The built-in terminals: the features of a candidate that a rule can read.

Their docstrings are shown to users in reports and exports, and repeated in the docs.
"""

import math

from paretoshop.runtime.branch_hints import mark_cold
from paretoshop.runtime.jit import Record, inline, signed
from paretoshop.simulation import urgency
from paretoshop.simulation.instance import FAR_FUTURE, has_route_constraints, has_side_constraints
from paretoshop.simulation.registry import TERMINALS, define_terminal
from paretoshop.simulation.reservations import estimate_delay_cost
from paretoshop.simulation.route_constraints import get_wait
from paretoshop.simulation.state import Candidate
from paretoshop.timing.calendar_index import CalendarPosition, add_working_time, find_next_open_time, get_price
from paretoshop.timing.energy import compute_energy_cost
from paretoshop.timing.maintenance_windows import RUNNING
from paretoshop.timing.setup_times import get_setup_time

_paper_terminal = define_terminal("paper", "auto")
_auto_terminal = define_terminal("auto")
_manual_terminal = define_terminal()
_LOG_OF_TWO = 0.6931471805599453


@_paper_terminal
def WIQ(c: Candidate) -> float:
    """Work in the machine's queue, without steps in transit or in process."""
    return c.machine.work


@_paper_terminal
def NIQ(c: Candidate) -> float:
    """Number of steps in the machine's queue."""
    return float(c.machine.count)


@_paper_terminal
def MWT(c: Candidate) -> float:
    """Now minus the end of the step that the machine last started; negative while it is busy."""
    return c.now - c.machine.ready


@_paper_terminal
def OWT(c: Candidate) -> float:
    """Time the step has waited in this queue; 0 in routing."""
    return c.waited


@_paper_terminal
def PT(c: Candidate) -> float:
    """Duration of the step on this machine."""
    return c.option.duration


@_paper_terminal
def NPT(c: Candidate) -> float:
    """Median duration of the next step over its machines; 0 for the last step."""
    return c.step.next_median


@_paper_terminal
def rDD(c: Candidate) -> float:
    """Due date minus now."""
    return c.job.due - c.now


@_paper_terminal
def SLACK(c: Candidate) -> float:
    """rDD minus WKR."""
    return rDD(c) - WKR(c)


@_paper_terminal
def WKR(c: Candidate) -> float:
    """Sum of the median durations of this step and all later ones."""
    return c.step.remaining


@_paper_terminal
def NOR(c: Candidate) -> float:
    """Number of steps after this one."""
    return float(c.step.left)


@_paper_terminal
def TIS(c: Candidate) -> float:
    """Time since the job's release."""
    return c.now - c.job.release


@_paper_terminal
def W(c: Candidate) -> float:
    """The job's weight."""
    return c.job.weight


@_paper_terminal
def TRANT(c: Candidate) -> float:
    """The trip to this machine; for the last of several steps, plus the trip on to the exit."""
    is_last_of_several = (c.step.left == 0) & (c.step.done > 0)
    # Without waits, `path` is that transport time, and saves a look-up.
    exit_time = c.trips[c.option.machine, len(c.trips) - 1] if has_route_constraints(c.instance) else c.option.path
    return c.trip + (exit_time if is_last_of_several else 0.0)


@inline
def _compute_load(machine: Record, now: float) -> float:
    return max(0.0, machine.ready - now) + machine.work + machine.inbound


@_auto_terminal
def LOAD(c: Candidate) -> float:
    """All work the machine is committed to: in process, in its queue and on its way."""
    return _compute_load(c.machine, c.now)


@_auto_terminal
def SOON(c: Candidate) -> float:
    """Work that jobs' next steps may bring here: all, 1/4 or 1/16 of each that has only 1, 2 or 3 machines."""
    return c.machine.soon


@_auto_terminal
def WSUM(c: Candidate) -> float:
    """Total weight of the jobs in the machine's queue or on their way to it."""
    return c.machine.weight


@_auto_terminal
def ETC(c: Candidate) -> float:
    """Expected time to complete the step here: PT, and in routing also the longer of the trip and LOAD."""
    return (max(c.trip, LOAD(c)) if c.routing else 0.0) + PT(c)


@_auto_terminal
def RUSH(c: Candidate) -> float:
    """Like ETC, for a step that will jump the queue: only the step in process makes it wait."""
    return (max(c.trip, -MWT(c)) if c.routing else 0.0) + PT(c)


@_auto_terminal
def PATH(c: Candidate) -> float:
    """Least time from the end of this step to the exit, trips and waits included, if the job never queued."""
    return c.option.path


@inline
def _get_option_wait(c: Candidate) -> float:
    """A candidate does not hold the index of its mode, so this finds it by machine."""
    mode_index = c.step.first_option
    while c.options[mode_index].machine != c.option.machine:
        mode_index += 1
    return get_wait(c.instance.constraints, mode_index)


@_auto_terminal
def AHEAD(c: Candidate) -> float:
    """Like PATH, where each machine of the next step also makes the job wait for half its present LOAD."""
    if c.step.left == 0:
        return PATH(c)
    min_time = math.inf
    for mode_index in range(c.upcoming.first_option, c.upcoming.first_option + c.upcoming.options):
        next_mode = c.options[mode_index]
        wait = _compute_load(c.machines[next_mode.machine], c.now) / 2
        min_time = min(
            min_time, c.trips[c.option.machine, next_mode.machine] + wait + next_mode.duration + next_mode.path
        )
    return min_time + _get_option_wait(c) if has_route_constraints(c.instance) else min_time


@_auto_terminal
def FLOW(c: Candidate) -> float:
    """The flowtime that this choice implies: TIS + ETC + PATH."""
    return TIS(c) + ETC(c) + PATH(c)


@_auto_terminal
def LATE(c: Candidate) -> float:
    """The lateness that this choice implies: ETC + PATH - rDD."""
    return ETC(c) + PATH(c) - rDD(c)


@_auto_terminal
def TRIP(c: Candidate) -> float:
    """The trip to this machine alone."""
    return c.trip


@inline
def _compute_urgency(c: Candidate, kind: int) -> float:
    """In routing, the urgency is the same for all machines."""
    mark_cold()  # see `reservations`
    counters = c.floor.counters[0]
    min_time = counters.min_remaining_time if c.routing else PT(c) + PATH(c)
    return urgency.compute_urgency(counters, kind, c.job, c.now, urgency.estimate_remaining_time(c.step, min_time))


@inline
def _estimate_routing_cost(c: Candidate, kind: int) -> float:
    if not c.routing:
        return 0.0
    counters = c.floor.counters[0]
    machine = c.option.machine
    own_urgency = _compute_urgency(c, kind)
    # `ready` does not yet include the step that the source machine has just picked.
    free_time = max(c.machine.ready, counters.source_free_time if machine == counters.source else c.now)
    start = max(free_time, c.now + c.trip)
    delay_cost = estimate_delay_cost(
        c.floor.reservations, machine, signed(kind), own_urgency, PT(c), free_time, start, WIQ(c) + c.machine.inbound
    )
    return own_urgency * (start - c.now + PT(c) + PATH(c)) + delay_cost


@_auto_terminal
def URG_F(c: Candidate) -> float:
    """The job's urgency for Fmax: 0.3 plus the 8th power of its projected flowtime over that power's recent mean."""
    return _compute_urgency(c, urgency.FLOWTIME)


@_auto_terminal
def URG_WF(c: Candidate) -> float:
    """The job's urgency for WFmax and WTmax: like URG_F, from W times its projected flowtime."""
    return _compute_urgency(c, urgency.WEIGHTED_FLOWTIME)


@_auto_terminal
def URG_T(c: Candidate) -> float:
    """The job's urgency for Tmax: like URG_F, from its projected lateness."""
    return _compute_urgency(c, urgency.TARDINESS)


@_auto_terminal
def URG_WT(c: Candidate) -> float:
    """The job's urgency for WTmean: like URG_F, from W times its chance of being late, without the power."""
    return _compute_urgency(c, urgency.WEIGHTED_TARDINESS)


@_auto_terminal
def COST_F(c: Candidate) -> float:
    """The job's time to the exit by this machine plus the delay to other jobs, weighted by URG_F; 0 in sequencing."""
    return _estimate_routing_cost(c, urgency.FLOWTIME)


@_auto_terminal
def COST_WF(c: Candidate) -> float:
    """Like COST_F, with URG_WF."""
    return _estimate_routing_cost(c, urgency.WEIGHTED_FLOWTIME)


@_auto_terminal
def COST_T(c: Candidate) -> float:
    """Like COST_F, with URG_T."""
    return _estimate_routing_cost(c, urgency.TARDINESS)


@_auto_terminal
def COST_WT(c: Candidate) -> float:
    """Like COST_F, with URG_WT."""
    return _estimate_routing_cost(c, urgency.WEIGHTED_TARDINESS)


URGENCY_TERMINALS = tuple(name for name in TERMINALS if name.startswith(("URG_", "COST_")))
URGENCY_TERMINAL_MASK = sum(1 << list(TERMINALS).index(name) for name in URGENCY_TERMINALS)


@define_terminal("auto", requirement="power")
def PE(c: Candidate) -> float:
    """Energy that the step takes on this machine."""
    return c.option.power * PT(c)


@define_terminal("auto", requirement="setups")
def SETUP(c: Candidate) -> float:
    """The setup that the step needs after the one that the machine last started."""
    machine = c.option.machine
    return get_setup_time(c.instance.setups, machine, c.floor.timelines[machine].family, c.option.family)


@define_terminal("auto", requirement="setups")
def KIN(c: Candidate) -> float:
    """Number of steps of this step's family in the machine's queue; 0 without setups."""
    first = c.instance.queue_offsets[c.option.machine]
    count = 0.0
    for queue_index in range(
        first, first + c.machine.count * (has_side_constraints(c.instance) and c.instance.has_setups)
    ):
        job = c.floor.queues[queue_index]
        if has_route_constraints(c.instance):
            count += c.options[c.floor.job_states[job].mode].family == c.option.family
        else:
            count += c.instance.jobs[job].family == c.job.family
    return count


@inline
def _estimate_processing_interval(c: Candidate) -> tuple[float, CalendarPosition, CalendarPosition]:
    """Return the expected start if the machine never closed, and the expected start and end on its calendar.

    In routing, all queued and inbound work is assumed to go first.
    """
    calendar = c.instance.calendar
    machine = c.option.machine
    free_time = max(c.now + c.trip, c.machine.ready) if c.routing else c.now
    preceding_work = SETUP(c) + (c.machine.work + c.machine.inbound if c.routing else 0.0)
    start = add_working_time(calendar, machine, find_next_open_time(calendar, machine, free_time), preceding_work)
    return free_time + preceding_work, start, add_working_time(calendar, machine, start, PT(c))


@define_terminal("auto", requirement="closed hours")
def PAUSE(c: Candidate) -> float:
    """Closed hours that will pass before the step is done here, once the machine is free."""
    start_without_pauses, _, end = _estimate_processing_interval(c)
    return max(0.0, end.time - (start_without_pauses + PT(c))) if has_side_constraints(c.instance) else 0.0


@define_terminal("auto", requirement="services")
def TTS(c: Candidate) -> float:
    """Time until the machine's service window opens, or processing on the running basis; 10⁹ without services."""
    spec = c.instance.machines[c.option.machine]
    timeline = c.floor.timelines[c.option.machine]
    return min(max(0.0, timeline.window_start - (timeline.busy_until if spec.basis == RUNNING else c.now)), FAR_FUTURE)


@define_terminal("auto", requirement="breakdowns")
def DOWN(c: Candidate) -> float:
    """1 if the machine is broken down now, else 0."""
    return 1.0 * c.floor.timelines[c.option.machine].is_down


@define_terminal("auto", requirement="a tariff")
def PRICE(c: Candidate) -> float:
    """The price of energy now, or when the machine opens."""
    return get_price(c.instance.calendar, c.option.machine, c.now)


@define_terminal("auto", requirement="a tariff")
def PC(c: Candidate) -> float:
    """What the step's energy will cost here, at the time that PAUSE expects it to run."""
    _, start, end = _estimate_processing_interval(c)
    return compute_energy_cost(c.instance.calendar, c.option.power, start, end)


@_manual_terminal
def NOW(c: Candidate) -> float:
    """The clock."""
    return c.now


@_manual_terminal
def NOD(c: Candidate) -> float:
    """Number of steps done."""
    return float(c.step.done)


@inline
def _compute_logarithm(value: float) -> float:
    """Compute ln(value) by the artanh series. Unlike a library's logarithm, it gives the same bits on CPU and GPU."""
    fraction, exponent = math.frexp(value * math.sqrt(2))
    near_one = fraction * math.sqrt(2)
    ratio = (near_one - 1) / (near_one + 1)
    series = 0.0
    for power in range(21, 0, -2):
        series = series * ratio * ratio + 2 / power
    return series * ratio + (exponent - 1) * _LOG_OF_TWO


@_manual_terminal
def ATC(c: Candidate) -> float:
    """Minus the logarithm of the apparent tardiness cost, with a look-ahead of 2 mean queued durations."""
    mean_duration = WIQ(c) / NIQ(c) if WIQ(c) > 0 else max(PT(c), 1.0)
    if not PT(c) > 0 or not W(c) > 0:
        return math.inf if PT(c) > 0 else -math.inf
    return _compute_logarithm(PT(c) / W(c)) + max(SLACK(c), 0.0) / (2 * mean_duration)
