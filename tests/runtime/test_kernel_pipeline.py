"""Kernels and helpers behave as Python does, whichever process generates their machine code."""

import gc
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest

import paretoshop
from paretoshop.planning.solvers.job_shop import precompilation as job_shop
from paretoshop.planning.solvers.parallel_machines import precompilation as parallel_machines
from paretoshop.runtime import jit, kernel_pipeline, llvm_backend
from paretoshop.runtime.jit import inline, subroutine


class Series(NamedTuple):
    values: np.ndarray
    is_negated: bool


@subroutine
def get_value(series, index):
    if index >= len(series.values):
        raise IndexError("index is too large")
    return series.values[index]


@inline
def get_signed_value(series, index):
    return -get_value(series, index) if series.is_negated else get_value(series, index)


def sum_prefix(series, count):
    total = 0.0
    for index in range(count):
        total += get_signed_value(series, index)
    return total


SERIES = Series(np.array([1.0, 2.0, 4.0]), True)


@pytest.fixture
def create_kernel(monkeypatch, tmp_path):
    """Return a function that declares `sum_prefix` anew. Its kernels share a cache that is empty at first."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(kernel_pipeline, "count_available_cores", lambda: 2)
    return lambda: jit.kernel(sum_prefix)


def test_exception_of_a_nested_helper_reaches_python(create_kernel):
    with pytest.raises(IndexError, match="index is too large"):
        create_kernel()(SERIES, 4)
    assert gc.isenabled()


def test_function_with_the_default_pipeline_calls_nested_helpers():
    assert numba.njit(sum_prefix)(SERIES, 2) == -3


def test_machine_code_of_a_child_process_is_used_and_cached(create_kernel, monkeypatch):
    monkeypatch.delattr(llvm_backend, "compile_module")
    kernel = create_kernel()
    kernel_pipeline.start_compilation(kernel, SERIES, 0)
    assert kernel(SERIES, 3) == -7
    cached_kernel = create_kernel()
    kernel_pipeline.start_compilation(cached_kernel, SERIES, 0)
    assert cached_kernel.stats.cache_hits.total() == 1
    assert cached_kernel(SERIES._replace(is_negated=False), 2) == 3


def test_kernel_is_compiled_in_process_if_the_child_cannot_start(create_kernel, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    kernel = create_kernel()
    kernel_pipeline.start_compilation(kernel, SERIES, 0)
    assert kernel(SERIES, 3) == -7


@pytest.mark.parametrize(
    ("module", "kernel_name", "example"),
    [(parallel_machines, "anneal_chain", "press-shop"), (job_shop, "anneal", "moulding-plant")],
)
def test_plan_starts_compiling_the_signature_that_it_calls(monkeypatch, module, kernel_name, example):
    signatures = []
    monkeypatch.setattr(
        module, "start_compilation", lambda kernel, *arguments: signatures.append(tuple(map(numba.typeof, arguments)))
    )
    paretoshop.plan(paretoshop.read(example), evaluations=1)
    [signature] = signatures
    assert signature in getattr(module, kernel_name).signatures
