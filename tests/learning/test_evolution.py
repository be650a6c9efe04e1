import pytest


@pytest.fixture(scope="module")
def history(learn_small_scenario):
    return learn_small_scenario(method="sms-mogp").history


def test_history_has_a_row_for_each_generation(history):
    assert [row["generation"] for row in history] == [1, 2, 3, 4]


def test_history_starts_with_the_stored_column_names(history):
    assert list(history[0])[:5] == ["generation", "simulations", "front", "Fmax", "WTmax"]


@pytest.mark.parametrize("kind", ["routing", "sequencing"])
def test_history_records_terminal_frequencies(history, kind):
    assert sum(value for column, value in history[-1].items() if column.startswith(f"{kind} ")) >= 1
