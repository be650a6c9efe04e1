"""One run at the paper's full size: its time, its memory, and the share that is not simulation."""

import resource
import sys

from common import print_header, print_row, time_call

import paretoshop
from paretoshop.simulation import engine


def benchmark_full_run(workers):
    scenario = paretoshop.read("paper-0.85")
    paretoshop.simulate(scenario, ("WIQ", "PT"))  # loads the kernel
    kernel = engine.advance_simulation
    kernel_durations = []

    def time_kernel(*arguments):
        status, seconds = time_call(kernel, *arguments)
        kernel_durations.append(seconds)
        return status

    engine.advance_simulation = time_kernel
    run = paretoshop.learn(scenario, method="sms-mogp", workers=workers).run
    assert kernel_durations, "the simulator did not call the instrumented kernel"
    worker_count = run.settings["workers"]
    seconds = run.work["seconds"]
    overhead_share = 1 - sum(kernel_durations) / worker_count / seconds
    peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print_header(
        "SMS-MOGP, 1,000 × 50", "Time (s)", "Simulations", "Workers' time outside the simulator", "Peak memory (MB)"
    )
    print_row(
        f"{worker_count} workers",
        f"{seconds:.0f}",
        f"{run.work['simulations']:,}",
        f"{overhead_share:.1%}",
        peak_megabytes,
    )


if __name__ == "__main__":
    benchmark_full_run(int(sys.argv[1]) if sys.argv[1:] else None)
