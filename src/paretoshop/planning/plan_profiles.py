"""The intermediate results that the reasons, bottlenecks, loads and charts of one plan share."""

import functools

from paretoshop.model.shop import Shop
from paretoshop.model.step_function import StepFunction
from paretoshop.planning.job_timeline import JobTimeline
from paretoshop.planning.row_loads import compute_power, compute_resource_use
from paretoshop.planning.time_losses import compute_time_losses
from paretoshop.runtime.arrays import Records
from paretoshop.runtime.tolerances import TIME_TOLERANCE


class PlanProfiles:
    """Each profile covers the time from `now` on, and is computed on first use."""

    def __init__(self, shop: Shop, rows: Records, timeline: JobTimeline, now: float) -> None:
        self.shop = shop
        self.rows = rows
        self.timeline = timeline
        self.now = now
        self.time_tolerance = TIME_TOLERANCE + shop.clock.resolution

    @functools.cached_property
    def power(self) -> StepFunction:
        return compute_power(self.shop, self.rows, self.now)

    @functools.cached_property
    def resource_use(self) -> dict[int, StepFunction]:
        return compute_resource_use(self.shop, self.rows, self.now) if self.shop.plant.resources else {}

    @functools.cached_property
    def time_losses(self) -> Records:
        return compute_time_losses(self.shop, self.rows, self.timeline, self.now, self.time_tolerance)
