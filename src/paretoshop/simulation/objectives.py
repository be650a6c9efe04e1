"""The built-in simulation objectives, over the jobs released after the warm-up."""

from paretoshop.simulation.registry import objective
from paretoshop.simulation.state import Finished


@objective("max")
def Fmax(job: Finished) -> float:
    return job.flowtime


@objective("max")
def Tmax(job: Finished) -> float:
    return job.tardiness


@objective("max")
def WFmax(job: Finished) -> float:
    return job.weight * job.flowtime


@objective("max")
def WTmax(job: Finished) -> float:
    return job.weight * job.tardiness


@objective("mean")
def Fmean(job: Finished) -> float:
    return job.flowtime


@objective("mean")
def WTmean(job: Finished) -> float:
    return job.weight * job.tardiness


@objective("mean")
def Tmean(job: Finished) -> float:
    return job.tardiness


@objective("mean")
def WFmean(job: Finished) -> float:
    return job.weight * job.flowtime


@objective("sum")
def energy(job: Finished) -> float:
    return job.energy


@objective("sum")
def cost(job: Finished) -> float:
    return job.cost
