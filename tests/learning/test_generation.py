import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretoshop import InputError
from paretoshop.learning.generation import compute_ranks
from paretoshop.learning.selection.nsgp2 import compute_nsga_keys
from paretoshop.learning.selection.sms_mogp import compute_sms_keys


@pytest.mark.parametrize("compute_keys", [compute_sms_keys, compute_nsga_keys])
@given(st.integers(1, 3), st.lists(st.sampled_from([0.0, 1.0, math.inf]), min_size=12, max_size=12))
def test_failed_pairs_rank_last_among_duplicates_and_constant_objectives(compute_keys, objective_count, values):
    fitness = np.array(values).reshape(-1, objective_count)
    has_failed = np.isinf(fitness).any(axis=1)
    ranks = compute_ranks(fitness, compute_keys)
    assert ranks[~has_failed].max(initial=-1) < ranks[has_failed].min(initial=99)


def test_keys_of_the_wrong_shape_are_rejected():
    with pytest.raises(InputError, match=r"\(key count, 3\), but got \(3, 2\)"):
        compute_ranks(np.zeros((3, 2)), lambda fitness: fitness)
