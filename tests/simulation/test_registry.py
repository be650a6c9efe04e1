"""A user's definition cannot take a name that is reserved or registered."""

import pytest

import paretoshop
from paretoshop.learning import generation, learner
from paretoshop.simulation import registry


@pytest.fixture(autouse=True)
def restore_registries():
    saved = [(entries, dict(entries)) for entries in (registry.TERMINALS, registry.OBJECTIVES, generation.USER_METHODS)]
    yield
    for entries, original in saved:
        entries.clear()
        entries.update(original)


def create_function(name):
    def function(argument):
        return 1.0

    function.__name__ = name
    return function


@pytest.mark.parametrize("name", ["PT", "SETUP", "setup", "Price", "PC", "CR", "fcfs", "SL", "paper", "Min"])
def test_a_terminal_cannot_take_a_built_in_name(name):
    original = dict(registry.TERMINALS)
    with pytest.raises(paretoshop.InputError, match=f"the name '{name}' is taken.*rename the function"):
        paretoshop.terminal(create_function(name))
    assert original == registry.TERMINALS


@pytest.mark.parametrize("name", ["cost", "Energy", "utilisation", "id", "generation"])
def test_an_objective_cannot_take_a_built_in_name_or_a_column_name(name):
    with pytest.raises(paretoshop.InputError, match=f"the name '{name}' is taken"):
        paretoshop.objective("sum")(create_function(name))


@pytest.mark.parametrize("name", [*learner.BUILT_IN_METHODS, "Auto", "NSGP2"])
def test_a_selection_method_cannot_take_a_built_in_name(name):
    with pytest.raises(paretoshop.InputError, match="is a built-in method"):
        paretoshop.selection(create_function(name))


@pytest.mark.parametrize("register", [paretoshop.terminal, paretoshop.objective("sum"), paretoshop.selection])
def test_a_user_may_redefine_a_name_but_not_in_another_letter_case(register):
    register(create_function("mine"))
    register(create_function("mine"))
    with pytest.raises(paretoshop.InputError, match="'mine' is another"):
        register(create_function("MINE"))


def read_unknown_field(candidate):
    return candidate.job.deadline


def read_unknown_attribute(candidate):
    return candidate.today


def return_nothing_sometimes(candidate):
    if candidate.routing:
        return 1.0


def call_uncompiled_function(candidate):
    return create_function(candidate.now)


@pytest.mark.parametrize(
    ("function", "expected_message"),
    [
        (read_unknown_field, "the terminal 'read_unknown_field' reads the unknown field 'deadline'"),
        (read_unknown_attribute, "cannot compile the terminal 'read_unknown_attribute': Unknown attribute 'today'"),
        (return_nothing_sometimes, "the terminal 'return_nothing_sometimes' must always return a number"),
        (call_uncompiled_function, "cannot compile the terminal .*'create_function'"),
    ],
)
def test_a_terminal_that_does_not_compile_is_named(function, expected_message):
    paretoshop.terminal(function)
    with pytest.raises(paretoshop.InputError, match=expected_message) as raised:
        paretoshop.simulate(paretoshop.Scenario(jobs=5, warmup=0, machines=2), ("ECT", function.__name__), workers=1)
    assert len(str(raised.value)) < 300
