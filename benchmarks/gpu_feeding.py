"""How many simulations a second one core can prepare for a GPU: drawing, breeding, selecting and assembling.

A stub backend simulates the first 300 jobs of each instance on the CPU, and its time is subtracted.
"""

import time
from unittest import mock

import numpy as np
from common import print_header, print_row

import paretoshop
from paretoshop.learning import learner
from paretoshop.simulation import engine
from paretoshop.simulation.bytecode import load_program
from paretoshop.simulation.cuda import devices
from paretoshop.simulation.registry import Definitions
from paretoshop.simulation.simulator import BatchResult
from paretoshop.simulation.state import create_simulation_state

STUB_JOB_COUNT = 300
STUB_WARMUP = 50
UNLIMITED_WORK = 2**40
PAIR_COUNT = 1000 * 50


class StubBackend:
    seconds = 0.0

    def run(self, batch, stopped=bool):
        start_time = time.process_time()
        definitions = Definitions()
        rows = []
        instance = batch.instance._replace(jobs=batch.instance.jobs[:STUB_JOB_COUNT].copy(), warmup=STUB_WARMUP)
        state = create_simulation_state(instance)
        for pair in batch.bytecodes:
            totals = batch.initial_totals.copy()
            state.counters[0].released_count = 0
            status = engine.advance_simulation(
                definitions, instance, state, *map(load_program, pair), batch.queue_limit, UNLIMITED_WORK, totals
            )
            rows.append((status, totals, state.machines, state.timelines))
        self.seconds += time.process_time() - start_time
        return BatchResult(*map(np.array, zip(*rows, strict=True)))


def measure_host_seconds(method, **settings):
    backend = StubBackend()
    start_time = time.process_time()
    with (
        mock.patch.object(devices, "open_device", return_value=backend),
        mock.patch.object(learner, "precompile_simulation"),  # its comparison with the CPU would reject the stub
    ):
        paretoshop.learn(paretoshop.read("paper-0.85"), method=method, test_instances=1, workers=1, **settings)
    assert backend.seconds, "the learner did not call the stub backend"
    return time.process_time() - start_time - backend.seconds


if __name__ == "__main__":
    measure_host_seconds("sms-mogp", population=10, generations=1)  # loads the kernels
    print_header("1,000 × 50", "One core's time (s)", "Rule pairs a second")
    for method in ("sms-mogp", "nsgp2", "mogpd"):
        seconds = measure_host_seconds(method)
        print_row(method, f"{seconds:.1f}", f"{PAIR_COUNT / seconds:,.0f}")
