import numba
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference_simulator import compute_reference_score
from shops import draw_rule

from paretoshop.rules.parser import parse_formula
from paretoshop.rules.tree import OPERATORS
from paretoshop.runtime.simd import WIDTH, reduce_min
from paretoshop.simulation.bytecode import assemble_rule, evaluate_full_width, load_program

NAMES = ("PT", "W", "WIQ", "NIQ")
evaluate_first_lane = numba.njit(lambda program: reduce_min(evaluate_full_width(program), 1)[0])


def draw_rule_with_common_subexpressions(rng):
    parts = [draw_rule(rng, [*NAMES[1:], 2.5], 2) for _ in range(3)]
    for _ in range(rng.randrange(12)):
        parts.append((rng.choice(OPERATORS), *rng.choice(parts), *rng.choice(parts)))
    return parts[-1]


@pytest.mark.kernel
@settings(max_examples=500, deadline=None)
@given(st.randoms(use_true_random=True), st.booleans())
def test_bytecode_evaluates_like_its_tree_without_overwriting_terminals(rng, is_traced):
    rule = draw_rule_with_common_subexpressions(rng)
    values = {name: rng.choice([0.0, 1e300, rng.uniform(-9, 9)]) for name in NAMES}
    program = load_program(assemble_rule(rule, NAMES, is_traced))
    register_values = [values[name] for name in NAMES if is_traced or name in rule]
    program.registers[: len(register_values) * WIDTH : WIDTH] = register_values
    assert evaluate_first_lane(program) == compute_reference_score(rule, values)
    assert program.registers[: len(register_values) * WIDTH : WIDTH].tolist() == register_values


def test_a_long_rule_reuses_its_registers():
    rule = parse_formula("PT" + " - W / PT" * 50, NAMES)
    assert assemble_rule(rule, NAMES).size <= 4 * WIDTH
