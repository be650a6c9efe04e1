import pytest
from planning_cases import TWO_JOBS
from shops import read_tables

from paretoshop.planning.solvers.parallel_machines.methods.annealing_stage import (
    run_annealing_stage,
    run_calibration_stage,
)
from paretoshop.planning.solvers.parallel_machines.methods.auto import select_stages
from paretoshop.planning.solvers.parallel_machines.methods.construction_stage import run_construction_stage
from paretoshop.planning.solvers.parallel_machines.methods.ils_stage import run_ils_stage
from paretoshop.planning.solvers.parallel_machines.problem_builder import create_problem
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.planning.solvers.parallel_machines.time_indexed.epsilon_constraint import run_epsilon_constraint_stage
from paretoshop.runtime.execution_context import ExecutionContext

SETUP_TABLES = {"jobs": [job | {"family": job["job"]} for job in TWO_JOBS], "setups": [{"time": 1}]}
TARIFF_TABLES = {"jobs": TWO_JOBS, "tariff": [{"start": 0, "end": 20, "price": 1}]}


@pytest.mark.parametrize(
    ("machine_count", "tables", "objectives", "bounds", "specialised_stages"),
    [
        (1, {"jobs": TWO_JOBS}, "tardiness", {}, []),
        (1, SETUP_TABLES, "tardiness", {}, [run_ils_stage]),
        (1, SETUP_TABLES, "makespan,tardiness", {}, [run_ils_stage]),
        (2, SETUP_TABLES, "tardiness", {}, [run_annealing_stage, run_ils_stage]),
        (1, SETUP_TABLES, "tardiness", {"late_jobs": 1}, []),
        (1, TARIFF_TABLES, "cost", {}, [run_epsilon_constraint_stage]),
    ],
)
def test_the_problem_determines_the_stages(machine_count, tables, objectives, bounds, specialised_stages):
    shop = read_tables({"machines": [{"machine": f"M{index}"} for index in range(machine_count)]} | tables)
    search = Search(create_problem(shop, tuple(objectives.split(","))), ExecutionContext(1), 1, 100, bounds)
    stages = [getattr(stage, "func", stage) for stage in select_stages(search)]
    assert stages == [run_construction_stage, run_calibration_stage, *specialised_stages, run_annealing_stage]
