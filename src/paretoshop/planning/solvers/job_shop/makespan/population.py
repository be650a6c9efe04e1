"""Path relinking between the results of tabu searches, with a distance between them that shrinks over time."""

from typing import NamedTuple

import numpy as np

from paretoshop.planning.solvers.job_shop.problem import Problem
from paretoshop.runtime.arrays import Floats, Ints

_MIN_STEP = 0.3  # of the way from one parent to the other
_INITIAL_DISTANCE_SHARE = 0.4  # of the mean distance between the first members
_MAX_OPERATION_DISTANCE = 4
_MACHINE_OFFSET = 2**16
_NOISE = 3.0  # typical durations, by which a job shifts in a new member


class Member(NamedTuple):
    makespan: float
    order: Ints
    modes: Ints  # by node
    ranks: Floats  # by node: its position among the starts


def create_member(makespan: float, order: Ints, modes: Ints, starts: Floats) -> Member:
    order = order[np.argsort(starts[order], kind="stable")]
    ranks = np.empty(len(order))
    ranks[order] = np.arange(len(order))
    return Member(makespan, order, modes.copy(), ranks)


class Population:
    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self._problem = problem
        self._rng = rng
        self.members: list[Member] = []
        self._signatures = np.zeros((0, problem.operation_count), np.int32)
        self._distances = np.zeros((0, 0))
        self._initial_distance = 0.0

    def _compute_signature(self, member: Member) -> Ints:
        """Return each operation's index on its machine, offset by the machine so that assignments differ most."""
        machines = self._problem.modes["machine"][member.modes].astype(np.int32)
        order = member.order[np.argsort(machines[member.order], kind="stable")]
        indices = np.empty(len(order), np.int32)
        indices[order] = np.arange(len(order)) - np.searchsorted(machines[order], machines[order])
        return machines * _MACHINE_OFFSET + indices

    def add_member(self, member: Member, capacity: int, progress: float) -> None:
        """Beyond `capacity`, drop the worse one of the closest pair if that is too close, and otherwise the worst."""
        signature = self._compute_signature(member)
        distances = np.minimum(abs(self._signatures - signature), _MAX_OPERATION_DISTANCE).sum(axis=1)
        self.members.append(member)
        self._signatures = np.vstack([self._signatures, signature])
        self._distances = np.block([[self._distances, distances[:, None]], [distances, np.inf]])
        if len(self.members) <= capacity:
            return
        if not self._initial_distance:
            self._initial_distance = _INITIAL_DISTANCE_SHARE * self._distances[self._distances < np.inf].mean()
        makespans = np.array([member.makespan for member in self.members])
        candidates = np.arange(len(makespans))
        if self._distances.min() <= self._initial_distance * (1 - progress):
            candidates = np.array(np.unravel_index(self._distances.argmin(), self._distances.shape))
        worst = int(candidates[makespans[candidates].argmax()])
        del self.members[worst]
        self._signatures = np.delete(self._signatures, worst, axis=0)
        self._distances = np.delete(np.delete(self._distances, worst, axis=0), worst, axis=1)

    def relink_members(self) -> tuple[Ints, Ints]:
        """Return an order and modes between those of two members. It keeps every precedence that they share."""
        first, second = (self.members[index] for index in self._rng.choice(len(self.members), 2, replace=False))
        step = self._rng.uniform(_MIN_STEP, 1 - _MIN_STEP)
        order = np.argsort((1 - step) * first.ranks + step * second.ranks).astype(np.uint32)
        return order, np.where(self._rng.random(len(order)) < step, second.modes, first.modes)

    def perturb_member(self, member: Member) -> tuple[Ints, Ints]:
        """Shift each job by a random number of positions. Jobs that are linked by assemblies keep theirs."""
        problem = self._problem
        operations = problem.operations[: problem.operation_count]
        shifts = self._rng.normal(0.0, _NOISE * len(problem.machines), operations["job"].max() + 1)
        is_linked = (operations["predecessor_count"] > 1) | (
            operations["is_last"] & (operations["successor_count"] > 0)
        )
        shifts[operations["job"][is_linked]] = 0.0
        return np.argsort(member.ranks + shifts[operations["job"]]).astype(np.uint32), member.modes
