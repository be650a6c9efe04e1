"""The sizes that `exact` can prove. A step budget on one worker makes the results independent of the machine's load."""

import time

from common import print_header, print_row

import paretoshop

SIZES = [(20, 2), (30, 2), (35, 2), (40, 2), (20, 3), (25, 3)]
SEEDS = (1, 2, 3)
MAX_STEPS = 50_000_000


def measure_proof(job_count, machine_count, seed):
    """Return the CPU seconds of the whole call as text, or a dash if the front is not proved."""
    shop = paretoshop.random_order_book(job_count, machine_count, seed=seed)
    start_time = time.process_time()
    result = paretoshop.plan(shop, method="exact", evaluations=MAX_STEPS, workers=1)
    return f"{time.process_time() - start_time:.1f}" if result.proved else "–"


if __name__ == "__main__":
    measure_proof(5, 2, 0)  # compiles the kernels
    print_header("Case", *(f"Seed {seed}" for seed in SEEDS))
    for job_count, machine_count in SIZES:
        print_row(f"{job_count}×{machine_count}", *(measure_proof(job_count, machine_count, seed) for seed in SEEDS))
