import re

import numpy as np
import pytest

import paretoshop
from paretoshop.simulation import registry
from paretoshop.simulation.bytecode import assemble_rule
from paretoshop.simulation.instance import create_instance
from paretoshop.simulation.simulator import Batch

pytest.importorskip("numba_cuda", reason="needs the extra gpu")

import gpu_emulator

from paretoshop.simulation.cuda.devices import open_device

pytestmark = pytest.mark.gpu

SCENARIO = paretoshop.Scenario(jobs=30, warmup=5, machines=4)


@pytest.fixture
def kernels(emulator):
    paretoshop.simulate(SCENARIO, ("ECT", "ATC"), device="cuda")
    assert gpu_emulator.KERNELS
    return list(gpu_emulator.KERNELS.values())


def test_the_ptx_rounds_every_operation_as_the_cpu_does(kernels):
    for ptx in (kernel.ptx.decode() for kernel in kernels):
        assert "mul.rn.f64" in ptx
        assert not re.findall(r"\b(?:fma|mad)[.\w]*\.f64|\b(?:add|sub|mul)\.f64|\.approx", ptx)
        # The native min and max ignore a NaN, so they may appear only with the constant 0.
        assert all("0d0000000000000000" in line for line in re.findall(r"\b(?:min|max)\.f64.*", ptx))


def test_the_instance_parameter_is_marked_noalias(kernels):
    for kernel in kernels:
        assert any('* noalias %"instance.' in module for module in kernel.modules)


def test_a_floating_point_remainder_is_rejected_by_name(emulator, monkeypatch):
    def PHASE(c):
        return c.now % 7.3

    monkeypatch.setitem(registry.TERMINALS, "PHASE", registry.Terminal(PHASE, ()))
    instance = create_instance(SCENARIO.draw(1), 0)
    with pytest.raises(paretoshop.InputError, match="PHASE uses %"):
        open_device("cuda").run(Batch(instance, [(assemble_rule(("PT",), ("PT",)),) * 2], 9, np.zeros(10)))
