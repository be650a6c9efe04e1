"""A job's urgency: the cost of delaying it by one time unit, relative to the jobs that were routed recently.

A maximum has no useful gradient, so it is approximated by a sum of high powers. The urgency is a job's term in that
sum, from its projected completion. Division by a moving average makes it independent of the shop's units and load.
"""

from paretoshop.runtime.jit import Record, inline

# The kinds of urgency, by the measure that they reduce.
FLOWTIME, WEIGHTED_FLOWTIME, TARDINESS, WEIGHTED_TARDINESS = range(4)

_MIN_URGENCY = 0.3  # a job that is not critical yet can still become so
_MAX_URGENCY_RATIO = 1e9  # keeps every terminal finite
_QUEUEING_ALLOWANCE = 0.4  # the expected queueing time, as a share of the remaining work
_LATENESS_OFFSET = 0.75  # a job gains urgency from this share of the mean flowtime before it is projected to be late
_PROJECTION_ERROR = 0.2  # as a share of the remaining time
_AVERAGING_WINDOW = 2000  # routing decisions


@inline
def estimate_remaining_time(operation: Record, min_remaining_time: float) -> float:
    """`min_remaining_time` is the time to the exit without queueing."""
    return min_remaining_time + _QUEUEING_ALLOWANCE * operation.remaining


@inline
def get_urgency(record: Record, kind: int) -> float:
    """Return the field of `record` for `kind`."""
    if kind == FLOWTIME:
        return record.flowtime_urgency
    if kind == WEIGHTED_FLOWTIME:
        return record.weighted_flowtime_urgency
    return record.tardiness_urgency if kind == TARDINESS else record.weighted_tardiness_urgency


@inline
def compute_urgency(averages: Record, kind: int, job: Record, now: float, remaining_time: float) -> float:
    value = _compute_unscaled_urgency(averages, kind, job, now, remaining_time)
    average = get_urgency(averages, kind)
    return _MIN_URGENCY + (min(value / average, _MAX_URGENCY_RATIO) if average > 0 else 1.0)


@inline
def reset_averages(averages: Record) -> None:
    averages.sample_count = 0
    averages.mean_flowtime = 0.0
    averages.flowtime_urgency = 0.0
    averages.weighted_flowtime_urgency = 0.0
    averages.tardiness_urgency = 0.0
    averages.weighted_tardiness_urgency = 0.0


@inline
def update_averages(averages: Record, job: Record, now: float, remaining_time: float) -> None:
    """Add a routed job. The averages are cumulative up to `_AVERAGING_WINDOW` samples, and then exponential."""
    averages.sample_count = min(averages.sample_count + 1, _AVERAGING_WINDOW)
    rate = 1 / averages.sample_count
    averages.mean_flowtime += rate * (now + remaining_time - job.release - averages.mean_flowtime)
    averages.flowtime_urgency += rate * _compute_deviation(averages, FLOWTIME, job, now, remaining_time)
    averages.weighted_flowtime_urgency += rate * _compute_deviation(
        averages, WEIGHTED_FLOWTIME, job, now, remaining_time
    )
    averages.tardiness_urgency += rate * _compute_deviation(averages, TARDINESS, job, now, remaining_time)
    averages.weighted_tardiness_urgency += rate * _compute_deviation(
        averages, WEIGHTED_TARDINESS, job, now, remaining_time
    )


@inline
def _compute_deviation(averages: Record, kind: int, job: Record, now: float, remaining_time: float) -> float:
    return _compute_unscaled_urgency(averages, kind, job, now, remaining_time) - get_urgency(averages, kind)


@inline
def _compute_unscaled_urgency(averages: Record, kind: int, job: Record, now: float, remaining_time: float) -> float:
    flowtime = now + remaining_time - job.release
    lateness = now + remaining_time - job.due
    if kind == FLOWTIME:
        return _compute_eighth_power(flowtime)
    if kind == WEIGHTED_FLOWTIME:
        return _compute_eighth_power(job.weight * flowtime)
    if kind == TARDINESS:
        return _compute_eighth_power(max(0.0, lateness + _LATENESS_OFFSET * averages.mean_flowtime))
    # The gradient of a mean: the weight times the probability of being late, as an algebraic sigmoid.
    spread = _PROJECTION_ERROR * remaining_time + abs(lateness)
    return job.weight * (1 + (lateness / spread if spread > 0 else 0.0)) / 2


@inline
def _compute_eighth_power(value: float) -> float:
    """Unlike a library's power function, repeated squaring gives the same bits on CPU and GPU."""
    square = value * value
    fourth_power = square * square
    return fourth_power * fourth_power
