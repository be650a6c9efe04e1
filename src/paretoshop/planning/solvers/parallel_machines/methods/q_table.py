"""Q-tables: the training phase of Q-MOSA, and the storage of its result."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from paretoshop.errors import require_range, resolve_name
from paretoshop.io.formats.sheets import read_text
from paretoshop.model.generators import random_order_book
from paretoshop.model.shop import Shop
from paretoshop.planning.solvers.budget import SearchBudget
from paretoshop.planning.solvers.parallel_machines.methods.mosa import MosaOptions, build_uniform_policy, run_mosa
from paretoshop.planning.solvers.parallel_machines.problem_builder import create_problem
from paretoshop.planning.solvers.parallel_machines.search.neighbourhoods import NEIGHBOURHOODS
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.options import override_options
from paretoshop.runtime.progress import Observer, Progress

Q_METHODS = ("q-mosa", "q-mosa-multi")

_DEFAULT_SHOP_COUNT = 10
_DEFAULT_JOB_COUNT = 30
_DEFAULT_MACHINE_COUNT = 2
_TRAINING_SEED_OFFSET = 1_000_000  # keeps the training shops apart from commonly used test seeds
_EPSILON = 1e-12  # in the paper's weights for combining tables


@dataclass(frozen=True, eq=False)
class QTable:
    """The learned values of Q-MOSA's neighbourhoods.

    Attributes
    ----------
    method
        "q-mosa" or "q-mosa-multi".
    values
        ``values[x * (gamma + 1) + y, neighbourhood]``, where x and y are the levels of the first two objectives,
        from best to worst.
    training
        The number of shops, the evaluations, the seed and the options of the training run.
    """

    method: str
    values: Floats
    training: dict[str, Any]

    @property
    def levels(self) -> int:
        """The number of levels of each objective, which is gamma + 1."""
        return math.isqrt(len(self.values))

    def to_json(self) -> str:
        """Return the text of a Q-table file, with one line for each state."""
        from paretoshop.io.stored_json import add_format_version

        header = add_format_version(
            {"method": self.method, "training": self.training, "neighbourhoods": NEIGHBOURHOODS}
        )
        rows = ",\n".join(json.dumps(row) for row in self.values.tolist())
        return f'{json.dumps(header).removesuffix("}")}, "values": [\n{rows}\n]}}\n'


def read_q_table(path: Path) -> QTable:
    # Imported here, because pydantic would slow down the start of every planning run.
    from paretoshop.planning.solvers.parallel_machines.methods.q_table_file import parse_q_table_file

    stored = parse_q_table_file(read_text(path), str(path))
    return QTable(stored.method, np.array(stored.values, float), stored.training)


def load_default_q_table(method: str) -> QTable:
    return read_q_table(Path(__file__).parent / "q_tables" / f"{method}.json")


def combine_q_values(tardiness_values: Floats, energy_values: Floats) -> Floats:
    """Weight each table by its share of the two magnitudes (section IV of the paper)."""
    weighted_sum = abs(tardiness_values) * tardiness_values + abs(energy_values) * energy_values
    return weighted_sum / (abs(tardiness_values) + abs(energy_values) + _EPSILON)


def generate_training_shops(seed: int) -> list[Shop]:
    first_seed = _TRAINING_SEED_OFFSET + _DEFAULT_SHOP_COUNT * seed
    return [
        random_order_book(_DEFAULT_JOB_COUNT, _DEFAULT_MACHINE_COUNT, first_seed + index)
        for index in range(_DEFAULT_SHOP_COUNT)
    ]


def learn_q_table(
    shops: Sequence[Shop],
    method: str,
    evaluations: int,
    seed: int,
    overrides: Mapping[str, Any],
    observer: Observer | None,
) -> QTable:
    """Algorithm 1 of the paper: train one table on each shop in turn, under a uniform policy."""
    method = resolve_name("method", method, Q_METHODS)
    options = override_options(MosaOptions(), overrides)
    shops = shops or generate_training_shops(seed)
    require_range("evaluations", evaluations, 1)
    problems = [create_problem(shop, ("tardiness", "energy")) for shop in shops]
    policy = build_uniform_policy(options)
    reward_weights = np.array([[options.alpha, options.beta]] if method == "q-mosa" else np.eye(2), float)
    q_values = np.zeros((len(reward_weights), *policy.shape))
    budgets: list[SearchBudget] = []

    def count_evaluations() -> int:
        return sum(budget.evaluations for budget in budgets)

    context = ExecutionContext(1, observer=observer)  # one worker, since all chains update the same table
    context.precompile_kernels(
        lambda warmup_context: run_mosa(Search(problems[0], warmup_context, seed, 1), options, policy)
    )
    with context:
        context.set_progress_source(lambda: Progress("Learning", count_evaluations() / (evaluations * len(shops))))
        for index, problem in enumerate(problems):
            search = Search(problem, context, seed + index, evaluations)
            budgets.append(search.budget)
            run_mosa(search, options, policy, q_values, reward_weights)
    if context.interrupted:
        raise KeyboardInterrupt  # a partially trained table would be indistinguishable from a complete one
    training = {"shops": len(shops), "evaluations": count_evaluations(), "seed": seed} | options.to_settings()
    return QTable(method, q_values[0] if method == "q-mosa" else combine_q_values(*q_values), training)
