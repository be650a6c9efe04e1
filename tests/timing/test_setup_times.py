import numpy as np

from paretoshop.timing.setup_times import NO_FAMILY, UNKNOWN_FAMILY, SetupTimes, get_setup_time

# Rows: the families 0 and 1, all other families, and the unknown family.
TIMES = np.array([[1.0, 2, 3], [4, 0, 6], [7, 8, 9], [10, 11, 12]])
SETUPS = SetupTimes(np.stack([TIMES, 10 * TIMES]), np.array([0, 1, 0]))


def test_each_machine_uses_its_table():
    assert [get_setup_time(SETUPS, machine_index, 1, 0) for machine_index in range(3)] == [4, 40, 4]


def test_first_job_needs_no_setup():
    assert get_setup_time(SETUPS, 0, NO_FAMILY, 1) == 0


def test_listed_family_can_have_a_setup_between_its_jobs():
    assert get_setup_time(SETUPS, 0, 0, 0) == 1


def test_unlisted_families_share_a_row_and_a_column():
    assert [get_setup_time(SETUPS, 0, *families) for families in [(5, 0), (0, 5), (5, 6)]] == [7, 3, 9]


def test_unlisted_family_has_no_setup_between_its_jobs():
    assert get_setup_time(SETUPS, 0, 5, 5) == 0


def test_unknown_family_uses_the_last_row():
    assert get_setup_time(SETUPS, 0, UNKNOWN_FAMILY, 1) == 11


def test_setup_time_is_zero_without_a_table():
    assert get_setup_time(None, 0, 0, 1) == 0
