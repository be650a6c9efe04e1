"""Training and test instances, drawn from a scenario or resampled from a shop's order history."""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np

from paretoshop.errors import InputError
from paretoshop.model.calendar import Calendar
from paretoshop.model.origin import get_release_mask
from paretoshop.model.scenario import Scenario
from paretoshop.model.shop import Jobs, Shop
from paretoshop.model.time_axis import TimeAxis
from paretoshop.runtime.arrays import Floats, Ints, compute_offsets, expand_ranges
from paretoshop.runtime.seeds import create_random_stream
from paretoshop.simulation import runner
from paretoshop.simulation.instance import list_open_jobs

DEFAULT_HOLDOUT = 0.25

_SHORT_WARMUP_JOBS_PER_MACHINE = 10
_MIN_TRAINING_JOBS = 40
_MIN_TEST_JOBS = 15
_MAX_TRUNCATED_SHARE = 0.5  # of a history's jobs, whose releases the setting start hides


@dataclass(frozen=True)
class InstanceSampler:
    """A shop's tables are an order history, whose latest jobs are held out for the test.

    A training instance takes consecutive release times of the earlier jobs, and a bootstrap sample of those jobs.
    Jobs that are linked by precedence are sampled together. `source` must have no finished job.
    """

    source: Shop | Scenario
    warmup: int
    seed: int
    holdout: float  # the share of a shop's jobs; with 0, training and test both use the unchanged shop
    test_seed: int | None = None

    @property
    def is_stochastic(self) -> bool:
        """Whether training instances differ from each other."""
        return self.holdout > 0 or runner.is_stochastic(self.source)

    @property
    def holdout_start(self) -> int | None:
        """The index of the first held-out job in release order, or None if either side would have too few jobs."""
        if isinstance(self.source, Scenario) or not self.holdout:
            return None
        releases = np.sort(self.source.jobs.release)
        job_count = len(releases)
        split_time = releases[min(int((1 - self.holdout) * job_count), job_count - 1)]
        start = int(np.searchsorted(releases, split_time))
        if start - self.warmup < _MIN_TRAINING_JOBS or job_count - start < _MIN_TEST_JOBS:
            return None
        return start

    @property
    def scored_job_count(self) -> int:
        """The number of jobs after the warm-up in a full-size training instance."""
        if isinstance(self.source, Scenario):
            return self.source.jobs - self.warmup
        return (self.holdout_start or len(self.source.jobs)) - self.warmup

    def describe_test_set(self) -> str:
        if isinstance(self.source, Scenario):
            return "unseen instances"
        if start := self.holdout_start:
            return f"the latest {len(self.source.jobs) - start:,} jobs, which learning never saw"
        if self.holdout:
            return "the shop it learned from (too few jobs or releases to hold any out)"
        return "the shop it learned from"

    def describe_test_limitation(self) -> str:
        """Return a sentence on what a test on a shop's own jobs cannot show; "" for a scenario."""
        if isinstance(self.source, Scenario):
            return ""
        if not self.holdout_start:
            return "Learning saw these jobs, so expect a smaller gain on new ones."
        if runner.is_stochastic(self.source):
            return "The simulations differ only in their breakdowns, so the intervals hold for these jobs only."
        return ""

    def draw_test_instance(self, index: int) -> tuple[Shop, int]:
        """Return an instance and its warm-up job count. With a holdout, all training jobs are the warm-up."""
        seed = self.seed if self.test_seed is None else self.test_seed
        return runner.get_instance(self.source, seed, index), self.holdout_start or self.warmup

    def draw_training_instance(self, purpose: str, index: int, job_count: int | None) -> tuple[Shop, int]:
        """Return an instance and its warm-up job count.

        `purpose` and `index` select the random stream. A `job_count` shortens the instance to that many scored jobs.
        """
        source = self.source
        warmup = self.warmup
        if isinstance(source, Shop) and not self.holdout:
            return runner.get_instance(source, self.seed, index, purpose), warmup
        if job_count is not None:
            machine_count = source.machine_count if isinstance(source, Scenario) else len(source.machines)
            warmup = min(warmup, _SHORT_WARMUP_JOBS_PER_MACHINE * machine_count)
        total_job_count = warmup + (job_count or self.scored_job_count)
        if isinstance(source, Scenario):
            source = dataclasses.replace(source, jobs=total_job_count)
        else:
            source = self._resample_jobs(source, purpose, index, total_job_count)
        return runner.get_instance(source, self.seed, index, purpose), warmup

    def _resample_jobs(self, shop: Shop, purpose: str, index: int, job_count: int) -> Shop:
        rng = create_random_stream(self.seed, f"{purpose} history", index)
        jobs = shop.jobs
        training_indices = np.argsort(jobs.release, kind="stable")[: self.holdout_start]
        offset = rng.integers(len(training_indices) - job_count, endpoint=True)
        releases = jobs.release[training_indices[offset : offset + job_count]]
        precedence = None
        sampled_indices: Ints
        if jobs.precedence is None:
            sampled_indices = rng.choice(training_indices, job_count)
        else:
            sampled_indices, releases, precedence = _sample_components(rng, jobs, training_indices, releases)
        due_dates = releases + (jobs.due - jobs.release)[sampled_indices]
        families = None if jobs.family is None else jobs.family[sampled_indices]
        sampled_jobs = Jobs(
            jobs.names[:job_count], releases, due_dates, jobs.weight[sampled_indices], families, precedence=precedence
        )
        return dataclasses.replace(shop, jobs=sampled_jobs, routes=shop.routes.select_jobs(sampled_indices))


def reopen_history(source: Shop | Scenario) -> Shop | Scenario:
    """If some job is finished, the tables are a history: clear the progress, so that each job is simulated in full.

    A job keeps its progress if it cannot be repeated: see `_find_repeatable_jobs`.
    """
    if isinstance(source, Scenario) or source.routes.status is None or len(list_open_jobs(source)) == len(source.jobs):
        return source
    routes = source.routes
    is_reopened = _find_repeatable_jobs(source)[routes.get_operation_jobs()]
    status = source.routes.status.copy()
    status["done"][is_reopened] = math.nan
    for name, unpinned_value in (("pinned", False), ("pinned_machine", -1), ("pinned_start", math.nan)):
        status[name][~routes.is_open] = unpinned_value
    remaining = np.where(is_reopened[routes.get_mode_operations()], routes.duration, routes.remaining)
    return dataclasses.replace(source, routes=dataclasses.replace(routes, status=status, remaining_duration=remaining))


def _find_repeatable_jobs(shop: Shop) -> np.ndarray:
    """Return a mask of the jobs that have a duration, a known release, and a usable machine for each operation."""
    routes = shop.routes
    operation_jobs = routes.get_operation_jobs()
    mode_operations = routes.get_mode_operations()
    mode_jobs = operation_jobs[mode_operations]
    closure_times = np.array([_find_closure_time(machine.calendar, shop.clock) for machine in shop.machines])
    is_blocked = np.bincount(mode_operations, shop.jobs.release[mode_jobs] < closure_times[routes.machine]) == 0
    is_runnable = (np.bincount(operation_jobs, is_blocked) == 0) & (np.bincount(mode_jobs, routes.duration) > 0)
    # The reader raises a release before the setting start to 0.
    is_truncated = (shop.jobs.release == 0) & get_release_mask(shop) & (shop.clock.is_dated and shop.has_stated_start)
    is_truncated[list_open_jobs(shop)] = False
    if is_truncated.mean() > _MAX_TRUNCATED_SHARE:
        raise InputError(
            f"{is_truncated.sum():,} of {len(shop.jobs):,} jobs are finished and released by the setting start, "
            f"{shop.clock.format_time(0.0)}, so they would all arrive at once; to learn from them, remove start "
            "or set it before the earliest release"
        )
    return is_runnable & ~is_truncated


def _find_closure_time(calendar: Calendar, clock: TimeAxis) -> float:
    """Without a time unit, only endless downtime is permanent."""
    return min(
        [calendar.find_permanent_closure(clock), *(start for start, end in calendar.downtime if end == math.inf)]
    )


def remove_finished_jobs(source: Shop | Scenario) -> Shop | Scenario:
    if isinstance(source, Scenario) or len(indices := list_open_jobs(source)) == len(source.jobs):
        return source
    jobs = source.jobs
    open_jobs = Jobs(
        tuple(jobs.names[index] for index in indices.tolist()),
        jobs.release[indices],
        jobs.due[indices],
        jobs.weight[indices],
        None if jobs.family is None else jobs.family[indices],
        precedence=None if jobs.precedence is None else _restrict_precedence(jobs, indices),
    )
    return dataclasses.replace(source, jobs=open_jobs, routes=source.routes.select_jobs(indices))


def _restrict_precedence(jobs: Jobs, job_indices: Ints) -> Ints:
    """Return the precedence pairs among the distinct `job_indices`, as indices into that array."""
    new_indices = np.full(len(jobs), -1)
    new_indices[job_indices] = np.arange(len(job_indices))
    pairs = new_indices[jobs.precedence]
    return pairs[(pairs >= 0).all(axis=1)]


def _sample_components(
    rng: np.random.Generator, jobs: Jobs, training_indices: Ints, releases: Floats
) -> tuple[Ints, Floats, Ints]:
    """Sample connected components of the precedence graph until there is a job for each of `releases`.

    The jobs of a component keep their relative releases. Return the job indices, their releases, and their precedence.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = _restrict_precedence(jobs, training_indices)
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(training_indices),) * 2)
    component_count, labels = connected_components(graph, directed=False)
    members = np.argsort(labels, kind="stable")  # by component, and then in release order
    member_offsets = compute_offsets(np.bincount(labels))
    ranks = np.argsort(members) - member_offsets[labels]  # of each job within its component
    components = rng.integers(component_count, size=len(releases))
    starts = compute_offsets(np.diff(member_offsets)[components])[:-1]  # of each copy in the sample
    components = components[starts < len(releases)]
    member_indices, copies = expand_ranges(member_offsets[components], member_offsets[components + 1])
    sampled = training_indices[members[member_indices]]
    delays = jobs.release[sampled] - jobs.release[sampled[starts[copies]]]
    sampled_releases = releases[starts[copies]] + delays

    pairs = pairs[np.argsort(labels[pairs[:, 0]], kind="stable")]
    pair_offsets = compute_offsets(np.bincount(labels[pairs[:, 0]], minlength=component_count))
    pair_indices, pair_copies = expand_ranges(pair_offsets[components], pair_offsets[components + 1])
    sampled_pairs = ranks[pairs[pair_indices]] + starts[pair_copies, None]
    job_count = len(releases)  # the last copy may be truncated
    return sampled[:job_count], sampled_releases[:job_count], sampled_pairs[(sampled_pairs < job_count).all(axis=1)]
