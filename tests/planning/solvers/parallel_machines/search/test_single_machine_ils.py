import itertools
import random

import pytest
from shops import read_tables

import paretoshop


@pytest.mark.kernel
@pytest.mark.parametrize("seed", range(6))
def test_the_optimal_sequence_with_setups_is_found(seed):
    rng = random.Random(seed)
    jobs = [
        {"job": name, "family": name, "time": rng.randint(1, 9), "due": rng.randint(0, 40), "weight": rng.randint(1, 5)}
        for name in "abcdefg"
    ]
    setup_times = {pair: rng.randint(0, 9) for pair in itertools.permutations("abcdefgz", 2)}

    def compute_tardiness(sequence):
        arcs = itertools.pairwise([{"family": "z"}, *sequence])
        ends = itertools.accumulate(
            setup_times[previous["family"], job["family"]] + job["time"] for previous, job in arcs
        )
        return sum(job["weight"] * max(0, end - job["due"]) for job, end in zip(sequence, ends, strict=True))

    setups = [{"from": source, "to": target, "time": duration} for (source, target), duration in setup_times.items()]
    shop = read_tables({"machines": [{"machine": "M", "initial_family": "z"}], "jobs": jobs, "setups": setups})
    result = paretoshop.plan(shop, objectives="tardiness", evaluations=100_000)
    assert result.points[0, 0] == min(map(compute_tardiness, itertools.permutations(jobs)))
