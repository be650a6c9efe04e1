"""Starts the compilation of the annealer, which is the largest kernel, so that it overlaps that of the others."""

import numpy as np

from paretoshop.pareto.archive import create_archive
from paretoshop.planning.solvers.job_shop.graph import Graph
from paretoshop.planning.solvers.job_shop.problem import Problem
from paretoshop.planning.solvers.job_shop.search.annealer import Criteria, anneal
from paretoshop.planning.solvers.job_shop.search.chain import create_chain
from paretoshop.planning.solvers.job_shop.solution import GENE
from paretoshop.runtime.kernel_pipeline import start_compilation
from paretoshop.runtime.rng import create_rng_state


def start_annealer_compilation(problem: Problem, graph: Graph) -> None:
    """Only the types of the arguments matter: they are those of `Worker.run_slice`."""
    chain = create_chain(problem, graph, create_rng_state(np.random.default_rng(0)))
    vector, matrix = np.zeros(1), np.zeros((1, 1))
    slots = np.zeros((1, 1), GENE)
    start_compilation(anneal, problem, chain, vector, Criteria(matrix, vector), create_archive(matrix, 1), slots, 0, 0)
