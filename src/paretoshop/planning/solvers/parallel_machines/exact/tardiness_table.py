"""The minimum tardiness of the remaining jobs on one machine, in a relaxation. Rows are computed on demand.

In the relaxation, maintenance may preempt a job and is never early. If its total lateness is u, the processing time
before the k-th maintenance is at most k maintenance cycles, plus u. A job's end then depends only on the preceding
processing time, so a recursion over subsets gives the minimum. The table has a column for each of several allowances u.

A job's end is non-decreasing in the preceding processing time, so Emmons' first dominance rule holds in every column.
With it, the recursion visits a small fraction of the subsets.

Idle time delays all remaining jobs. A sequence's tardiness is convex in that delay, so its tangent at 0 is a lower
bound. The minimum of the tangents is concave, so its chord from 0 to `max_delay` is a lower bound too.
"""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.runtime.arrays import Floats, Ints, Records, allocate_padded, define_record_type
from paretoshop.runtime.jit import Record, inline, subroutine
from paretoshop.runtime.simd import find_first_lane
from paretoshop.runtime.tolerances import RELATIVE_SUM_TOLERANCE, ROUNDING_TOLERANCE

MAX_ROWS = 1 << 20  # 300 MB; enough for every subset of 20 jobs
NO_ROW = -1

# In maintenance cycles. The negative ones apply after early maintenance.
_ALLOWANCES = np.array([-0.5, -0.25, -0.1, 0, 0.08, 0.17, 0.27, 0.4, 0.55, 0.75, 1, 1.3, 1.7, 2.2, 3, 1e9])
ALLOWANCE_COUNT = len(_ALLOWANCES)

_HASH_BITS = 18
_HASH_MULTIPLIER = 0x61C8864680B583EB  # Fibonacci hashing

# The job costs `weight * (max(end, min_end) - due)`.
_JOB = define_record_type(index="i8", duration="f8", min_end="f8", due="f8", weight="f8")
_ROW = define_record_type(
    subset="i8",  # a bit mask over the table's jobs, of those that are complete
    processing_time="f8",  # of the subset
    pending_jobs="i8",  # a bit mask of the next jobs that the recursion has yet to try
    caller="i4",  # the row to which the recursion returns
    next="i4",  # in the linked list of its hash bucket
)
_HEADER = define_record_type(
    machine_index="i8", job_count="i8", max_delay="f8", row_count="i8", step_count="i8", is_full="?"
)


class TardinessTable(NamedTuple):
    header: Records  # one record
    jobs: Records  # sorted by duration, then by `min_end`
    rows: Records
    tardiness: Floats  # by row and allowance
    delayed_tardiness: Floats  # the same shape: the minimum of the tangents at `max_delay`
    buckets: Ints  # by hash value: the first row
    first_deadlines: Floats  # by allowance: the maximum processing time before the first maintenance


def allocate_tardiness_table(problem: Problem) -> TardinessTable:
    row_count = min(MAX_ROWS, 1 << len(problem.jobs))
    return TardinessTable(
        allocate_padded(1, _HEADER),
        allocate_padded(len(problem.jobs), _JOB),
        np.empty(row_count, _ROW),
        np.empty((row_count, ALLOWANCE_COUNT)),
        np.empty((row_count, ALLOWANCE_COUNT)),
        np.full(1 << _HASH_BITS, NO_ROW, np.int32),
        allocate_padded(ALLOWANCE_COUNT, float),
    )


@inline
def get_maintenance_cycle(machine: Record) -> float:
    """Return the maximum processing time between two maintenances, if the second is not late."""
    return machine.interval + machine.window - machine.duration if machine.interval < math.inf else 1.0


@inline
def _hash_subset(subset: int) -> int:
    return subset * _HASH_MULTIPLIER >> (64 - _HASH_BITS) & ((1 << _HASH_BITS) - 1)


@subroutine
def reset_table(problem: Problem, table: TardinessTable, machine_index: int, assignment: Ints) -> None:
    """Empty `table`, and set its jobs to those whose entry in `assignment` is `machine_index`."""
    header = table.header[0]
    for row in range(header.row_count):
        table.buckets[_hash_subset(table.rows[row].subset)] = NO_ROW
    header.machine_index = machine_index
    header.job_count = header.row_count = header.step_count = 0
    header.is_full = False
    machine = problem.machines[machine_index]
    header.max_delay = machine.duration
    for column in range(ALLOWANCE_COUNT):
        processing_time = np.rint(get_maintenance_cycle(machine) * (1 + _ALLOWANCES[column]))
        table.first_deadlines[column] = machine.last_end + processing_time
    for job_index in range(len(assignment)):
        if assignment[job_index] == machine_index:
            _insert_job(table, job_index, problem.jobs[job_index], problem.modes[job_index, machine_index].duration)
            if machine.interval == math.inf:  # then only a release makes the machine idle
                header.max_delay = max(header.max_delay, problem.jobs[job_index].release)


@inline
def _insert_job(table: TardinessTable, job_index: int, job: Record, duration: float) -> None:
    jobs = table.jobs
    due, weight = (job.due, job.weight) if job.due < math.inf else (0.0, 0.0)
    min_end = max(due, job.release + duration)
    bit = table.header[0].job_count
    table.header[0].job_count += 1
    while bit > 0 and (jobs[bit - 1].duration, jobs[bit - 1].min_end) > (duration, min_end):
        jobs[bit] = jobs[bit - 1]
        bit -= 1
    entry = jobs[bit]
    entry.index, entry.duration, entry.min_end, entry.due, entry.weight = job_index, duration, min_end, due, weight


@inline
def get_full_set(table: TardinessTable) -> int:
    return (1 << table.header[0].job_count) - 1


@inline
def _find_undominated_jobs(table: TardinessTable, subset: int, processing_time: float) -> int:
    """Return a bit mask of jobs, one of which is next in an optimal sequence.

    A job is dominated by one that is no longer (a lower bit), has at least its weight, and is tardy whenever
    it is: swapping the two does not increase the cost.
    """
    undominated = 0
    for bit in range(table.header[0].job_count):
        if not subset >> bit & 1:
            job = table.jobs[bit]
            tardy_from = max(job.min_end, processing_time + job.duration)
            rivals = undominated
            while rivals:
                rival = table.jobs[find_first_lane(rivals)]
                if rival.weight >= job.weight and rival.min_end <= tardy_from:
                    break
                rivals &= rivals - 1
            if not rivals:
                undominated |= 1 << bit
    return undominated


@inline
def _look_up_row(table: TardinessTable, subset: int) -> int:
    row = table.buckets[_hash_subset(subset)]
    while row != NO_ROW and table.rows[row].subset != subset:
        row = table.rows[row].next
    return int(row)


@inline
def _add_row(table: TardinessTable, subset: int, caller: int) -> int:
    header = table.header[0]
    if header.row_count == len(table.rows):
        header.is_full = True
        return NO_ROW
    row = int(header.row_count)
    header.row_count += 1
    entry = table.rows[row]
    entry.subset = subset
    entry.processing_time = 0.0
    for bit in range(header.job_count):
        entry.processing_time += table.jobs[bit].duration * (subset >> bit & 1)
    entry.pending_jobs = _find_undominated_jobs(table, subset, entry.processing_time)
    entry.caller = caller
    entry.next = table.buckets[_hash_subset(subset)]
    table.buckets[_hash_subset(subset)] = row
    for column in range(ALLOWANCE_COUNT):
        table.tardiness[row, column] = table.delayed_tardiness[row, column] = math.inf if entry.pending_jobs else 0.0
    return row


@inline
def _relax_row(table: TardinessTable, machine: Record, row: int, next_row: int, job: Record) -> None:
    """Lower `row` to the cost of processing `job` next, which leads to `next_row`."""
    processing_time = table.rows[next_row].processing_time
    cycles_per_time = (1 - RELATIVE_SUM_TOLERANCE) / get_maintenance_cycle(machine)
    maintenance_duration, min_end, due, weight = machine.duration, job.min_end, job.due, job.weight
    delay_cost = weight * table.header[0].max_delay
    before, after = table.tardiness[row], table.tardiness[next_row]
    delayed_before, delayed_after = table.delayed_tardiness[row], table.delayed_tardiness[next_row]
    for column in range(len(before)):
        cycles = (processing_time - table.first_deadlines[column]) * cycles_per_time
        end = processing_time + max(0.0, np.ceil(cycles - ROUNDING_TOLERANCE)) * maintenance_duration
        cost = weight * (max(end, min_end) - due)
        before[column] = min(before[column], after[column] + cost)
        cost += delay_cost if end >= min_end else 0.0
        delayed_before[column] = min(delayed_before[column], delayed_after[column] + cost)


@inline
def interpolate_tardiness(table: TardinessTable, row: int, column: int, delay_share: float) -> float:
    """Return a bound for the remaining jobs, if they are delayed by `delay_share` (0 to 1) of `max_delay`."""
    tardiness = table.tardiness[row, column]
    return float(tardiness + delay_share * (table.delayed_tardiness[row, column] - tardiness))


@subroutine
def compute_row(problem: Problem, table: TardinessTable, subset: int) -> int:
    """Return the row of `subset`, computing it if necessary, or NO_ROW once the table has overflowed."""
    header = table.header[0]
    if header.is_full:
        return NO_ROW
    requested_row = _look_up_row(table, subset)
    if requested_row != NO_ROW:
        return requested_row
    machine = problem.machines[header.machine_index]
    row = requested_row = _add_row(table, subset, NO_ROW)
    while row != NO_ROW:
        entry = table.rows[row]
        if not entry.pending_jobs:
            row = entry.caller
            continue
        bit = find_first_lane(entry.pending_jobs)
        next_row = _look_up_row(table, entry.subset | 1 << bit)
        if next_row == NO_ROW:
            row = _add_row(table, entry.subset | 1 << bit, row)
        else:
            _relax_row(table, machine, row, next_row, table.jobs[bit])
            entry.pending_jobs ^= 1 << bit
            header.step_count += 1
    return NO_ROW if header.is_full else requested_row
