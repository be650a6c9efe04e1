import math

import numpy as np
import pytest

from paretoshop.studies.metrics import MINIMIZED
from paretoshop.studies.statistics import Summary, apply_holm_correction, compute_expected_effort, summarize_samples

SAMPLES = {("a", "compared"): np.arange(4.0), ("a", "higher"): np.arange(4.0) + 9, ("a", "equal"): np.arange(4.0)}


def test_holm_correction_keeps_the_order_of_the_p_values():
    assert apply_holm_correction(np.array([0.04, 0.01, 0.03])).tolist() == pytest.approx([0.06, 0.03, 0.06])


def test_samples_without_overlap_differ_significantly():
    summary = summarize_samples(SAMPLES, "compared", MINIMIZED, use_holm=False)["a", "higher"]
    assert summary == Summary(4, 10.5, pytest.approx(math.sqrt(5 / 3)), pytest.approx(2 / 70), a12=1.0, mark="↑")


def test_equal_samples_do_not_differ():
    summary = summarize_samples(SAMPLES, "compared", MINIMIZED, use_holm=False)["a", "equal"]
    assert (summary.a12, summary.mark) == (0.5, "=")


def test_holm_correction_removes_a_marginal_difference():
    assert summarize_samples(SAMPLES, "compared", MINIMIZED, use_holm=True)["a", "higher"].mark == "="


@pytest.mark.parametrize(
    ("efforts", "expected"), [([1, 2, 6], 3), ([1, 2, math.inf], (1 + 2 + 10) / 2), ([math.inf] * 3, math.inf)]
)
def test_expected_effort_charges_failed_runs_to_the_successful_ones(efforts, expected):
    assert compute_expected_effort(np.array(efforts), np.full(3, 10.0)) == expected


def test_sample_without_values_is_not_tested():
    samples = SAMPLES | {("a", "imported"): np.full(4, math.nan)}
    assert summarize_samples(samples, "compared", MINIMIZED, use_holm=False)["a", "imported"].mark == ""
